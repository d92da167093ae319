import type { GitStatus } from "@/generated/protocol";
import { createLazyComponent } from "@/ui/lazyComponent";
import { listConflictedPaths, useReview } from "../model/review";

const Banner = createLazyComponent(async () => (await import("./OperationBanner")).OperationBanner);

/** Reports the git operation in progress and the files in conflict, which a stash can leave without one. */
export function OperationNotice({ operation }: { operation: GitStatus["operation"] | undefined }) {
  const paths = listConflictedPaths(useReview());
  return (operation || paths.length > 0) && <Banner operation={operation} paths={paths} />;
}
