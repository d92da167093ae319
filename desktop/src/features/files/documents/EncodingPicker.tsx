import { Command } from "cmdk";
import { useState } from "react";
import type { EncodingPreview } from "@/generated/protocol";
import { getErrorMessage, useRpc } from "@/rpc";
import { Badge, Dialog, showDialog } from "@/ui";
import type { Document } from "./document";
import { ENCODINGS, getEncodingTitle } from "./encodings";

export function pickEncoding(threadId: string, { path, encoding }: Document): Promise<string | undefined> {
  return showDialog<string>((close) => (
    <EncodingPicker threadId={threadId} path={path} current={encoding} close={close} />
  ));
}

interface EncodingPickerProps {
  threadId: string;
  path: string;
  current: string;
  close(encoding?: string): void;
}

/** Lists the encodings that decode the file, in a fixed order, and previews the highlighted one. */
function EncodingPicker({ threadId, path, current, close }: EncodingPickerProps) {
  const [query, setQuery] = useState("");
  const [highlightedName, setHighlightedName] = useState("");
  const inputText = query.trim().toLowerCase();
  const isMatch = (name: string) => `${name} ${getEncodingTitle(name)}`.toLowerCase().includes(inputText);
  const knownNames = [...new Set([...ENCODINGS.keys(), current])];
  const isKnown = knownNames.some(isMatch);
  const candidates = isKnown ? knownNames : [inputText];
  const { data, error } = useRpc("file/encoding", { threadId, path, candidates }, { gcTime: 0 });
  const previews = data?.previews.filter(({ encoding }) => !isKnown || isMatch(encoding)) ?? [];
  const highlighted = previews.find(({ encoding }) => encoding === highlightedName) ?? previews[0];
  return (
    <Dialog title="Reopen with encoding" size="palette" onClose={() => close()}>
      <Command
        className="files-encodings"
        label="Encoding"
        shouldFilter={false}
        loop
        vimBindings={false}
        value={highlighted?.encoding ?? ""}
        onValueChange={setHighlightedName}
      >
        <Command.Input placeholder="Reopen with encoding…" value={query} onValueChange={setQuery} />
        <Command.List>
          <Command.Empty>
            {error ? getErrorMessage(error) : data ? "No such encoding can read this file." : "Reading…"}
          </Command.Empty>
          {previews.map(({ encoding }) => (
            <Command.Item key={encoding} value={encoding} onSelect={() => close(encoding)}>
              <span className="grow truncate">{getEncodingTitle(encoding)}</span>
              {encoding === current && <Badge>Current</Badge>}
              <span className="muted mono">{encoding}</span>
            </Command.Item>
          ))}
        </Command.List>
        {highlighted && <PreviewLines {...highlighted} />}
      </Command>
    </Dialog>
  );
}

function PreviewLines({ encoding, lines }: EncodingPreview) {
  return (
    <section className="files-encoding-preview" aria-label="Preview" aria-live="polite">
      <p className="muted small">The file, read as {getEncodingTitle(encoding)}</p>
      {lines.map(({ line, text }) => (
        <p key={line} className="row mono">
          <span className="muted">{line}</span>
          <span className="grow truncate">{text}</span>
        </p>
      ))}
    </section>
  );
}
