import "./findings.css";
import { Info, OctagonAlert, TriangleAlert, Undo2, X } from "lucide-react";
import { useWorkspace } from "@/frame";
import type { Finding } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { IconButton, runAction, splitPath } from "@/ui";

const SEVERITY_ICONS = { high: OctagonAlert, medium: TriangleAlert, low: Info };

interface FindingRowProps {
  finding: Finding;
  /** Makes the row a button that also names the file and line. */
  onOpen?(): void;
}

export function FindingRow({ finding, onOpen }: FindingRowProps) {
  const { threadId } = useWorkspace();
  const { id, severity, path, line, message, dismissed } = finding;
  const Icon = SEVERITY_ICONS[severity];
  const text = (
    <span className="findings-message">
      {message.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </span>
  );
  return (
    <li className="findings-row" data-severity={severity} data-dismissed={dismissed || undefined}>
      <Icon size={14} role="img" aria-label={`Severity ${severity}`} />
      {onOpen ? (
        <button type="button" className="findings-link" title={`${path}:${line}`} onClick={onOpen}>
          {text}
          <span className="muted truncate">{`${splitPath(path).name}:${line}`}</span>
        </button>
      ) : (
        text
      )}
      <IconButton
        small
        icon={dismissed ? Undo2 : X}
        label={dismissed ? "Restore finding" : "Dismiss finding"}
        onClick={() =>
          runAction(() => rpc.call("finding/dismiss", { threadId, findingId: id, dismissed: !dismissed }))
        }
      />
    </li>
  );
}

export function InlineFindings({ findings }: { findings: Finding[] }) {
  return (
    <ul className="findings-inline" aria-label="Findings on this line">
      {findings.map((finding) => (
        <FindingRow key={finding.id} finding={finding} />
      ))}
    </ul>
  );
}
