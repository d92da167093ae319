import struct
import zlib

import pytest
from playwright.sync_api import expect

from tests.inspector.changes_tab import ChangesTab, make_numbered_lines
from tests.support.processes import UNPRIVILEGED_WRAPPER


def make_png(width, height):
    def make_chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = make_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    pixels = make_chunk(b"IDAT", zlib.compress(bytes((width + 1) * height), 0))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + make_chunk(b"IEND", b"")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_diff_has_counts_highlighting_and_word_diff_in_both_layouts(inspector, repo, theme):
    repo.commit({"shop/cart.py": "def total(items):\n    return price * 2  # twice\n", "gone.txt": "old\n"})
    repo.write("shop/cart.py", "def total(items):\n    return cost * 3  # doubled\n")
    repo.write("new.txt", "a\nb\n")
    (repo / "gone.txt").unlink()
    changes = ChangesTab(inspector.open(repo, theme=theme))

    expect(changes.files).to_have_text(
        ["gone.txt \N{MINUS SIGN}1D", "new.txt +2U", "cart.py shop+1\N{MINUS SIGN}1M"]
    )
    expect(changes.diff.locator("[data-scope=keyword]")).to_have_text(["def", "return", "return"])
    expect(changes.diff.locator("mark")).to_have_text(["price", "2", "twice", "cost", "3", "doubled"])
    inspector.check_accessibility()

    changes.get_button("Split").click()
    before, after = (changes.get_line(text) for text in ("price", "cost"))
    expect(changes.get_line("total")).to_have_count(2)
    assert before.bounding_box()["y"] == after.bounding_box()["y"]
    changes.select_line("cost")
    inspector.check_accessibility()


def test_a_hunk_that_starts_inside_a_string_uses_whole_file_highlighting(inspector, repo):
    text = '"""\n' + make_numbered_lines(10) + '"""\nimport {}\n'
    repo.commit({"a.py": text.format("os")})
    repo.write("a.py", text.format("sys"))
    changes = ChangesTab(inspector.open(repo))
    expect(changes.diff.locator("[data-scope=keyword]")).to_have_text(["import", "import"])


def test_text_from_a_repository_stays_text(inspector, repo):
    markup = "<img src=x onerror=console.error(1)>"
    repo.write("<b>.txt", f"{markup}\nif admin \N{RIGHT-TO-LEFT OVERRIDE} then\n")
    changes = ChangesTab(inspector.open(repo))
    expect(changes.get_line(markup)).to_be_visible()
    expect(changes.get_file_header("<b>.txt")).to_contain_text("<b>.txt")
    expect(changes.diff).to_contain_text("if admin U+202E then")


def test_mode_binary_line_ending_and_image_changes_are_shown(inspector, repo):
    repo.commit({"run.sh": "ls\n", "data.bin": b"\0a", "dos.txt": "a\n", "logo.png": make_png(4, 2)})
    repo.write("run.sh", "ls\n", mode=0o755)
    repo.write("data.bin", b"\0b")
    repo.write("dos.txt", "a\r\n")
    repo.write("logo.png", make_png(600, 300))
    changes = ChangesTab(inspector.open(repo))
    for note in ("mode changed from 100644 to 100755", "This is a binary file", "from LF to CRLF"):
        expect(changes.diff).to_contain_text(note)
    expect(changes.diff.get_by_role("img", name="logo.png, before")).to_have_js_property("naturalWidth", 4)
    expect(changes.diff.get_by_role("img", name="logo.png, after")).to_have_js_property("naturalWidth", 600)
    inspector.check_accessibility()


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_expanded_context_has_correct_line_numbers(inspector, repo, start, end):
    repo.commit({"a.txt": start + make_numbered_lines(40).replace("\n", end)})
    repo.write("a.txt", start + make_numbered_lines(40, _1="line 1\nextra", _30="thirty").replace("\n", end))
    changes = ChangesTab(inspector.open(repo, height=1300))
    changes.get_button("Show more lines above").click()
    expect(changes.get_line("line 7").locator(".diff-number")).to_have_text(["7", "8"])
    expect(changes.get_line("line 6")).to_have_count(0)
    changes.get_button("Show 2 hidden lines").click()
    changes.get_button("Show 7 hidden lines").click()
    expect(changes.diff.locator(".diff-line")).to_have_count(42)


def test_ignoring_whitespace_disables_hunk_actions(inspector, repo):
    repo.commit({"a.txt": make_numbered_lines(20)})
    repo.write("a.txt", make_numbered_lines(20, _2="  line 2", _18="eighteen"))
    changes = ChangesTab(inspector.open(repo))
    expect(changes.get_button("Discard hunk")).to_have_count(2)
    changes.choose_menu_item("View options", "Ignore white space")
    expect(changes.get_hunk("a.txt", 1)).to_contain_text("-15,6")
    expect(changes.get_button("Discard hunk")).to_have_count(0)


def test_a_branch_a_commit_and_an_old_version(inspector, repo):
    repo.commit({"a.txt": "first\n"})
    repo.git("switch", "-q", "-c", "topic")
    repo.commit({"a.txt": "second\n"}, "Say second\n\nBecause it is.")
    repo.write("b.txt", "loose\n")
    page = inspector.open(repo)
    changes = ChangesTab(page)
    expect(changes.files).to_have_count(1)

    changes.choose_menu_item("Showing:", "Compare with a branch")
    page.get_by_role("option", name="main").click()
    expect(changes.files).to_contain_text(["a.txt", "b.txt"])

    changes.get_button("Commits").click()
    page.get_by_role("button", name="Say second").click()
    expect(page.get_by_role("region", name="Commit")).to_contain_text("Because it is.")
    expect(changes.get_line("loose")).to_have_count(0)
    inspector.check_accessibility()
    changes.choose_menu_item("More actions", "View the old version")
    expect(page.get_by_role("region", name="Text")).to_have_text("1first")
    inspector.check_accessibility()


def test_a_turn_shows_only_its_own_changes(inspector, repo, server):
    repo.commit({"a.txt": make_numbered_lines(12)})
    repo.write("mine.txt", "mine\n")
    changes = ChangesTab(inspector.open(repo))
    thread = {"threadId": inspector.thread["id"]}
    turn = server.call("turn/start", **thread, prompt="Rename ten", messageId="1")["turn"]
    repo.write("a.txt", make_numbered_lines(12, _10="ten"))
    server.call("turn/complete", **thread, turnId=turn["id"])
    changes.choose_menu_item("Showing:", "Show a Turn")
    changes.page.get_by_role("option", name="Turn 1: Rename ten").click()
    expect(changes.files).to_have_count(1)
    changes.get_button("Show 6 hidden lines").click()
    expect(changes.get_line("line 1")).to_be_visible()


def test_a_long_diff_is_paginated_and_virtualized(inspector, repo):
    repo.write("long.txt", make_numbered_lines(12_000))
    repo.write("z.txt", "the end\n")
    changes = ChangesTab(inspector.open(repo))
    changes.files.filter(has_text="z.txt").click()
    expect(changes.get_line("the end")).to_be_in_viewport()
    changes.diff.evaluate("(diff) => diff.scrollBy(0, -200)")
    expect(changes.get_line("line 12000")).to_be_in_viewport()
    assert changes.diff.locator(".diff-line").count() < 200


def test_find_reaches_lines_that_are_not_rendered(inspector, repo):
    repo.write("a.txt", make_numbered_lines(900, _500="call(Needle) one", _880="call(needle) two"))
    page = inspector.open(repo)
    changes = ChangesTab(page)
    changes.get_line("line 1").wait_for()
    page.keyboard.press("Control+F")
    page.get_by_role("textbox", name="Find in the diff").fill("(needle")
    expect(changes.get_line("call(Needle) one")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(changes.get_line("call(needle) two")).to_be_in_viewport()
    expect(page.get_by_role("search")).to_contain_text("2 of 2")
    assert page.evaluate("[...CSS.highlights.get('changes-find-match')].map(String)") == ["(needle"]
    inspector.check_accessibility()


def test_external_edits_appear_and_preserve_the_scroll_position(inspector, repo):
    repo.commit({name: make_numbered_lines(3) for name in ("a.txt", "b.txt")})
    repo.write("b.txt", make_numbered_lines(300))
    changes = ChangesTab(inspector.open(repo))
    changes.get_line("line 4").wait_for()
    changes.diff.evaluate("(diff) => diff.scrollTo(0, 3005)")
    expected_box = changes.get_line("line 160").bounding_box()

    repo.write("a.txt", make_numbered_lines(500))
    expect(changes.files).to_have_count(2)
    assert changes.get_line("line 160").bounding_box() == expected_box
    repo.write("b.txt", make_numbered_lines(300, _161="edited"))
    expect(changes.get_line("edited")).to_be_in_viewport()
    repo.git("checkout", "a.txt")
    expect(changes.files).to_have_count(1)
    assert changes.get_line("line 160").bounding_box() == expected_box

    repo.commit()
    expect(changes.page.get_by_text("No uncommitted changes")).to_be_visible()


def test_removing_the_last_file_scrolls_to_the_previous_one(inspector, repo):
    repo.write("a.txt", "stays\n")
    repo.write("b.txt", make_numbered_lines(100))
    changes = ChangesTab(inspector.open(repo))
    changes.files.filter(has_text="b.txt").click()
    expect(changes.get_line("stays")).not_to_be_in_viewport()
    (repo / "b.txt").unlink()
    expect(changes.files.locator("[aria-current=true]")).to_contain_text("a.txt")
    expect(changes.get_line("stays")).to_be_in_viewport()
    assert changes.diff.evaluate("(diff) => diff.scrollTop") == 0


def test_viewed_files_collapse_and_expand_when_they_change(inspector, repo):
    repo.write("a.txt", "one\n")
    repo.write("b.txt", "two\n")
    page = inspector.open(repo)
    changes = ChangesTab(page)
    changes.get_file_header("a.txt").get_by_role("checkbox", name="Viewed").check()
    expect(changes.get_line("one")).to_have_count(0)
    page.reload()
    changes.get_button("1 / 2 viewed").click()
    expect(changes.files).to_have_text(["b.txt +1U"])

    repo.write("a.txt", "uno\n")
    expect(changes.get_file_header("a.txt")).to_contain_text("Changed since viewed")
    expect(changes.get_line("uno")).to_be_visible()


def test_comments_follow_their_line_then_become_outdated(inspector, repo):
    repo.commit({"a.txt": make_numbered_lines(5)})
    repo.write("a.txt", make_numbered_lines(5, _3="three"))
    page = inspector.open(repo)
    changes = ChangesTab(page)
    changes.add_comment("three", "Use a digit")
    changes.add_comment("line 3", "This was fine")
    inspector.check_accessibility()

    repo.write("a.txt", "top\n" + make_numbered_lines(5, _3="three"))
    expect(page.get_by_role("article", name="Comment on line 4")).to_contain_text("Use a digit")
    repo.write("a.txt", make_numbered_lines(5, _3="3"))
    expect(page.get_by_role("article").filter(has_text="Use a digit")).to_contain_text("Outdated")

    page.get_by_role("button", name="Review comments: 2 open").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("article").filter(has_text="This was fine").get_by_role(
        "button", name="Resolve"
    ).click()
    expect(dialog).to_contain_text("1 open comment")
    inspector.check_accessibility()
    changes.get_button("Copy as Markdown").click()
    expect(page.get_by_text("Copied as Markdown", exact=True)).to_be_visible()
    assert "Use a digit" in inspector.read_clipboard()
    assert "This was fine" not in inspector.read_clipboard()


def test_a_comment_being_typed_survives_an_edit_above_it(inspector, repo):
    repo.write("a.txt", make_numbered_lines(14))
    page = inspector.open(repo)
    changes = ChangesTab(page)
    changes.select_line("line 12")
    page.keyboard.press("c")
    page.get_by_role("textbox", name="Comment", exact=True).press_sequentially("Half ")
    repo.write("a.txt", "top\n" + make_numbered_lines(14))
    changes.get_line("top").wait_for()
    page.keyboard.type("done")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("article", name="Comment on line 13")).to_contain_text("Half done")


def test_a_directory_without_git_shows_an_empty_state(inspector, tmp_path):
    (tmp_path / "plain").mkdir()
    page = inspector.open(tmp_path / "plain")
    expect(page.get_by_role("heading", name="There are no changes to show")).to_be_visible()


def test_an_unreadable_directory_is_reported_until_it_is_readable(inspector, repo):
    repo.commit({"locked/a.txt": "one\n", "b.txt": "one\n"})
    (repo / "locked").chmod(0)
    inspector.wrapper = UNPRIVILEGED_WRAPPER
    changes = ChangesTab(inspector.open(repo))
    warning = changes.page.get_by_text("You have no permission to read locked")
    expect(warning).to_be_visible()
    repo.write("b.txt", "two\n")
    expect(changes.get_button("Stage and commit 1 file")).to_be_visible()
    expect(warning).to_be_visible()
    (repo / "locked").chmod(0o755)
    expect(warning).to_be_hidden()
