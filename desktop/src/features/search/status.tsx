import { ArrowLeftRight, Check, CircleHelp, type LucideIcon, X } from "lucide-react";
import type { FeatureCoverage } from "@/generated/protocol";
import type { Tone } from "@/ui";

export const STATUSES: Record<
  FeatureCoverage["status"],
  { icon: LucideIcon; title: string; meaning: string }
> = {
  supported: { icon: Check, title: "Supported", meaning: "The project’s own text confirms it." },
  different: {
    icon: ArrowLeftRight,
    title: "Different",
    meaning: "It shows a materially different workflow.",
  },
  missing: { icon: X, title: "Missing", meaning: "It says that this is absent or only planned." },
  unknown: {
    icon: CircleHelp,
    title: "Unknown",
    meaning: "Nothing proves it either way. It may well be there.",
  },
};

/** Returns the tone of a cell. It is inverted for an excluded feature. */
function getTone({ status, priority }: FeatureCoverage): Tone {
  if (status === "unknown") return "neutral";
  if (status === "different") return "warning";
  return (status === "supported") === (priority === "excluded") ? "danger" : "success";
}

export function CoverageStatus({ cell }: { cell: FeatureCoverage }) {
  const { icon: Icon, title } = STATUSES[cell.status];
  return (
    <span className="search-status" data-tone={getTone(cell)}>
      <Icon aria-hidden />
      <span>{title}</span>
    </span>
  );
}
