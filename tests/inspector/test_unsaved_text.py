"""Unsaved text survives a reload, a server restart and a click outside a dialog."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.inspector.changes_tab import ChangesTab
from tests.support.server import wait_until


def begin_comment(inspector, repo, text, **options):
    repo.commit({"a.txt": "one\n"})
    repo.write("a.txt", "two\n")
    page = inspector.open(repo, **options)
    ChangesTab(page).select_line("two")
    page.get_by_role("group", name="Selected lines").get_by_role("button", name="Comment").click()
    page.get_by_role("textbox", name="Comment", exact=True).fill(text)
    return page


def test_unsaved_text_is_restored_after_a_server_restart_on_the_same_port(inspector, repo):
    page = begin_comment(inspector, repo, "A comment", width=1600)
    text_by_field = {"Commit message": "A message", "Prompt": "A prompt"}
    for name, text in text_by_field.items():
        page.get_by_role("textbox", name=name).fill(text)
    inspector.show_tab("Search")
    page.get_by_role("textbox", name="What you need").fill("A query")

    inspector.process.kill()
    port = str(urlsplit(page.url).port)
    expect(page.get_by_role("alert").filter(has_text="has stopped")).to_contain_text(f"open --port {port}")
    inspector.check_accessibility()
    inspector.show_tab("Files")
    expect(page.get_by_text("comes from the server, which has stopped")).to_be_visible()
    inspector.show_tab("Search")

    with page.expect_event("load"):
        page.goto(inspector.serve(repo, "--port", port))
    expect(page.get_by_role("textbox", name="What you need")).to_have_value("A query")
    inspector.show_tab("Changes")
    for name, text in (text_by_field | {"Comment": "A comment"}).items():
        expect(page.get_by_role("textbox", name=name, exact=True)).to_have_value(text)
    inspector.problems[:] = [line for line in inspector.problems if "ERR_CONNECTION" not in line]


def test_an_unsaved_comment_is_listed_after_its_file_has_left_the_diff(inspector, repo):
    page = begin_comment(inspector, repo, "Still here")
    repo.commit({"a.txt": "two\n"})
    expect(page.get_by_text("No uncommitted changes")).to_be_visible()
    page.get_by_role("button", name="Review comments").click()
    page.get_by_role("dialog").get_by_role("button", name="Comment", exact=True).click()
    expect(page.get_by_role("dialog").get_by_role("article")).to_contain_text("Still here")


def test_a_message_committed_in_one_browser_tab_leaves_the_other(inspector, repo):
    repo.write("a.txt", "one\n")
    page = inspector.open(repo)
    page.get_by_label("Commit message").fill("First")
    other = page.context.new_page()
    other.goto(inspector.url)
    expect(other.get_by_label("Commit message")).to_have_value("First")
    other.get_by_role("button", name="Stage and commit 1 file").click()
    expect(page.get_by_label("Commit message")).to_have_value("")


def test_a_click_beside_a_dialog_closes_it_only_while_nothing_is_typed(inspector, repo):
    page = inspector.open(repo)
    dialog = page.get_by_role("dialog", name="Add a project")
    page.get_by_role("button", name="Add a project").click()
    dialog.get_by_role("textbox").click()
    page.mouse.click(5, 500)
    expect(dialog).to_be_hidden()
    page.get_by_role("button", name="Add a project").click()
    dialog.get_by_role("textbox").fill("/half/a/pa")
    page.mouse.click(5, 500)
    dialog.get_by_role("textbox").press("End")
    page.keyboard.type("th")
    expect(dialog.get_by_role("textbox")).to_have_value("/half/a/path")


def test_leaving_during_a_commit_asks_first(inspector, repo):
    repo.write("a.txt", "one\n")
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\ntouch .git/began; exec sleep 99\n", 0o755)
    page = inspector.open(repo)
    page.get_by_label("Commit message").fill("Slow")
    page.get_by_role("button", name="Stage and commit 1 file").click()
    wait_until((repo / ".git/began").exists)
    with page.expect_event("dialog") as dialog_event:
        page.evaluate("setTimeout(() => location.reload())")
    assert dialog_event.value.type == "beforeunload"
    dialog_event.value.dismiss()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
