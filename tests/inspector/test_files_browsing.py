from playwright.sync_api import expect

from tests.inspector.files_tab import FilesTab


def test_the_tree_supports_the_keyboard_and_follows_the_disk(inspector, repo):
    repo.commit({"src/deep/a.py": "first", "src/main.py": "second", "zoo.md": "", ".gitignore": "out\n"})
    files = FilesTab(inspector, repo)
    keyboard = files.page.keyboard
    expect(files.get_row("src")).to_be_visible()
    keyboard.press("Control+Shift+E")
    expect(files.get_row("src")).to_have_attribute("aria-selected", "true")
    keyboard.press("ArrowRight")
    expect(files.get_row("deep")).to_have_attribute("aria-level", "2")
    keyboard.press("m")
    keyboard.press("Space")
    files.expect_text("second")
    expect(files.tree).to_be_focused()

    repo.write("src/new.py", "")
    repo.write("src/main.py", "changed")
    expect(files.get_row("new.py").get_by_role("img", name="untracked")).to_be_visible()
    expect(files.get_row("main.py").get_by_role("img", name="modified")).to_be_visible()
    inspector.check_accessibility()
    repo.commit()
    expect(files.tree.get_by_role("img")).to_have_count(0)
    keyboard.press("ArrowLeft")
    keyboard.press("ArrowLeft")
    expect(files.tree.get_by_role("treeitem")).to_have_text(["src", ".gitignore", "zoo.md"])


def test_a_large_directory_is_virtualized_and_keeps_its_scroll_position(inspector, repo):
    for number in range(3200):
        repo.write(f"f{number:04}", "")
    files = FilesTab(inspector, repo)
    files.get_row("f0000").click()
    files.page.keyboard.press("End")
    files.get_row("Show more…").click()
    expected_box = files.get_row("f2990").bounding_box()
    expect(files.get_row("f3000")).to_be_attached()
    repo.write("f2995x", "")
    expect(files.get_row("f2995x")).to_be_visible()
    assert files.get_row("f2990").bounding_box() == expected_box
    assert files.tree.get_by_role("treeitem").count() < 80


def test_files_are_created_moved_and_deleted_with_undo(inspector, repo):
    files = FilesTab(inspector, repo)
    page = files.page

    def click_undo(message):
        page.get_by_role("listitem").filter(has_text=message).get_by_role("button", name="Undo").click()

    expect(page.get_by_text("This folder is empty")).to_be_visible()
    files.get_button("New file").click()
    files.submit_dialog("docs/a.md")
    expect(page.get_by_role("textbox", name="Text of docs/a.md")).to_be_focused()
    page.keyboard.type("unsaved")
    files.get_button("New file").click()
    files.submit_dialog("a.md")
    expect(page.get_by_role("dialog")).to_contain_text("docs/a.md exists already")
    page.keyboard.press("Escape")

    files.get_row("docs").click(button="right")
    page.get_by_role("menuitem", name="Rename or move").click()
    files.submit_dialog("notes")
    expect(page.get_by_role("region", name="notes/a.md")).to_be_visible()
    click_undo("Moved docs to notes")
    expect(page.get_by_role("region", name="docs/a.md")).to_be_visible()
    files.get_button("Save").click()
    files.wait_for_file_content("docs/a.md", "unsaved")

    inspector.run_command("New folder")
    files.submit_dialog("sub")
    expect(files.get_row("sub")).to_be_visible()
    files.get_row("docs").click()
    page.keyboard.press("Delete")
    files.get_button("Delete").click()
    expect(page.get_by_text("No file is open")).to_be_visible()
    assert not (repo / "docs").exists()
    click_undo("Deleted docs")
    files.wait_for_file_content("docs/a.md", "unsaved")
    expect(files.get_row("docs")).to_be_visible()


def test_quick_open_works_from_another_tab_and_loads_the_editor_only_then(inspector, repo):
    repo.commit({"src/user_service.py": "a\nb\nthird\n", "users.md": ""})
    files = FilesTab(inspector, repo)
    page = files.page
    expect(files.get_row("src")).to_be_visible()
    assert not page.evaluate("'MonacoEnvironment' in window")
    inspector.show_tab("Changes")
    page.keyboard.press("Control+P")
    page.keyboard.type("us")
    expect(page.get_by_role("option")).to_have_text(["users.md", "user_service.pysrc"])
    inspector.check_accessibility()
    page.keyboard.type(" srv:3:2")
    page.keyboard.press("Enter")
    expect(files.cursor).to_have_text("Line 3, column 2")
    expect(files.get_row("user_service.py")).to_have_attribute("aria-selected", "true")
    page.keyboard.press("Control+M")
    page.keyboard.press("Tab")
    expect(files.cursor).to_be_focused()


def test_text_search_opens_a_match_and_stays_current(inspector, repo):
    repo.commit({"a.py": "x = 1\n😀 = Needle()\n", "b.md": "needle <b>\n", "many.txt": "hay\n" * 700})
    files = FilesTab(inspector, repo)
    page = files.page
    matches, query = (
        page.get_by_role("tree", name="Matches"),
        page.get_by_role("textbox", name="Search in files"),
    )
    page.keyboard.press("Control+Shift+F")
    expect(query).to_be_focused()
    page.keyboard.type("needle")
    expect(page.get_by_text("2 lines in 2 files")).to_be_visible()
    expect(matches.locator("mark")).to_have_text(["Needle", "needle"])
    inspector.check_accessibility()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(files.cursor).to_have_text("Line 2, column 12")
    repo.write("c.py", "needle")
    expect(page.get_by_text("3 lines in 3 files")).to_be_visible()
    page.get_by_role("textbox", name="Only these files").fill("*.{py,txt}, !c.py")
    expect(page.get_by_text("1 line in 1 file")).to_be_visible()

    files.get_button("Regular expression").click()
    query.fill("ha(y")
    expect(page.get_by_text("The regular expression cannot be used")).to_be_visible()
    query.fill("ha(y)")
    expect(page.get_by_text("The first 500 lines")).to_be_visible()
    matches.press("End")
    expect(page.get_by_text("700 lines in 1 file")).to_be_visible()
    query.fill("absent")
    expect(page.get_by_text("No line matches.")).to_be_visible()
