import {
  Braces,
  File,
  FileArchive,
  FileCode,
  FileCog,
  FileImage,
  FileTerminal,
  FileText,
  type LucideIcon,
} from "lucide-react";

const ICON_RULES: [RegExp, LucideIcon, string][] = [
  [
    /\.(py|pyi|[cm]?[jt]sx?|rs|go|java|kt|swift|rb|php|cs|[ch](pp)?|cc|lua|sql|vue|svelte)$/,
    FileCode,
    "function",
  ],
  [/\.(html?|s?css|less|xml)$/, FileCode, "keyword"],
  [/\.(json[cl5]?|ya?ml)$/, Braces, "type"],
  [/\.(toml|ini|cfg|conf|lock)$|^\.[^.]+$/, FileCog, "comment"],
  [/\.(sh|bash|zsh|mk|bat|ps1)$|^(makefile|dockerfile)$/, FileTerminal, "number"],
  [/\.(mdx?|rst|txt|log|csv)$|^(license|readme)$/, FileText, "string"],
  [/\.(png|jpe?g|gif|webp|avif|svg|ico)$/, FileImage, "keyword"],
  [/\.(zip|gz|tgz|xz|bz2|zst|tar|jar|whl)$/, FileArchive, "comment"],
];

export function FileIcon({ name }: { name: string }) {
  const [, Icon = File, color = "comment"] =
    ICON_RULES.find(([pattern]) => pattern.test(name.toLowerCase())) ?? [];
  return <Icon aria-hidden strokeWidth={1.75} style={{ color: `var(--syntax-${color})` }} />;
}
