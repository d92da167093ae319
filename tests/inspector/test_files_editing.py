import contextlib
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.inspector.files_tab import FilesTab
from tests.support.server import Server, Workspace, wait_until

RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю. Это обычный текст на русском языке.\r\n"


def wait_for_draft(inspector, repo, path, text):
    """Wait until the server's store has a draft of `path` whose last part contains `text`."""
    with contextlib.closing(Server(inspector.database, inspector.env)) as server:

        def has_draft():
            draft = server.call("draft/read", scope=str(repo.path), key=path)
            return draft["revision"] and text in draft["content"]

        wait_until(has_draft)


def test_a_save_changes_only_what_was_typed(inspector, repo):
    samples = {
        "crlf.txt": ("a\r\nb\r\n", "a\r\nX\r\nb\r\n"),
        "bom.txt": ("\ufeffa\nb", "\ufeffa\nX\nb"),
        "mixed.txt": ("a\r\nb\nc\rd\r\ne\u2028f \t", "a\r\nX\r\nb\nc\rd\r\ne\u2028f \t"),
        "empty.txt": ("", "X\n"),
    }
    repo.commit({name: before for name, (before, _) in samples.items()})
    files = FilesTab(inspector, repo)
    for name, (_, after) in samples.items():
        files.open_file(f"{name}:2")
        files.page.keyboard.type("X\n")
        files.page.keyboard.press("Control+S")
        files.wait_for_file_content(name, after)
    expect(files.tabs.get_by_role("listitem")).to_have_count(4)
    expect(files.tabs).not_to_contain_text("unsaved")
    inspector.check_accessibility()


def test_unsaved_text_survives_a_tab_switch_a_restart_and_a_reload(inspector, repo):
    repo.commit({"a.txt": "one\r\n", "b.txt": "other"})
    files = FilesTab(inspector, repo)
    page = files.page
    page.on("dialog", lambda dialog: dialog.accept())
    files.open_file("a.txt")
    page.keyboard.type("kept ")
    files.open_file("b.txt")
    inspector.show_tab("Changes")
    inspector.drop_connection()
    repo.write("late.txt", "")
    inspector.show_tab("Files")
    expect(files.get_row("late.txt")).to_be_visible()
    files.get_button("a.txt , unsaved").click()
    files.expect_text("kept one")
    page.reload()
    files.expect_text("kept one")
    files.get_button("Save").click()
    files.wait_for_file_content("a.txt", "kept one\r\n")
    expect(files.tabs).not_to_contain_text("unsaved")


@pytest.fixture
def conflicted_editor(inspector, repo):
    repo.commit({"a.txt": "base\n"})
    files = FilesTab(inspector, repo)
    files.open_file("a.txt")
    files.page.keyboard.type("mine ")
    repo.write("a.txt", "theirs\n")
    expect(files.page.get_by_text("This file changed on disk.")).to_be_visible()
    files.expect_text("mine base")
    return files


def test_saving_over_a_newer_file_compares_first_and_can_be_undone(conflicted_editor, inspector, repo):
    files = conflicted_editor
    files.page.keyboard.press("Control+S")
    expect(files.page.locator(".editor.original")).to_contain_text("theirs")
    files.expect_text("mine base")
    assert repo.read("a.txt") == "theirs\n"
    inspector.check_accessibility()
    files.get_button("Save mine").click()
    files.wait_for_file_content("a.txt", "mine base\n")
    files.get_button("Undo").click()
    files.expect_text("theirs")


def test_edits_to_different_lines_are_combined(conflicted_editor, repo):
    files = conflicted_editor
    files.get_button("Keep both").click()
    expect(files.page.get_by_text("Both changed the same lines.", exact=False).first).to_be_visible()
    repo.write("a.txt", "base\r\n\r\ntheir line\r\n")
    expect(files.page.locator(".editor.original")).to_contain_text("line")
    files.get_button("Keep both").click()
    files.get_button("Save").click()
    files.wait_for_file_content("a.txt", "mine base\r\n\r\ntheir line\r\n")


def test_dropped_text_is_restored_and_can_be_saved_beside_the_file(conflicted_editor, repo):
    files = conflicted_editor
    files.get_button("Drop mine").click()
    files.expect_text("theirs")
    files.get_button("Undo").click()
    files.expect_text("mine base")
    files.get_button("Save mine as…").click()
    files.submit_dialog("a.txt")
    expect(files.page.get_by_role("dialog")).to_contain_text("a.txt exists already")
    files.submit_dialog("a-mine.txt ")
    files.wait_for_file_content("a-mine.txt", "mine base\n")
    assert repo.read("a.txt") == "theirs\n"


def test_closing_during_a_comparison_can_be_undone(conflicted_editor):
    files = conflicted_editor
    files.get_button("Compare").click()
    expect(files.page.locator(".editor.original")).to_contain_text("theirs")
    files.page.keyboard.press("Alt+W")
    files.get_button("Don’t save").click()
    expect(files.page.get_by_text("No file is open")).to_be_visible()
    files.get_button("Undo").click()
    files.expect_text("mine base")


def test_each_workspace_keeps_its_own_unsaved_text(inspector, repo, server):
    repo.commit({"a.txt": "base\n"})
    files = FilesTab(inspector, repo)
    files.open_file("a.txt")
    files.page.keyboard.type("mine ")
    thread = {"threadId": inspector.thread["id"]}
    server.call("git/worktree/create", **thread)
    expect(files.page.get_by_text("No file is open")).to_be_visible()
    files.open_file("a.txt")
    expect(files.text).to_have_text("base")
    server.call("git/worktree/remove", disposition="clean", **thread)
    files.expect_text("mine base")


def test_unsaved_text_outlives_its_file_and_closing_asks(conflicted_editor, repo):
    files = conflicted_editor
    (repo / "a.txt").unlink()
    expect(files.page.get_by_text("This file is gone from disk.")).to_be_visible()
    files.get_button("Close a.txt").click()
    files.get_button("Cancel").click()
    files.get_button("Close a.txt").click()
    files.page.get_by_role("alertdialog").get_by_role("button", name="Save", exact=True).click()
    files.wait_for_file_content("a.txt", "mine base\n")
    expect(files.page.get_by_text("No file is open")).to_be_visible()


def test_an_external_edit_shows_without_moving_the_view(inspector, repo):
    lines = [f"line {number}\n" for number in range(1, 901)]
    repo.commit({"a.txt": "".join(lines)})
    files = FilesTab(inspector, repo)
    files.open_file("a.txt:500")
    marker = files.text.get_by_text("line 500")
    expected_box = marker.bounding_box()
    lines[501] = "edited\n"
    repo.write("a.txt", "new\n" * 100 + "".join(lines[:800]))
    files.expect_text("edited")
    assert marker.bounding_box() == expected_box
    expect(files.cursor).to_have_text("Line 600, column 1")
    expect(files.tabs).not_to_contain_text("unsaved")


def test_a_rejected_save_shows_the_error_and_keeps_the_text(inspector, repo, server):
    repo.commit({"a.txt": "a"})
    files = FilesTab(inspector, repo)
    files.open_file("a.txt")
    server.open(repo).start_turn()
    files.page.keyboard.type("mine ")
    files.page.keyboard.press("Control+S")
    expect(files.page.get_by_role("alert").filter(has_text="Not saved")).to_contain_text("A Turn is running")
    files.expect_text("mine a")
    assert repo.read("a.txt") == "a"


def test_a_chosen_or_declared_encoding_is_kept_until_converted(inspector, repo):
    repo.commit({"ru.txt": (RUSSIAN * 9).encode("cp1251"), "wide.txt": "\ufeffwide\r\n".encode("utf-16-be")})
    files = FilesTab(inspector, repo)
    page = files.page
    files.get_row("ru.txt").click()
    files.get_button("Reopen with encoding…").click()
    preview = page.get_by_role("region", name="Preview")
    expect(preview).to_contain_text("Ñúåøü")
    inspector.check_accessibility()
    page.get_by_role("option", name="Cyrillic (Windows 1251)").hover()
    expect(preview).to_contain_text("Съешь")
    page.keyboard.press("Enter")
    files.expect_text("французских")
    files.open_file("ru.txt:1")
    page.keyboard.insert_text("Ж😀")
    page.keyboard.press("Control+S")
    expect(page.get_by_text("cp1251 cannot encode")).to_be_visible()
    page.keyboard.press("Backspace")
    page.keyboard.press("Control+S")
    files.wait_for_file_content("ru.txt", ("Ж" + RUSSIAN * 9).encode("cp1251"))

    expect(files.tabs).not_to_contain_text("unsaved")
    inspector.run_command("Convert to UTF-8")
    files.wait_for_file_content("ru.txt", "Ж" + RUSSIAN * 9)
    expect(page.get_by_title("Reopen with encoding")).to_have_text("UTF-8")

    files.open_file("wide.txt:1")
    page.keyboard.type("so ")
    page.keyboard.press("Control+S")
    files.wait_for_file_content("wide.txt", "\ufeffso wide\r\n".encode("utf-16-be"))


def test_binary_and_large_files_show_a_notice(inspector, repo):
    repo.write("data.bin", bytes(range(256)) * 8)
    repo.write("big.log", "".join(f"entry {number}\n" for number in range(1, 1_400_001)))
    files = FilesTab(inspector, repo)
    page = files.page
    files.get_row("data.bin").click()
    expect(page.get_by_role("heading", name="This is a binary file")).to_be_visible()
    expect(page.get_by_text("data.bin (2 KiB)")).to_be_visible()
    files.open_file("big.log:400000")
    expect(page.get_by_text("too large to edit here").first).to_be_visible()
    expect(files.cursor).to_have_text("Line 400,000, column 1")
    files.expect_text("entry 400000")
    expect(page.locator(".line-numbers.active-line-number")).to_have_text("400000")
    page.keyboard.press("Control+G")
    files.submit_dialog("7")
    files.expect_text("entry 7entry 8")
    files.get_button("Later").click()
    files.expect_text("entry 169867")


def test_an_untrusted_project_is_read_only(inspector, repo):
    repo.commit({"a.html": "<img src=x onerror=alert(1)>"})
    files = FilesTab(inspector, repo, trusted=False, theme="dark")
    expect(files.page.get_by_text("You can read and search its files")).to_be_visible()
    expect(files.get_button("New file")).to_be_disabled()
    files.open_file("a.html")
    files.expect_text("<img src=x")
    inspector.check_accessibility()
    files.page.keyboard.type("x")
    expect(files.page.locator(".monaco-editor-overlaymessage")).to_contain_text("Trust the project")
    expect(files.tabs).not_to_contain_text("unsaved")


def test_a_file_larger_than_one_message_is_edited_and_its_draft_is_kept(inspector, repo):
    content = "".join(f"print('é😀', {number})\r\n" for number in range(60_000))
    repo.commit({"big.py": content})
    files = FilesTab(inspector, repo)
    files.page.on("dialog", lambda dialog: dialog.accept())
    files.open_file("big.py")
    files.page.keyboard.insert_text("# kept\n")
    wait_for_draft(inspector, repo, "big.py", "")
    files.page.reload()
    files.expect_text("# kept")
    files.get_button("Save").click()
    files.wait_for_file_content("big.py", f"# kept\r\n{content}")


def test_unsaved_text_is_shared_by_two_tabs_and_survives_a_full_browser_store_and_another_port(
    inspector, repo
):
    repo.commit({"a.txt": "base\n"})
    files = FilesTab(inspector, repo)
    page = files.page
    files.open_file("a.txt")
    page.evaluate("""() => {
        for (let size = 1 << 22, key = 0; size; key++)
            try { localStorage.setItem(key, "x".repeat(size)); } catch { size >>= 1; }
    }""")
    page.keyboard.type("first ")
    other = page.context.new_page()
    other.goto(inspector.url)
    other.get_by_role("tab", name="Files").click()
    other.locator(".view-lines").get_by_text("first").click()
    other.keyboard.press("End")
    other.keyboard.type(" second")
    files.expect_text("first base second")
    other.keyboard.press("Control+S")
    files.wait_for_file_content("a.txt", "first base second\n")
    expect(files.tabs).not_to_contain_text("unsaved")
    other.close()

    files.open_file("a.txt:1")
    page.keyboard.type("third ")
    wait_for_draft(inspector, repo, "a.txt", "third ")
    previous_url = inspector.url
    files = FilesTab(inspector, repo)
    assert urlsplit(inspector.url).port != urlsplit(previous_url).port
    files.expect_text("third first base second")


def test_unsaved_text_follows_a_rename_through_undo_and_redo(inspector, repo):
    repo.commit({"a.txt": "base\n"})
    files = FilesTab(inspector, repo)
    files.open_file("a.txt")
    files.page.keyboard.type("mine ")
    files.get_row("a.txt").click(button="right")
    files.page.get_by_role("menuitem", name="Rename").click()
    files.submit_dialog("b.txt ")
    for action, name in (("Undo", "b.txt"), ("Redo", "a.txt")):
        expect(files.get_button(f"{name} , unsaved")).to_be_visible()
        files.get_button(action).click()
    expect(files.get_button("b.txt , unsaved")).to_be_visible()
    expect(files.tabs.get_by_role("listitem")).to_have_count(1)
    files.get_button("Save").click()
    files.wait_for_file_content("b.txt", "mine base\n")
    assert not (repo / "a.txt").exists()


def test_a_search_hit_is_selected_below_unsaved_lines_and_skipped_files_are_named(inspector, repo):
    content = f"\ufefffirst\n{'x' * 3000} needle\n"
    repo.commit({"wide.txt": content.encode("utf-16-le"), "no-bom.txt": "needle".encode("utf-16-le")})
    files = FilesTab(inspector, repo)
    page = files.page
    files.open_file("wide.txt")
    page.keyboard.type("a\nb\n")
    page.keyboard.press("Control+Shift+F")
    page.get_by_role("textbox", name="Search in files").fill("needle")
    page.get_by_role("tree", name="Matches").get_by_text("needle").click()
    expect(files.cursor).to_have_text("Line 4, column 3008")
    page.get_by_text("1 file not searched").click()
    expect(page.get_by_role("list", name="Files not searched")).to_contain_text("no-bom.txt")


def test_a_refused_save_offers_a_recovery_action(inspector, repo, server):
    repo.commit({"a.txt": "a\n"})
    files = FilesTab(inspector, repo)
    files.open_file("a.txt:1")
    Workspace(server, inspector.thread).start_turn("Work")
    files.page.keyboard.type("X")
    files.page.keyboard.press("Control+S")
    notice = files.page.get_by_role("main").get_by_role("alert").filter(has_text="Not saved.")
    expect(notice).to_contain_text("A Turn is running here.")
    notice.get_by_role("button", name="Show the Turn").click()
    expect(files.page.get_by_role("article", name="Turn 1")).to_contain_text("Work")
