import { useMutation } from "@tanstack/react-query";
import { useWorkspace } from "@/frame";
import type { AgentProfileResult } from "@/generated/protocol";
import { createRpcQuery, invalidateQueries, queryClient, rpc, useNotification, useRpc } from "@/rpc";
import { showErrorToast } from "@/ui";

export type AgentProfileState = ReturnType<typeof useAgentProfile>;

/** Returns what `agent` has announced in the selected Thread. `probe` starts the agent if that is not known yet. */
export function useAgentProfile(agent = "") {
  const { threadId, trusted } = useWorkspace();
  const params = { threadId, agent };
  const profile = useRpc("agent/read", params, { enabled: Boolean(agent) }).data?.profile;
  const cacheProfile = (result: AgentProfileResult) =>
    queryClient.setQueryData(createRpcQuery("agent/read", params).queryKey, result);
  const { mutate, isPending } = useMutation({
    mutationFn: () => rpc.call("agent/probe", params).then(cacheProfile),
    onError: showErrorToast,
  });
  useNotification(
    "turn.completed",
    (event) => void invalidateQueries("agent/read", { threadId: event.threadId }),
  );
  return {
    profile,
    isProbing: isPending,
    probe: () => void (profile === null && trusted && !isPending && mutate()),
    selectOption: (optionId: string, value: string) =>
      rpc.call("agent/configure", { ...params, optionId, value }).then(cacheProfile),
  };
}
