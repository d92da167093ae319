import { useVirtualizer } from "@tanstack/react-virtual";
import { useState } from "react";
import { LineText } from "@/diff/LineText";
import type { DiffLine } from "@/generated/protocol";
import { Button, copyText, Dialog, showDialog } from "@/ui";
import { type FileVersionRef, readLines } from "./model/contents";

export async function showFileVersion(
  version: FileVersionRef & { blob: string },
  when: "before" | "after",
): Promise<void> {
  const texts = await readLines(version);
  const lines = texts.map((text, index): DiffLine => ({
    kind: "context",
    text,
    oldLine: index + 1,
    newLine: index + 1,
  }));
  await showDialog((close) => (
    <Dialog
      title={`${version.path}, ${when} the change`}
      size="wide"
      onClose={() => close()}
      footer={<Button onClick={() => void copyText(`${texts.join("\n")}\n`)}>Copy text</Button>}
    >
      <FileText path={version.path} lines={lines} />
    </Dialog>
  ));
}

function FileText({ path, lines }: { path: string; lines: DiffLine[] }) {
  const [scrollElement, setScrollElement] = useState<HTMLElement | null>(null);
  const virtualizer = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scrollElement,
    estimateSize: () => 20,
    overscan: 10,
  });
  return (
    <div
      ref={setScrollElement}
      className="diff-view changes-version"
      role="region"
      aria-label="Text"
      tabIndex={0}
    >
      <div className="changes-virtual-content" style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ index, start }) => (
          <div
            key={index}
            ref={virtualizer.measureElement}
            data-index={index}
            className="diff-line"
            style={{ top: start }}
          >
            <span className="diff-number">{index + 1}</span>
            <LineText path={path} line={lines[index]!} lines={lines} />
          </div>
        ))}
      </div>
    </div>
  );
}
