import { CircleAlert, RefreshCw, Settings } from "lucide-react";
import type { ReactNode } from "react";
import type { SearchFailure } from "@/generated/protocol";
import { Button } from "@/ui";
import { openSettings } from "./SettingsDialog";
import { StageList } from "./StageList";
import { ProviderErrorList, QueryTable } from "./trace";

const TITLES: Record<SearchFailure["failureClass"], string> = {
  invalid_request: "This cannot be searched as it stands",
  provider: "GitHub gave nothing to report on",
  execution: "The search did not finish",
  report_delivery: "The report could not be delivered",
};

interface FailureViewProps {
  failure: SearchFailure;
  retry(): void;
  actions: ReactNode;
}

export function FailureView({ failure, retry, actions }: FailureViewProps) {
  const { stages, queries, providerEvents } = failure.runTrace;
  return (
    <div className="search-page">
      <section className="search-card search-callout" data-tone="danger" role="alert">
        <CircleAlert aria-hidden />
        <div className="stack grow">
          <h2>{TITLES[failure.failureClass]}</h2>
          <p>{failure.summary}</p>
          <p className="muted">
            {failure.retryable ? "Running it again may work." : "Running it again unchanged will not help."}
          </p>
          <div className="row wrapping">
            <Button variant={failure.retryable ? "primary" : "default"} icon={RefreshCw} onClick={retry}>
              Try again
            </Button>
            <Button icon={Settings} onClick={() => void openSettings()}>
              Settings
            </Button>
            {actions}
          </div>
        </div>
      </section>
      <StageList
        stages={stages.map((stage) => (stage.status === "failed" ? { ...stage, summary: "" } : stage))}
      />
      {providerEvents.length > 0 && (
        <section>
          <h3 className="search-label">What went wrong</h3>
          <ProviderErrorList events={providerEvents} />
        </section>
      )}
      <QueryTable queries={queries} />
    </div>
  );
}
