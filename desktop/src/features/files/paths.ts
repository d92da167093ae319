import { splitPath } from "@/ui/format";

export function isWithin(path: string, directory: string): boolean {
  return !directory || path === directory || path.startsWith(`${directory}/`);
}

/** Returns the ancestor directories of `path`, nearest first, excluding the workspace root. */
export function getAncestors(path: string): string[] {
  const { directory } = splitPath(path);
  return directory ? [directory, ...getAncestors(directory)] : [];
}

/** Removes empty and "." segments from `path`. An absolute path stays absolute, so that the server rejects it. */
export function normalizePath(path: string): string {
  const parts = path.split("/").filter((part) => part && part !== ".");
  return (path.startsWith("/") ? "/" : "") + parts.join("/");
}

/** Normalizes a typed or pasted path. White space around it is an accident of copying. */
export function parseTypedPath(text: string): string {
  return normalizePath(text.trim());
}

export function getMovedPath(path: string, from: string, to: string): string {
  return isWithin(path, from) ? to + path.slice(from.length) : path;
}
