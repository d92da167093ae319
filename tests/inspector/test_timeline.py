"""The Timeline tab: the diff since a checkpoint, and restoring it."""

from playwright.sync_api import expect

from tests.support.server import wait_until


def test_a_checkpoint_is_diffed_and_restored_by_path_or_whole_with_undo(inspector, repo):
    repo.commit({"a.py": "first = 1\n", "b.py": "second = 1\n", ".gitignore": ".env\n"})
    repo.write("a.py", "first = 2\n")
    repo.write("b.py", "second = 2\n")
    repo.git("add", "b.py")
    repo.write(".env", "KEY=1\n")
    page = inspector.open(repo, tab="Timeline")
    page.get_by_role("button", name="Take a checkpoint").click()
    page.get_by_role("navigation", name="Checkpoints").get_by_role("button", name="Taken on request").click()
    view = page.get_by_role("region", name="Checkpoint", exact=True)
    expect(view).to_contain_text("No changes to show")

    repo.git("reset", "-q", "--hard")
    repo.git("clean", "-qfdx")
    repo.write("new.py", "third = 1\n")
    expect(view).to_contain_text("3 files changed since this checkpoint")
    expect(view.get_by_role("article", name="a.py")).to_contain_text("first = 2")
    inspector.check_accessibility()

    # A file that changes after the preview is not overwritten until the new preview is confirmed.
    dialog = page.get_by_role("dialog", name="Restore a checkpoint")
    view.get_by_role("button", name="Restore a.py").click()
    expect(dialog.get_by_role("button", name="Restore 1 file")).to_be_enabled()
    repo.write("a.py", "first = 3\n")
    dialog.get_by_role("button", name="Restore 1 file").click()
    expect(dialog.get_by_role("alert")).to_contain_text("changed since the preview")
    assert repo.read("a.py") == "first = 3\n"
    expect(dialog.get_by_role("button", name="Restore 1 file")).to_have_attribute("aria-busy", "false")
    dialog.get_by_role("button", name="Restore 1 file").click()
    expect(view).to_contain_text("2 files changed")
    assert (repo.read("a.py"), repo.read("b.py")) == ("first = 2\n", "second = 1\n")

    view.get_by_role("button", name="Restore…").click()
    expect(dialog.locator("label", has_text=".env")).to_contain_text("IgnoredRecreate")
    expect(dialog.locator("label", has_text="new.py")).to_contain_text("Delete")
    dialog.get_by_role("checkbox", name="new.py").uncheck()
    expect(dialog.get_by_role("button", name="Restore 2 files")).to_be_enabled()
    inspector.check_accessibility()
    dialog.get_by_role("checkbox", name="All files").check()
    restore_button = dialog.get_by_role("button", name="Restore 3 files")
    expect(restore_button).to_have_attribute("aria-busy", "false")
    restore_button.click()
    expect(view).to_contain_text("No changes to show")
    assert repo.git("status", "--porcelain") == " M a.py\nM  b.py"
    assert repo.read(".env") == "KEY=1\n"

    page.locator(".toast", has_text="Restored 3 files").get_by_role("button", name="Undo").click()
    wait_until((repo / "new.py").exists)
    expect(view).to_contain_text("2 files changed")
