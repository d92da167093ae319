import { Check, Pencil, RotateCcw, Trash2 } from "lucide-react";
import { memo, useLayoutEffect, useRef, useState } from "react";
import type { Comment } from "@/generated/protocol";
import { invalidateQueries, rpc } from "@/rpc";
import { Badge, Button, confirmAction, formatRelativeTime, IconButton, showErrorToast } from "@/ui";
import { matchesShortcut } from "@/ui/shortcuts";
import { useReview } from "../model/review";
import { useChanges } from "../model/store";
import type { CommentOrDraft } from "./anchoring";
import { type CommentDraft, NO_CONTEXT } from "./commentDraft";
import { closeDraft, useUnsavedText } from "./drafts";

interface InlineCommentProps {
  comment: CommentOrDraft;
  /** Below its line, at the top of its file, or at the bottom of the view. */
  placement: "line" | "file" | "dock";
}

export const InlineComment = memo(function InlineComment({ comment, placement }: InlineCommentProps) {
  const quoted = placement !== "line";
  return (
    <div className="changes-inline-comment">
      {placement === "dock" && (
        <span className="muted small" role="status">
          This line of {comment.path} is not in view any more. You can still save your comment.
        </span>
      )}
      {"body" in comment ? (
        <CommentCard comment={comment} quoted={quoted} />
      ) : (
        <DraftCard draft={comment} quoted={quoted} />
      )}
    </div>
  );
});

function QuotedLine({ comment }: { comment: CommentOrDraft }) {
  return <code className="changes-quote truncate">{comment.lineText || " "}</code>;
}

export function DraftCard({ draft, quoted }: { draft: CommentDraft; quoted: boolean }) {
  const { threadId } = useReview();
  const { id, path, side, line, lineText, context = NO_CONTEXT } = draft;

  async function saveComment(body: string) {
    await rpc.call("comment/add", { threadId, path, side, line, lineText, context, body });
    await invalidateQueries("comment/list", { threadId });
  }
  return (
    <div className="changes-comment">
      {quoted && <QuotedLine comment={draft} />}
      <CommentEditor id={id} action="Comment" save={saveComment} close={() => closeDraft(threadId, id)} />
    </div>
  );
}

export function CommentCard({ comment, quoted }: { comment: Comment; quoted: boolean }) {
  const { threadId } = useReview();
  const [text, setText] = useUnsavedText(threadId, comment.id);
  // False for an editor that is mounted because it scrolls into view, or because another tab opened it.
  const [autoFocus, setAutoFocus] = useState(false);
  const editing = text !== undefined;
  const params = { threadId, commentId: comment.id };
  const refreshComments = () => invalidateQueries("comment/list", { threadId });
  const updateComment = (change: Partial<Pick<Comment, "body" | "resolved">>) =>
    rpc.call("comment/update", { ...params, ...change }).then(refreshComments);
  function startEditing() {
    setAutoFocus(true);
    setText(comment.body);
  }
  async function deleteComment() {
    if (
      await confirmAction({
        title: "Delete this comment?",
        body: comment.body.slice(0, 300),
        action: "Delete",
        danger: true,
      })
    ) {
      await rpc.call("comment/delete", params).then(refreshComments);
    }
  }
  const lineLabel = `${comment.side === "old" ? "deleted line" : "line"} ${comment.line}`;
  return (
    <article
      className="changes-comment"
      data-resolved={comment.resolved || undefined}
      aria-label={`Comment on ${lineLabel}`}
    >
      <div className="row changes-comment-header">
        <span className="muted small truncate">
          On {lineLabel} · {formatRelativeTime(comment.createdAt)}
        </span>
        {comment.outdated && <Badge tone="warning">Outdated</Badge>}
        {comment.resolved && <Badge tone="success">Resolved</Badge>}
        <span className="grow" />
        <IconButton
          small
          icon={comment.resolved ? RotateCcw : Check}
          label={comment.resolved ? "Reopen" : "Resolve"}
          onClick={() => updateComment({ resolved: !comment.resolved }).catch(showErrorToast)}
        />
        <IconButton small icon={Pencil} label="Edit comment" disabled={editing} onClick={startEditing} />
        <IconButton
          small
          icon={Trash2}
          label="Delete comment"
          onClick={() => deleteComment().catch(showErrorToast)}
        />
      </div>
      {quoted && <QuotedLine comment={comment} />}
      {editing ? (
        <CommentEditor
          id={comment.id}
          action="Save"
          autoFocus={autoFocus}
          close={() => setAutoFocus(false)}
          save={(body) => updateComment({ body })}
        />
      ) : (
        <p>{comment.body}</p>
      )}
    </article>
  );
}

interface CommentEditorProps {
  id: string;
  action: string;
  save(text: string): Promise<unknown>;
  close(): void;
  autoFocus?: boolean;
}

function CommentEditor({ id, action, save: saveComment, close, autoFocus }: CommentEditorProps) {
  const { threadId, store } = useReview();
  const [text = "", setText] = useUnsavedText(threadId, id);
  const [busy, setBusy] = useState(false);
  const textareaRef = useRef<HTMLTextAreaElement>(null);
  const shouldFocus = useChanges((state) => state.editorToFocus === id) || autoFocus;
  useLayoutEffect(() => {
    if (!shouldFocus) return;
    textareaRef.current?.focus();
    textareaRef.current?.setSelectionRange(1e9, 1e9);
    store.setState({ editorToFocus: undefined });
  }, [shouldFocus, store]);

  function closeEditor() {
    // A save is asynchronous, so the user may be typing elsewhere by now.
    if (textareaRef.current?.parentElement?.contains(document.activeElement))
      textareaRef.current.closest<HTMLElement>(".changes-diff")?.focus({ preventScroll: true });
    if (store.getState().activeEditor?.id === id) store.setState({ activeEditor: undefined });
    setText(undefined);
    close();
  }
  function submitComment() {
    if (busy || !text.trim()) return;
    setBusy(true);
    void saveComment(text)
      .then(closeEditor, showErrorToast)
      .then(() => setBusy(false));
  }
  return (
    <>
      <textarea
        spellCheck
        ref={textareaRef}
        className="input"
        rows={Math.min(Math.max(text.split("\n").length, 2), 12)}
        aria-label="Comment"
        placeholder="What should change here?"
        value={text}
        onChange={(event) => setText(event.target.value)}
        readOnly={busy}
        onKeyDown={(event) => {
          if (matchesShortcut("mod+enter", event)) submitComment();
          else if (event.key === "Escape" && !text) closeEditor();
        }}
      />
      <div className="row">
        <span className="grow" />
        <Button small onClick={closeEditor}>
          Cancel
        </Button>
        <Button small variant="primary" busy={busy} disabled={!text.trim()} onClick={submitComment}>
          {action}
        </Button>
      </div>
    </>
  );
}
