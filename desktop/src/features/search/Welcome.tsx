import { Telescope } from "lucide-react";
import type { SearchEntry } from "@/generated/protocol";
import { Badge, Button, EmptyState, formatRelativeTime } from "@/ui";
import type { SearchScope } from "./request";

const INTRODUCTIONS: Record<SearchScope, { title: string; text: string; examples: string[] }> = {
  github: {
    title: "Find a project, with proof",
    text: "Search reads each candidate’s README, docs and source, and cites the lines behind every claim. It needs no keys.",
    examples: [
      "a job queue with retries and cron scheduling, ideally a dashboard",
      "支持中文分词的全文搜索引擎",
    ],
  },
  repositories: {
    title: "Compare repositories, feature by feature",
    text: "Name the repositories and the features. Each claim cites its lines, at the commit that was read.",
    examples: ["HTTP/2, SOCKS proxy and retries"],
  },
  local: {
    title: "Ask what your projects do",
    text: "Their files are read on this machine. Nothing is sent anywhere.",
    examples: ["does this code base do rate limiting or caching?"],
  },
};

interface WelcomeProps {
  scope: SearchScope;
  previousSearches: SearchEntry[];
  onExample(query: string): void;
  onLoadSearch(entry: SearchEntry): unknown;
}

export function Welcome({ scope, previousSearches, onExample, onLoadSearch }: WelcomeProps) {
  const { title, text, examples } = INTRODUCTIONS[scope];
  const buttons = examples.map((example) => (
    <Button key={example} small className="search-example" onClick={() => onExample(example)}>
      {example}
    </Button>
  ));
  return (
    <div className="search-welcome">
      <EmptyState icon={Telescope} title={title} action={buttons}>
        {text}
      </EmptyState>
      {previousSearches.length > 0 && (
        <section aria-labelledby="search-earlier">
          <h3 id="search-earlier" className="search-label">
            Earlier in this Thread
          </h3>
          {previousSearches.slice(0, 5).map((entry) => (
            <button
              key={entry.turnId}
              type="button"
              className="list-item"
              onClick={() => onLoadSearch(entry)}
            >
              <span className="column grow">
                <span className="truncate">{entry.query}</span>
                <span className="truncate muted small">{entry.summary}</span>
              </span>
              {entry.status !== "completed" && (
                <Badge tone={entry.status === "failed" ? "danger" : "warning"}>{entry.status}</Badge>
              )}
              <span className="muted small">{formatRelativeTime(entry.createdAt)}</span>
            </button>
          ))}
        </section>
      )}
    </div>
  );
}
