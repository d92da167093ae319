import { Binary, FileX, Languages } from "lucide-react";
import { useStore } from "zustand";
import { useRpc } from "@/rpc";
import { Button, EmptyState, ErrorState, formatBytes, Loading, showErrorToast, splitPath } from "@/ui";
import type { WorkspaceFileState } from "../workspaceFileState";
import { reopenWithEncoding } from "./actions";
import type { Document } from "./document";
import { getEncodingTitle } from "./encodings";

interface Props {
  fileState: WorkspaceFileState;
  document: Document;
}

/** Replaces the editor for a file that is loading, missing, binary or unreadable. */
export function DocumentPlaceholder({ fileState, document }: Props) {
  const { id, path, disk } = document;
  if (disk.kind === "binary") return <BinaryPlaceholder fileState={fileState} document={document} />;
  if (disk.kind === "failed") {
    const retry = () => fileState.documents.reread(id, { encoding: "utf-8" });
    return <ErrorState title="This file cannot be opened" error={disk.message} retry={retry} />;
  }
  if (disk.kind !== "missing") return <Loading />;
  const closeButton = <Button onClick={() => fileState.documents.close(id)}>Close</Button>;
  return (
    <EmptyState icon={FileX} title="This file does not exist" action={closeButton}>
      {path} was deleted or moved. If it comes back, it is shown here.
    </EmptyState>
  );
}

function BinaryPlaceholder({ fileState, document }: Props) {
  const { path, encoding } = document;
  const { directory, name } = splitPath(path);
  const listing = useStore(fileState.directories.store, ({ listings }) => listings.get(directory));
  const size = listing?.entries.find((entry) => entry.path === path)?.size;
  const { threadId } = fileState.workspaceRef;
  // Latin-1 decodes any bytes but NUL, so a preview in it means that the file may be text.
  const probe = useRpc("file/encoding", { threadId, path, candidates: ["latin-1"] }, { gcTime: 0 });
  if (probe.isPending) return <Loading />;

  const mayBeText = !!probe.data?.previews.length;
  const description = size ? `${name} (${formatBytes(size)})` : name;
  const chooseButton = (
    <Button
      variant={mayBeText ? "primary" : "default"}
      onClick={() => reopenWithEncoding(fileState, document).catch(showErrorToast)}
    >
      Reopen with encoding…
    </Button>
  );
  return mayBeText ? (
    <EmptyState
      icon={Languages}
      title={`This file is not ${getEncodingTitle(encoding)} text`}
      action={chooseButton}
    >
      {description} does not declare its encoding. Choose the one in which its lines read correctly.
    </EmptyState>
  ) : (
    <EmptyState icon={Binary} title="This is a binary file" action={chooseButton}>
      {description} holds bytes that are not {getEncodingTitle(encoding)} text.
    </EmptyState>
  );
}
