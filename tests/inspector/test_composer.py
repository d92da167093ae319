"""The prompt box, and what stays in sight while an agent works."""

import json
import random
import struct
import zlib

import pytest
from playwright.sync_api import expect

from tests.inspector.test_conversation import get_button, send_prompt
from tests.support.turns import add_agent


@pytest.fixture
def open_pane(inspector, server, repo):
    """Return a function that adds the agent, with `scripts` by prompt, and returns the pane."""

    def open_with_scripts(scripts, traits="", **options):
        repo.commit({"src/main.py": "", "tests/test_a.py": "def test_a(): pass\n"})
        add_agent(server, AGENT_SCRIPTS=json.dumps(scripts), AGENT_TRAITS=traits)
        return inspector.open(repo, width=1600, **options).get_by_role("complementary", name="Conversation")

    return open_with_scripts


def make_noise_png(side):
    """Return an incompressible PNG of `side` pixels squared."""
    generator = random.Random(0)
    rows = b"".join(b"\0" + generator.randbytes(3 * side) for _ in range(side))
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(rows),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def test_send_acts_once_and_a_follow_up_is_queued(open_pane, inspector, server, tmp_path):
    pane = open_pane({"Work": [["wait_for", str(tmp_path / "done")]]}, tab="Tests")
    expect(get_button(inspector.page, "Run tests")).to_be_visible()
    prompt_input = pane.get_by_role("textbox", name="Prompt")
    prompt_input.fill("Work")
    get_button(pane, "Send").dblclick(delay=150)
    expect(get_button(pane, "Stop")).to_be_visible()
    for text in ("Then this", "Not this"):
        prompt_input.fill(text)
        expect(get_button(pane, "Queue")).not_to_have_attribute("aria-busy", "true")
        prompt_input.press("Control+Enter")
        expect(pane.get_by_role("region", name="Queued prompts")).to_contain_text(text)
    inspector.check_accessibility()
    get_button(pane, "Edit").last.click()
    expect(prompt_input).to_have_value("Not this")

    (tmp_path / "done").touch()
    expect(pane.get_by_text("You said: Then this")).to_be_visible()
    turns = server.call("turn/list", threadId=inspector.thread["id"])["turns"]
    assert [(turn["prompt"], turn["interruptRequestedAt"]) for turn in turns] == [
        ("Then this", None),
        ("Work", None),
    ]
    expect(get_button(inspector.page, "Run tests")).to_be_visible()


def test_send_again_goes_to_the_agent_of_that_turn(open_pane, inspector, server):
    add_agent(server, "other")
    pane = open_pane({"Go": [["raise_error", "broken"]]})
    pane.get_by_role("button", name="Agent:").click()
    inspector.page.get_by_role("menuitemcheckbox", name="scripted").click()
    expect(get_button(pane, "Agent: scripted")).to_be_visible()
    send_prompt(pane, "Go")
    expect(get_button(pane, "Send again")).to_be_visible()
    get_button(pane, "Agent: scripted").click()
    inspector.page.get_by_role("menuitemcheckbox", name="other").click()
    expect(get_button(pane, "Agent: other")).to_be_visible()
    get_button(pane, "Send again").click()
    expect(pane.get_by_role("article", name="Turn 2")).to_contain_text("scripted reported an error")


def test_options_commands_mentions_and_images_reach_the_agent(open_pane, inspector):
    pane = open_pane({"/review @src/main.py ": [["report_session"]]}, "options commands images")
    page, prompt_input = inspector.page, pane.get_by_role("textbox", name="Prompt")
    prompt_input.press_sequentially("/rev")
    expect(pane.get_by_role("option")).to_have_text(["/reviewReview a change (what to look for)"])
    inspector.check_accessibility()
    prompt_input.press("Enter")
    prompt_input.press_sequentially("@main")
    pane.get_by_role("option", name="@src/main.py").click()
    expect(prompt_input).to_have_value("/review @src/main.py ")
    get_button(pane, "Model: Small").click()
    page.get_by_role("menuitemcheckbox", name="Large").click()
    expect(get_button(pane, "Model: Large")).to_be_visible()
    image = {"name": "large.png", "mimeType": "image/png", "buffer": make_noise_png(500)}
    pane.locator("input[type=file]").set_input_files(image)
    expect(pane.get_by_role("img", name="Image 1")).to_have_js_property("naturalWidth", 500)

    get_button(pane, "Send").click()
    turn = pane.get_by_role("article", name="Turn 1")
    for text in ('"model": "large"', "image/jpeg", "src/main.py"):
        expect(turn.locator(".markdown", has_text=text)).not_to_have_count(0)
    expect(turn.get_by_role("img", name="Image 1")).to_be_visible()


def test_an_approval_stays_in_sight_and_output_follows_its_end(open_pane, inspector):
    tool_calls = [
        ["send_tool_updates", {"title": f"Read {index}", "status": "completed"}] for index in range(40)
    ]
    command = "seq 100; sleep 0.5; seq 101 200; exec sleep 600"
    pane = open_pane({"Work": [["run_in_background", "run_shell", command], *tool_calls, ["block_forever"]]})
    send_prompt(pane, "Work")
    expect(pane.get_by_text("Read 39")).to_be_visible()
    expect(get_button(pane, "Allow once")).to_be_in_viewport(ratio=1)
    pane.get_by_role("region", name="Turns").evaluate("log => log.scrollTo(0, 0)")
    get_button(pane, "Answer the request").click()
    expect(get_button(pane, "Allow once")).to_be_in_viewport(ratio=1)
    get_button(pane, "Allow once").click()

    output = pane.locator("pre.output", has_text="200")
    assert output.evaluate(
        "pre => pre.scrollTop > 0 && pre.scrollHeight - pre.scrollTop - pre.clientHeight < 2"
    )
    get_button(pane, "Stop").click()
    expect(pane.get_by_role("button", name=command).first).to_contain_text("Stopped")
