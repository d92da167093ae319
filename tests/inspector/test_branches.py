"""The branch menu, Amend, Update, Continue and Abort."""

from playwright.sync_api import expect

from tests.support.repo import Repo


def choose_action(page, branch, action):
    page.get_by_role("button", name=f"Branch: {branch}").click()
    page.get_by_role("menuitem", name=action).click()


def undo_toast(page, text):
    page.locator(".toast", has_text=text).get_by_role("button", name="Undo").click()
    expect(page.locator(".toast", has_text="Undone: ")).to_be_visible()


def test_switch_and_amend(inspector, repo):
    repo.commit({"a.txt": "one\n"}, "Tpyo")
    repo.git("branch", "feature")
    page = inspector.open(repo, tab="Changes")
    choose_action(page, "main", "Switch branch…")
    page.get_by_role("option", name="feature").click()
    choose_action(page, "feature", "Amend the last commit…")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("Message")).to_have_value("Tpyo")
    dialog.get_by_label("Message").fill("Typo")
    inspector.check_accessibility()
    dialog.get_by_role("button", name="Amend").click()
    expect(page.locator(".toast", has_text="Amended")).to_be_visible()
    assert repo.git("log", "-1", "--format=%s", "feature") == "Typo"
    undo_toast(page, "Amended")
    assert repo.git("log", "-1", "--format=%s", "feature") == "Tpyo"


def test_update_conflict_abort_undo_and_continue(inspector, repo, server):
    repo.commit({"a.txt": "one\n"})
    created = server.open(repo).call("git/worktree/create", fork=True, title="Attempt", branch="attempt")
    worktree = Repo(created["path"])
    worktree.commit({"a.txt": "mine\n"}, "Mine")
    repo.commit({"a.txt": "main\n"}, "Main")
    page = inspector.open(worktree, tab="Changes")
    choose_action(page, "attempt", "Update: rebase onto main")
    expect(page.get_by_text("A rebase is in progress. 1 file has conflicts.")).to_be_visible()
    expect(page.get_by_role("button", name="Continue")).to_be_disabled()
    worktree.git("add", worktree.write("a.txt", "both\n"))
    expect(page.get_by_text("No conflict is left.")).to_be_visible()
    page.get_by_role("button", name="Abort").click()
    expect(page.get_by_role("button", name="Branch: attempt")).to_be_visible()
    undo_toast(page, "Aborted the rebase.")
    expect(page.get_by_text("No conflict is left.")).to_be_visible()
    page.get_by_role("button", name="Continue").click()
    expect(page.locator(".toast", has_text="Finished the rebase.")).to_be_visible()
    assert worktree.git("log", "-2", "--format=%s", "attempt").split() == ["Mine", "Main"]
    assert worktree.read("a.txt") == "both\n"
