"""The Threads that need the user, and errors in the Inspector's words."""

import re

from playwright.sync_api import expect

from tests.support.repo import Repo
from tests.support.server import Workspace, wait_until
from tests.support.turns import add_agent, start_agent_turn

# Headless Chromium always has focus, and shows no notifications.
BACKGROUND_SCRIPT = """document.hasFocus = () => false;
    window.shown = [];
    window.Notification = class {
        static permission = "granted";
        constructor(title, { body }) { shown.push(`${title}: ${body}`); }
    };
    undefined"""


def get_button(parent, name):
    return parent.get_by_role("button", name=name, exact=True)


def test_a_thread_of_another_project_is_counted_notified_and_answered(inspector, server, repo, tmp_path):
    add_agent(server)
    page = inspector.open(repo, width=1280)
    expect(get_button(page, "Threads that need you: 0")).to_be_visible()
    page.evaluate(BACKGROUND_SCRIPT)
    other = server.open(Repo(tmp_path / "other"))
    start_agent_turn(other, ["run_shell", "true"])

    bell = get_button(page, "Threads that need you: 1")
    expect(bell).to_have_text("1")
    expect(page).to_have_title(re.compile(r"^\(1\) "))
    for width in (360, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        expect(bell).to_be_in_viewport(ratio=1)
    bell.click()
    inspector.check_accessibility()
    page.get_by_role("menuitem", name="other / Test Waiting for you").click()
    get_button(page, "Allow once").click()
    expected = ["other / Test: Waiting for you", "other / Test: Finished"]
    wait_until(lambda: page.evaluate("shown") == expected)
    expect(bell).to_be_visible()

    page.evaluate("document.hasFocus = () => true; dispatchEvent(new Event('focus'))")
    expect(get_button(page, "Threads that need you: 0")).to_be_visible()
    expect(page).to_have_title("other \u2013 Workbench")


def test_errors_use_the_words_on_the_screen_and_offer_the_way_out(inspector, server, repo):
    repo.commit({"tests/test_a.py": "def test_a(): pass\n", "a.txt": "a\n"})
    page = inspector.open(repo, tab="Tests", trusted=False)
    toasts = page.locator(".toasts")
    inspector.run_command("Undo the last change")
    expect(toasts).to_contain_text("This project is not trusted, so nothing in it is changed or run.Trust…")
    get_button(toasts, "Trust…").click()
    get_button(page, "Trust project").click()
    expect(page.get_by_role("img", name="Not trusted")).to_be_hidden()

    workspace = Workspace(server, inspector.thread)
    other = Workspace(server, workspace.call("thread/fork", title="Other")["thread"])
    turn = other.start_turn("Work")
    get_button(page, "Run tests").click()
    notice = page.get_by_role("main").get_by_role("alert")
    expect(notice).to_have_text("A Turn is running here. Wait for it to end, or stop it.Show the Turn")
    get_button(notice, "Show the Turn").click()
    expect(page.get_by_role("article", name="Turn 1")).to_contain_text("Work")

    other.call("turn/complete", turnId=turn["id"])
    other.call("git/worktree/create")
    inspector.run_command("Delete Thread…")
    get_button(page, "Delete Thread").click()
    expect(toasts).to_contain_text("Other still has a worktree. Remove that first.")
    get_button(toasts, "Remove the worktree…").click()
    get_button(page, "Remove worktree").click()
    expect(toasts).to_contain_text("Removed the worktree of Other")

    inspector.run_command("Settings")
    page.get_by_role("dialog").get_by_label("LLM address").fill("nonsense")
    get_button(page, "Save").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("LLM address must be an http")


def test_a_change_that_waits_for_a_commit_says_so_until_it_runs(inspector, server, repo, tmp_path):
    repo.commit({"a.txt": "a\n"})
    repo.git("add", repo.write("a.txt", "b\n"))
    started, release = tmp_path / "started", tmp_path / "release"
    hook = f"#!/bin/sh\ntouch {started}\nuntil [ -e {release} ]; do sleep 0.05; done\n"
    repo.write(".git/hooks/pre-commit", hook, mode=0o755)
    page = inspector.open(repo)
    workspace = Workspace(server, inspector.thread)
    workspace.send("git/commit", message="Change")
    wait_until(started.exists)
    inspector.run_command("Undo the last change")
    toasts = page.locator(".toasts")
    expect(toasts).to_contain_text("Waiting for a commit and its hooks")
    release.touch()
    expect(toasts).not_to_contain_text("Waiting for")
