import re

import pytest
from playwright.sync_api import expect

from tests.support.processes import is_running
from tests.support.projects import HANGING_SAMPLE, PYTEST_SAMPLE, RETRIED_SAMPLE, add_environment
from tests.support.server import wait_until


def get_heading(page, text):
    return page.get_by_role("heading", level=2, name=text)


def get_test_rows(page):
    return page.get_by_role("listbox", name="Tests").get_by_role("option")


@pytest.fixture
def page(inspector, repo):
    """Return the page after a run with two failures."""
    add_environment(repo)
    repo.commit({"tests/test_a.py": PYTEST_SAMPLE})
    page = inspector.open(repo, tab="Tests")
    page.get_by_role("button", name="Run tests").click()
    expect(get_heading(page, "2 failed, 2 passed, 1 skipped")).to_be_visible()
    return page


def test_results_filters_and_details(inspector, page):
    details = page.get_by_role("region", name="Details")
    expect(get_test_rows(page)).to_have_count(5)
    expect(details).to_contain_text("assert 41 == 42")
    inspector.check_accessibility()
    page.get_by_role("listbox", name="Tests").press("ArrowDown")
    expect(details).to_contain_text("ValueError: no good")
    page.get_by_role("button", name="Passed 2").click()
    page.get_by_role("searchbox", name="Filter tests").fill("EACH")
    expect(get_test_rows(page)).to_have_text([re.compile(r"TestGroup::test_each\[a\.b\]")])
    page.get_by_role("button", name="Output").click()
    expect(page.get_by_role("region", name="Output")).to_contain_text("test session starts")


def test_stale_mark_rerun_and_history(page, repo):
    stale = page.get_by_text("Stale", exact=True)
    expect(stale).to_be_hidden()
    repo.write("tests/test_a.py", PYTEST_SAMPLE.replace("= 41", "= 42"))
    expect(stale).to_be_visible()
    page.get_by_role("button", name="Rerun failed").click()
    expect(get_heading(page, "1 failed, 1 passed")).to_be_visible()
    expect(stale).to_be_hidden()
    get_test_rows(page).filter(has_text="test_fails").click()
    page.get_by_role("button", name="Run this test").click()
    expect(get_heading(page, re.compile("^1 passed"))).to_be_visible()
    page.reload()
    history = page.get_by_role("list", name="History").get_by_role("button")
    expect(history).to_have_count(3)
    history.last.click()
    expect(get_test_rows(page)).to_have_count(5)
    expect(stale).to_be_visible()


def test_jumping_to_the_failing_line(page):
    page.get_by_role("button", name="test_a.py:11").click()
    expect(page.locator(".monaco-editor .active-line-number")).to_have_text("11")


def test_sending_the_failures_to_the_agent(page):
    page.get_by_role("button", name="Send to agent").click()
    prompt = page.get_by_role("complementary").get_by_role("textbox")
    expect(prompt).to_have_value(re.compile(r"2 failing tests.*tests/test_a.py:11.*no good", re.DOTALL))


def test_a_run_from_the_command_line_shows_up(page, cli):
    cli("test", "--only", "tests/test_a.py::test_passes")
    expect(get_heading(page, re.compile("^1 passed"))).to_be_visible()


def test_known_failures_outlast_a_passing_test(page):
    get_test_rows(page).filter(has_text="test_passes").click()
    page.get_by_role("button", name="Run this test").click()
    expect(get_heading(page, "1 passed, 2 failed earlier")).to_be_visible()
    expect(page.get_by_role("list", name="Commands").get_by_role("img", name="Failed")).to_be_visible()
    page.get_by_role("button", name="Rerun failed").click()
    expect(get_heading(page, re.compile("^2 failed$"))).to_be_visible()


def test_a_stopped_run_shows_its_flaky_and_hung_tests_and_their_output(inspector, repo):
    add_environment(repo)
    repo.commit({"tests/test_a.py": RETRIED_SAMPLE + HANGING_SAMPLE})
    page = inspector.open(repo, tab="Tests")
    page.get_by_role("button", name="Run tests").click()
    wait_until((repo / "started").exists)
    page.get_by_role("button", name="Stop").click()
    expect(get_heading(page, "Cancelled, 2 failed, 2 passed, 1 flaky")).to_be_visible()
    expect(get_test_rows(page).filter(has_text="test_hangs")).to_contain_text("Unfinished")
    expect(get_test_rows(page).filter(has_text="test_passes_on_retry")).to_contain_text("Flaky")
    expect(page.get_by_role("region", name="Details")).to_contain_text("Captured stdout call")
    inspector.check_accessibility()
    page.get_by_role("button", name="Send to agent").click()
    expected = re.compile(r"was stopped.*Captured output:.*test_hangs.*did not finish.*Flaky:", re.DOTALL)
    expect(page.get_by_role("complementary").get_by_role("textbox")).to_have_value(expected)


def test_an_added_command_with_live_output_and_stop(inspector, repo):
    page = inspector.open(repo, tab="Tests")
    expect(page.get_by_text("No tests were found")).to_be_visible()
    inspector.check_accessibility()
    page.get_by_role("button", name="Add a test command").click()
    page.get_by_label("Command", exact=True).fill(r"printf '\033[31m<b>pid=%s.\n' $$; exec sleep 99")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Run tests").click()
    output = page.get_by_role("region", name="Output")
    expect(output).to_have_text(re.compile(r"^<b>pid=\d+\."))
    pid = int(re.search(r"\d+", output.inner_text())[0])
    inspector.check_accessibility()
    page.reload()
    expect(output).to_have_text(f"<b>pid={pid}.")
    page.get_by_role("button", name="Stop").click()
    expect(get_heading(page, "Stopped")).to_be_visible()
    wait_until(lambda: not is_running(pid))
    page.get_by_role("button", name="Remove printf").click()
    expect(page.get_by_text("No tests were found")).to_be_visible()


@pytest.fixture
def waiting_run(inspector, repo):
    """Start a run that ends when the file `go` exists, and return the page."""
    page = inspector.open(repo, tab="Tests")
    page.get_by_role("button", name="Add a test command").click()
    page.get_by_label("Command", exact=True).fill("echo began; until [ -e go ]; do sleep 0.1; done")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Run tests").click()
    expect(page.get_by_role("region", name="Output")).to_contain_text("began")
    return page


def test_a_run_that_ends_while_no_page_is_open_shows_its_result(waiting_run, inspector, repo, server):
    waiting_run.goto("about:blank")
    repo.write("go", "")
    wait_until(lambda: server.call("test/history", threadId=inspector.thread["id"])["runs"])
    waiting_run.goto(inspector.url)
    expect(get_heading(waiting_run, re.compile("^Passed"))).to_be_visible()


def test_a_run_interrupted_by_server_exit_shows_an_error(waiting_run, inspector, repo):
    waiting_run.goto("about:blank")
    inspector.process.terminate()
    inspector.process.wait()
    waiting_run.goto(inspector.serve(repo))
    expect(waiting_run.get_by_role("alert")).to_contain_text("The server stopped before this run had ended")
    # The second server stops before the page closes, and the page would log its failed reconnection.
    waiting_run.goto("about:blank")


def test_untrusted_and_error_states(inspector, repo):
    repo.write("go.mod", "")
    repo.write("web/package.json", "{")
    repo.write("api/pytest.ini", "")
    repo.write("api/.venv/bin/python", "#!/no/such/python\n", 0o755)
    page = inspector.open(repo, tab="Tests", trusted=False)
    expect(page.get_by_text("Running its tests runs its code")).to_be_visible()
    expect(page.get_by_text("web/package.json is not valid JSON")).to_be_visible()
    page.get_by_role("button", name="Run pytest in api").click()
    page.get_by_role("button", name="Trust project").click()
    expect(page.get_by_role("alert")).to_contain_text(".venv/bin/python was not found")


def test_thousands_of_results_are_paginated_and_virtualized(inspector, repo):
    repo.write(
        "test_a.py",
        "import unittest\nclass A(unittest.TestCase): pass\n"
        "for n in range(5000): setattr(A, f'test_{n:04}', lambda self: None)\n",
    )
    page = inspector.open(repo)
    inspector.run_command("Run tests")
    page.get_by_role("listbox", name="Tests").press("End")
    expect(get_test_rows(page).last).to_contain_text("test_4999")
    assert get_test_rows(page).count() < 100


def test_a_passing_run_with_fewer_tests_is_a_warning(inspector, page, repo):
    repo.write("tests/test_a.py", "def test_fails(): pass\n")
    page.get_by_role("button", name="Run all").click()
    comparison = page.get_by_role("region", name="Comparison")
    expect(comparison).to_contain_text("4 removed, 1 fixed since the run before this change (2 passed")
    expect(comparison.get_by_role("listitem").filter(has_text="Removed")).to_have_count(4)
    inspector.check_accessibility()
    page.get_by_role("button", name="Send to agent").click()
    pane = page.get_by_role("complementary", name="Conversation")
    expect(pane.get_by_role("textbox")).to_have_value(re.compile("no longer runs"))
    card = pane.get_by_role("region", name="Test result").last
    expect(card.get_by_role("img", name="Passed with fewer tests")).to_be_visible()
