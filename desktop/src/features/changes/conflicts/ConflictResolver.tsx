import "./conflicts.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, Ellipsis, FilePen, Send } from "lucide-react";
import { type ReactNode, useState } from "react";
import { escapeInvisibleCharacters } from "@/diff/LineText";
import { runWithForcePrompt, showUndoToast } from "@/frame";
import type { ConflictSide, FileDiff, GitConflictsResult, GitResolveParams } from "@/generated/protocol";
import { getErrorMessage, rpc } from "@/rpc";
import { Button, formatCount, IconButton, Menu, Notice, runAction } from "@/ui";
import { requireTrust, runAndRefresh, setStaged } from "../actions";
import { useReview } from "../model/review";
import { openInEditor } from "../viewActions";
import { sendConflicts } from "./OperationBanner";

const SIDES = ["ours", "theirs"] as const;

/** Shows the conflicts of `file` one at a time, with a choice of side for each. */
export default function ConflictResolver({ file }: { file: FileDiff }) {
  const { threadId } = useReview();
  const [requestedIndex, setRequestedIndex] = useState(0);
  const params = { threadId, path: file.path, index: requestedIndex };
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["git/conflicts", params, file.revision],
    queryFn: ({ signal }) => rpc.call("git/conflicts", params, signal),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  if (error) return <Notice tone="danger">{getErrorMessage(error)}</Notice>;
  return (
    data && (
      <ConflictCard file={file} state={data} isStale={isPlaceholderData} showConflict={setRequestedIndex} />
    )
  );
}

interface ConflictCardProps {
  file: FileDiff;
  state: GitConflictsResult;
  /** True while `state` is being replaced. */
  isStale: boolean;
  showConflict(index: number): void;
}

function ConflictCard({ file, state, isStale, showConflict }: ConflictCardProps) {
  const review = useReview();
  const { threadId } = review;
  const { path } = file;
  const { conflict, conflictCount, sideNames, deletedBy, edited, revision } = state;

  async function resolve(choice: Pick<GitResolveParams, "side" | "conflict" | "wholeFile">) {
    const name = choice.side === "both" ? "both sides" : sideNames[choice.side];
    const target = choice.conflict === undefined ? path : `a conflict in ${path}`;
    await requireTrust(review);
    await runAndRefresh(review, [file], `Resolving ${target}`, async () => {
      const params = { threadId, path, expectedRevision: revision, ...choice };
      const { undoId } = await runWithForcePrompt((force) => rpc.call("git/resolve", { ...params, force }));
      showUndoToast(`Used ${name} for ${target}`, threadId, undoId);
    });
  }
  const renderChoice = (label: string, choice: Parameters<typeof resolve>[0]) => (
    // The key drops a click during which the conflict changes.
    <Button
      key={`${revision} ${choice.conflict} ${choice.side}`}
      small
      disabled={isStale}
      title={label}
      onClick={() => runAction(() => resolve(choice))}
    >
      <span className="truncate">{label}</span>
    </Button>
  );
  const menuItems = [
    ...SIDES.map(
      (side) =>
        conflictCount > 1 && {
          label: `Use ${sideNames[side]} for all ${conflictCount} conflicts`,
          run: () => resolve({ side }),
        },
    ),
    ...SIDES.map((side) => ({
      label: `Replace the whole file with that of ${sideNames[side]}`,
      run: () => resolve({ side, wholeFile: true }),
    })),
  ];

  return (
    <section className="changes-conflict" aria-label={`Conflicts in ${path}`}>
      <div className="row wrapping">
        <strong role="status">
          {conflict
            ? `Conflict ${conflict.index + 1} of ${conflictCount}, at line ${conflict.line}`
            : deletedBy
              ? `This file is not in ${sideNames[deletedBy]}.`
              : edited
                ? "This file was edited since the merge."
                : "The two versions cannot be merged line by line."}
        </strong>
        {conflict && conflictCount > 1 && (
          <span>
            <IconButton
              small
              data-repeatable
              icon={ChevronLeft}
              label="Previous conflict"
              onClick={() => showConflict((conflict.index + conflictCount - 1) % conflictCount)}
            />
            <IconButton
              small
              data-repeatable
              icon={ChevronRight}
              label="Next conflict"
              onClick={() => showConflict((conflict.index + 1) % conflictCount)}
            />
          </span>
        )}
        <span className="grow" />
        {file.newMode && (
          <Button small variant="ghost" icon={FilePen} onClick={() => openInEditor(file, conflict?.line)}>
            Edit
          </Button>
        )}
        <Button
          small
          variant="ghost"
          icon={Send}
          onClick={() => runAction(() => sendConflicts(threadId, [path]))}
        >
          Send to the agent
        </Button>
        <Menu items={menuItems}>
          <IconButton small icon={Ellipsis} label="More ways to resolve" />
        </Menu>
      </div>
      {conflict && (
        <div className="changes-conflict-sides">
          {SIDES.map((side) => (
            <SideView key={side} name={sideNames[side]} side={conflict[side]}>
              {renderChoice(`Use ${sideNames[side]}`, { side, conflict: conflict.index })}
            </SideView>
          ))}
        </div>
      )}
      <div className="row wrapping">
        {conflict && renderChoice("Use both", { side: "both", conflict: conflict.index })}
        {!conflict &&
          !edited &&
          SIDES.map((side) =>
            renderChoice(
              side === deletedBy ? `Delete it, as in ${sideNames[side]}` : `Use ${sideNames[side]}`,
              { side },
            ),
          )}
        {!conflict && edited && (
          <Button small variant="primary" onClick={() => runAction(() => setStaged(review, [file], true))}>
            Mark resolved
          </Button>
        )}
      </div>
    </section>
  );
}

function SideView({ name, side, children }: { name: string; side: ConflictSide; children: ReactNode }) {
  const omittedCount = side.lineCount - side.lines.length;
  return (
    <div className="changes-conflict-side" role="group" aria-label={name}>
      <div className="row">
        <strong className="grow truncate" title={name}>
          {name}
        </strong>
        {children}
      </div>
      <pre className="mono" tabIndex={0}>
        {side.lines.map((text, index) => (
          <div key={index}>{escapeInvisibleCharacters(text || " ")}</div>
        ))}
        {!side.lineCount && <em className="muted">No lines</em>}
        {omittedCount > 0 && <em className="muted">and {formatCount(omittedCount, "more line")}</em>}
      </pre>
    </div>
  );
}
