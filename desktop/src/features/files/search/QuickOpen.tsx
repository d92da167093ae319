import { keepPreviousData } from "@tanstack/react-query";
import { Command } from "cmdk";
import { useEffect, useEffectEvent, useState } from "react";
import { openFile } from "@/frame";
import type { PathMatch, Thread } from "@/generated/protocol";
import { getErrorMessage, useRpc } from "@/rpc";
import { Dialog, showDialog, splitPath } from "@/ui";
import { isComposing } from "@/ui/shortcuts";
import { getWorkspaceFileState } from "../workspaceFileState";
import { FileIcon } from "../FileIcon";
import { HighlightedText } from "./HighlightedText";
import "../files.css";

type Choice = Parameters<typeof openFile>[0];

interface Props {
  thread: Thread;
  /** Stops buffering keys and returns the buffered text. Called when the input gets focus. */
  takeBufferedText(): string;
  close(choice?: Choice): void;
}

export async function showQuickOpen(
  thread: Thread,
  takeBufferedText: Props["takeBufferedText"],
): Promise<void> {
  const choice = await showDialog<Choice>((close) => (
    <QuickOpen thread={thread} takeBufferedText={takeBufferedText} close={close} />
  ));
  if (choice) openFile(choice);
}

function QuickOpen({ thread, takeBufferedText, close }: Props) {
  const [inputText, setInputText] = useState("");
  const [highlightedValue, setHighlightedValue] = useState("");
  const [isEnterPending, setIsEnterPending] = useState(false);
  const [, name = "", line, column] =
    /^(?:\.\/)?(.*?)(?::(\d*)(?::(\d*))?)?$/s.exec(inputText.replace(/\s/g, "")) ?? [];
  const query = name.replace(`${thread.workspacePath.replace(/\s/g, "")}/`, "");
  const findQuery = useRpc(
    "file/find",
    { threadId: thread.id, query },
    { placeholderData: keepPreviousData, gcTime: 0 },
  );

  const openPaths = query ? [] : getWorkspaceFileState(thread).documents.all.map(({ path }) => path);
  const matches: PathMatch[] = [
    ...openPaths.map((path) => ({ path, positions: [] })),
    ...(findQuery.data?.matches ?? []).filter(({ path }) => !openPaths.includes(path)),
  ];
  // Items are identified by index, because cmdk trims values and a path may end in a space.
  const selectedIndex = matches[Number(highlightedValue)] ? Number(highlightedValue) : 0;
  const chooseMatch = ({ path }: PathMatch) =>
    close({ path, line: Number(line) || undefined, column: Number(column) || undefined });

  // Enter waits for the results of the current query, so that it never opens a stale match.
  const isCurrent = findQuery.isSuccess && !findQuery.isPlaceholderData;
  const chooseSelected = useEffectEvent(() =>
    matches[selectedIndex] ? chooseMatch(matches[selectedIndex]) : setIsEnterPending(false),
  );
  useEffect(() => void (isEnterPending && isCurrent && chooseSelected()), [isEnterPending, isCurrent]);

  return (
    <Dialog title="Go to file" size="palette" onClose={() => close()}>
      <Command
        label="Go to file"
        shouldFilter={false}
        loop
        vimBindings={false}
        value={`${selectedIndex}`}
        onValueChange={setHighlightedValue}
      >
        <Command.Input
          placeholder="Go to a file by a few letters of its path. Add :12 for a line"
          value={inputText}
          maxLength={1000}
          autoFocus
          onFocus={() => setInputText(inputText || takeBufferedText())}
          onValueChange={(text) => {
            setInputText(text);
            setHighlightedValue("0");
          }}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || isComposing(event.nativeEvent)) return;
            event.preventDefault();
            setIsEnterPending(true);
          }}
        />
        <Command.List>
          <Command.Empty>
            {findQuery.error ? getErrorMessage(findQuery.error) : isCurrent ? "No file matches." : "Looking…"}
          </Command.Empty>
          {matches.map((match, index) => (
            <Command.Item key={index} value={`${index}`} onSelect={() => chooseMatch(match)}>
              <PathMatchRow {...match} />
            </Command.Item>
          ))}
        </Command.List>
      </Command>
    </Dialog>
  );
}

function PathMatchRow({ path, positions }: PathMatch) {
  const { directory, name } = splitPath(path);
  const ranges = positions.map((index) => [index, index + 1]);
  const directoryEnd = [...directory].length;
  return (
    <>
      <FileIcon name={name} />
      <span className="files-quick-open-match files-quick-open-name truncate">
        <HighlightedText text={path} ranges={ranges} from={directory ? directoryEnd + 1 : 0} />
      </span>
      <span className="files-quick-open-match muted small grow truncate">
        <HighlightedText text={path} ranges={ranges} to={directoryEnd} />
      </span>
    </>
  );
}
