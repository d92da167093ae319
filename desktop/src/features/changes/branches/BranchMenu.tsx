import {
  ArrowRightLeft,
  ChevronDown,
  GitBranch,
  GitBranchPlus,
  GitMerge,
  GitPullRequestArrow,
  Pencil,
} from "lucide-react";
import { useCommands, useWorkspace } from "@/frame";
import { runBranchChange, updateWorktree } from "@/frame/branchChanges";
import { rpc } from "@/rpc";
import { Button, Menu, promptText, showDialog } from "@/ui";
import { type BranchStatus, refreshLists } from "../model/liveQueries";
import { useReview } from "../model/review";
import { formatShortRef } from "../model/source";

const loadDialogs = () => import("./dialogs");

/** The current branch, as a menu of the actions that move HEAD. They are in the command palette too. */
export function BranchMenu({ branch }: { branch: BranchStatus }) {
  const review = useReview();
  const { threadId } = review;
  const { worktreePath, baseRef } = useWorkspace().thread;

  const switchBranch = (name: string, create: boolean) =>
    runBranchChange(review, "Switching…", (force) =>
      rpc.call("git/switch", { threadId, branch: name, create, force }),
    );
  async function pickBranch() {
    const { BranchPicker } = await loadDialogs();
    const choice = await showDialog<{ name: string; create: boolean }>((close) => (
      <BranchPicker threadId={threadId} current={branch.branch} close={close} />
    ));
    if (choice) await switchBranch(choice.name, choice.create);
  }
  const createBranch = () =>
    promptText({
      title: "New branch",
      body: <p className="muted">It starts at the last commit. Uncommitted changes come along.</p>,
      label: "Name",
      action: "Create and switch",
      submit: (name) => switchBranch(name.trim(), true),
    });

  const base = worktreePath && baseRef && formatShortRef(baseRef);
  const actions = [
    { label: "Switch branch…", icon: ArrowRightLeft, run: pickBranch },
    { label: "New branch…", icon: GitBranchPlus, run: createBranch },
    ...(base
      ? [
          { label: `Update: merge ${base}`, icon: GitMerge, run: () => updateWorktree(review, "merge") },
          {
            label: `Update: rebase onto ${base}`,
            icon: GitPullRequestArrow,
            run: () => updateWorktree(review, "rebase"),
          },
        ]
      : []),
    {
      label: "Amend the last commit…",
      icon: Pencil,
      run: async () => (await loadDialogs()).amendCommit(review),
    },
  ].map((action) => ({ ...action, run: () => action.run().finally(() => void refreshLists(threadId)) }));
  useCommands(actions.map(({ label, ...action }) => ({ group: "Branch", title: label, ...action })));

  const name = branch.branch ?? "Detached HEAD";
  return (
    <Menu items={actions} align="start">
      <Button
        small
        variant="ghost"
        icon={GitBranch}
        className="changes-branch"
        aria-label={`Branch: ${name}`}
      >
        <span className="truncate">{name}</span>
        <ChevronDown aria-hidden />
      </Button>
    </Menu>
  );
}
