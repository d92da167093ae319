import { useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { useTabActive, useWorkspaceChanged } from "@/frame";
import type { FileDiff } from "@/generated/protocol";
import { useReview } from "../model/review";
import { fetchReport, useDismissalUpdates } from "./report";
import { useFindingState } from "./state";

// While files keep changing, this much time separates two checks.
const RECHECK_DELAY_MS = 300;

export interface FindingCheckProps {
  files: readonly FileDiff[];
  isDiffLoading: boolean;
  /** Whether the diff has more files than `files`. */
  hasMore: boolean;
}

/** Checks the displayed diff once it has loaded, and again whenever it changes. Renders nothing. */
export function FindingCheck({ files, isDiffLoading, hasMore }: FindingCheckProps) {
  const { threadId, params } = useReview();
  const { scope, base, commit, turnId, checkpointId } = params;
  const source = { threadId, scope, base, commit, turnId, checkpointId };
  const [changeCount, setChangeCount] = useState(0);
  useWorkspaceChanged(() => hasMore && setChangeCount(changeCount + 1));
  const diffVersion = useMemo(
    () => [changeCount, ...files.map(({ fingerprint }) => fingerprint)].join(),
    [changeCount, files],
  );
  const isEnabled = useTabActive() && !isDiffLoading;
  const { data, isFetching, refetch } = useQuery({
    queryKey: ["review/check", source, "all"],
    // An error is a result, so that it is retried only for another version of the diff.
    queryFn: ({ signal }) =>
      fetchReport(source, files, signal).then(
        (report) => ({ diffVersion, report, error: undefined }),
        (error: Error) => ({ diffVersion, report: undefined, error }),
      ),
    enabled: (query) => isEnabled || !!query.state.data,
    staleTime: Infinity,
    gcTime: 0,
    structuralSharing: false,
  });
  useDismissalUpdates(threadId);

  const needsRecheck = isEnabled && !isFetching && !!data && data.diffVersion !== diffVersion;
  useEffect(() => {
    if (!needsRecheck) return;
    const timer = setTimeout(() => void refetch(), RECHECK_DELAY_MS);
    return () => clearTimeout(timer);
  }, [needsRecheck, refetch]);

  useEffect(() => {
    useFindingState.setState({ ...data, retry: () => void refetch() }, true);
    return () => useFindingState.setState({}, true);
  }, [data, refetch]);
  return null;
}
