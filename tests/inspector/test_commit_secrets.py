"""The Inspector asks before it commits a secret."""

from playwright.sync_api import expect

from tests.inspector.changes_tab import ChangesTab
from tests.support.text_changes import make_github_token


def test_a_commit_with_a_secret_needs_a_confirmation(inspector, repo):
    repo.commit({"a.txt": "a\n"}, "First")
    repo.git("add", repo.write("settings.py", f"token = '{make_github_token()}'\n"))
    page = inspector.open(repo)
    message = page.get_by_label("Commit message")
    message.fill("Second")
    commit_button = ChangesTab(page).get_button("Commit 1 staged file")
    commit_button.click()
    dialog = page.get_by_role("alertdialog", name="Commit 1 secret?")
    expect(dialog.get_by_role("listitem")).to_have_text(["settings.py:1: A GitHub token was added."])
    dialog.get_by_role("button", name="Cancel").click()
    expect(message).to_be_editable()
    assert repo.git("log", "-1", "--format=%s").strip() == "First"
    commit_button.click()
    dialog.get_by_role("button", name="Commit anyway").click()
    expect(message).to_have_value("")
    assert repo.git("log", "-1", "--format=%s").strip() == "Second"


def test_declining_a_secret_unstages_what_the_commit_button_staged(inspector, repo):
    repo.commit({"a.txt": "a\n", "old.txt": "old\n"})
    repo.write("a.txt", "b\n")
    (repo / "old.txt").rename(repo / "new.txt")
    repo.write("settings.py", f"token = '{make_github_token()}'\n")
    status = repo.get_status()
    page = inspector.open(repo)
    message = page.get_by_label("Commit message")
    message.fill("Second")
    page.get_by_role("button", name="Stage and commit").click()
    ChangesTab(page).confirm_dialog("Cancel")
    expect(message).to_be_editable()
    assert repo.get_status() == status
