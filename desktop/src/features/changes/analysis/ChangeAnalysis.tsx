import "./analysis.css";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useLayoutEffect, useMemo, useState } from "react";
import { useTabActive } from "@/frame";
import type { FileDiff, ReviewAnalyzeParams } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { groupBy } from "@/ui/groupBy";
import { useFindingState } from "../findings/state";
import { useReview } from "../model/review";
import { getSourceParams } from "../model/source";
import { useAnalysis } from "./state";

// While files keep changing, this much time separates two analyses.
const REANALYSIS_DELAY_MS = 300;

export interface ChangeAnalysisProps {
  files: readonly FileDiff[];
  isDiffLoading: boolean;
}

async function fetchAnalysis(params: ReviewAnalyzeParams, signal: AbortSignal) {
  const pages = [];
  for await (const page of rpc.iterPages("review/analyze", params, signal)) pages.push(page);
  const moves = pages.flatMap(({ moves }) => moves);
  // Most changes move nothing, and do not need this code.
  const createMoveState = moves.length ? (await import("./moveState")).createMoveState : undefined;
  return { files: pages.flatMap(({ files }) => files), moves, createMoveState };
}

/** Returns the last analysis of the displayed diff. After a failure there is none, so every line is displayed. */
function useLatestAnalysis({ files, isDiffLoading }: ChangeAnalysisProps) {
  const source = getSourceParams(useReview().params);
  const diffVersion = useMemo(() => files.map(({ fingerprint }) => fingerprint).join(), [files]);
  const isEnabled = useTabActive() && !isDiffLoading;
  const { data, isFetching, refetch } = useQuery({
    queryKey: ["review/analyze", source],
    queryFn: async ({ signal }) => ({
      diffVersion,
      analysis: await fetchAnalysis(source, signal).catch(() => undefined),
    }),
    enabled: (query) => isEnabled || !!query.state.data,
    staleTime: Infinity,
    gcTime: 0,
  });
  const isOutdated = isEnabled && !isFetching && !!data && data.diffVersion !== diffVersion;
  useEffect(() => {
    if (!isOutdated) return;
    const timer = setTimeout(() => void refetch(), REANALYSIS_DELAY_MS);
    return () => clearTimeout(timer);
  }, [isOutdated, refetch]);
  return data?.analysis;
}

/** Analyzes the displayed diff, and publishes the part of the result that holds for `files`. Renders nothing. */
export function ChangeAnalysis(props: ChangeAnalysisProps) {
  const { files } = props;
  const { store } = useReview();
  const analysis = useLatestAnalysis(props);
  const findings = useFindingState(({ report }) => report?.byFingerprint);
  const [expandedKeys, setExpandedKeys] = useState<ReadonlySet<string>>(new Set());

  useLayoutEffect(() => {
    if (!analysis) return;
    const filesByPath = new Map(files.map((file) => [file.path, file]));
    // A file that shows only its lines since the viewed mark has other hunks than those that were analyzed.
    const findFile = ({ path, fingerprint }: Pick<FileDiff, "path" | "fingerprint">) => {
      const file = filesByPath.get(path);
      return file?.fingerprint === fingerprint && !file.sinceViewed ? file : undefined;
    };
    const grouped = analysis.files.filter((entry) => entry.editGroup && findFile(entry));
    const groups = [...groupBy(grouped, ({ editGroup }) => editGroup).values()]
      .map((entries) => entries.map((entry) => findFile(entry)!))
      .filter((group) => group.length > 1);
    useAnalysis.setState({
      generated: new Map(analysis.files.map(({ path, generated }) => [path, generated])),
      editGroups: new Map(groups.flatMap((group) => group.map(({ path }) => [path, group]))),
      ...analysis.createMoveState?.({
        moves: analysis.moves,
        findFile,
        findings,
        expandedKeys,
        setExpandedKeys,
        store,
      }),
    });
    return () => useAnalysis.setState({}, true);
  }, [analysis, files, findings, expandedKeys, store]);
  return null;
}
