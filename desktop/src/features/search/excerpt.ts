import type { EvidenceReference } from "@/generated/protocol";

export function formatLocation({ locator, lineStart, lineEnd }: EvidenceReference): string {
  if (!lineStart) return locator;
  return `${locator}:${lineStart}${lineEnd && lineEnd !== lineStart ? `–${lineEnd}` : ""}`;
}

/** Splits `excerpt` at the words of `aliases`. The matches are at the odd indexes. */
export function splitAtAliases(excerpt: string, aliases: string[]): string[] {
  const words = aliases.flatMap((alias) => alias.match(/[\p{L}\p{N}]+/gu) ?? []);
  if (!words.length) return [excerpt];
  // A short Latin word is a substring of many others, so it must match as a whole word.
  const wordPattern = words
    .sort((a, b) => b.length - a.length)
    .map((word) =>
      /^\w{1,3}$/.test(word)
        ? `(?<![a-z])${word}s?(?![a-z])`
        : /^[A-Z]+$/.test(word)
          ? `${word}(?![a-z])`
          : `${word}s?`,
    )
    .join("|");
  return excerpt.split(new RegExp(`((?:${wordPattern})(?:[-_/ ]?(?:${wordPattern}))*)`, "iu"));
}
