from playwright.sync_api import expect

from tests.inspector.changes_tab import ChangesTab, make_numbered_lines
from tests.support.server import wait_until
from tests.support.turns import add_agent


def read_staged_file(repo, name="a.txt"):
    return repo.git("show", f":{name}") + "\n"


def test_a_discard_is_confirmed_then_undone_then_redone(inspector, repo):
    repo.commit({"a.txt": "old\n"})
    repo.write("a.txt", "new\n")
    page = inspector.open(repo)
    changes = ChangesTab(page)
    changes.get_button("Discard changes").click()
    inspector.check_accessibility()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alertdialog")).to_have_count(0)
    assert repo.read("a.txt") == "new\n"

    changes.get_button("Discard changes").click()
    changes.confirm_dialog("Discard")
    expect(page.get_by_text("No uncommitted changes")).to_be_visible()
    assert repo.read("a.txt") == "old\n"
    inspector.check_accessibility()
    changes.click_undo()
    expect(changes.get_line("new")).to_be_visible()

    changes.get_button("Undo history").click()
    history = page.get_by_role("dialog", name="Undo history")
    expect(history.get_by_role("listitem")).to_contain_text(["Undid: Discard a.txt", "Discard a.txt"])
    inspector.check_accessibility()
    history.get_by_role("button", name="Redo").click()
    expect(history.get_by_role("listitem")).to_have_count(3)
    assert repo.read("a.txt") == "old\n"


def test_an_edit_made_during_the_confirmation_is_not_discarded(inspector, repo):
    repo.write("a.txt", "seen\n")
    changes = ChangesTab(inspector.open(repo))
    changes.get_button("Discard changes").click()
    repo.write("a.txt", "unseen\n")
    changes.page.get_by_text("unseen").wait_for()
    changes.confirm_dialog("Discard")
    expect(changes.toasts).to_contain_text("has changed since you saw it")
    assert repo.read("a.txt") == "unseen\n"


def test_undo_lists_every_later_edit_before_it_replaces_them(inspector, repo):
    names = ["a.txt", "b.txt"]
    for name in names:
        repo.write(name, "first\n")
    changes = ChangesTab(inspector.open(repo))
    changes.choose_menu_item("Actions for all files", "Discard all")
    changes.confirm_dialog("Discard")
    expect(changes.files).to_have_count(0)
    for name in names:
        repo.write(name, "later\n")
    changes.click_undo()
    expect(changes.page.get_by_role("alertdialog").get_by_role("listitem")).to_have_text(names)
    changes.confirm_dialog("Undo anyway")
    expect(changes.get_line("first")).to_have_count(2)


def test_all_listed_files_are_discarded_with_one_undo(inspector, repo):
    for name in ("a.txt", "b.txt", "keep.md"):
        repo.write(name, "text\n")
    before = repo.take_snapshot()
    changes = ChangesTab(inspector.open(repo))
    changes.page.get_by_role("searchbox", name="Filter files").fill(".TXT")
    changes.choose_menu_item("Actions for all files", "Discard all")
    expect(changes.page.get_by_role("alertdialog")).to_contain_text("2 new files will be deleted")
    changes.confirm_dialog("Discard")
    expect(changes.files).to_have_count(0)
    assert repo.get_status() == ["?? keep.md"]
    changes.click_undo()
    expect(changes.files).to_have_count(2)
    assert repo.take_snapshot() == before


def test_hunks_and_lines_are_staged_unstaged_and_discarded(inspector, repo):
    repo.commit({"a.txt": make_numbered_lines(30)})
    repo.write("a.txt", make_numbered_lines(30, _2="two", _25="line 25\nx\ny\nz"))
    changes = ChangesTab(inspector.open(repo))
    changes.get_hunk("a.txt", 1).get_by_role("button", name="Stage hunk").click()
    expect(changes.get_button("Unstaged")).to_have_attribute("aria-pressed", "true")
    expect(changes.get_line("two")).to_have_count(0)
    assert read_staged_file(repo) == make_numbered_lines(30, _2="two")

    changes.select_line("x")
    changes.select_line("z", "Control")
    changes.get_button("Stage lines").click()
    expect(changes.get_line("x")).to_have_attribute("data-kind", "context")
    assert read_staged_file(repo) == make_numbered_lines(30, _2="two", _25="line 25\nx\nz")

    changes.select_line("y")
    changes.get_button("Discard lines").click()
    changes.confirm_dialog("Discard")
    expect(changes.page.get_by_text("Nothing is unstaged")).to_be_visible()
    assert repo.read("a.txt") == read_staged_file(repo)

    changes.get_button("Staged").click()
    changes.select_line("line 2")
    changes.select_line("two", "Shift")
    changes.get_button("Unstage lines").click()
    expect(changes.get_line("two")).to_have_count(0)
    assert read_staged_file(repo) == make_numbered_lines(30, _25="line 25\nx\nz")


def test_a_review_by_keyboard_alone(inspector, repo):
    repo.commit({"a.txt": "a\n", "b.txt": "b\n"})
    repo.write("a.txt", "a\nyes\n")
    repo.write("b.txt", "b\nkeep\nleave\n")
    page = inspector.open(repo)
    changes = ChangesTab(page)
    changes.get_line("yes").wait_for()
    page.keyboard.press("s")
    expect(changes.get_file_header("a.txt")).to_contain_text("Staged")
    page.keyboard.press("v")
    expect(changes.files.locator("[aria-current=true]")).to_contain_text("b.txt")
    page.keyboard.press("n")
    expect(page.get_by_role("group", name="Selected lines")).to_contain_text("2 changed lines")
    for key in ("ArrowUp", "Shift+ArrowDown", "s"):
        page.keyboard.press(key)
    expect(changes.get_file_header("b.txt")).to_contain_text("Partly staged")
    page.keyboard.press("m")
    page.keyboard.type("Keep just these")
    page.keyboard.press("Control+Enter")
    expect(changes.toasts).to_contain_text("Committed")
    assert repo.git("log", "-1", "--format=%s") == "Keep just these"
    assert (repo.git("show", "HEAD:b.txt"), repo.get_status()) == ("b\nkeep", [" M b.txt"])


def test_a_checkbox_stages_whole_files_including_a_rename(inspector, repo):
    repo.commit({"old.txt": make_numbered_lines(20), "b.txt": "b\n"})
    repo.git("mv", "old.txt", "new.txt")
    repo.write("new.txt", make_numbered_lines(21))
    repo.write("b.txt", "c\n")
    page = inspector.open(repo)
    expect(page.get_by_role("checkbox", name="Stage new.txt")).to_be_checked(indeterminate=True)
    page.get_by_role("checkbox", name="Stage all").click()
    expect(ChangesTab(page).get_file_header("b.txt")).to_contain_text("Staged")
    assert repo.git("diff") == ""
    page.get_by_role("checkbox", name="Stage new.txt").click()
    wait_until(lambda: repo.get_status() == ["M  b.txt", " D old.txt", "?? new.txt"])
    expect(ChangesTab(page).files).to_have_count(3)


def test_a_failing_hook_shows_its_output_and_keeps_the_message(inspector, repo):
    repo.commit()
    repo.write("a.txt", "a\n")
    hook = repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho 'lint: no tabs'\nexit 1\n", mode=0o755)
    page = inspector.open(repo)
    changes = ChangesTab(page)
    message = page.get_by_role("textbox", name="Commit message")
    message.fill("Add a")
    changes.get_button("Stage and commit 1 file").click()
    expect(page.get_by_role("log", name="Output of the commit")).to_contain_text("lint: no tabs")
    inspector.check_accessibility()
    page.reload()
    expect(message).to_have_value("Add a")

    hook.unlink()
    changes.get_button("Commit 1 staged file").click()
    expect(message).to_have_value("")
    assert repo.git("log", "-1", "--format=%s") == "Add a"


def test_a_commit_and_its_hooks_changes_are_undone_separately(inspector, repo):
    repo.commit({"notes.txt": "old\n"})
    repo.write("notes.txt", "mine\n")
    repo.git("add", repo.write("a.txt", "a\n"))
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho formatted > notes.txt\n", mode=0o755)
    page = inspector.open(repo)
    changes = ChangesTab(page)
    message = page.get_by_label("Commit message")
    message.fill("Add a\n\nFor a reason.")
    changes.get_button("Commit 1 staged file").click()
    hook_changes = page.get_by_role("region", name="Changes by hooks")
    expect(hook_changes.get_by_role("listitem")).to_have_text(["notes.txt"])
    expect(message).to_have_value("")
    changes.click_undo()
    expect(message).to_have_value("Add a\n\nFor a reason.")
    inspector.check_accessibility()
    hook_changes.get_by_role("button", name="Undo").click()
    expect(hook_changes).to_be_hidden()
    assert repo.read("notes.txt") == "mine\n"


def test_a_double_click_stages_one_hunk_and_opens_one_dialog(inspector, repo):
    repo.commit({"a.txt": make_numbered_lines(40)})
    repo.write("a.txt", make_numbered_lines(40, _10="ten", _30="thirty"))
    page = inspector.open(repo)
    changes = ChangesTab(page)
    changes.get_button("Unstaged").click()
    changes.get_button("Stage hunk").first.click()
    expect(changes.get_line("ten")).to_have_count(0)
    # The second click arrives after the next hunk's button has moved under the pointer.
    expect(changes.get_button("Stage hunk").and_(page.locator(":hover"))).to_have_count(1)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    changes.get_button("Discard hunk").dblclick(delay=100)
    changes.confirm_dialog("Discard")
    expect(page.get_by_text("Nothing is unstaged")).to_be_visible()
    assert read_staged_file(repo) == repo.read("a.txt") == make_numbered_lines(40, _10="ten")


def test_the_prompt_box_owns_ctrl_enter_while_the_tests_tab_is_shown(inspector, repo, server):
    add_agent(server)
    page = inspector.open(repo, width=1600)
    settings = {"testCommands": [{"id": "check", "argv": ["touch", "tests-ran"]}]}
    server.call("project/update", projectId=inspector.project["id"], settings=settings)
    inspector.show_tab("Tests")
    page.get_by_text("touch tests-ran").first.wait_for()
    page.get_by_role("textbox", name="Prompt").fill("Hello")
    page.keyboard.press("Control+Enter")
    (turn,) = wait_until(lambda: server.call("turn/list", threadId=inspector.thread["id"])["turns"])
    assert (turn["prompt"], (repo / "tests-ran").exists()) == ("Hello", False)


def test_an_untrusted_project_asks_for_trust_before_a_change(inspector, repo):
    repo.write("a.txt", "a\n")
    page = inspector.open(repo, trusted=False)
    changes = ChangesTab(page)
    checkbox = page.get_by_role("checkbox", name="Stage a.txt")
    checkbox.click()
    expect(page.get_by_role("alertdialog")).to_contain_text("runs code from the folder")
    inspector.check_accessibility()
    changes.confirm_dialog("Cancel")
    expect(checkbox).not_to_be_checked()
    assert repo.get_status() == ["?? a.txt"]

    checkbox.click()
    changes.confirm_dialog("Trust project")
    expect(changes.get_file_header("a.txt")).to_contain_text("Staged")
    expect(page.get_by_text("This project is not trusted")).to_have_count(0)


def test_comments_go_to_the_agent_as_its_next_prompt(inspector, repo, server):
    add_agent(server)
    repo.write("a.txt", "one\n")
    changes = ChangesTab(inspector.open(repo))
    changes.add_comment("one", "Use a digit")
    inspector.run_command("Send the review comments to the agent")
    (turn,) = wait_until(lambda: server.call("turn/list", threadId=inspector.thread["id"])["turns"])
    assert turn["agent"] == "scripted"
    assert "a.txt" in turn["prompt"]
    assert "Use a digit" in turn["prompt"]


def test_a_narrow_tab_shows_the_list_or_the_diff(inspector, repo):
    repo.write("a.txt", "one\n")
    page = inspector.open(repo, width=1600)
    changes = ChangesTab(page)
    expect(changes.files).to_have_count(1)
    page.set_viewport_size({"width": 900, "height": 640})
    expect(page.get_by_role("navigation")).to_have_count(0)
    expect(changes.files).to_have_count(0)
    changes.get_button("Show the file list").click()
    changes.files.get_by_role("button").click()
    expect(changes.files).to_have_count(0)
    page.keyboard.press("m")
    expect(page.get_by_role("textbox", name="Commit message")).to_be_focused()


def test_staging_a_hunk_since_a_branch_switches_to_the_unstaged_scope(inspector, repo):
    repo.commit({"a.txt": make_numbered_lines(3)})
    repo.git("branch", "start")
    repo.commit({"a.txt": make_numbered_lines(3, _1="committed")})
    repo.write("a.txt", make_numbered_lines(3, _1="committed", _2="loose"))
    changes = ChangesTab(inspector.open(repo))
    changes.choose_menu_item("Showing: Uncommitted", "Compare with a branch…")
    changes.page.get_by_role("option", name="start").click()
    changes.get_button("Stage hunk…").click()
    expect(changes.toasts).to_contain_text("mixes committed lines with unstaged ones")
    changes.get_button("Stage hunk").click()
    expect(changes.page.get_by_text("Nothing is unstaged")).to_be_visible()
