/** Formats `count` with the matching form of a noun, such as "1,200 files". */
export function formatCount(count: number, singular: string, plural = `${singular}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return formatCount(bytes, "byte");
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 3);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["KiB", "MiB", "GiB"][power - 1]}`;
}

export function formatRelativeTime(timestamp: string, now = Date.now()): string {
  const minutes = Math.floor((now - Date.parse(timestamp)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${formatCount(Math.floor(minutes / 60), "hour")} ago`;
  if (minutes < 30 * 24 * 60) return `${formatCount(Math.floor(minutes / 24 / 60), "day")} ago`;
  return new Date(timestamp).toLocaleDateString(undefined, { dateStyle: "medium" });
}

export function splitPath(path: string): { directory: string; name: string } {
  const slash = path.lastIndexOf("/");
  return { directory: path.slice(0, Math.max(slash, 0)), name: path.slice(slash + 1) };
}
