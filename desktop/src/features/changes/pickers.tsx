import { useQueries } from "@tanstack/react-query";
import { Command as List } from "cmdk";
import { Bot, GitBranch, GitCommitHorizontal } from "lucide-react";
import { useState } from "react";
import { createRpcQuery, useRpc } from "@/rpc";
import { Dialog, formatCount } from "@/ui";
import { formatShortRef } from "./model/source";

export function BasePicker({ threadId, close }: { threadId: string; close(base?: string): void }) {
  const [query, setQuery] = useState("");
  const inputText = query.trim();
  const refs = useRpc("git/refs", { threadId }).data?.refs ?? [];
  const matches = refs.filter((ref) => ref.toLowerCase().includes(inputText.toLowerCase()));
  return (
    <Dialog title="Compare with a branch" size="palette" onClose={() => close()}>
      <List label="Base" shouldFilter={false} loop>
        <List.Input
          placeholder="A branch, tag or commit to compare with"
          value={query}
          onValueChange={setQuery}
        />
        <List.List>
          {[...new Set([...matches, ...(inputText ? [inputText] : [])])].map((ref) => (
            <List.Item key={ref} value={ref} onSelect={() => close(ref)}>
              {refs.includes(ref) ? <GitBranch aria-hidden /> : <GitCommitHorizontal aria-hidden />}
              <span className="truncate">{formatShortRef(ref)}</span>
            </List.Item>
          ))}
        </List.List>
      </List>
    </Dialog>
  );
}

const RECENT_TURN_COUNT = 40;

/** Lists the recent Turns that changed files, which excludes test runs and searches. */
export function TurnPicker({ threadId, close }: { threadId: string; close(turnId?: string): void }) {
  const turns = useRpc("turn/list", { threadId, limit: RECENT_TURN_COUNT });
  const changes = useQueries({
    queries: (turns.data?.turns ?? []).map(({ id }) =>
      createRpcQuery("turn/changes", { threadId, turnId: id, limit: 1 }),
    ),
  });
  const loading = [turns, ...changes].some(({ isPending }) => isPending);
  return (
    <Dialog title="Show a Turn’s changes" size="palette" onClose={() => close()}>
      <List label="Turn" loop>
        <List.Input placeholder="Find a Turn by its prompt" />
        <List.List>
          <List.Empty>{loading ? "Loading…" : "No recent Turn like that changed a file."}</List.Empty>
          {turns.data?.turns.map(({ id, number, prompt }, index) => {
            const count = changes[index]?.data?.fileCount;
            const title = `Turn ${number}: ${prompt.slice(0, 200)}`;
            return count ? (
              <List.Item key={id} value={title} onSelect={() => close(id)}>
                <Bot aria-hidden />
                <span className="grow truncate">{title}</span>
                <span className="muted small">{formatCount(count, "file")}</span>
              </List.Item>
            ) : null;
          })}
        </List.List>
      </List>
    </Dialog>
  );
}
