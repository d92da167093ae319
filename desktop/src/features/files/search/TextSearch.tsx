import { keepPreviousData } from "@tanstack/react-query";
import { CaseSensitive, ChevronRight, Regex } from "lucide-react";
import { type Ref, useEffect, useMemo, useRef, useState } from "react";
import { useTabActive, useWorkspaceChanged } from "@/frame";
import type { LineMatch } from "@/generated/protocol";
import { useRpc, useRpcPages } from "@/rpc";
import { Badge, formatCount, IconButton, ErrorNotice, Spinner, splitPath } from "@/ui";
import { isComposing } from "@/ui/shortcuts";
import type { WorkspaceFileState } from "../workspaceFileState";
import { VirtualTree } from "../VirtualTree";
import { HighlightedText } from "./HighlightedText";
import { buildResultRows, type ResultRow, toOpenTarget } from "./rows";
import { SkippedFiles } from "./SkippedFiles";

const INPUT_DEBOUNCE_MS = 120;
const REFRESH_DEBOUNCE_MS = 600;
const LEADING_CONTEXT_CHARS = 12;

interface Form {
  query: string;
  globs: string;
  regex: boolean;
  caseSensitive: boolean;
}

function useMatches(threadId: string, form: Form, isVisible: boolean) {
  const [{ globs, ...debouncedForm }, setDebouncedForm] = useState(form);
  useEffect(() => {
    const timer = setTimeout(() => setDebouncedForm(form), INPUT_DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [form]);
  // A comma inside braces belongs to its glob.
  const glob = globs
    .split(/,(?![^{]*\})/)
    .map((pattern) => pattern.trim())
    .filter(Boolean);
  const params = { threadId, ...debouncedForm, glob };
  const search = useRpcPages("file/grep", params, {
    placeholderData: debouncedForm.query ? keepPreviousData : undefined,
    enabled: !!debouncedForm.query && isVisible,
    gcTime: 0,
  });
  // Waits for the first matches, so that it does not slow them down.
  const skipped = useRpc(
    "file/grepSkipped",
    { threadId, glob, nonAscii: /\P{ASCII}/u.test(debouncedForm.query) },
    { enabled: search.isEnabled && search.isSuccess, gcTime: 0 },
  );

  const [stale, setStale] = useState(false);
  useWorkspaceChanged(
    ({ paths, overflow }) => (paths.length || overflow) && debouncedForm.query && setStale(true),
  );
  const { refetch, isFetching, isEnabled } = search;
  const refetchSkipped = skipped.refetch;
  useEffect(() => {
    if (!stale || isFetching || !isEnabled) return;
    const timer = setTimeout(() => {
      setStale(false);
      void refetch().then(() => refetchSkipped());
    }, REFRESH_DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [stale, isFetching, isEnabled, refetch, refetchSkipped]);
  return { search, skipped: search.data && skipped.data };
}

export function TextSearch({
  fileState,
  isVisible,
  ref,
}: {
  fileState: WorkspaceFileState;
  isVisible: boolean;
  ref: Ref<HTMLInputElement>;
}) {
  const [form, setForm] = useState<Form>({ query: "", globs: "", regex: false, caseSensitive: false });
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const [selected, setSelected] = useState<string>();
  const results = useRef<HTMLDivElement>(null);
  const { search, skipped } = useMatches(fileState.workspaceRef.threadId, form, useTabActive() && isVisible);
  const matches = useMemo(() => search.data?.pages.flatMap((page) => page.matches) ?? [], [search.data]);
  const rows = useMemo(() => buildResultRows(matches, collapsed), [matches, collapsed]);

  function updateForm(changes: Partial<Form>) {
    setForm({ ...form, ...changes });
    setCollapsed(new Set());
    setSelected(undefined);
    results.current?.parentElement?.scrollTo(0, 0);
  }

  function activateRow({ path, match, expanded }: ResultRow, focus: boolean) {
    if (match) void fileState.documents.open({ ...toOpenTarget(match), focus });
    else
      setCollapsed(
        new Set(expanded ? [...collapsed, path] : [...collapsed].filter((other) => other !== path)),
      );
  }

  const { hasNextPage, isFetching, fetchNextPage } = search;
  const fileCount = rows[0]?.siblingCount ?? 0;
  const summary = !search.data
    ? form.query
      ? "Searching…"
      : "Searches every text file that git does not ignore."
    : fileCount
      ? `${hasNextPage ? "The first " : ""}${formatCount(matches.length, "line")} in ${formatCount(fileCount, "file")}`
      : "No line matches.";
  return (
    <>
      <div
        className="files-search stack"
        role="search"
        onKeyDown={(event) => {
          if (!(event.target instanceof HTMLInputElement) || !["ArrowDown", "Enter"].includes(event.key))
            return;
          if (isComposing(event.nativeEvent)) return;
          event.preventDefault();
          results.current?.focus({ preventScroll: true });
          setSelected(rows[1]?.key);
        }}
      >
        <div className="files-query">
          <input
            ref={ref}
            className="input"
            aria-label="Search in files"
            placeholder="Search in files"
            maxLength={1000}
            value={form.query}
            onChange={(event) => updateForm({ query: event.target.value })}
          />
          <IconButton
            small
            icon={CaseSensitive}
            label="Match letter case"
            aria-pressed={form.caseSensitive}
            onClick={() => updateForm({ caseSensitive: !form.caseSensitive })}
          />
          <IconButton
            small
            icon={Regex}
            label="Regular expression"
            aria-pressed={form.regex}
            onClick={() => updateForm({ regex: !form.regex })}
          />
        </div>
        <input
          className="input"
          aria-label="Only these files"
          placeholder="Files, such as *.py, !tests"
          value={form.globs}
          onChange={(event) => updateForm({ globs: event.target.value })}
        />
        {!search.error && (
          <p className="row muted small" role="status">
            <span className="grow">{summary}</span>
            {isFetching && <Spinner />}
          </p>
        )}
      </div>
      {search.error && <ErrorNotice error={search.error} />}
      {rows.length > 0 && (
        <VirtualTree
          ref={results}
          aria-label="Matches"
          rows={rows}
          selectedKey={selected}
          onSelect={({ key }) => setSelected(key)}
          onActivate={activateRow}
          onNearEnd={hasNextPage && !isFetching && !search.error ? fetchNextPage : undefined}
        >
          {({ path, match, count }) =>
            match ? <LineResult {...match} /> : <FileResult path={path} count={count} />
          }
        </VirtualTree>
      )}
      {/* It arrives after the matches, and would move them if it were above. */}
      {skipped && <SkippedFiles {...skipped} />}
    </>
  );
}

function FileResult({ path, count }: Pick<ResultRow, "path" | "count">) {
  const { directory, name } = splitPath(path);
  return (
    <>
      <ChevronRight className="files-chevron" aria-hidden />
      <span className="files-result-file truncate" title={path}>
        {name}
      </span>
      <span className="muted small grow truncate">{directory}</span>
      <Badge>{count}</Badge>
    </>
  );
}

function LineResult({ line, text, ranges, cutBefore }: LineMatch) {
  const matchStart = ranges[0]?.[0] ?? 0;
  const indent = Math.min(text.length - text.trimStart().length, matchStart);
  const from = matchStart - indent > LEADING_CONTEXT_CHARS + 6 ? matchStart - LEADING_CONTEXT_CHARS : indent;
  return (
    <>
      <span className="files-result-line grow truncate" title={text}>
        {(cutBefore || from > indent) && "…"}
        <HighlightedText text={text} ranges={ranges} from={from} />
      </span>
      <span className="files-result-number muted small">{line}</span>
    </>
  );
}
