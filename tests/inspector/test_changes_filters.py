from playwright.sync_api import expect

from tests.inspector.changes_tab import ChangesTab


def test_an_lfs_diff_is_read_only_and_an_inexact_discard_asks_first(inspector, repo, find_tool):
    find_tool("git-lfs")
    repo.commit({"d.csv": "old\n", "plain": "one\n"})
    repo.git("lfs", "install", "--local")
    repo.write(".git/info/attributes", "*.csv filter=lfs -text\n")
    repo.write("d.csv", "newer\n")
    repo.write("plain", "two\n")
    page = inspector.open(repo)
    changes = ChangesTab(page)
    expect(changes.diff).to_contain_text("The filter lfs stores a pointer")
    expect(changes.get_hunk("plain", 1).get_by_role("button", name="Stage hunk")).to_have_count(1)
    expect(changes.diff.get_by_role("button", name="Stage hunk")).to_have_count(1)
    expect(changes.diff.get_by_role("button", name="Discard hunk")).to_have_count(1)

    changes.get_file_header("d.csv").get_by_role("button", name="Discard changes").click()
    changes.confirm_dialog("Discard")
    expect(page.get_by_role("alertdialog")).to_contain_text("would still be listed as changed")
    assert repo.read("d.csv") == "newer\n"
    changes.confirm_dialog("Discard anyway")
    expect(changes.toasts).to_contain_text("d.csv")
    expect(changes.toasts.get_by_role("button", name="Undo")).to_be_visible()
    assert repo.read("d.csv") == "old\n"
