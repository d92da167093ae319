import "./search.css";
import { CircleStop, Copy, History, RefreshCw, Settings, Telescope } from "lucide-react";
import { useRef } from "react";
import { useStore } from "zustand";
import { useCommands, useOptionalWorkspace } from "@/frame";
import type { Item, SearchEntry } from "@/generated/protocol";
import { invalidateQueries, rpc, useNotification, useRpc } from "@/rpc";
import {
  Button,
  copyText,
  ErrorState,
  formatRelativeTime,
  IconButton,
  Menu,
  Notice,
  showErrorToast,
  Spinner,
  usePreference,
} from "@/ui";
import { FailureView } from "./FailureView";
import { useClones } from "./citations";
import { QueryForm } from "./QueryForm";
import { ReportView } from "./ReportView";
import { EMPTY_FORM, type SearchRequest, toSearchForm } from "./request";
import { createSearchRunner, type RunOptions, type SearchRun } from "./runs";
import { openSettings } from "./SettingsDialog";
import { StageList } from "./StageList";
import { Welcome } from "./Welcome";

const runs = createSearchRunner(rpc);

export default function SearchTab() {
  const threadId = useOptionalWorkspace()?.threadId;
  const run = useStore(runs.store);
  const [form, setForm] = usePreference("search.form", EMPTY_FORM);
  const queryInputRef = useRef<HTMLTextAreaElement>(null);
  const previousSearches = usePreviousSearches(threadId);
  const outcome = run?.state === "answered" ? run.outcome : undefined;

  const startSearch = (request: SearchRequest, options?: RunOptions) =>
    void runs.start(request, { ...options, threadId });
  const rerun = (options: RunOptions = {}) => run && startSearch(run.request, { ...run.options, ...options });
  const copyReport = () => outcome && copyText(outcome.reportMarkdown, "Copied the report as Markdown");
  const loadSearch = ({ turnId }: SearchEntry) =>
    runs.load(turnId).then((request) => request && setForm(toSearchForm(request)), showErrorToast);

  const group = "Search";
  useCommands([
    { group, title: "New search", icon: Telescope, keys: "/", run: () => queryInputRef.current?.select() },
    run?.state === "running" && { group, title: "Cancel the search", icon: CircleStop, run: runs.cancel },
    outcome && { group, title: "Copy the report as Markdown", icon: Copy, run: copyReport },
    outcome && {
      group,
      title: "Search again without the cache",
      icon: RefreshCw,
      run: () => rerun({ refresh: true }),
    },
  ]);

  const history = previousSearches.map((entry) => ({
    label: entry.query,
    hint: `${entry.status === "completed" ? "" : `${entry.status}, `}${formatRelativeTime(entry.createdAt)}`,
    run: () => loadSearch(entry),
  }));
  return (
    <>
      <div className="search-header">
        <QueryForm
          ref={queryInputRef}
          form={form}
          running={run?.state === "running"}
          onChange={setForm}
          onSearch={startSearch}
          onCancel={runs.cancel}
        >
          {history.length > 0 && (
            <Menu items={history}>
              <IconButton icon={History} label="Earlier searches" />
            </Menu>
          )}
          <IconButton icon={Settings} label="Keys and endpoints" onClick={() => void openSettings()} />
        </QueryForm>
      </div>
      <CloneProgress />
      <p className="sr-only" role="status">
        {outcome?.summary}
      </p>
      <div key={run?.id} className="search-body grow scroll">
        {run ? (
          <RunView run={run} rerun={rerun} copyReport={copyReport} />
        ) : (
          <Welcome
            scope={form.scope}
            previousSearches={previousSearches}
            onLoadSearch={loadSearch}
            onExample={(query) => {
              setForm({ ...form, query });
              queryInputRef.current?.focus();
            }}
          />
        )}
      </div>
    </>
  );
}

function usePreviousSearches(threadId = ""): SearchEntry[] {
  useNotification("item.created", (event) => {
    if (event.threadId === threadId && (event.payload.item as Item).kind === "artifact")
      void invalidateQueries("search/list", { threadId });
  });
  return useRpc("search/list", { threadId, limit: 50 }, { enabled: !!threadId }).data?.searches ?? [];
}

function RunView({
  run,
  rerun,
  copyReport,
}: {
  run: SearchRun;
  rerun(options?: RunOptions): void;
  copyReport(): unknown;
}) {
  if (run.state === "refused")
    return <ErrorState error={run.error} title="The search could not be run" retry={rerun} />;
  if (run.state !== "answered")
    return (
      <div className="search-page">
        <StageList stages={run.stages} />
        {run.state === "cancelled" && (
          <Notice
            action={
              <Button small onClick={() => rerun()}>
                Search again
              </Button>
            }
          >
            The search was cancelled.
          </Notice>
        )}
      </div>
    );
  const copyButton = (
    <Button icon={Copy} onClick={copyReport}>
      Copy as Markdown
    </Button>
  );
  return run.outcome.status === "failed" ? (
    <FailureView failure={run.outcome} retry={() => rerun()} actions={copyButton} />
  ) : (
    <ReportView report={run.outcome} storedAt={run.storedAt} rerun={rerun} actions={copyButton} />
  );
}

function CloneProgress() {
  return useClones().map(({ repo, cancel }, index) => (
    <div key={index} className="notice" data-tone="accent" role="status">
      <Spinner />
      <span className="grow">Cloning {repo} as an untrusted project…</span>
      <Button small onClick={cancel}>
        Cancel the clone
      </Button>
    </div>
  ));
}
