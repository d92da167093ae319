import type { TestCase } from "@/generated/protocol";

export function formatCommandLine({ argv }: { argv: string[] }): string {
  const quoteArgument = (word: string) =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return argv.map(quoteArgument).join(" ");
}

export function formatLocation({ file, line }: Pick<TestCase, "file" | "line">): string {
  return file ? `${file}${line ? `:${line}` : ""}` : "";
}
