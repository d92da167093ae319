"""Terminal agents in the Inspector: the offer to install hooks, and their live Turns."""

import json
from pathlib import Path

from playwright.sync_api import expect

from tests.application.hooks.terminal_agent import TerminalAgent


def test_hooks_are_offered_installed_and_uninstalled(inspector, repo, env):
    claude_settings, qwen_settings = (
        Path(env["HOME"], name, "settings.json") for name in (".claude", ".qwen")
    )
    for path, text in ((claude_settings, '{"model": "opus"}\n'), (qwen_settings, "{")):
        path.parent.mkdir()
        path.write_text(text)
    page = inspector.open(repo, env={"PATH": "/usr/bin:/bin"}, width=1600)
    offer = page.get_by_role("complementary", name="Conversation").locator(
        ".notice", has_text="Record each prompt"
    )
    expect(offer).to_contain_text("Claude Code")
    offer.get_by_role("button", name="Set up…").click()
    dialog = page.get_by_role("dialog", name="Record terminal agents")
    dialog.get_by_role("button", name="Install for").click()
    expect(dialog.get_by_role("listitem", name="Claude Code")).to_contain_text("Hooks installed")
    expect(dialog.get_by_role("listitem", name="Qwen Code")).to_contain_text("The file was not changed")
    assert json.loads(claude_settings.read_text()).keys() == {"model", "hooks"}
    assert qwen_settings.read_text() == "{"
    inspector.check_accessibility()
    dialog.get_by_role("button", name="Done").click()
    expect(offer).to_have_count(0)

    inspector.run_command("Record terminal agents")
    dialog.get_by_role("button", name="Uninstall: Claude Code").click()
    expect(dialog.get_by_role("listitem", name="Claude Code")).to_contain_text("No hooks")
    assert claude_settings.read_text() == '{"model": "opus"}\n'
    dialog.get_by_role("button", name="Done").click()
    offer.get_by_role("button", name="Dismiss the offer").click()
    expect(offer).to_have_count(0)


def test_a_terminal_agents_turn_is_live_shows_its_wait_and_can_be_ended(inspector, repo):
    repo.commit({"a.txt": "a\n"})
    page = inspector.open(repo, tab="Timeline", width=1600)
    agent = TerminalAgent("claude", repo.path, inspector.env)
    inspector.callback(agent.kill)
    tool_call = {"tool_name": "Bash", "tool_input": {"command": "make clean"}, "tool_use_id": "call-1"}

    agent.report("UserPromptSubmit", prompt="Clean the build")
    turn = page.get_by_role("article", name="Turn 1")
    expect(turn).to_contain_text("Clean the build")
    expect(turn.get_by_role("status")).to_contain_text("Working in a terminal")
    repo.write("a.txt", "b\n")
    agent.report("PreToolUse", **tool_call)
    agent.report("PermissionRequest", **tool_call)
    expect(turn.get_by_role("status")).to_contain_text("Waiting for permission in its terminal")
    expect(turn).to_contain_text("make clean")
    expect(turn).to_contain_text("1 file changed")
    expect(page.get_by_role("navigation", name="Checkpoints")).to_contain_text("Before: make clean")
    expect(page.get_by_role("button", name="Stop", exact=True)).to_have_count(0)
    inspector.check_accessibility()

    turn.get_by_role("button", name="End Turn").click()
    expect(turn.get_by_role("status")).to_contain_text("Ended")
    expect(turn.get_by_role("button", name="Revert…")).to_be_enabled()
