// Reports opencode's prompts and tool calls to Workbench. `workbench hooks uninstall opencode` deletes this file.
import { spawn } from "node:child_process";

const HOOK_ARGV = ["$HOOK_ARGV"];

export const WorkbenchPlugin = async ({ directory }) => {
  const parentIds = new Map();
  const callIdsByPermission = new Map();
  // The event that will end each session's prompt, and its fields.
  const stopEvents = new Map();
  let queue = Promise.resolve();

  // Runs the hooks in order. A subagent's events are reported for its root session.
  function reportEvent(event, sessionId, fields) {
    let rootId = sessionId;
    while (parentIds.has(rootId)) rootId = parentIds.get(rootId);
    const agentId = rootId === sessionId ? undefined : sessionId;
    const payload = JSON.stringify({ session_id: rootId, agent_id: agentId, cwd: directory, ...fields });
    const runHook = (resolve) => {
      const hook = spawn(HOOK_ARGV[0], [...HOOK_ARGV.slice(1), event], { stdio: ["pipe", "ignore", "ignore"] });
      hook.on("error", resolve).on("exit", resolve);
      hook.stdin.on("error", () => {}).end(payload);
    };
    queue = queue.then(() => new Promise(runHook)).catch(() => {});
    return queue;
  }

  function reportPart(part) {
    if (part.type === "text" && part.time?.end && !part.synthetic) {
      return reportEvent("Message", part.sessionID, { text: part.text });
    }
    if (part.type !== "tool" || !["completed", "error"].includes(part.state.status)) return;
    const { input, output, error, metadata, time } = part.state;
    // Compaction updates the parts of earlier prompts.
    if (time?.compacted) return;
    return reportEvent(error ? "PostToolUseFailure" : "PostToolUse", part.sessionID, {
      tool_name: part.tool,
      tool_use_id: part.callID,
      tool_input: input,
      tool_response: { output, exitCode: metadata?.exit, interrupted: metadata?.exit === null },
      error,
    });
  }

  function handleEvent({ event: { type, properties } }) {
    const { sessionID } = properties;
    switch (type) {
      case "session.created":
      case "session.updated":
        if (properties.info.parentID) parentIds.set(properties.info.id, properties.info.parentID);
        return;
      case "message.part.updated":
        // A part that follows an error shows that the session recovered.
        if (properties.part.type === "step-start") stopEvents.delete(properties.part.sessionID);
        return reportPart(properties.part);
      case "permission.asked":
        callIdsByPermission.set(properties.id, properties.tool?.callID);
        return reportEvent("PermissionRequest", sessionID, { tool_use_id: properties.tool?.callID });
      case "permission.replied": {
        const fields = {
          tool_use_id: callIdsByPermission.get(properties.requestID),
          is_denied: properties.reply === "reject",
        };
        callIdsByPermission.delete(properties.requestID);
        if (fields.is_denied) stopEvents.set(sessionID, ["Interrupt"]);
        return reportEvent("PermissionReply", sessionID, fields);
      }
      case "session.error": {
        const { name, data } = properties.error ?? {};
        const failure = ["StopFailure", { error: data?.message ?? name }];
        stopEvents.set(sessionID, name === "MessageAbortedError" ? ["Interrupt"] : failure);
        return;
      }
      case "session.idle": {
        const [event, fields] = stopEvents.get(sessionID) ?? ["Stop"];
        stopEvents.delete(sessionID);
        return reportEvent(event, sessionID, fields);
      }
    }
  }

  const hooks = {
    event: handleEvent,
    "chat.message": ({ sessionID }, { parts }) => {
      stopEvents.delete(sessionID);
      const texts = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      return reportEvent("UserPromptSubmit", sessionID, { prompt: texts.join("\n") });
    },
    "tool.execute.before": ({ sessionID, callID, tool }, { args }) =>
      reportEvent("PreToolUse", sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args }),
    // `opencode run` exits as soon as its session is idle.
    dispose: () => queue,
  };

  // An exception from a plugin would block the tool call or the prompt.
  const suppressErrors =
    (hook) =>
    async (...args) => {
      try {
        await hook(...args);
      } catch {}
    };
  return Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, suppressErrors(hook)]));
};
