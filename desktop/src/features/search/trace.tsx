import type { ProviderEvent, QueryTrace, SearchUsage } from "@/generated/protocol";
import { formatCount } from "@/ui";
import { groupBy } from "@/ui/groupBy";

export function ProviderErrorList({ events }: { events: ProviderEvent[] }) {
  const eventsByMessage = groupBy(events, ({ message }) => message);
  return (
    <ul className="search-errors" aria-label="What went wrong">
      {[...eventsByMessage].map(([message, group]) => (
        <li key={message}>
          {message}{" "}
          <span className="muted small">({group.map(({ operation }) => operation).join("; ")})</span>
        </li>
      ))}
    </ul>
  );
}

export function QueryTable({ queries }: { queries: QueryTrace[] }) {
  if (!queries.length) return null;
  return (
    <table className="search-queries small">
      <caption className="search-label">What was searched</caption>
      <tbody>
        {queries.map(({ channel, query, status, results }, index) => (
          <tr key={index}>
            <th scope="row">{channel}</th>
            <td>{query}</td>
            <td>{status === "completed" ? `${results} found` : status}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function formatUsage(usage: SearchUsage): string {
  const counts: [number, string][] = [
    [usage.githubRequests, "GitHub request"],
    [usage.githubDownloads, "download"],
    [usage.llmInputTokens + usage.llmOutputTokens, "LLM token"],
    [usage.tavilyCredits, "Tavily credit"],
    [usage.cacheHits, "cache hit"],
  ];
  const usageParts = counts.filter(([count]) => count).map(([count, unit]) => formatCount(count, unit));
  return [`${(usage.elapsedMs / 1000).toFixed(1)} s`, ...usageParts].join(" · ");
}
