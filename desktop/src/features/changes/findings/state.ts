import { create } from "zustand";
import type { FindingReport } from "./report";

/** The last check of the displayed diff. */
export const useFindingState = create<{ report?: FindingReport; error?: Error; retry?(): void }>(() => ({}));
