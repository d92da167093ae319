import type { FileContent } from "@/generated/protocol";

export const UTF8 = "utf-8";

/** The full content of a file, as the base for a save. A null `sha256` means that the file does not exist. */
export type FileVersion = Pick<FileContent, "content" | "sha256" | "encoding">;

/** The result of the last read. `text` has LF line endings and no BOM. */
export type DiskState =
  | { kind: "loading" | "missing" }
  | { kind: "binary" | "failed"; message: string }
  | { kind: "whole"; text: string; byteSize: number; version: FileVersion }
  | { kind: "part"; text: string; byteSize: number; firstLine: number; lastLine: number; hasMore: boolean };

/** Unsaved text and the version that it is based on. Stored in the server as JSON, which is a released format. */
export interface Draft {
  text: string;
  base: FileVersion;
}

export interface Document {
  /** Stays the same when the file is moved. */
  id: number;
  path: string;
  /** The paths that it was moved from, to which an undo or a redo may return it. */
  previousPaths?: string[];
  encoding: string;
  /** The first line to read, if the file is too large to edit. */
  firstLine: number;
  disk: DiskState;
  draft?: Draft;
  comparing?: boolean;
  saving?: boolean;
  /** Why the last save failed. */
  failure?: unknown;
}

export function getDisplayedText({ draft, disk }: Document): string | undefined {
  return draft?.text ?? ("text" in disk ? disk.text : undefined);
}

export function getFirstDisplayedLine({ draft, disk }: Document): number {
  return !draft && disk.kind === "part" ? disk.firstLine : 1;
}

/** Returns whether the file on disk differs from the version that the draft is based on. */
export function hasDiskConflict({ draft, disk }: Document): boolean {
  if (!draft || disk.kind === "loading" || disk.kind === "failed") return false;
  return disk.kind !== "whole" || disk.version.sha256 !== draft.base.sha256;
}
