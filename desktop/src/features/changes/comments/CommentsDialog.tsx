import { Copy, MessageSquareText, Send } from "lucide-react";
import { use } from "react";
import { sendToPrompt } from "@/frame";
import { Button, copyText, Dialog, EmptyState, formatCount, showErrorToast, showToast } from "@/ui";
import { groupBy } from "@/ui/groupBy";
import { useReview } from "../model/review";
import { scrollToFile } from "../model/store";
import { CommentsContext, exportComments } from "./comments";
import type { CommentOrDraft } from "./anchoring";
import { CommentCard, DraftCard } from "./CommentCards";
import { useDrafts } from "./drafts";

export async function sendComments(threadId: string): Promise<void> {
  const [text = "", ...rest] = await exportComments(threadId);
  sendToPrompt({ text, submit: true });
  if (rest.length)
    showToast("Only the first comments fit one prompt. Resolve them, then send the rest.", {
      tone: "warning",
    });
}

export function CommentsDialog({ close }: { close(): void }) {
  const { threadId, store } = useReview();
  const savedComments = [...use(CommentsContext).values()].flat();
  const unresolvedCount = savedComments.filter(({ resolved }) => !resolved).length;
  // Includes drafts: once a draft's file has left the diff, only this dialog shows it.
  const byPath = [
    ...groupBy<CommentOrDraft, string>([...savedComments, ...useDrafts(threadId)], ({ path }) => path),
  ];
  const copyComments = () =>
    copyText(
      exportComments(threadId).then((pages) => pages.join("\n")),
      "Copied as Markdown",
    );
  const footer = unresolvedCount > 0 && (
    <>
      <span className="grow muted">{formatCount(unresolvedCount, "open comment")}</span>
      <Button icon={Copy} onClick={() => void copyComments()}>
        Copy as Markdown
      </Button>
      <Button
        variant="primary"
        icon={Send}
        onClick={() => sendComments(threadId).then(close, showErrorToast)}
      >
        Send to the agent
      </Button>
    </>
  );
  return (
    <Dialog title="Review comments" size="wide" onClose={close} footer={footer}>
      {byPath.map(([path, comments]) => (
        <section key={path} className="stack" aria-label={path}>
          <button
            type="button"
            className="changes-link mono truncate"
            onClick={() => {
              scrollToFile(store, { path });
              close();
            }}
          >
            {path}
          </button>
          {comments.map((comment) =>
            "body" in comment ? (
              <CommentCard key={comment.id} comment={comment} quoted />
            ) : (
              <DraftCard key={comment.id} draft={comment} quoted />
            ),
          )}
        </section>
      ))}
      {!byPath.length && (
        <EmptyState icon={MessageSquareText} title="No comments yet">
          Point at a line of the diff and press the + beside it. Your comments can go to the agent as its next
          prompt.
        </EmptyState>
      )}
    </Dialog>
  );
}
