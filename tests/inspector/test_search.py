import json
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.fakes.loopback import HANG, Reply
from tests.fakes.sample import PROJECTS, QUERY, github, projects  # noqa: F401
from tests.fakes.spec_agent import make_spec_agent

# ruff: noqa: F811

MARKUP = "Bare is a job queue for `<img src=x onerror=alert(1)>`."


@pytest.fixture
def page(inspector, repo, github):
    repo.commit({"README.md": "# Mine\n\n## Features\n\n- Rate limiting\n"})
    return inspector.open(repo, tab="Search", env=github.get_environment())


def submit_query(page, query=QUERY):
    page.get_by_role("textbox", name="What you need").fill(query)
    page.keyboard.press("Enter")


def get_button(parent, name):
    return parent.get_by_role("button", name=name, exact=True)


def get_cell(page, feature, project, status="supported"):
    return get_button(page, f"{feature} in {project}: {status}")


def expect_open_at(page, path, line):
    expect(page.get_by_role("treeitem", name=path, selected=True)).to_be_visible()
    expect(page.locator(".monaco-editor .active-line-number")).to_have_text(str(line))


def test_a_report_separates_tiers_and_cites_lines(inspector, page, github):
    inspector.check_accessibility()
    submit_query(page)
    for tier, name in {"Reliable": "acme-/quay", "Reference": "beta/half", "Adjacent": "gamma/bare"}.items():
        expect(page.get_by_role("rowgroup", name=tier)).to_contain_text(name)
    expect(page.get_by_role("region", name="Decision brief")).to_contain_text("try acme-/quay")

    get_cell(page, "cron scheduling", "beta/half", "missing").click()
    evidence = page.get_by_role("region", name="Evidence from beta/half")
    expect(evidence.get_by_role("blockquote")).to_have_text("Half does not support cron scheduling.")
    expect(evidence.locator("mark")).to_have_text("cron scheduling")
    pinned = f"{github.url}/beta/half/blob/{github.repositories['beta/half'].commit}/README.md?plain=1#L5"
    expect(evidence.get_by_role("link", name="View on GitHub")).to_have_attribute("href", pinned)

    expect(page.get_by_text("delta/awesome-queues")).to_have_count(0)
    page.get_by_role("button", name="Also read").click()
    expect(page.get_by_role("rowgroup", name="Also read")).to_contain_text("delta/awesome-queues")
    inspector.check_accessibility()
    inspector.run_command("Theme: Dark")
    inspector.check_accessibility()

    get_button(page, "Copy as Markdown").click()
    expect(page.get_by_text("Copied the report as Markdown", exact=True)).to_be_visible()
    assert inspector.read_clipboard().startswith(f"# Search: {QUERY}\n")


def test_an_edited_spec_runs_again_and_both_reports_are_kept(inspector, page):
    page.get_by_role("button", name="Named repositories").click()
    page.get_by_role("textbox", name="Repositories").fill("beta/half, gamma/bare")
    submit_query(page, "a task runner")
    expect(get_cell(page, "task runner", "beta/half", "unknown")).to_be_visible()

    get_button(page, "Edit").click()
    page.get_by_label("Other wordings of feature 1").fill("job queue")
    get_button(page, "Add a feature").click()
    page.keyboard.type("retries")
    page.get_by_label("Priority of feature 2").select_option("Excluded")
    inspector.check_accessibility()
    get_button(page, "Run with this spec").click()
    expect(page.get_by_role("rowgroup", name="Reliable")).to_contain_text("gamma/bare")
    expect(page.get_by_role("rowgroup", name="Reference")).to_contain_text("which you excluded")

    get_button(page, "Earlier searches").click()
    expect(page.get_by_role("menuitem")).to_have_count(2)
    page.reload()
    page.get_by_role("region", name="Earlier in this Thread").get_by_role("button").last.click()
    expect(get_cell(page, "task runner", "beta/half", "unknown")).to_be_visible()
    expect(page.get_by_role("textbox", name="Repositories")).to_have_value("beta/half, gamma/bare")


def test_stages_are_live_and_a_search_can_be_cancelled(inspector, page, github):
    github.inject_fault("/search/", HANG)
    submit_query(page)
    stages = page.get_by_role("list", name="Stages").get_by_role("listitem")
    expect(stages.nth(0)).to_contain_text("Must have: job queue")
    expect(stages.nth(1).get_by_role("img", name="running")).to_be_visible()
    inspector.check_accessibility()
    get_button(page, "Cancel").click()
    expect(stages.nth(1).get_by_role("img", name="stopped")).to_be_visible()
    github.clear_faults()
    get_button(page, "Search again").click()
    expect(get_cell(page, "retries", "acme-/quay")).to_be_visible()


def test_a_failure_and_a_partial_run_show_their_cause(inspector, page, github):
    github.inject_fault("/search/", Reply(401, {"message": "Bad credentials"}))
    submit_query(page)
    expect(page.get_by_role("alert")).to_contain_text("Bad credentials")
    inspector.check_accessibility()
    github.clear_faults()
    github.inject_fault("/search/issues", Reply(422, {"message": "Validation Failed"}))
    get_button(page, "Try again").click()
    expect(page.get_by_role("heading", name="This run is partial", exact=True)).to_be_visible()
    expect(page.get_by_role("list", name="What went wrong")).to_contain_text("Validation Failed")
    expect(get_cell(page, "retries", "acme-/quay")).to_be_visible()
    inspector.check_accessibility()


def test_a_weak_result_shows_the_closest_lines_and_offers_an_agent(inspector, page, server, tmp_path):
    spec = {"mustHave": [{"feature": "job queue"}, {"feature": "timers", "aliases": ["cron scheduling"]}]}
    server.call(
        "settings/update", agents={"mine": make_spec_agent(tmp_path, ["send_text", json.dumps(spec)])}
    )
    submit_query(page, "my laptop is old so I need a job qeuue with LDAP scheduling")
    spec_card = page.get_by_role("region", name="How the request was read")
    expect(spec_card).to_contain_text("“my laptop is old”")
    expect(spec_card).to_contain_text("“qeuue” read as “queue”")
    get_cell(page, "LDAP scheduling", "acme-/quay", "unknown").click()
    evidence = page.get_by_role("region", name="Evidence from acme-/quay")
    expect(evidence).to_contain_text("The closest lines, unverified")
    expect(evidence.get_by_role("blockquote")).to_have_text("- Cron scheduling")
    inspector.check_accessibility()

    get_button(page, "Use mine").click()
    expect(get_cell(page, "timers", "acme-/quay")).to_be_visible(timeout=60_000)
    expect(spec_card).to_contain_text("Read by your agent")


def test_no_match_lists_the_queries(page):
    submit_query(page, "a zither tuner")
    expect(page.get_by_role("heading", name="The searches found no project")).to_be_visible()
    expect(page.get_by_role("table", name="What was searched")).to_contain_text("zither tuner")


@pytest.mark.parametrize("projects", [{"gamma/bare": {"README.md": f"# Bare\n\n{MARKUP}\n"}}])
def test_repository_text_stays_text(page, github):
    github.repositories["gamma/bare"].fields["description"] = "<b>bold</b>"
    submit_query(page, "a job queue")
    get_cell(page, "job queue", "gamma/bare").click()
    table = page.get_by_role("table", name="Features by project")
    expect(table).to_contain_text("<b>bold</b>")
    expect(table.get_by_role("blockquote")).to_contain_text("<img src=x onerror=alert(1)>")
    expect(table.locator("img, b")).to_have_count(0)


def test_a_local_citation_opens_its_file(inspector, page, github):
    page.get_by_role("button", name="Local projects").click()
    submit_query(page, "does it do rate limiting?")
    get_cell(page, "rate limiting", inspector.project["displayName"]).click()
    get_button(page, "Open file").click()
    expect_open_at(page, "README.md", 5)
    assert github.requests == []


def test_a_citation_clones_its_repository_as_untrusted(inspector, page, github, server, env):
    directory = github.repositories["acme-/quay"].directory
    for command in ("init -q", "add .", "-c user.name=Test -c user.email=test@example.com commit -qm First"):
        subprocess.run(["git", *command.split()], cwd=directory, env=env, check=True)
    submit_query(page)
    get_cell(page, "retries", "beta/half").click()
    get_button(page, "Clone and open").click()
    expect(page.locator(".toast")).to_contain_text("not found")
    get_cell(page, "retries", "beta/half").click()

    get_cell(page, "cron scheduling", "acme-/quay").click()
    github.inject_fault("/info/refs", HANG, times=1)
    get_button(page, "Clone and open").first.click()
    get_button(page, "Cancel the clone").click()
    github.clear_faults()
    get_button(page, "Clone and open").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("quay")
    expect_open_at(page, "README.md", 8)
    [clone] = [
        project
        for project in server.call("project/list")["projects"]
        if project["id"] != inspector.project["id"]
    ]
    assert clone["trustState"] == "untrusted"
    assert Path(clone["canonicalPath"], "README.md").read_text() == PROJECTS["acme-/quay"]["README.md"]
    inspector.show_tab("Search")
    expect(get_cell(page, "cron scheduling", "acme-/quay")).to_be_visible()


def test_settings_keep_a_key_without_showing_it_again(inspector, page, server):
    def read_stored_settings():
        return json.loads(Path(server.call("settings/read")["path"]).read_text())["values"]

    def save_settings():
        get_button(dialog, "Save").click()
        expect(dialog).to_be_hidden()

    settings_button = get_button(page.get_by_role("navigation"), "Settings")
    settings_button.click()
    dialog = page.get_by_role("dialog", name="Settings")
    expect(dialog.get_by_label("GitHub API")).to_be_disabled()
    dialog.get_by_label("GitHub token").fill("ghp_typedInTheBrowser")
    dialog.get_by_label("LLM address").fill("not an address")
    get_button(dialog, "Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("must be an http")
    inspector.check_accessibility()
    dialog.get_by_label("LLM address").fill("")
    save_settings()

    settings_button.click()
    expect(get_button(dialog, "Remove the saved GitHub token")).to_be_visible()
    assert "ghp_typed" not in page.content()
    dialog.get_by_label("Model").fill("small")
    save_settings()
    assert read_stored_settings() == {"githubToken": "ghp_typedInTheBrowser", "llmModel": "small"}

    settings_button.click()
    get_button(dialog, "Remove the saved GitHub token").click()
    save_settings()
    assert read_stored_settings() == {"llmModel": "small"}
