"""Each tab's main flow through WebDriver, for the engines that Playwright does not drive here.

A flow takes a window that shows the trusted project of `prepare_project`.
"""

import json

from tests.desktop.webdriver import CONTROL, ENTER
from tests.support.projects import PYTEST_SAMPLE, add_environment
from tests.support.server import wait_until
from tests.support.turns import add_agent

TERMINAL = "//textarea[contains(@class, 'xterm-helper-textarea')]"
SELECTED_PROJECTS = "document.querySelector('.search-projects .truncate')"


def prepare_project(repo, server):
    add_environment(repo)
    repo.commit({"README.md": "# Mine\n\n## Features\n\n- Rate limiting\n", "tests/test_a.py": PYTEST_SAMPLE})
    repo.commit({"greeting.py": "print('old words')\n", "notes.txt": "kept as written\n"})
    repo.write("greeting.py", "print('new words')\n")
    project = server.call("workspace/open", path=str(repo.path))["project"]
    server.call("project/update", projectId=project["id"], trustState="trusted")
    add_agent(
        server, AGENT_SCRIPTS=json.dumps({"Add a file": [["edit_file", "added.txt", "by the agent\n"]]})
    )


def run_in_terminal(window, command, expected):
    window.click_element("tab", "Terminal")
    window.click_element("button", "New terminal")
    wait_until(lambda: window.run_script("return document.querySelector('.xterm-rows')?.innerText.trim()"))
    window.type_text(TERMINAL, command + ENTER)
    window.wait_for_text(expected)


def stage_and_commit(window, repo):
    window.wait_for_text("print('new words')")
    window.click_element("button", "Stage hunk")
    window.type_text("//textarea[@aria-label='Commit message']", "Greet anew")
    window.click_element("button", "Commit 1 staged file")
    wait_until(lambda: "Greet anew" in repo.git("log", "-1", "--format=%s"))
    assert "new words" in repo.git("show", "HEAD:greeting.py")


def edit_and_save_file(window, repo):
    window.click_element("tab", "Files")
    window.click_element("treeitem", "notes.txt")
    window.wait_for_text("kept as written")
    # The editor's center is below the last line, so the caret moves to the end.
    window.click_xpath("//*[contains(@class, 'files-editor')]//*[contains(@class, 'overflow-guard')]")
    window.press_keys("42")
    window.wait_for_text("42")
    window.press_keys("s", modifier=CONTROL)
    wait_until(lambda: repo.read("notes.txt") == "kept as written\n42")


def run_tests(window, repo):
    window.click_element("tab", "Tests")
    window.click_element("button", "Run tests")
    window.wait_for_text("2 failed, 2 passed, 1 skipped")


def use_terminal(window, repo):
    run_in_terminal(window, "echo $((6 * 7)) | tee answer.txt | sed s/^/answer-/", "answer-42")
    assert repo.read("answer.txt") == "42\n"


def search_project(window, repo):
    window.click_element("tab", "Search")
    window.click_element("button", "Local projects")
    wait_until(lambda: window.run_script(f"return {SELECTED_PROJECTS}?.innerText") == repo.path.name)
    window.type_text("//*[@aria-label='What you need']", "does it do rate limiting?" + ENTER)
    window.click_element("button", f"rate limiting in {repo.path.name}: supported")
    window.click_element("button", "Open file")
    window.wait_for_text("## Features")


def restore_checkpoint(window, repo):
    window.click_element("tab", "Timeline")
    window.click_element("button", "Take a checkpoint")
    window.click_element("button", "Taken on request")
    window.wait_for_text("No changes to show")
    repo.write("notes.txt", "overwritten\n")
    window.click_element("button", "Restore notes.txt")
    window.click_element("button", "Restore 1 file")
    wait_until(lambda: repo.read("notes.txt") == "kept as written\n")


def prompt_and_approve(window, repo):
    window.click_element("button", "Conversation")
    window.type_text("//textarea[@aria-label='Prompt']", "Add a file" + ENTER)
    wait_until(lambda: window.run_script("return document.title").startswith("(1) "))
    window.click_element("button", "Allow once")
    window.wait_for_text("1 file changed")
    assert repo.read("added.txt") == "by the agent\n"


FLOWS = [
    stage_and_commit,
    edit_and_save_file,
    run_tests,
    use_terminal,
    search_project,
    restore_checkpoint,
    prompt_and_approve,
]
