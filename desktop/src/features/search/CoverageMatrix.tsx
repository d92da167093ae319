import "./matrix.css";
import { ChevronRight, Star } from "lucide-react";
import { type CSSProperties, useState } from "react";
import type { ProjectReport } from "@/generated/protocol";
import { Badge, formatCount, type Tone } from "@/ui";
import { PRIORITY_TITLES } from "./specDraft";
import { Evidence } from "./Evidence";
import { CoverageStatus, STATUSES } from "./status";

const TIERS: Record<ProjectReport["tier"], { title: string; tone: Tone; meaning: string }> = {
  reliable: { title: "Reliable", tone: "success", meaning: "Every must-have is proven." },
  reference: { title: "Reference", tone: "warning", meaning: "Worth a look, but no confirmed match." },
  adjacent: { title: "Adjacent", tone: "neutral", meaning: "Weak leads." },
};

const COMPACT_NUMBER = new Intl.NumberFormat("en", { notation: "compact" });

/** Renders a row for each project and a column for each feature, in the report's order. */
export function CoverageMatrix({ top, others }: { top: ProjectReport[]; others: ProjectReport[] }) {
  const [showOthers, setShowOthers] = useState(!top.length);
  const features = (top[0] ?? others[0])?.coverage;
  if (!features) return null;
  const columnCount = features.length + 1;
  const renderRows = (projects: ProjectReport[]) =>
    projects.map((project) => <ProjectRows key={project.url} project={project} />);
  return (
    <div className="search-matrix" style={{ "--features": features.length } as CSSProperties}>
      <table aria-label="Features by project">
        <thead>
          <tr>
            <th scope="col">Project</th>
            {features.map(({ feature, priority }, index) => (
              <th key={index} scope="col">
                {feature}
                {priority !== "must_have" && <span className="muted">{PRIORITY_TITLES[priority]}</span>}
              </th>
            ))}
          </tr>
        </thead>
        {Object.entries(TIERS).map(([tier, { title, tone, meaning }]) => {
          const projects = top.filter((project) => project.tier === tier);
          return (
            projects.length > 0 && (
              <tbody key={tier} aria-label={title}>
                <tr className="search-tier" data-tone={tone}>
                  <th scope="rowgroup" colSpan={columnCount}>
                    <span>
                      <strong>{title}</strong> {meaning}
                    </span>
                  </th>
                </tr>
                {renderRows(projects)}
              </tbody>
            )
          );
        })}
        {others.length > 0 && (
          <tbody aria-label="Also read">
            <tr className="search-tier" data-tone="neutral">
              <th scope="rowgroup" colSpan={columnCount}>
                <button type="button" aria-expanded={showOthers} onClick={() => setShowOthers(!showOthers)}>
                  <ChevronRight aria-hidden />
                  <strong>Also read</strong> {formatCount(others.length, "project")} that did not make the
                  top.
                </button>
              </th>
            </tr>
            {showOthers && renderRows(others)}
          </tbody>
        )}
      </table>
      <p className="search-legend muted small">
        {Object.values(STATUSES).map(({ icon: Icon, title, meaning }) => (
          <span key={title} title={meaning}>
            <Icon aria-hidden /> {title}
          </span>
        ))}
        <span>Select a cell to see its lines.</span>
      </p>
    </div>
  );
}

function ProjectRows({ project }: { project: ProjectReport }) {
  const [expandedCell, setExpandedCell] = useState<number | "all">();
  const getToggleProps = (cell: number | "all") => ({
    "aria-expanded": expandedCell === cell,
    onClick: () => setExpandedCell(expandedCell === cell ? undefined : cell),
  });
  const tier = TIERS[project.tier];
  return (
    <>
      <tr className="search-project">
        <th scope="row">
          <button type="button" {...getToggleProps("all")}>
            <ChevronRight aria-hidden />
            <span className="column grow">
              <span className="search-name">
                <strong>{project.repo}</strong>
                <Badge tone={tier.tone} title={`${tier.title}, with a score of ${project.score} in 100`}>
                  {project.score}
                </Badge>
                {project.stars !== null && (
                  <span className="muted small">
                    <Star role="img" aria-label="stars" /> {COMPACT_NUMBER.format(project.stars)}
                  </span>
                )}
                {project.language && <span className="muted small">{project.language}</span>}
                {project.archived && <Badge tone="warning">archived</Badge>}
                {project.read !== "full" && (
                  <Badge tone="warning">{project.read === "none" ? "not read" : "read in part"}</Badge>
                )}
              </span>
              {project.description && (
                <span className="search-description muted small">{project.description}</span>
              )}
              {/* A report stored by an earlier release has no `objections`. */}
              {project.objections?.length > 0 && (
                <span className="search-objections small">{project.objections.join(" ")}</span>
              )}
            </span>
          </button>
        </th>
        {project.coverage.map((cell, index) => (
          <td key={index}>
            <button
              type="button"
              aria-label={`${cell.feature} in ${project.repo}: ${cell.status}`}
              title={STATUSES[cell.status].meaning}
              {...getToggleProps(index)}
            >
              <CoverageStatus cell={cell} />
            </button>
          </td>
        ))}
      </tr>
      {expandedCell !== undefined && (
        <tr className="search-expanded-row">
          <td colSpan={project.coverage.length + 1}>
            <Evidence
              project={project}
              cells={project.coverage.filter((_, index) => expandedCell === "all" || expandedCell === index)}
            />
          </td>
        </tr>
      )}
    </>
  );
}
