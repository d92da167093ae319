import { Pencil, Plus, X } from "lucide-react";
import { Fragment, useState } from "react";
import type { SearchDiagnostics, SearchReport, SearchSpecInput } from "@/generated/protocol";
import { Button, Dialog, IconButton } from "@/ui";
import {
  createRow,
  type FeatureRow,
  formatAliases,
  groupByPriority,
  type Priority,
  PRIORITY_TITLES,
  renameRow,
  toSearchSpec,
  toSpecDraft,
} from "./specDraft";

const SOURCE_DESCRIPTIONS: Record<SearchDiagnostics["requirementSource"], string> = {
  given: "From the spec that you gave.",
  llm: "Read by your LLM.",
  agent: "Read by your agent.",
  parser: "Read by the built-in parser, which knows no synonyms. Add other wordings to find more.",
};

const CONSTRAINT_FIELDS = [
  ["language", "Language"],
  ["license", "Licence"],
  ["alternativeTo", "Alternative to"],
] as const;

interface SpecCardProps {
  /** A report stored by an earlier release has neither field. */
  report: Partial<Pick<SearchReport, "ignored" | "corrections">>;
  spec: SearchSpecInput;
  source: SearchDiagnostics["requirementSource"];
  onRun(spec: SearchSpecInput): void;
}

export function SpecCard({ report, spec, source, onRun }: SpecCardProps) {
  const notes = [
    ...CONSTRAINT_FIELDS.map(([name, title]) => [title, spec[name]]),
    ["Maintenance", spec.maintained ? "A push within a year" : ""],
    [
      "Spelling",
      report.corrections?.map(({ typed, corrected }) => `“${typed}” read as “${corrected}”`).join("; "),
    ],
    ["Not used", report.ignored?.map((text) => `“${text}”`).join("; ")],
  ];
  const [editing, setEditing] = useState(false);
  return (
    <section className="search-card" aria-labelledby="search-reading">
      <header>
        <h3 id="search-reading">How the request was read</h3>
        <Button small icon={Pencil} onClick={() => setEditing(true)}>
          Edit
        </Button>
      </header>
      <dl className="search-definitions">
        {groupByPriority(spec).map(
          ([priority, features]) =>
            features.length > 0 && (
              <Fragment key={priority}>
                <dt>{PRIORITY_TITLES[priority]}</dt>
                <dd>
                  {features.map((feature, index) => (
                    <span key={index} className="search-chip">
                      {feature.feature}
                      {formatAliases(feature) && <span className="muted"> · {formatAliases(feature)}</span>}
                    </span>
                  ))}
                </dd>
              </Fragment>
            ),
        )}
        {notes.map(
          ([title, text]) =>
            text && (
              <Fragment key={title}>
                <dt>{title}</dt>
                <dd>{text}</dd>
              </Fragment>
            ),
        )}
      </dl>
      <p className="muted small">{SOURCE_DESCRIPTIONS[source]}</p>
      {editing && <SpecEditor spec={spec} onRun={onRun} onClose={() => setEditing(false)} />}
    </section>
  );
}

function SpecEditor({ spec, onRun, onClose }: Pick<SpecCardProps, "spec" | "onRun"> & { onClose(): void }) {
  const [draft, setDraft] = useState(() => toSpecDraft(spec));
  const setRows = (rows: FeatureRow[]) => setDraft({ ...draft, rows });
  const edited = toSearchSpec(draft, spec);
  const isEmpty = !edited.mustHave.length && !edited.alternativeTo;
  const footer = (
    <>
      {isEmpty && <span className="muted grow">Name at least one must-have.</span>}
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" type="submit" form="search-spec" disabled={isEmpty}>
        Run with this spec
      </Button>
    </>
  );
  return (
    <Dialog title="Edit the spec" size="wide" onClose={onClose} footer={footer}>
      <p className="muted">
        Put the kind of project first. Separate wordings with commas. Parts, such as “Chinese, CJK + full-text
        search”, must all stand in one statement.
      </p>
      <form
        id="search-spec"
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          onRun(edited);
        }}
      >
        <div className="search-spec">
          {["Priority", "Feature", "Other wordings", "Parts", ""].map((title) => (
            <span key={title} className="muted small" aria-hidden>
              {title}
            </span>
          ))}
          {draft.rows.map((row, index) => (
            <FeatureFields
              key={row.key}
              row={row}
              name={`feature ${index + 1}`}
              onChange={(changed) =>
                setRows(draft.rows.flatMap((candidate) => (candidate === row ? (changed ?? []) : candidate)))
              }
            />
          ))}
        </div>
        <div className="row">
          <Button icon={Plus} onClick={() => setRows([...draft.rows, createRow()])}>
            Add a feature
          </Button>
        </div>
        <div className="row wrapping">
          {CONSTRAINT_FIELDS.map(([name, title]) => (
            <label key={name} className="row">
              {title}
              <input
                className="input"
                placeholder="Any"
                value={draft[name]}
                onChange={(event) => setDraft({ ...draft, [name]: event.target.value })}
              />
            </label>
          ))}
          <label className="row">
            <input
              type="checkbox"
              checked={draft.maintained}
              onChange={(event) => setDraft({ ...draft, maintained: event.target.checked })}
            />
            Still maintained
          </label>
        </div>
      </form>
    </Dialog>
  );
}

function FeatureFields({
  row,
  name,
  onChange,
}: {
  row: FeatureRow;
  name: string;
  onChange(row?: FeatureRow): void;
}) {
  return (
    <>
      <select
        className="input"
        aria-label={`Priority of ${name}`}
        value={row.priority}
        onChange={(event) => onChange({ ...row, priority: event.target.value as Priority })}
      >
        {Object.entries(PRIORITY_TITLES).map(([priority, title]) => (
          <option key={priority} value={priority}>
            {title}
          </option>
        ))}
      </select>
      <input
        className="input"
        aria-label={`Name of ${name}`}
        autoFocus={!row.source}
        value={row.feature}
        onChange={(event) => onChange(renameRow(row, event.target.value))}
      />
      <input
        className="input"
        aria-label={`Other wordings of ${name}`}
        disabled={!!row.components.trim()}
        placeholder={row.components.trim() && "The parts decide"}
        value={row.components.trim() ? "" : row.aliases}
        onChange={(event) => onChange({ ...row, aliases: event.target.value })}
      />
      <input
        className="input"
        aria-label={`Parts of ${name}`}
        value={row.components}
        onChange={(event) => onChange({ ...row, components: event.target.value })}
      />
      <IconButton icon={X} label={`Remove ${name}`} onClick={() => onChange()} />
    </>
  );
}
