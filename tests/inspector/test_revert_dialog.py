"""The conversation pane shows each file's revert state, a Turn's effects, and what a revert leaves behind."""

from playwright.sync_api import expect

from tests.support.server import Workspace
from tests.support.turns import LINES, replace_text, run_shell_turn


def open_changes(inspector, server, repo, script):
    """Run `script` as a Turn, and return its changes region and the revert dialog's locator."""
    repo.write("data/n.csv", "the only copy\n")
    repo.write(".env", "KEY=1\n")
    repo.commit({"a.txt": LINES, "b.txt": LINES, ".gitignore": ".env\ndata/\nnode_modules/\n"})
    page = inspector.open(repo, width=1600)
    run_shell_turn(Workspace(server, inspector.thread), repo, script)
    return page.get_by_role("region", name="Changes of Turn 1"), page.get_by_role("dialog")


def click_button(parent, name):
    parent.get_by_role("button", name=name, exact=True).click()


def test_a_partial_revert_of_a_turn_that_committed(inspector, server, repo):
    script = "rm .env; echo agent | tee a.txt b.txt; git commit -qam Agent"
    changes, dialog = open_changes(inspector, server, repo, script)
    expect(changes.get_by_role("group", name="Other effects")).to_contain_text("Deleted .env")
    expect(changes).to_contain_text("Moved branch main forward 1 commit")

    click_button(changes, "Revert…")
    for name in ("b.txt", ".env"):
        dialog.get_by_role("checkbox", name=name).uncheck()
    expect(dialog).to_contain_text("HEAD still holds the change to a.txt, which")
    inspector.check_accessibility()
    click_button(dialog, "Revert 1 file")
    expect(changes.get_by_text("Partly reverted")).to_be_visible()
    expect(changes.get_by_title("a.txt")).to_contain_text("Reverted")
    expect(changes.get_by_title("b.txt")).not_to_contain_text("Reverted")

    click_button(changes, "Revert…")
    expect(dialog.get_by_text("Already reverted")).to_have_count(1)
    click_button(dialog, "Revert 2 files")
    expect(changes.get_by_text("Reverted")).to_have_text(["Reverted"])
    assert (repo.read("a.txt"), repo.read("b.txt")) == (LINES, LINES)


def test_a_protected_file_is_unstaged_and_deleted_only_on_request(inspector, server, repo):
    repo.write("node_modules/n.csv", "in no checkpoint\n")
    changes, dialog = open_changes(inspector, server, repo, "mv node_modules/n.csv .; git add -A")
    expect(changes).to_contain_text("Changed what is staged for n.csv")
    click_button(changes, "Revert…")
    expect(dialog.get_by_text("Stays: may be the only copy")).to_be_visible()
    click_button(dialog, "Revert the staging of 1 file")
    expect(dialog).to_be_hidden()
    assert repo.get_status() == ["?? n.csv"]

    click_button(changes, "Revert…")
    dialog.get_by_role("checkbox", name="Also revert files").check()
    click_button(dialog, "Revert 1 file")
    expect(changes.get_by_text("Reverted")).to_be_visible()
    assert repo.get_status() == []


def test_one_hunk_is_reverted_and_a_conflict_gets_markers(inspector, server, repo):
    script = "sed -i.bak 's/line 2$/first/; s/line 29/second/' a.txt b.txt; rm *.bak"
    changes, dialog = open_changes(inspector, server, repo, script)
    replace_text(repo, "b.txt", "first", "mine")
    click_button(changes, "Revert…")
    click_button(dialog, "Write conflict markers")
    click_button(dialog, "What the Turn did to a.txt")
    dialog.get_by_role("checkbox", name="Hunk 0 of a.txt").uncheck()
    expect(dialog.get_by_text("Selected hunks")).to_be_visible()
    inspector.check_accessibility()
    click_button(dialog, "Revert part of 1 file and leave conflict markers in 1 file")
    expect(changes.get_by_title("a.txt")).to_contain_text("Partly reverted")
    expect(changes.get_by_title("b.txt")).to_contain_text("Conflict markers")
    assert repo.read("a.txt") == LINES.replace("line 2\n", "first\n")
    assert "<<<<<<< current\nmine\n" in repo.read("b.txt")


def test_a_deleted_branch_and_ignored_files_are_restored(inspector, server, repo):
    repo.commit({"first": "1\n"})
    repo.git("branch", "x")
    repo.write("data/dev.db", "\0rows")
    changes, dialog = open_changes(inspector, server, repo, "git branch -qD x; rm .env; echo >> data/dev.db")
    click_button(changes, "Restore refs/heads/x")
    expect(changes.get_by_text("Restored", exact=True)).to_be_visible()
    assert repo.git("branch", "--list", "x").strip() == "x"

    click_button(changes, "Revert…")
    expect(dialog.get_by_role("button", name="Revert 1 file")).to_be_enabled()
    dialog.get_by_role("checkbox", name="data/dev.db").check()
    click_button(dialog, "Revert 2 files")
    expect(changes.get_by_text("Reverted")).to_be_visible()
    assert (repo.read(".env"), repo.read("data/dev.db")) == ("KEY=1\n", "\0rows")
