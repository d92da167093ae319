"""What the Changes tab folds: moved code, generated files, repeated edits and viewed lines."""

from playwright.sync_api import expect

from tests.domain.test_moved_code import FUNCTION, OTHER
from tests.inspector.changes_tab import ChangesTab, make_numbered_lines

MOVED_LINE = "    if response.is_throttled:"


def test_moved_code_shows_only_its_edit_and_links_its_ends(inspector, repo):
    repo.commit({"a.py": OTHER + FUNCTION, "uv.lock": "old\n"})
    repo.write("a.py", OTHER)
    repo.write("b.py", FUNCTION.replace("30", "300"))
    repo.write("between.txt", "edited\n")
    repo.write("uv.lock", "locked\n")
    changes = ChangesTab(inspector.open(repo))
    banner = changes.diff.get_by_role("note").filter(has_text="9 lines moved from")
    expect(banner).to_contain_text("1 edit")
    expect(changes.diff.locator("mark")).to_have_text(["30", "300"])
    expect(changes.get_line(MOVED_LINE)).to_have_count(0)
    expect(changes.get_file_header("uv.lock")).to_contain_text("Lock file")
    expect(changes.get_line("locked")).to_have_count(0)
    inspector.check_accessibility()

    changes.page.get_by_role("searchbox", name="Filter files").fill("*.py !a.py")
    expect(changes.files).to_have_count(1)
    banner.get_by_role("button", name="a.py:21").click()
    expect(changes.diff.get_by_role("note").filter(has_text="moved to")).to_be_in_viewport()
    banner.get_by_role("button", name="Show moved lines").click()
    expect(changes.get_line(MOVED_LINE)).to_have_count(2)

    banner.get_by_role("button", name="Hide moved lines").click()
    changes.get_button("Split").click()
    expect(changes.diff.locator(".changes-split-row").first).to_be_visible()
    expect(changes.get_line(MOVED_LINE)).to_have_count(0)


def test_one_look_marks_a_group_and_later_lines_are_shown_alone(inspector, repo):
    paths = ["src/api/a.txt", "src/api/b.txt", "top.txt"]
    repo.commit(dict.fromkeys(paths, make_numbered_lines(20)))
    for path in paths:
        repo.write(path, make_numbered_lines(20, _2="viewed"))
    changes = ChangesTab(inspector.open(repo))
    changes.choose_menu_item("View options", "List files as a tree")
    expect(changes.files).to_have_text(["src/api", "a.txt +1−1M", "b.txt +1−1M", "top.txt +1−1M"])
    changes.get_file_header(paths[0]).get_by_role("button", name="Same edit in 3 files").click()
    changes.page.get_by_role("menuitem", name="Mark all 3 files as viewed").click()
    changes.get_button("3 / 3 viewed").click()
    expect(changes.page.get_by_text("You have viewed every file")).to_be_visible()

    repo.write("top.txt", make_numbered_lines(20, _2="viewed", _18="later"))
    expect(changes.get_line("later")).to_be_visible()
    expect(changes.get_line("viewed")).to_have_count(0)
    expect(changes.get_button("Discard changes")).to_have_count(0)
    changes.get_button("Show the whole change").click()
    expect(changes.get_line("viewed")).to_be_visible()
