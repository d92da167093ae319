import json
import shlex
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support.server import Workspace, get_workbench_command
from tests.support.turns import AGENT_COMMAND, LINES, add_agent, record_turn, replace_text

EDITED = LINES.replace("line 15\n", "agent\n")


@pytest.fixture
def pane(inspector, server, repo):
    """Return a function that opens the pane. `scripts` maps prompts to agent steps; None adds no agent."""
    repo.commit({"a.txt": LINES, "b.txt": LINES})

    def open_pane(scripts=None, **options):
        if scripts is not None:
            add_agent(server, AGENT_SCRIPTS=json.dumps(scripts))
        page = inspector.open(repo, **{"width": 1600} | options)
        return page.get_by_role("complementary", name="Conversation")

    return open_pane


def send_prompt(pane, text):
    pane.get_by_role("textbox", name="Prompt").fill(text)
    pane.get_by_role("button", name="Send", exact=True).click()


def get_button(parent, name):
    return parent.get_by_role("button", name=name, exact=True)


def test_prompt_approve_review_and_revert(pane, inspector, repo):
    steps = [
        ["send_thought", "First the file."],
        ["send_plan", ["Edit the file", "in_progress"], ["Check it", "pending"]],
        ["send_text", "I will **edit** <img src=x onerror=alert(1)> it."],
        ["edit_file", "a.txt", EDITED],
        ["run_shell", "rm b.txt"],
        ["send_text", "All done."],
    ]
    pane, page = pane({"Fix it": steps}), inspector.page
    pane.get_by_role("textbox", name="Prompt").fill("Fix it")
    page.keyboard.press("Enter")

    card = pane.get_by_role("region", name="Approval")
    expect(card.locator("[data-kind=addition]")).to_contain_text("15agent")
    expect(pane.get_by_text("<img src=x onerror=alert(1)>")).to_be_visible()
    expect(pane.get_by_role("listitem")).to_have_text(["Edit the file", "Check it"])
    expect(page.get_by_text("Needs you")).to_be_visible()
    inspector.check_accessibility()
    assert repo.read("a.txt") == LINES

    get_button(card, "Allow once").click()
    expect(card).to_contain_text("rm b.txt")
    changes = pane.get_by_role("region", name="Changes of Turn 1")
    expect(changes).to_contain_text("1 file changed")
    expect(get_button(changes, "Revert…")).to_be_disabled()
    get_button(card, "Deny").click()
    expect(pane.get_by_text("All done.")).to_be_visible()
    expect(pane.get_by_text("Not run")).to_be_visible()
    expect(get_button(changes, "Revert…")).to_be_enabled()

    get_button(changes, "Review").click()
    expect(page.get_by_role("main").get_by_text("Turn 1")).to_be_visible()
    replace_text(repo, "a.txt", "line 2\n", "mine\n")
    get_button(changes, "Revert…").click()
    dialog = page.get_by_role("dialog", name="Revert Turn 1")
    expect(dialog.get_by_text("Later edits stay")).to_be_visible()
    get_button(dialog, "What the Turn did to a.txt").click()
    expect(dialog.locator("[data-kind=addition]")).to_contain_text("agent")
    inspector.check_accessibility()
    get_button(dialog, "Revert 1 file").click()
    expect(changes.get_by_text("Reverted")).to_be_visible()
    assert (repo.read("a.txt"), repo.read("b.txt")) == (LINES.replace("line 2\n", "mine\n"), LINES)

    get_button(page, "Undo").click()
    expect(changes.get_by_text("Reverted")).to_be_hidden()
    assert "agent" in repo.read("a.txt")


def test_the_user_selects_among_the_agents_own_options(pane, inspector):
    long_name = "<b>SQLite</b>, " + "which needs no server, " * 6 + "in one file"
    options = [["pg", "PostgreSQL", "allow_once"], ["sqlite", long_name, "allow_once"]]
    failed_command = {"title": "make", "kind": "execute", "rawOutput": {"output": "", "exit_code": 2}}
    steps = [["request_permission", "Which database?", options], ["send_tool_updates", failed_command]]
    pane = pane({"Add storage": steps})
    send_prompt(pane, "Add storage")

    card = pane.get_by_role("region", name="Approval")
    expect(card).to_contain_text("Which database?")
    expect(card.get_by_role("button")).to_have_text(["PostgreSQL", long_name, "Deny"])
    assert card.evaluate("element => element.scrollWidth <= element.clientWidth")
    expect(get_button(card, long_name)).to_be_enabled()
    inspector.check_accessibility()
    get_button(card, long_name).click()
    expect(pane.get_by_text("Selected sqlite.")).to_be_visible()
    expect(pane.get_by_text(f"Answered: {long_name}")).to_be_visible()
    expect(pane.get_by_text("Exit code 2")).to_be_visible()

    send_prompt(pane, "Continue")
    expect(pane.get_by_text("scripted could not resume its session")).to_be_visible()


def test_streamed_text_is_whole_after_a_reload_and_a_lost_connection(pane, inspector, tmp_path):
    steps = [
        step
        for n in range(3)
        for step in (["send_text", f"part{n} ", 3, 0.1], ["wait_for", str(tmp_path / str(n))])
    ]
    pane = pane({"Talk": steps})
    send_prompt(pane, "Talk")
    expect(pane.get_by_text("part0 part0 part0")).to_be_visible()
    (tmp_path / "0").touch()
    inspector.page.reload()
    expect(pane.get_by_text("part1 part1 part1")).to_be_visible()
    (tmp_path / "1").touch()
    inspector.drop_connection()
    expect(pane.locator(".markdown")).to_have_text("part0 " * 3 + "part1 " * 3 + "part2 " * 3)

    get_button(pane, "Stop").click()
    expect(pane.get_by_role("status")).to_have_text("Stopped.")


def test_files_and_conflicts_can_be_excluded_from_a_revert(pane, inspector, server, repo):
    pane = pane()
    with record_turn(Workspace(server, inspector.thread)):
        for name in ("a.txt", "b.txt", "mine.txt"):
            repo.write(name, f"{name} in the Turn\n")
    repo.write("a.txt", "later\n")
    get_button(pane, "Revert…").click()
    dialog = inspector.page.get_by_role("dialog")
    expect(dialog.get_by_role("alert")).to_contain_text("overlap this Turn’s in 1 file")
    expect(get_button(dialog, "Revert")).to_be_disabled()

    get_button(dialog, "Leave it out").click()
    expect(get_button(dialog, "Revert 2 files")).to_be_enabled()
    dialog.get_by_role("checkbox", name="mine.txt").uncheck()
    get_button(dialog, "Revert 1 file").click()
    expect(dialog).to_be_hidden()
    assert [repo.read(name) for name in ("a.txt", "b.txt", "mine.txt")] == [
        "later\n",
        LINES,
        "mine.txt in the Turn\n",
    ]


def test_a_recovered_turn_starts_with_no_file_chosen(pane, inspector, start_server, repo):
    pane, other = pane(), start_server()
    Workspace(other, inspector.thread).start_turn()
    repo.write("a.txt", EDITED)
    other.kill()
    expect(pane.get_by_role("status")).to_contain_text("ended unexpectedly")
    get_button(pane, "Revert…").click()
    dialog = inspector.page.get_by_role("dialog")
    expect(dialog).to_contain_text("Choose each file")
    expect(get_button(dialog, "Revert")).to_be_disabled()
    dialog.get_by_role("checkbox", name="a.txt").check()
    get_button(dialog, "Revert 1 file").click()
    expect(dialog).to_be_hidden()
    assert repo.read("a.txt") == LINES


def test_a_turn_from_workbench_run_is_shown_live_and_can_be_stopped(pane, inspector, repo):
    pane = pane()
    expect(pane.get_by_role("heading", name="No Turns yet")).to_be_visible()
    inspector.check_accessibility()
    command = [
        *get_workbench_command(),
        "run",
        "-m",
        "Tidy up",
        "sh",
        "-c",
        "read go; echo new > c.txt; read never",
    ]
    with subprocess.Popen(command, cwd=repo.path, env=inspector.env, stdin=subprocess.PIPE) as process:
        expect(pane.get_by_role("article", name="Turn 1")).to_contain_text("Tidy up")
        process.stdin.write(b"\n")
        process.stdin.flush()
        expect(pane.get_by_role("region", name="Changes of Turn 1")).to_contain_text("c.txt")
        expect(pane.get_by_role("status")).to_have_text("Running…")
        get_button(pane, "Stop").click()
        assert process.wait(60) == 143
    expect(get_button(pane, "Revert…")).to_be_enabled()


def test_review_comments_and_failing_tests_become_the_next_prompt(pane, inspector, server, repo):
    repo.commit(
        {
            "test_it.py": "import unittest\nclass T(unittest.TestCase):\n def test_it(self): self.fail('no luck')\n"
        }
    )
    repo.write("a.txt", EDITED)
    pane, page = pane({}), inspector.page
    workspace = Workspace(server, inspector.thread)
    pane.get_by_role("textbox", name="Prompt").fill("My draft")

    workspace.call("test/run", commandId="unittest")
    get_button(pane.get_by_role("region", name="Test result"), "Send failures to the agent").click()
    expect(pane.get_by_role("article", name="Turn 1").locator(".markdown")).to_contain_text("no luck")
    expect(get_button(pane, "Send")).to_be_enabled()
    expect(pane.get_by_role("textbox", name="Prompt")).to_have_value("My draft")

    workspace.call("comment/add", path="a.txt", line=15, body="Name this better")
    page.reload()
    get_button(page, "Review comments: 1 open").click()
    get_button(page, "Send to the agent").click()
    expect(pane.get_by_role("article", name="Turn 2").locator(".markdown")).to_contain_text(
        "Name this better"
    )


def test_without_an_agent_the_history_shows_and_one_can_be_added(pane, inspector, server, repo):
    workspace = Workspace(server, server.call("workspace/open", path=str(repo.path))["thread"])
    for number in range(1, 21):
        with record_turn(workspace, f"Task {number}"):
            pass
    pane, page = pane(), inspector.page
    expect(pane.get_by_text("Task 20")).to_be_in_viewport()
    get_button(pane, "Show earlier Turns").click()
    expect(pane.get_by_role("article")).to_have_count(20)

    get_button(pane, "Add an agent").click()
    agents = page.get_by_role("dialog", name="Agents")
    get_button(agents, "Add Gemini CLI").click()
    get_button(agents, "Another agent…").click()
    form = page.get_by_role("dialog", name="Add an agent")
    form.get_by_label("Name").fill("mine")
    form.get_by_label("Command").fill(shlex.join(AGENT_COMMAND))
    form.get_by_label("Variables").fill("""export AGENT_SCRIPTS='{"Hello": [["send_text", "Welcome"]]}'""")
    get_button(form, "Save").click()
    expect(agents.get_by_role("listitem").filter(has_text="mine")).to_contain_text(sys.executable)
    inspector.check_accessibility()
    get_button(agents, "Done").click()

    get_button(pane, "Agent: gemini").click()
    page.get_by_role("menuitemcheckbox", name="mine").click()
    expect(get_button(pane, "Agent: mine")).to_be_visible()
    send_prompt(pane, "Hello")
    expect(pane.get_by_text("Welcome")).to_be_in_viewport()


def test_failures_show_their_cause_and_keep_the_prompt(pane, inspector, server):
    pane = pane({"Go": [["exit_abruptly", "out of cheese"]]}, theme="dark")
    send_prompt(pane, "Go")
    expect(pane.get_by_role("status")).to_contain_text("scripted exited with status 3")
    expect(pane.get_by_role("status")).to_contain_text("out of cheese")
    inspector.check_accessibility()
    get_button(pane, "Send again").click()
    expect(pane.get_by_role("article", name="Turn 2")).to_contain_text("out of cheese")

    server.call("settings/update", agents={"scripted": {"command": ["not-installed"]}})
    send_prompt(pane, "A long thought")
    expect(pane.get_by_role("alert")).to_contain_text("not-installed, was not found")
    expect(pane.get_by_role("textbox", name="Prompt")).to_have_value("A long thought")


def test_an_untrusted_project_takes_no_prompt_until_it_is_trusted(pane, inspector):
    pane = pane({}, trusted=False)
    pane.get_by_role("textbox", name="Prompt").fill("Hello")
    expect(get_button(pane, "Send")).to_be_disabled()
    get_button(pane, "Trust…").click()
    get_button(inspector.page, "Trust project").click()
    get_button(pane, "Send").click()
    expect(pane.get_by_text("You said: Hello")).to_be_visible()


def test_the_enter_that_ends_an_input_method_in_webkit_sends_nothing(pane):
    prompt_input = pane({}).get_by_role("textbox", name="Prompt")
    prompt_input.fill("日本語")
    prompt_input.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    prompt_input.press("!")
    expect(prompt_input).to_have_value("日本語!")
