import json
import stat
from pathlib import Path

import pytest


def get_sources_and_values(result):
    return {setting["name"]: (setting["source"], setting["value"]) for setting in result["settings"]}


def test_secrets_are_stored_privately_and_never_sent_back(start_server):
    agent = {"command": ["agent", "--acp"], "env": {"KEY": "hidden-3"}}
    changes = {
        "githubToken": " hidden-1\n",
        "proxyUrl": "http://me:hidden-2@127.0.0.1:1",
        "llmModel": "small",
    }
    result = start_server().call("settings/update", agents={"mine": agent}, **changes)
    assert start_server().call("settings/read") == result
    assert "hidden" not in json.dumps(result)
    assert (get_sources_and_values(result)["githubToken"], get_sources_and_values(result)["llmModel"]) == (
        ("file", None),
        ("file", "small"),
    )
    assert result["agents"] == {"mine": {"command": ["agent", "--acp"], "envNames": ["KEY"]}}
    file = Path(result["path"])
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert json.loads(file.read_text())["values"]["githubToken"] == "hidden-1"


def test_an_update_changes_only_what_it_names(server):
    agents = {"a": {"command": ["a"], "env": {"KEY": "1"}}, "b": {"command": ["b"]}}
    server.call("settings/update", llmModel="small", llmApiKey="key", agents=agents)
    result = server.call("settings/update", llmApiKey=None, agents={"a": {"command": ["c"]}, "b": None})
    assert (
        get_sources_and_values(result)["llmModel"][0],
        get_sources_and_values(result)["llmApiKey"][0],
    ) == ("file", "unset")
    assert result["agents"] == {"a": {"command": ["c"], "envNames": ["KEY"]}}


def test_the_environment_wins_and_the_current_directory_is_ignored(start_server, tmp_path):
    (tmp_path / ".env").write_text("GITHUB_TOKEN=planted\n")
    result = start_server({"LLM_MODEL": "large"}, cwd=tmp_path).call("settings/update", llmModel="small")
    assert (get_sources_and_values(result)["llmModel"], get_sources_and_values(result)["githubToken"]) == (
        ("environment", "large"),
        ("unset", None),
    )


def test_another_github_drops_the_public_download_hosts(server):
    assert get_sources_and_values(server.call("settings/read"))["githubArchiveUrl"][0] == "default"
    after = get_sources_and_values(server.call("settings/update", githubApiUrl="http://127.0.0.1:1/api/v3"))
    assert after["githubArchiveUrl"] == after["githubRawUrl"] == ("unset", None)


@pytest.mark.parametrize(
    "change",
    [
        {"llmBaseUrl": "hidden"},
        {"githubApiUrl": "https://me:hidden@example.invalid"},
        {"githubToken": "hidden\nline"},
        {"agents": {"a": {"command": ["a"], "env": {"A=B": "hidden"}}}},
    ],
)
def test_a_bad_value_is_refused_without_being_repeated(server, change):
    refusal = server.expect_error("settings/update", llmModel="small", **change)
    assert (refusal.code, "hidden" in refusal.message) == ("INVALID_REQUEST", False)
    assert get_sources_and_values(server.call("settings/read"))["llmModel"] == ("unset", None)


def test_a_file_edited_by_hand_keeps_what_this_release_does_not_know(server):
    file = Path(server.call("settings/update")["path"])
    file.write_bytes('\ufeff{"values": {"llmModel": "small", "later": "1"},\r\n"theme": "dark"}'.encode())
    assert get_sources_and_values(server.call("settings/update", llmApiKey="key"))["llmModel"] == (
        "file",
        "small",
    )
    saved = json.loads(file.read_text())
    assert (saved["version"], saved["theme"], saved["values"]["later"]) == (1, "dark", "1")


@pytest.mark.parametrize("text", ['{"values": {"githubToken": "hidden",}}', '{"version": 2}'])
def test_a_file_that_cannot_be_read_is_not_overwritten(server, text):
    file = Path(server.call("settings/update")["path"])
    file.write_text(text)
    refusal = server.expect_error("settings/update", llmModel="small")
    assert (str(file) in refusal.message, "hidden" in refusal.message, file.read_text()) == (
        True,
        False,
        text,
    )


@pytest.mark.parametrize(
    "document",
    [
        {"llmModel": "small"},
        {"LLM_MODEL": "small"},
        {"Values": {"llm-model": "small"}},
        {"values": {"llm_model": "small", "githubToken": None}},
    ],
)
def test_a_setting_is_normalized(server, document):
    file = Path(server.call("settings/update")["path"])
    file.write_text(json.dumps(document))
    assert get_sources_and_values(server.call("settings/read"))["llmModel"] == ("file", "small")
    assert get_sources_and_values(server.call("settings/update", llmModel=None))["llmModel"] == (
        "unset",
        None,
    )
    assert "small" not in file.read_text()


def test_an_agent_is_normalized_and_keeps_what_this_release_does_not_know(server):
    file = Path(server.call("settings/update")["path"])
    file.write_text(json.dumps({"Agents": {"Mine": {"Command": ["a"], "ENV": {"Command": "1"}, "later": 1}}}))
    server.call("settings/update", agents={"Mine": {"command": ["b"]}})
    assert json.loads(file.read_text())["agents"] == {
        "Mine": {"command": ["b"], "env": {"Command": "1"}, "later": 1}
    }


def test_one_spelling_of_a_section_does_not_replace_another(server):
    file = Path(server.call("settings/update")["path"])
    file.write_text(json.dumps({"agents": {"a": {"command": ["a"]}}, "Agents": {"b": {"command": ["b"]}}}))
    assert list(server.call("settings/update")["agents"]) == ["a"]
    assert list(json.loads(file.read_text())["Agents"]) == ["b"]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_a_file_in_another_encoding_is_not_corrupted(server, encoding):
    file = Path(server.call("settings/update")["path"])
    file.write_bytes(saved := '{"agents": {"a": {"command": ["/home/zoë/agent"]}}}'.encode(encoding))
    assert "not UTF-8" in server.expect_error("settings/update", llmModel="small").message
    assert file.read_bytes() == saved


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("settings/read", {"projectId": "proj_1"}),
        ("settings/update", {"patch": {"security": {}}, "scope": "user", "llmModel": "small"}),
    ],
)
def test_deepcodes_params_are_refused_with_the_cause(server, method, params):
    refusal = server.expect_error(method, **params)
    assert (refusal.code, "DeepCode's agent configuration" in refusal.message) == ("NOT_SUPPORTED", True)
    assert get_sources_and_values(server.call("settings/read"))["llmModel"] == ("unset", None)
