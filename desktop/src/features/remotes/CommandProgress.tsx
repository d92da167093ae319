import { Button, Spinner } from "@/ui";
import type { RemoteCommand } from "./progress";

const LABELS = { fetch: "Fetching…", pull: "Pulling…", push: "Pushing…" };

export function CommandProgress({ command: { operation, line, controller } }: { command: RemoteCommand }) {
  return (
    <div className="row remotes-progress" role="group" aria-label={LABELS[operation]}>
      <Spinner />
      <span className="muted small truncate" title={line?.text}>
        {line?.text ?? LABELS[operation]}
      </span>
      <Button small onClick={() => controller.abort()}>
        Cancel
      </Button>
    </div>
  );
}
