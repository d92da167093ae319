import type { Finding, GitCommitParams, GitCommitResult } from "@/generated/protocol";
import { rpc, RpcFailure } from "@/rpc";
import { confirmAction, formatCount, NameList } from "@/ui";

interface SecretDetails {
  reason?: string;
  findings: Finding[];
  findingCount: number;
  digest: string;
}

/** Commits, after a confirmation if that adds a secret. Resolves with undefined if the user declines. */
export async function commitWithSecretCheck(
  params: GitCommitParams,
  signal: AbortSignal,
): Promise<GitCommitResult | undefined> {
  try {
    return await rpc.call("git/commit", { ...params, checkSecrets: true }, signal);
  } catch (error) {
    const details = (error instanceof RpcFailure ? error.details : {}) as unknown as SecretDetails;
    if (details.reason !== "commit_adds_secret") throw error;
    const isConfirmed = await confirmAction({
      title: `Commit ${formatCount(details.findingCount, "secret")}?`,
      body: (
        <NameList
          heading="A committed secret stays in the history, even if a later commit removes it."
          names={details.findings.map(({ path, line, message }) => `${path}:${line}: ${message}`)}
          count={details.findingCount}
        />
      ),
      action: "Commit anyway",
      danger: true,
    });
    if (isConfirmed) return commitWithSecretCheck({ ...params, acceptedSecrets: details.digest }, signal);
  }
}
