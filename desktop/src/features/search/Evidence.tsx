import { ExternalLink, FileText, FolderDown } from "lucide-react";
import { useEffect, useRef } from "react";
import { useOptionalWorkspace, useTabActive } from "@/frame";
import type { EvidenceReference, FeatureCoverage, ProjectReport } from "@/generated/protocol";
import { Button, formatCount, Link, showErrorToast } from "@/ui";
import { formatLocation, splitAtAliases } from "./excerpt";
import { cloneAndOpen, openLocalCitation, useClones } from "./citations";
import { CoverageStatus, STATUSES } from "./status";

export function Evidence({ project, cells }: { project: ProjectReport; cells: FeatureCoverage[] }) {
  const panel = useRef<HTMLElement>(null);
  useEffect(() => void panel.current?.scrollIntoView({ block: "nearest" }), []);
  const metadata = [
    `${formatCount(project.filesRead, "file")} read`,
    project.commit && `commit ${project.commit.slice(0, 10)}`,
    project.license,
    project.foundBy.length > 0 && `found by ${project.foundBy.join(", ")} search`,
  ];
  return (
    <section ref={panel} className="search-evidence stack" aria-label={`Evidence from ${project.repo}`}>
      {cells.map((cell, position) => (
        <div key={position} className="stack">
          <h4 className="row">
            <CoverageStatus cell={cell} /> {cell.feature}
            <span className="muted small">{STATUSES[cell.status].meaning}</span>
          </h4>
          {/* A report stored by an earlier release has no `closest` and no `constraints`. */}
          {cell.status === "unknown" && cell.closest && project.read !== "none" && (
            <p className="muted small">
              {cell.closest.length ? "The closest lines, unverified:" : "No line that was read comes close."}
            </p>
          )}
          {[...cell.references, ...(cell.closest ?? [])].map((reference, index) => (
            <Citation key={index} project={project} reference={reference} />
          ))}
        </div>
      ))}
      <footer className="small">
        <p>{project.recommendation}</p>
        {project.constraints
          ?.filter(({ evidence }) => !project.objections.includes(evidence))
          .map(({ kind, evidence }) => (
            <p key={kind}>{evidence}</p>
          ))}
        <p className="muted">
          {!project.projectId && (
            <>
              <Link href={project.url}>{project.repo}</Link>
              {" · "}
            </>
          )}
          {metadata.filter(Boolean).join(" · ")}
        </p>
      </footer>
    </section>
  );
}

function Citation({ project, reference }: { project: ProjectReport; reference: EvidenceReference }) {
  const workspace = useOptionalWorkspace();
  const cloning = useClones((clones) => clones.some(({ repo }) => repo === project.repo));
  const active = useTabActive();
  const isVisible = useRef(false);
  useEffect(() => {
    isVisible.current = active;
    return () => void (isVisible.current = false);
  }, [active]);

  const { projectId } = project;
  return (
    <figure className="search-citation">
      <figcaption className="row">
        <FileText aria-hidden />
        <span className="mono truncate grow">{formatLocation(reference)}</span>
        {reference.url && (
          <Link className="button" data-variant="ghost" data-small href={reference.url}>
            <ExternalLink aria-hidden /> View on GitHub
          </Link>
        )}
        {reference.kind === "record" ? null : projectId ? (
          <Button
            small
            onClick={() => openLocalCitation(projectId, reference, workspace).catch(showErrorToast)}
          >
            Open file
          </Button>
        ) : (
          <Button
            small
            icon={FolderDown}
            busy={cloning}
            title="Clone this commit as an untrusted project, and open the cited line"
            onClick={() => cloneAndOpen(project, reference, () => isVisible.current).catch(showErrorToast)}
          >
            Clone and open
          </Button>
        )}
      </figcaption>
      <blockquote className="mono">
        {splitAtAliases(reference.excerpt, reference.matchedAliases).map((segment, position) =>
          position % 2 ? <mark key={position}>{segment}</mark> : segment,
        )}
      </blockquote>
    </figure>
  );
}
