import { create } from "zustand";
import { openFile, selectProject, selectThread, type Workspace } from "@/frame";
import type { EvidenceReference, ProjectReport } from "@/generated/protocol";
import { invalidateQueries, rpc } from "@/rpc";
import { showToast } from "@/ui";

interface Clone {
  repo: string;
  cancel(): void;
}

export const useClones = create<Clone[]>(() => []);

function openCitedFile(reference: EvidenceReference): void {
  openFile({ path: reference.locator, line: reference.lineStart ?? undefined });
}

/** Opens a citation in the project's own directory, which the search read. A worktree may have different lines. */
export async function openLocalCitation(
  projectId: string,
  reference: EvidenceReference,
  workspace?: Workspace,
) {
  if (workspace?.project.id !== projectId || workspace.thread.worktreePath) await selectProject(projectId);
  openCitedFile(reference);
}

/** Clones the project, then opens the citation if `isStillVisible()`, or else offers to in a toast. */
export async function cloneAndOpen(
  { repo, url, commit }: ProjectReport,
  reference: EvidenceReference,
  isStillVisible: () => boolean,
): Promise<void> {
  const controller = new AbortController();
  const clone = { repo, cancel: () => controller.abort() };
  useClones.setState((clones) => [...clones, clone], true);
  const { thread } = await rpc
    .call("project/clone", { url, commit }, controller.signal)
    .finally(() => useClones.setState((clones) => clones.filter((candidate) => candidate !== clone), true));
  void invalidateQueries("project/list");
  const openClone = () => {
    selectThread(thread);
    openCitedFile(reference);
  };
  if (isStillVisible()) openClone();
  else showToast(`Cloned ${repo}`, { action: { label: "Open", run: openClone } });
}
