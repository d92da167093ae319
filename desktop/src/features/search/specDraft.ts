import type { FeatureCoverage, FeatureSpecInput, SearchSpecInput } from "@/generated/protocol";

export type Priority = FeatureCoverage["priority"];

export const PRIORITY_TITLES: Record<Priority, string> = {
  must_have: "Must have",
  nice_to_have: "Nice to have",
  excluded: "Excluded",
};

/** One feature of a spec, as the text of its fields. */
export interface FeatureRow {
  key: number;
  priority: Priority;
  feature: string;
  aliases: string;
  components: string;
  /** The original feature. An unedited field returns its original value, so commas in a phrase survive. */
  source?: FeatureSpecInput;
}

export interface SpecDraft {
  rows: FeatureRow[];
  language: string;
  license: string;
  alternativeTo: string;
  maintained: boolean;
}

let nextKey = 0;

export function createRow(): FeatureRow {
  return { key: nextKey++, priority: "must_have", feature: "", aliases: "", components: "" };
}

export function groupByPriority(spec: SearchSpecInput): [Priority, FeatureSpecInput[]][] {
  return [
    ["must_have", spec.mustHave],
    ["nice_to_have", spec.niceToHave ?? []],
    ["excluded", spec.exclusions ?? []],
  ];
}

export function formatAliases({ feature, aliases = [] }: FeatureSpecInput): string {
  return aliases.filter((alias) => alias !== feature).join(", ");
}

function formatComponents({ components = {} }: FeatureSpecInput): string {
  return Object.entries(components)
    .map(([name, aliases]) => [...new Set([name, ...aliases])].join(", "))
    .join(" + ");
}

export function toSpecDraft(spec: SearchSpecInput): SpecDraft {
  const rows = groupByPriority(spec).flatMap(([priority, features]) =>
    features.map((source) => ({
      ...createRow(),
      priority,
      feature: source.feature,
      aliases: formatAliases(source),
      components: formatComponents(source),
      source,
    })),
  );
  return {
    rows,
    language: spec.language ?? "",
    license: spec.license ?? "",
    alternativeTo: spec.alternativeTo ?? "",
    maintained: spec.maintained ?? false,
  };
}

/** Renames `row`, and clears components inherited from the old name, which would still decide the match. */
export function renameRow(row: FeatureRow, feature: string): FeatureRow {
  const inherited = row.source && row.components === formatComponents(row.source);
  return { ...row, feature, components: inherited ? "" : row.components };
}

/** Converts `draft` to a spec. The queries of `original` are kept only if the spec is unchanged. */
export function toSearchSpec(draft: SpecDraft, original: SearchSpecInput): SearchSpecInput {
  const spec = buildSpecWithoutQueries(draft);
  const unchanged = JSON.stringify(spec) === JSON.stringify(buildSpecWithoutQueries(toSpecDraft(original)));
  return unchanged ? original : spec;
}

function buildSpecWithoutQueries({ rows, ...constraints }: SpecDraft): SearchSpecInput {
  const getFeatures = (priority: Priority) =>
    rows.filter((row) => row.priority === priority && row.feature.trim()).map(toFeatureSpec);
  return {
    mustHave: getFeatures("must_have"),
    niceToHave: getFeatures("nice_to_have"),
    exclusions: getFeatures("excluded"),
    language: constraints.language.trim() || null,
    license: constraints.license.trim() || null,
    alternativeTo: constraints.alternativeTo.trim() || null,
    maintained: constraints.maintained,
  };
}

function toFeatureSpec({ source, ...row }: FeatureRow): FeatureSpecInput {
  const parts = row.components.split(/\s\+\s/).map(splitPhrases);
  return {
    feature: row.feature.trim(),
    aliases:
      source && row.aliases === formatAliases(source)
        ? // A quoted phrase is its own alias, which makes it match in full, until it is renamed.
          source.aliases?.filter((alias) => alias !== source.feature || alias === row.feature)
        : splitPhrases(row.aliases),
    components:
      source && row.components === formatComponents(source)
        ? source.components
        : Object.fromEntries(parts.flatMap((aliases) => (aliases[0] ? [[aliases[0], aliases]] : []))),
  };
}

function splitPhrases(text: string): string[] {
  return text.split(/[,，、]/).flatMap((phrase) => phrase.trim() || []);
}
