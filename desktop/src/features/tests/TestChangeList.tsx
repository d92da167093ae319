import type { TestChange } from "@/generated/protocol";
import { Badge } from "@/ui";

const KINDS = {
  removed: { label: "Removed", tone: "warning" },
  newly_skipped: { label: "Newly skipped", tone: "warning" },
  newly_failing: { label: "Newly failing", tone: "danger" },
  not_run: { label: "Not run", tone: "neutral" },
  fixed: { label: "Fixed", tone: "success" },
  added: { label: "Added", tone: "neutral" },
} as const;

export function TestChangeList({ changes }: { changes: TestChange[] }) {
  return (
    <ul aria-label="Changed tests">
      {changes.map(({ kind, name, message }, index) => (
        <li key={index} className="row" style={{ paddingBlock: 2 }}>
          <Badge tone={KINDS[kind].tone}>{KINDS[kind].label}</Badge>
          <span className="grow truncate small" title={[name, message].filter(Boolean).join("\n")}>
            {name}
          </span>
        </li>
      ))}
    </ul>
  );
}
