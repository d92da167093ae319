import { CheckCheck, Copy } from "lucide-react";
import type { FileDiff } from "@/generated/protocol";
import { Button, formatCount, Menu } from "@/ui";
import { useReview } from "../model/review";
import { scrollToFile } from "../model/store";
import { markViewed } from "../viewActions";

const MAX_LISTED_FILES = 12;

/** Renders the menu that names the files of `group`, which have the same edit as `file`, and marks them all. */
export function EditGroupMenu({ file, group }: { file: FileDiff; group: readonly FileDiff[] }) {
  const review = useReview();
  const others = group.filter(({ path }) => path !== file.path);
  const isViewed = group.every(({ viewed }) => viewed === "yes");
  const listed = others.slice(0, MAX_LISTED_FILES);
  return (
    <Menu
      items={[
        {
          label: `Mark all ${formatCount(group.length, "file")} as ${isViewed ? "not " : ""}viewed`,
          icon: CheckCheck,
          run: () => markViewed(review, file, !isViewed, others),
        },
        "separator",
        ...listed.map((other) => ({ label: other.path, run: () => scrollToFile(review.store, other) })),
        others.length > listed.length && {
          label: `${formatCount(others.length - listed.length, "more file")}…`,
          run: () => scrollToFile(review.store, others[listed.length]!),
        },
      ]}
    >
      <Button small variant="ghost" className="changes-edit-group" icon={Copy}>
        Same edit in {formatCount(group.length, "file")}
      </Button>
    </Menu>
  );
}
