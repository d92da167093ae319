import { keepPreviousData } from "@tanstack/react-query";
import { type KeyboardEvent, type RefObject, useId, useLayoutEffect, useState } from "react";
import { flushSync } from "react-dom";
import { useWorkspace } from "@/frame";
import type { AgentCommand } from "@/generated/protocol";
import { useRpc } from "@/rpc";
import { isComposing } from "@/ui/shortcuts";
import { type CompletionToken, findToken, formatMention } from "./completion";

const MAX_FILE_SUGGESTIONS = 20;

interface PromptInputProps {
  ref: RefObject<HTMLTextAreaElement | null>;
  value: string;
  placeholder: string;
  commands: AgentCommand[];
  onChange(value: string): void;
  onSubmit(): void;
  onFiles(files: File[]): void;
}

/** Returns the completions of `token`. `isStale` is true while they are those of an earlier query. */
function useSuggestions(token: CompletionToken | undefined, commands: AgentCommand[]) {
  const { threadId } = useWorkspace();
  const query = token?.query ?? "";
  const files = useRpc(
    "file/find",
    { threadId, query, limit: MAX_FILE_SUGGESTIONS },
    { enabled: token?.kind === "mention", placeholderData: keepPreviousData },
  );
  if (token?.kind === "mention") {
    const suggestions = (files.data?.matches ?? []).map(({ path }) => ({
      text: formatMention(path),
      hint: "",
    }));
    return { suggestions, isStale: files.isPending || files.isPlaceholderData };
  }
  const suggestions = (token ? commands : [])
    .filter(({ name }) => name.toLowerCase().includes(query.toLowerCase()))
    .sort((a, b) => Number(b.name === query) - Number(a.name === query))
    .map(({ name, description, hint }) => ({
      text: `/${name}`,
      hint: hint ? `${description} (${hint})` : description,
    }));
  return { suggestions, isStale: false };
}

/** Renders the prompt's text area, which completes slash commands and file mentions. */
export function PromptInput({
  ref,
  value,
  placeholder,
  commands,
  onChange,
  onSubmit,
  onFiles,
}: PromptInputProps) {
  const listId = useId();
  // Undefined while the list is dismissed.
  const [caret, setCaret] = useState<number>();
  const [selectedIndex, setSelectedIndex] = useState(0);
  const token = caret === undefined ? undefined : findToken(value, caret);
  const { suggestions, isStale } = useSuggestions(token, commands);
  const selected = suggestions[selectedIndex];

  useLayoutEffect(() => {
    ref.current?.style.setProperty("height", "auto");
    ref.current?.style.setProperty("height", `${ref.current.scrollHeight}px`);
  }, [ref, value]);

  function insertSuggestion(text: string): void {
    const before = `${value.slice(0, token?.start)}${text} `;
    flushSync(() => {
      onChange(before + value.slice(caret));
      setCaret(undefined);
    });
    ref.current?.setSelectionRange(before.length, before.length);
  }

  function handleKeyDown(event: KeyboardEvent): void {
    if (isComposing(event.nativeEvent) || event.shiftKey) return;
    const step = { ArrowDown: 1, ArrowUp: suggestions.length - 1 }[event.key];
    const isAccepting = ["Enter", "Tab"].includes(event.key) && !event.ctrlKey && !event.metaKey;
    if (selected && step !== undefined) setSelectedIndex((selectedIndex + step) % suggestions.length);
    else if (isAccepting && (selected || isStale)) {
      if (selected && !isStale) insertSuggestion(selected.text);
    } else if (event.key === "Escape" && token) setCaret(undefined);
    else if (event.key === "Enter") onSubmit();
    else return;
    event.preventDefault();
  }

  function handleFiles(event: { preventDefault(): void }, files: FileList): void {
    if (!files.length) return;
    event.preventDefault();
    onFiles([...files]);
  }

  return (
    <>
      {suggestions.length > 0 && (
        <ul
          id={listId}
          className="menu conversation-suggestions"
          role="listbox"
          aria-label="Suggestions"
          tabIndex={0}
        >
          {suggestions.map(({ text, hint }, index) => (
            <li
              key={text}
              id={`${listId}-${index}`}
              ref={(element) =>
                void (index === selectedIndex && element?.scrollIntoView({ block: "nearest" }))
              }
              className="list-item"
              role="option"
              aria-selected={index === selectedIndex}
              // Keeps the focus in the text area.
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => insertSuggestion(text)}
            >
              <span className="truncate">{text}</span>
              <span className="grow truncate small muted">{hint}</span>
            </li>
          ))}
        </ul>
      )}
      <textarea
        spellCheck
        ref={ref}
        rows={2}
        aria-label="Prompt"
        aria-controls={selected && listId}
        aria-activedescendant={selected && `${listId}-${selectedIndex}`}
        placeholder={placeholder}
        value={value}
        onChange={({ target }) => {
          onChange(target.value);
          setCaret(target.selectionStart);
          setSelectedIndex(0);
        }}
        onSelect={({ currentTarget }) =>
          setCaret((current) => (current === currentTarget.selectionStart ? current : undefined))
        }
        onBlur={() => setCaret(undefined)}
        onKeyDown={handleKeyDown}
        // Office applications copy text together with a picture of it.
        onPaste={(event) =>
          !event.clipboardData.getData("text/plain") && handleFiles(event, event.clipboardData.files)
        }
        onDrop={(event) => handleFiles(event, event.dataTransfer.files)}
      />
    </>
  );
}
