import { ChevronDown, CircleStop, Search } from "lucide-react";
import type { KeyboardEvent, ReactNode, Ref } from "react";
import { useOptionalWorkspace } from "@/frame";
import { useProjects } from "@/frame/listQueries";
import { Button, Menu, SegmentedControl } from "@/ui";
import { isComposing } from "@/ui/shortcuts";
import { type SearchForm, type SearchRequest, type SearchScope, toSearchRequest } from "./request";

const SCOPES = [
  { value: "github", label: "GitHub", title: "Find public repositories" },
  { value: "repositories", label: "Named repositories", title: "Compare repositories that you know" },
  { value: "local", label: "Local projects", title: "Check your own projects, with no network" },
] as const;

const PLACEHOLDERS: Record<SearchScope, string> = {
  github: "Describe the project that you need, in English or Chinese",
  repositories: "Which features should they be compared on?",
  local: "What should the code do?",
};

interface QueryFormProps {
  ref: Ref<HTMLTextAreaElement>;
  form: SearchForm;
  running: boolean;
  onChange(form: SearchForm): void;
  onSearch(request: SearchRequest): void;
  onCancel(): void;
  children: ReactNode;
}

export function QueryForm({ ref, form, running, onChange, onSearch, onCancel, children }: QueryFormProps) {
  const projects = useProjects().data ?? [];
  const currentProjectId = useOptionalWorkspace()?.project.id;
  const updateForm = (changed: Partial<SearchForm>) => onChange({ ...form, ...changed });
  const storedProjects = projects.filter(({ id }) => form.projectIds.includes(id));
  // Derived on each render, because the scope can be selected before the current project has loaded.
  const selectedProjects = storedProjects.length
    ? storedProjects
    : projects.filter(({ id }) => id === currentProjectId);
  const selectedIds = selectedProjects.map(({ id }) => id);
  const request = form.query.trim() && toSearchRequest({ ...form, projectIds: selectedIds });

  function handleKeyDown(event: KeyboardEvent) {
    if (isComposing(event.nativeEvent)) return;
    if (event.key === "Escape") onCancel();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    if (request) onSearch(request);
  }

  const projectMenuItems = projects.map(({ id, displayName }) => {
    const checked = selectedIds.includes(id);
    const projectIds = checked ? selectedIds.filter((other) => other !== id) : [...selectedIds, id];
    return { label: displayName, checked, run: () => updateForm({ projectIds }) };
  });
  return (
    <div className="search-form" role="search">
      <div className="search-box">
        <Search aria-hidden />
        <textarea
          ref={ref}
          rows={form.query.split("\n", 6).length}
          aria-label="What you need"
          placeholder={PLACEHOLDERS[form.scope]}
          value={form.query}
          onChange={(event) => updateForm({ query: event.target.value })}
          onKeyDown={handleKeyDown}
        />
        {running ? (
          <Button icon={CircleStop} onClick={onCancel}>
            Cancel
          </Button>
        ) : (
          <Button variant="primary" disabled={!request} onClick={() => request && onSearch(request)}>
            Search
          </Button>
        )}
      </div>
      <div className="search-options row wrapping">
        <SegmentedControl
          label="Where to search"
          value={form.scope}
          options={SCOPES}
          onChange={(scope) => updateForm({ scope })}
        />
        <div className="search-scope row grow">
          {form.scope === "github" && (
            <select
              className="input"
              aria-label="How many projects"
              value={form.maxResults}
              onChange={(event) => updateForm({ maxResults: Number(event.target.value) })}
            >
              {[...new Set([3, 5, 10, 20, form.maxResults])].map((count) => (
                <option key={count} value={count}>
                  Best {count}
                </option>
              ))}
            </select>
          )}
          {form.scope === "repositories" && (
            <input
              className="input grow"
              aria-label="Repositories"
              placeholder="owner/name, owner/name, or their addresses"
              value={form.repositories}
              onChange={(event) => updateForm({ repositories: event.target.value })}
              onKeyDown={handleKeyDown}
            />
          )}
          {form.scope === "local" &&
            (projects.length ? (
              <Menu items={projectMenuItems} align="start">
                <Button className="search-projects">
                  <span className="sr-only">Projects to check: </span>
                  <span className="truncate">
                    {selectedProjects.map((project) => project.displayName).join(", ") || "Choose projects"}
                  </span>
                  <ChevronDown aria-hidden />
                </Button>
              </Menu>
            ) : (
              <span className="muted">Add a project in the sidebar first.</span>
            ))}
        </div>
        {children}
      </div>
    </div>
  );
}
