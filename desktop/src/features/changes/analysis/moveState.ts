import type { Dispatch, SetStateAction } from "react";
import type { DiffLine, FileDiff, Finding, MovedBlock, MoveEnd } from "@/generated/protocol";
import { groupBy } from "@/ui/groupBy";
import type { Block } from "../model/blocks";
import { getLineNumber, getSide } from "../model/lineAnchors";
import type { ChangesStore } from "../model/store";
import { containsLine, foldMoves, getMoveKey } from "./foldMoves";
import { scrollToLineNumber } from "./navigation";
import type { AnalysisState } from "./state";

interface MoveInputs {
  moves: readonly MovedBlock[];
  /** Returns the displayed file of `end`, if it is the version that was analyzed. */
  findFile(end: MoveEnd): FileDiff | undefined;
  /** By the fingerprint of their file. */
  findings?: ReadonlyMap<string | undefined, readonly Finding[]>;
  expandedKeys: ReadonlySet<string>;
  setExpandedKeys: Dispatch<SetStateAction<ReadonlySet<string>>>;
  store: ChangesStore;
}

/** Returns the state that folds the moves whose two ends are both up to date. */
export function createMoveState({
  moves,
  findFile,
  findings,
  expandedKeys,
  setExpandedKeys,
  store,
}: MoveInputs): AnalysisState {
  const setExpanded = (move: MovedBlock, isExpanded: boolean) =>
    setExpandedKeys((keys) => {
      const otherKeys = [...keys].filter((key) => key !== getMoveKey(move));
      return new Set(isExpanded ? [...otherKeys, getMoveKey(move)] : otherKeys);
    });

  const ends = moves
    .filter((move) => findFile(move.old) && findFile(move.new))
    .flatMap((move) =>
      (["old", "new"] as const).map((side) => ({
        move,
        side,
        file: findFile(move[side])!,
        otherFile: findFile(move[side === "old" ? "new" : "old"])!,
        isExpanded: expandedKeys.has(getMoveKey(move)),
        setExpanded: (isExpanded: boolean) => setExpanded(move, isExpanded),
      })),
    );
  const createFold = (file: FileDiff, fileEnds: typeof ends) => (blocks: Block[]) =>
    blocks[0]?.file.hunks === file.hunks
      ? foldMoves(blocks, fileEnds, findings?.get(file.fingerprint) ?? [])
      : blocks;

  return {
    moveFolds: new Map(
      [...groupBy(ends, ({ file }) => file)].map(([file, fileEnds]) => [
        file.path,
        createFold(file, fileEnds),
      ]),
    ),
    revealLine(line: DiffLine) {
      const end = ends.find(
        (end) => containsLine(end, line) && end.file.hunks.some(({ lines }) => lines.includes(line)),
      );
      end?.setExpanded(true);
      if (end) scrollToLineNumber(store, end.file, getSide(line), getLineNumber(getSide(line), line)!);
    },
  };
}
