import type { SettingState } from "@/generated/protocol";

export const SETTING_FIELDS: Record<SettingState["name"], { group: string; title: string }> = {
  githubToken: { group: "GitHub", title: "GitHub token" },
  searchAgent: { group: "Agent", title: "Search agent" },
  llmBaseUrl: { group: "LLM", title: "LLM address" },
  llmModel: { group: "LLM", title: "Model" },
  llmApiKey: { group: "LLM", title: "LLM key" },
  tavilyApiKey: { group: "Web search", title: "Tavily key" },
  proxyUrl: { group: "Network", title: "Proxy" },
  githubApiUrl: { group: "Network", title: "GitHub API" },
  githubArchiveUrl: { group: "Network", title: "GitHub archives" },
  githubRawUrl: { group: "Network", title: "GitHub files" },
  tavilyBaseUrl: { group: "Network", title: "Tavily API" },
};
