import { RefreshCw, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { DecisionBrief, SearchReport } from "@/generated/protocol";
import { Button, formatRelativeTime, IconButton } from "@/ui";
import { AgentOffer } from "./AgentOffer";
import { CoverageMatrix } from "./CoverageMatrix";
import { SpecCard } from "./SpecCard";
import type { RunOptions } from "./runs";
import { openSettings } from "./SettingsDialog";
import { StageList } from "./StageList";
import { formatUsage, ProviderErrorList, QueryTable } from "./trace";

interface ReportViewProps {
  report: SearchReport;
  storedAt?: string;
  rerun(options?: RunOptions): void;
  actions: ReactNode;
}

/** Renders `report`. One that a script stored in the Thread may have no diagnostics. */
export function ReportView({ report, storedAt, rerun, actions }: ReportViewProps) {
  const diagnostics = report.diagnostics;
  const spec = diagnostics?.requirementSource === "given" ? diagnostics.requirement : undefined;
  return (
    <div className="search-page">
      <header className="search-summary">
        <div className="grow">
          <h2>{report.summary}</h2>
          <p className="muted small">
            {storedAt && `Searched ${formatRelativeTime(storedAt)} · `}
            {formatUsage(report.usage)}
          </p>
        </div>
        <IconButton
          icon={RefreshCw}
          label="Search again without the cache"
          onClick={() => rerun({ spec, refresh: true })}
        />
        {actions}
      </header>
      {report.status === "partial" && diagnostics && (
        <section className="search-card search-callout" data-tone="warning">
          <TriangleAlert aria-hidden />
          <div className="grow">
            <h3>This run is partial</h3>
            <ProviderErrorList events={diagnostics.runTrace.providerEvents} />
          </div>
          <Button small onClick={() => void openSettings()}>
            Settings
          </Button>
        </section>
      )}
      {/* A report stored by an earlier release has no `suggestedAgents`. */}
      {!storedAt && report.suggestedAgents?.length > 0 && (
        <AgentOffer agents={report.suggestedAgents} onChosen={() => rerun()} />
      )}
      {diagnostics && (
        <div className="search-overview">
          <DecisionBriefCard brief={diagnostics.decisionBrief} />
          <SpecCard
            report={report}
            spec={diagnostics.requirement}
            source={diagnostics.requirementSource}
            onRun={(edited) => rerun({ spec: edited, refresh: false })}
          />
        </div>
      )}
      <CoverageMatrix top={report.topProjects} others={diagnostics?.otherProjects ?? []} />
      {diagnostics && (
        <details className="search-details" open={!report.topProjects.length}>
          <summary>How this search ran</summary>
          <div className="stack">
            <StageList stages={diagnostics.runTrace.stages} />
            <QueryTable queries={diagnostics.runTrace.queries} />
          </div>
        </details>
      )}
    </div>
  );
}

function DecisionBriefCard({ brief }: { brief: DecisionBrief }) {
  const renderChips = (features: string[], tone: string) =>
    features.map((feature, index) => (
      <span key={index} className="search-chip" data-tone={tone}>
        {feature}
      </span>
    ));
  return (
    <section className="search-card" aria-labelledby="search-brief">
      <header>
        <h3 id="search-brief">Decision brief</h3>
      </header>
      <dl className="search-definitions">
        <dt>Best project</dt>
        <dd>{brief.bestProject ? <strong>{brief.bestProject}</strong> : "None"}</dd>
        {brief.bestProject && (
          <>
            <dt>Confirmed</dt>
            <dd>{brief.confirmed.length ? renderChips(brief.confirmed, "success") : "Nothing"}</dd>
            <dt>Gaps</dt>
            <dd>{brief.gaps.length ? renderChips(brief.gaps, "warning") : "None"}</dd>
          </>
        )}
        <dt>Next step</dt>
        <dd>{brief.nextStep}</dd>
      </dl>
    </section>
  );
}
