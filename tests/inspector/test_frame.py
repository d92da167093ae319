import pytest
from playwright.sync_api import expect

from tests.inspector.changes_tab import ChangesTab
from tests.support.repo import Repo


def get_title(page):
    return page.get_by_role("heading", level=1)


def submit_dialog(page, text):
    page.get_by_role("dialog").get_by_role("textbox").first.fill(text)
    page.keyboard.press("Enter")


def test_the_palette_runs_a_command_and_the_theme_is_kept(inspector, repo):
    page = inspector.open(repo)
    page.keyboard.press("Control+K")
    page.get_by_role("dialog").get_by_role("combobox").fill("dark theme")
    inspector.check_accessibility()
    page.keyboard.press("Enter")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.reload()
    expect(get_title(page)).to_have_text("repo / Review")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    inspector.check_accessibility()


def test_a_project_is_added_untrusted_and_removed(inspector, repo, tmp_path):
    Repo(tmp_path / "other").write("theirs.txt", "text\n")
    page = inspector.open(repo)
    changes = ChangesTab(page)
    changes.get_button("Add a project").click()
    submit_dialog(page, str(tmp_path / "missing"))
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("missing")
    inspector.check_accessibility()
    submit_dialog(page, f"{tmp_path / 'other'} ")
    expect(changes.files).to_contain_text(["theirs.txt"])
    expect(page.get_by_role("navigation").get_by_role("img", name="Not trusted")).to_have_count(1)

    changes.choose_menu_item("Actions for other", "Remove project")
    changes.confirm_dialog("Remove project")
    expect(page.get_by_role("heading", name="No project is open")).to_be_visible()
    assert (tmp_path / "other/theirs.txt").exists()


def test_a_thread_is_started_renamed_archived_and_restored(inspector, repo):
    page = inspector.open(repo)
    changes = ChangesTab(page)
    changes.choose_menu_item("Actions for repo", "New Thread")
    submit_dialog(page, "Second")
    changes.choose_menu_item("Actions for Second", "Rename Thread")
    submit_dialog(page, "Better")
    expect(get_title(page)).to_have_text("repo / Better")
    changes.choose_menu_item("Actions for Better", "Archive Thread")
    expect(get_title(page)).to_have_text("repo / Review")
    expect(changes.get_button("Better")).to_have_count(0)
    changes.click_undo()
    expect(changes.get_button("Better")).to_have_attribute("aria-current", "true")


def test_a_late_response_for_the_previous_thread_is_ignored(inspector, repo, server, tmp_path):
    other = Repo(tmp_path / "other")
    other.write("other.txt", "text\n")
    server.open(other)
    repo.write("first.txt", "text\n")
    url = inspector.serve(repo)
    page = inspector.new_page()
    delayed_messages = []

    def delay_first_diff(socket):
        upstream = socket.connect_to_server()
        upstream.on_message(
            lambda line: delayed_messages.append((socket, line)) if "first.txt" in line else socket.send(line)
        )

    page.route_web_socket("**/rpc?*", delay_first_diff)
    page.goto(url)
    changes = ChangesTab(page)
    while not any("hunks" in line for _, line in delayed_messages):
        page.wait_for_timeout(20)
    changes.get_button("Test").click()
    expect(changes.files).to_contain_text(["other.txt"])
    for socket, line in delayed_messages:
        socket.send(line)
    other.write("second.txt", "text\n")
    expect(changes.files).to_have_text(["other.txt +1U", "second.txt +1U"])


def test_after_a_lost_connection_it_refetches_and_resumes_watching(inspector, repo):
    page = inspector.open(repo)
    changes = ChangesTab(page)
    page.get_by_role("textbox", name="Commit message").fill("Kept")
    inspector.drop_connection()
    repo.write("a.txt", "while away\n")
    expect(changes.get_line("while away")).to_be_visible()
    repo.write("a.txt", "afterwards\n")
    expect(changes.get_line("afterwards")).to_be_visible()
    expect(page.get_by_role("textbox", name="Commit message")).to_have_value("Kept")


def test_a_tab_shortcut_moves_the_focus(inspector, repo):
    page = inspector.open(repo, tab="Search")
    page.get_by_role("textbox", name="What you need").click()
    page.keyboard.press("Alt+1")
    expect(page.get_by_text("No uncommitted changes")).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Showing: Uncommitted")).to_be_focused()


@pytest.fixture
def forked(inspector, repo, server):
    """Fork into a worktree, and return its ChangesTab and Repo."""
    repo.commit({"a.txt": "base\n"})
    page = inspector.open(repo)
    ChangesTab(page).choose_menu_item("Actions for Review", "Fork into a worktree")
    submit_dialog(page, "Topic")
    expect(get_title(page)).to_have_text("repo / Topic")
    threads = server.call("thread/list")["threads"]
    return ChangesTab(page), Repo(
        next(thread["worktreePath"] for thread in threads if thread["title"] == "Topic")
    )


def test_a_worktree_opens_on_its_base_and_is_merged_back(inspector, repo, forked):
    changes, worktree = forked
    worktree.commit({"a.txt": "topic\n"}, "Do the work")
    expect(changes.get_button("Showing: Since main")).to_be_visible()
    expect(changes.get_line("topic")).to_be_visible()

    repo.commit({"a.txt": "rival\n"})
    changes.get_button("Merge…").click()
    dialog = changes.page.get_by_role("dialog")
    expect(dialog).to_contain_text("Do the work")
    changes.get_button("Merge").click()
    expect(dialog.get_by_role("list", name="Files in conflict")).to_have_text("a.txt")
    inspector.check_accessibility()

    repo.git("reset", "-q", "--hard", "HEAD~")
    changes.get_button("Squash into one").click()
    dialog.get_by_role("textbox").fill("All of it")
    changes.get_button("Merge").click()
    expect(changes.toasts).to_contain_text("Merged Topic into main")
    assert (repo.read("a.txt"), repo.git("log", "-1", "--format=%s")) == ("topic\n", "All of it")


def test_a_forced_clean_has_its_own_confirmation_and_can_be_undone(inspector, forked):
    changes, worktree = forked
    worktree.write("draft.txt", "unsaved\n")
    changes.choose_menu_item("Actions for Topic", "Remove the worktree")
    changes.confirm_dialog("Remove worktree")
    expect(changes.page.get_by_role("list", name="Uncommitted changes")).to_have_text("draft.txt")
    inspector.check_accessibility()
    assert worktree.path.exists()

    changes.confirm_dialog("Remove it anyway")
    expect(changes.get_button("Showing: Uncommitted")).to_be_visible()
    assert not worktree.path.exists()
    changes.click_undo()
    expect(changes.get_line("unsaved")).to_be_visible()


def test_a_menu_works_by_keyboard_and_by_right_click(inspector, repo):
    page = inspector.open(repo)
    changes, menu = ChangesTab(page), page.get_by_role("menu")
    changes.get_button("Actions for repo").press("Enter")
    expect(menu).to_be_focused()
    inspector.check_accessibility()
    page.keyboard.press("ArrowDown")
    expect(menu.get_by_role("menuitem", name="New Thread")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("textbox")).to_be_focused()
    page.keyboard.press("Escape")
    expect(changes.get_button("Actions for repo")).to_be_focused()

    for count in (1, 0):
        changes.get_button("Theme").click()
        expect(menu).to_have_count(count)
    changes.get_button("Review").click(button="right")
    menu.get_by_role("menuitem", name="Copy workspace path").click()
    expect(changes.toasts).to_contain_text("Copied")
    assert inspector.read_clipboard() == str(repo.path)
