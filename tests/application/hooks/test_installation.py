"""`workbench hooks install|uninstall|status` on real settings files."""

import json
import subprocess
from pathlib import Path

import pytest

from core.domain.hooks.agents import AGENTS

PATHS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "qwen": ".qwen/settings.json",
    "opencode": ".config/opencode/plugins/workbench.js",
    "copilot": ".copilot/hooks/workbench.json",
    "cursor": ".cursor/hooks.json",
}
USER_SETTINGS = """\
{
\t"model": "\\u00e9 ü", "limit": 1.50,
\t"hooks": {
\t\t"Stop": [{"hooks": [{"type": "command", "command": "notify-send workbench-hook"}]}]
\t}
}"""


@pytest.fixture
def home(env):
    return Path(env["HOME"])


def write_settings(home, agent, content):
    path = home / PATHS[agent]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def call_for_agent(server, action, agent):
    [result] = server.call(f"hooks/{action}", agents=[agent])["agents"]
    return result


def test_every_agent_is_installed_once_and_uninstalled(server, home):
    assert {each["state"] for each in server.call("hooks/status")["agents"]} == {"not_installed"}
    for is_changed in (True, False):
        results = server.call("hooks/install", agents=list(PATHS))["agents"]
        assert [(each["path"], each["state"], each["isChanged"]) for each in results] == [
            (str(home / path), "installed", is_changed) for path in PATHS.values()
        ]
    for agent in PATHS.keys() - {"opencode"}:
        assert list(json.loads((home / PATHS[agent]).read_text())["hooks"]) == list(AGENTS[agent].events)
    assert "trust" in call_for_agent(server, "status", "codex")["notice"]
    assert {each["state"] for each in server.call("hooks/uninstall")["agents"]} == {"not_installed"}
    remaining = {
        agent: json.loads((home / path).read_text())
        for agent, path in PATHS.items()
        if (home / path).exists()
    }
    assert remaining == {
        "claude": {},
        "codex": {},
        "gemini": {},
        "qwen": {},
        "cursor": {"version": 1, "hooks": {}},
    }


def test_the_rest_of_a_linked_file_stays_as_written(server, home, tmp_path):
    original = b"\xef\xbb\xbf" + USER_SETTINGS.replace("\n", "\r\n").encode()
    (target := tmp_path / "dotfiles.json").write_bytes(original)
    target.chmod(0o640)
    (home / ".claude").mkdir()
    (home / PATHS["claude"]).symlink_to(target)
    call_for_agent(server, "install", "claude")
    user_group, own_group = json.loads(target.read_bytes())["hooks"]["Stop"]
    assert user_group == json.loads(USER_SETTINGS)["hooks"]["Stop"][0]
    assert own_group["hooks"][0]["command"].endswith(" hook claude Stop")
    assert b"\n" not in target.read_bytes().replace(b"\r\n", b"")
    call_for_agent(server, "uninstall", "claude")
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (original, 0o640)


@pytest.mark.parametrize(
    ("agent", "content", "cause"),
    [
        ("claude", '{\n "a": 1,\n}', "invalid JSON at line 2"),
        ("claude", "// Claude Code reads no comments.\n{}", "invalid JSON at line 1"),
        ("gemini", "{} /* unterminated", "invalid JSON at line 1"),
        ("codex", "[]", "not an object"),
        ("qwen", '{"hooks": {"Stop": {}}}', "`hooks.Stop` is not an array"),
        ("cursor", "{}".encode("utf-16"), "not UTF-8"),
        ("opencode", "export const Other = () => ({});", "another plugin"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_left_untouched(cli, home, agent, content, cause):
    path = write_settings(home, agent, content)
    original = path.read_bytes()
    result = cli("hooks", "install", agent, "copilot")
    assert (result.returncode, path.read_bytes()) == (1, original)
    assert cause in result.stdout and (home / PATHS["copilot"]).exists()


def test_entries_of_a_moved_workbench_do_not_block_and_are_updated_in_place(server, home):
    call_for_agent(server, "install", "codex")
    path = home / PATHS["codex"]
    settings = json.loads(path.read_text())
    handler = settings["hooks"]["Stop"][0]["hooks"][0]
    command = handler["command"]
    handler.update(command=command.replace("workbench-hook /", "workbench-hook /missing/"), timeout=9)
    settings["hooks"]["Stop"].append({"hooks": []})
    path.write_text(json.dumps(settings))
    result = subprocess.run(handler["command"], shell=True, input=b"{}", capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    assert call_for_agent(server, "status", "codex")["state"] == "outdated"
    assert call_for_agent(server, "install", "codex")["state"] == "installed"
    handler["command"] = command
    assert json.loads(path.read_text()) == settings


def test_install_sets_up_only_the_detected_agents(cli, home, tmp_path):
    variables = {"PATH": str(tmp_path / "bin"), "CLAUDE_CONFIG_DIR": str(tmp_path / "claude")}
    assert cli("hooks", "install", env=variables).returncode == 1
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/claude").touch(0o755)
    write_settings(home, "gemini", '{"hooksConfig": {"enabled": false}}')
    claude, gemini = json.loads(cli("hooks", "install", "--json", env=variables).stdout)["agents"]
    assert (claude["path"], gemini["agent"]) == (str(tmp_path / "claude/settings.json"), "gemini")
    assert "disables all hooks" in gemini["notice"]
