"""The rules that every search report must keep, whatever it found."""

STAGES = ["parse", "discovery", "evidence", "analysis", "report_delivery"]


def check_rules(report):
    """Return whether each rule holds for `report`, a result with diagnostics or a failure artifact."""
    trace = report["runTrace"] if report["status"] == "failed" else report["diagnostics"]["runTrace"]
    projects, usage, events = report.get("topProjects", []), report["usage"], trace["providerEvents"]
    cells = [(project, cell) for project in projects for cell in project["coverage"]]
    return {
        "the run gave a report": report["status"] != "failed",
        "the five stages are traced in order": [stage["name"] for stage in trace["stages"]] == STAGES,
        "a stage is partial exactly when it has a provider event": all(
            (stage["status"] == "partial") == any(event["stage"] == stage["name"] for event in events)
            for stage in trace["stages"]
            if stage["status"] != "failed"
        ),
        "the LLM, if asked, wrote a valid spec": not any(event["provider"] == "llm" for event in events),
        "every claim has a reference": all(
            cell["references"] for _, cell in cells if cell["status"] != "unknown"
        ),
        "every link is pinned to the commit": all(
            f"/blob/{project['commit']}/" in reference["url"]
            for project, cell in cells
            for reference in (*cell["references"], *cell["closest"])
            if reference["kind"] != "record"
        ),
        "a confirmed core has every must-have": all(
            cell["status"] == "supported"
            for project, cell in cells
            if project["coreConfirmed"] and cell["priority"] == "must_have"
        ),
        "only a confirmed core is reliable": all(
            one["coreConfirmed"] for one in projects if one["tier"] == "reliable"
        ),
        "no repository counts twice": len({one["repo"].lower() for one in projects}) == len(projects),
        "at most 25 GitHub API requests": usage["githubRequests"] <= 25,
        "at most 6,000 LLM tokens": usage["llmInputTokens"] + usage["llmOutputTokens"] <= 6000,
    }
