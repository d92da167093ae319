import { create } from "zustand";
import type { DiffLine, FileAnalysis, FileDiff } from "@/generated/protocol";
import type { Block } from "../model/blocks";

export interface AnalysisState {
  /** By path alone, so that a generated file stays collapsed while it is edited. */
  generated?: ReadonlyMap<string, FileAnalysis["generated"]>;
  /** By path, the displayed files that have the same edit as that one, including it. */
  editGroups?: ReadonlyMap<string, readonly FileDiff[]>;
  /** By path, the function that folds the moved code in the blocks of that file. */
  moveFolds?: ReadonlyMap<string, (blocks: Block[]) => Block[]>;
  /** Expands the moved code that contains `line`, and scrolls to the line. */
  revealLine?(line: DiffLine): void;
}

/** The server's analysis of the displayed diff. It is loaded after the diff, with the code that applies it. */
export const useAnalysis = create<AnalysisState>(() => ({}));
