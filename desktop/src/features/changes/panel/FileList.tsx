import type { FileDiff } from "@/generated/protocol";
import { useReview } from "../model/review";
import { scrollToFile, useChanges } from "../model/store";
import { FileRow } from "./FileRow";
import { VirtualList } from "./VirtualList";

export function FileList({ files }: { files: readonly FileDiff[] }) {
  const { store } = useReview();
  const current = useChanges((state) => state.currentPath);
  return (
    <VirtualList
      label="Changed files"
      items={files}
      rowHeight={28}
      current={files.findIndex(({ path }) => path === current)}
      getKey={({ path }) => path}
      onSelect={(file) => scrollToFile(store, file)}
    >
      {(file, row) => <FileRow file={file} {...row} />}
    </VirtualList>
  );
}
