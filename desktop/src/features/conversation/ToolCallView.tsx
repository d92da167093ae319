import {
  Brain,
  FileMinus,
  FilePen,
  FileText,
  FolderInput,
  Globe,
  type LucideIcon,
  Search,
  SquareTerminal,
  Wrench,
} from "lucide-react";
import { escapeInvisibleCharacters } from "@/diff/LineText";
import type { Item } from "@/generated/protocol";
import { Badge, Spinner } from "@/ui";
import { createLazyComponent } from "@/ui/lazyComponent";
import { stripAnsi } from "../tests/ansi";
import { useFollowEnd } from "../tests/useFollowEnd";
import { Disclosure } from "./Disclosure";
import type { FileEdit } from "./EditView";

const EditView = createLazyComponent(async () => (await import("./EditView")).EditView);

/** The payload of a tool's Item, and the request of an Approval. See docs/acp.md. */
export interface ToolCall {
  toolKind: string;
  title: string | null;
  command: string | null;
  input: string | null;
  text: string;
  exitCode?: number | null;
  paths: string[];
  edits: FileEdit[];
  truncated: boolean;
  stopped?: boolean;
}

const ICONS: Record<string, LucideIcon> = {
  read: FileText,
  edit: FilePen,
  delete: FileMinus,
  move: FolderInput,
  search: Search,
  execute: SquareTerminal,
  think: Brain,
  fetch: Globe,
};

export function ToolCallView({ item }: { item: Item }) {
  const call = item.payload as unknown as ToolCall;
  const badge =
    item.status === "in_progress" ? (
      <Spinner />
    ) : call.stopped ? (
      <Badge>Stopped</Badge>
    ) : item.status === "failed" ? (
      <Badge tone="danger">{call.exitCode ? `Exit code ${call.exitCode}` : "Failed"}</Badge>
    ) : (
      item.status === "declined" && <Badge>Not run</Badge>
    );
  const hasDetails =
    Boolean(call.command ?? call.input) || Boolean(call.text || call.edits.length || call.paths.length);
  return (
    <Disclosure
      icon={ICONS[call.toolKind] ?? Wrench}
      title={item.summary}
      badge={badge}
      defaultOpen={item.status === "in_progress" && Boolean(call.command && call.text)}
    >
      {hasDetails && <ToolDetails call={call} followsOutput={Boolean(call.command)} />}
    </Disclosure>
  );
}

export function ToolDetails({ call, followsOutput = false }: { call: ToolCall; followsOutput?: boolean }) {
  const outputProps = useFollowEnd(call.text, followsOutput);
  const uneditedPaths = call.paths.filter((path) => !call.edits.some((edit) => edit.path === path));
  const input = call.command ? formatExtraArguments(call) : call.input;
  return (
    <>
      {call.command && <pre className="conversation-command">{escapeInvisibleCharacters(call.command)}</pre>}
      {input && (
        <pre className="output" tabIndex={0}>
          {escapeInvisibleCharacters(input)}
        </pre>
      )}
      {uneditedPaths.map((path) => (
        <code key={path}>{escapeInvisibleCharacters(path)}</code>
      ))}
      {call.edits.map((edit, index) => (
        <EditView key={index} {...edit} />
      ))}
      {call.text && (
        <pre {...outputProps} className="output" tabIndex={0}>
          {stripAnsi(call.text)}
        </pre>
      )}
      {call.truncated && <p className="small conversation-truncated">This is too long to show whole.</p>}
    </>
  );
}

/** Formats a command's other arguments, which can change its effect: the working directory or sandboxing. */
function formatExtraArguments({ input, truncated }: ToolCall): string | null {
  if (!input || truncated) return input;
  return Object.entries(JSON.parse(input) as object)
    .filter(([name, value]) => value && name !== "command" && name !== "description")
    .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
    .join("\n");
}
