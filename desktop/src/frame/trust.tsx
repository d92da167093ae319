import { ShieldAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Project } from "@/generated/protocol";
import { invalidateQueries, rpc } from "@/rpc";
import { Button, confirmAction, Notice, showErrorToast } from "@/ui";
import { useWorkspace } from "./workspace";

export async function setTrust(project: Project, trustState: Project["trustState"]): Promise<void> {
  await rpc.call("project/update", { projectId: project.id, trustState });
  await Promise.all([invalidateQueries("project/read"), invalidateQueries("project/list")]);
}

/** Asks the user to trust `project`, unless it is trusted already. Resolves with whether it is now trusted. */
export async function requestTrust(project: Project): Promise<boolean> {
  if (project.trustState === "trusted") return true;
  const isConfirmed = await confirmAction({
    title: `Trust ${project.displayName}?`,
    action: "Trust project",
    body: (
      <>
        <code className="muted">{project.canonicalPath}</code>
        <p>Until you trust it, Workbench only reads this folder. With trust, you can:</p>
        <ul>
          <li>edit, stage, discard and commit, which runs its git hooks and filters;</li>
          <li>run its tests, open terminals and start agents.</li>
        </ul>
        <p>
          That runs code from the folder with your permissions, so trust it only if you trust its authors. You
          can withdraw trust in the project’s menu.
        </p>
      </>
    ),
  });
  if (isConfirmed) await setTrust(project, "trusted");
  return isConfirmed;
}

/** Renders a warning in an untrusted project. `children` describe what trust would enable. */
export function TrustNotice({ children }: { children: ReactNode }) {
  const { project, trusted } = useWorkspace();
  if (trusted) return null;
  const action = (
    <Button small onClick={() => requestTrust(project).catch(showErrorToast)}>
      Trust…
    </Button>
  );
  return (
    <Notice tone="warning" icon={ShieldAlert} action={action}>
      <strong>This project is not trusted.</strong> {children}
    </Notice>
  );
}
