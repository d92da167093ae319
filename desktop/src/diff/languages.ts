import type { LanguageFn } from "highlight.js";

interface Language {
  /** Lower-case suffixes, or whole names where a file has no suffix. */
  files: string;
  load(): Promise<{ default: LanguageFn }>;
}

const LANGUAGES: Record<string, Language> = {
  bash: { files: "sh bash zsh env bashrc zshrc", load: () => import("highlight.js/lib/languages/bash") },
  c: { files: "c", load: () => import("highlight.js/lib/languages/c") },
  cmake: { files: "cmake", load: () => import("highlight.js/lib/languages/cmake") },
  cpp: { files: "h cc cpp cxx hh hpp cu", load: () => import("highlight.js/lib/languages/cpp") },
  csharp: { files: "cs", load: () => import("highlight.js/lib/languages/csharp") },
  css: { files: "css", load: () => import("highlight.js/lib/languages/css") },
  dart: { files: "dart", load: () => import("highlight.js/lib/languages/dart") },
  dockerfile: {
    files: "dockerfile containerfile",
    load: () => import("highlight.js/lib/languages/dockerfile"),
  },
  elixir: { files: "ex exs", load: () => import("highlight.js/lib/languages/elixir") },
  go: { files: "go", load: () => import("highlight.js/lib/languages/go") },
  graphql: { files: "graphql gql", load: () => import("highlight.js/lib/languages/graphql") },
  groovy: { files: "groovy gradle", load: () => import("highlight.js/lib/languages/groovy") },
  haskell: { files: "hs", load: () => import("highlight.js/lib/languages/haskell") },
  ini: { files: "ini toml cfg editorconfig", load: () => import("highlight.js/lib/languages/ini") },
  java: { files: "java", load: () => import("highlight.js/lib/languages/java") },
  javascript: { files: "js jsx mjs cjs", load: () => import("highlight.js/lib/languages/javascript") },
  json: { files: "json jsonc jsonl ipynb", load: () => import("highlight.js/lib/languages/json") },
  kotlin: { files: "kt kts", load: () => import("highlight.js/lib/languages/kotlin") },
  lua: { files: "lua", load: () => import("highlight.js/lib/languages/lua") },
  makefile: { files: "makefile mk", load: () => import("highlight.js/lib/languages/makefile") },
  markdown: { files: "md markdown mdx", load: () => import("highlight.js/lib/languages/markdown") },
  nix: { files: "nix", load: () => import("highlight.js/lib/languages/nix") },
  objectivec: { files: "m mm", load: () => import("highlight.js/lib/languages/objectivec") },
  perl: { files: "pl pm", load: () => import("highlight.js/lib/languages/perl") },
  php: { files: "php", load: () => import("highlight.js/lib/languages/php") },
  powershell: { files: "ps1 psm1", load: () => import("highlight.js/lib/languages/powershell") },
  protobuf: { files: "proto", load: () => import("highlight.js/lib/languages/protobuf") },
  python: { files: "py pyi pyw bzl", load: () => import("highlight.js/lib/languages/python") },
  r: { files: "r", load: () => import("highlight.js/lib/languages/r") },
  ruby: { files: "rb rake gemfile rakefile", load: () => import("highlight.js/lib/languages/ruby") },
  rust: { files: "rs", load: () => import("highlight.js/lib/languages/rust") },
  scala: { files: "scala sbt", load: () => import("highlight.js/lib/languages/scala") },
  scss: { files: "scss less", load: () => import("highlight.js/lib/languages/scss") },
  sql: { files: "sql", load: () => import("highlight.js/lib/languages/sql") },
  swift: { files: "swift", load: () => import("highlight.js/lib/languages/swift") },
  typescript: { files: "ts tsx mts cts", load: () => import("highlight.js/lib/languages/typescript") },
  xml: { files: "xml html htm svg vue svelte plist", load: () => import("highlight.js/lib/languages/xml") },
  yaml: { files: "yaml yml", load: () => import("highlight.js/lib/languages/yaml") },
};

export function detectLanguage(path: string): (Language & { name: string }) | undefined {
  const suffix = path.toLowerCase().split(/[./]/).at(-1) ?? "";
  const match = Object.entries(LANGUAGES).find(([, { files }]) => files.split(" ").includes(suffix));
  return match && { name: match[0], ...match[1] };
}
