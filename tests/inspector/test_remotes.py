"""The header's remote menu and the pull request dialog."""

from playwright.sync_api import expect

from tests.fakes.git_host import make_check_run
from tests.fakes.loopback import HANG
from tests.support.remotes import SECRET_LINE, colleague, gh_environment, host, push_commit  # noqa: F401
from tests.support.server import wait_until


def choose_remote_action(page, counts, label):
    page.get_by_role("button", name=f"Remote: {counts[0]} to push, {counts[1]} to pull").click()
    page.get_by_role("menuitem", name=label).click()


def test_a_pull_request_is_edited_opened_and_shown_with_its_checks(inspector, repo, host, gh_environment):  # noqa: F811
    repo.git("switch", "-qc", "retry")
    repo.commit({"app.py": "print(2)\n"}, "Retry failed uploads")
    host.checks = [make_check_run("unit", "FAILURE"), make_check_run("lint", "SUCCESS")]
    page = inspector.open(repo, env=gh_environment)
    choose_remote_action(page, (1, 0), "Open a pull request…")
    dialog = page.get_by_role("dialog", name="Open a pull request")
    expect(dialog.get_by_label("Title")).to_have_value("Retry failed uploads")
    assert not host.filter_requests("graphql")
    inspector.check_accessibility()
    dialog.get_by_label("Description").fill("My own words")
    dialog.get_by_role("button", name="Push and create").click()

    page.get_by_role("button", name="Pull request #1 open 1 failed").click()
    expect(page.get_by_role("menuitem", name="lint")).to_contain_text("passed")
    assert host.pull_requests[0]["body"] == "My own words"

    page.keyboard.press("Escape")
    page.set_viewport_size({"width": 800, "height": 700})
    expect(page.get_by_role("tab", name="Timeline")).to_be_in_viewport(ratio=1)


def test_a_push_can_be_cancelled_and_asks_before_it_does_harm(inspector, repo, host, colleague):  # noqa: F811
    push_commit(colleague, {"notes.txt": "two\n"})
    repo.commit({"app.py": "print(2)\n"}, "Mine")
    page = inspector.open(repo)
    host.inject_fault("", HANG)
    request_count = len(host.requests)
    choose_remote_action(page, (1, 0), "Push to origin/main")
    wait_until(lambda: len(host.requests) > request_count)
    page.get_by_role("group", name="Pushing…").get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("The push was stopped.").first).to_be_visible()
    host.clear_faults()

    choose_remote_action(page, (1, 0), "Push to origin/main")
    page.get_by_role("button", name="Pull", exact=True).click()
    page.get_by_role("button", name="Rebase", exact=True).click()
    expect(page.get_by_text("Rebased main onto origin/main.").first).to_be_visible()

    repo.git("reset", "-q", "--hard", "HEAD~2")
    commit = repo.commit({"settings.py": SECRET_LINE})
    choose_remote_action(page, (1, 1), "Push to origin/main")
    overwrite_dialog = page.get_by_role("alertdialog", name="Replace origin/main?")
    expect(overwrite_dialog).to_contain_text("Their change")
    overwrite_dialog.get_by_role("button", name="Replace").click()
    secret_dialog = page.get_by_role("alertdialog", name="Push what looks like a secret?")
    expect(secret_dialog).to_contain_text("settings.py:1")
    assert host.read_refs()["refs/heads/main"] != commit
    secret_dialog.get_by_role("button", name="Push anyway").click()
    expect(page.get_by_text("Pushed to origin/main.").first).to_be_visible()
    assert host.read_refs()["refs/heads/main"] == commit
