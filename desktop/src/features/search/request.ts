import type { KeptSearch } from "@/generated/protocol";

/** The parameters of a search, as a Thread stores them. */
export type SearchRequest = Pick<KeptSearch, "query" | "repositories" | "projectIds" | "maxResults">;

export type SearchScope = "github" | "repositories" | "local";

/**
 * The query and its options. The input for each scope is retained when another is selected. Persisted in
 * localStorage.
 */
export interface SearchForm {
  query: string;
  scope: SearchScope;
  repositories: string;
  projectIds: string[];
  maxResults: number;
}

export const EMPTY_FORM: SearchForm = {
  query: "",
  scope: "github",
  repositories: "",
  projectIds: [],
  maxResults: 5,
};

/** Returns undefined if the scope's list is empty, which the server would treat as a search of all GitHub. */
export function toSearchRequest({
  query,
  scope,
  maxResults,
  ...form
}: SearchForm): SearchRequest | undefined {
  const repositories = scope === "repositories" ? (form.repositories.match(/[^\s,;，；、]+/g) ?? []) : [];
  const projectIds = scope === "local" ? form.projectIds : [];
  if (scope !== "github" && !repositories.length && !projectIds.length) return undefined;
  return { query, repositories, projectIds, maxResults };
}

export function toSearchForm({ query, repositories, projectIds, maxResults }: SearchRequest): SearchForm {
  const scope = repositories.length ? "repositories" : projectIds.length ? "local" : "github";
  return { query, scope, repositories: repositories.join(", "), projectIds, maxResults };
}
