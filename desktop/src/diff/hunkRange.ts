import type { DiffHunk } from "@/generated/protocol";

export function formatHunkRange({ oldStart, oldLines, newStart, newLines }: DiffHunk): string {
  return `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`;
}
