"""Adding and removing hook entries preserves the rest of the text."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.hooks.entries import add_hook_entries, parse_settings, remove_hook_entries

PROGRAM = ["/opt/it's here/workbench"]
USER_GROUP = {"matcher": "x", "hooks": [{"type": "command", "command": "echo '// \"}]' /* */"}]}
TRIVIA = ["", " ", "\n", "\n    ", " // a, ]}\n", '/* " , */']


@st.composite
def settings_texts(draw):
    """Generate settings with arbitrary whitespace and comments between their tokens."""
    events = draw(st.lists(st.sampled_from(["BeforeTool", "AfterAgent", "Other"]), unique=True))
    members = {"a": [1, {"hooks": 2}], "hooks": {event: [USER_GROUP] for event in events}, "z": "é"}
    keys = draw(
        st.lists(st.sampled_from(["a", "z", "hooks"] if events else ["a", "z"]), unique=True, min_size=1)
    )
    tokens = json.JSONEncoder(indent=0).iterencode({key: members[key] for key in keys})
    return "".join(token.strip() + draw(st.sampled_from(TRIVIA)) for token in tokens)


@given(settings_texts())
def test_remove_is_the_inverse_of_add(text):
    installed = add_hook_entries("gemini", text, PROGRAM)
    before, after = (parse_settings("gemini", each).value for each in (text, installed))
    assert after | {"hooks": None} == before | {"hooks": None}
    assert after["hooks"]["BeforeTool"][:-1] == before.get("hooks", {}).get("BeforeTool", [])
    assert add_hook_entries("gemini", installed, PROGRAM) == installed
    assert remove_hook_entries("gemini", installed) == text


@pytest.mark.parametrize("text", ["{}", "{}\n", "{\n  // A comment.\n}\n"])
def test_an_empty_object_is_restored(text):
    assert remove_hook_entries("qwen", add_hook_entries("qwen", text, PROGRAM)) == text


def test_what_the_user_added_beside_the_entries_stays():
    settings = json.loads(add_hook_entries("qwen", "", PROGRAM))
    settings["hooks"]["Stop"][0]["hooks"] += USER_GROUP["hooks"]
    settings["hooks"]["PreToolUse"].append(USER_GROUP)
    text = json.dumps(settings).replace('"SessionEnd": [', '"SessionEnd": [ // Mine.\n')
    removed = remove_hook_entries("qwen", text)
    assert "// Mine." in removed
    assert parse_settings("qwen", removed).value["hooks"] == {
        "PreToolUse": [USER_GROUP],
        "Stop": [{"hooks": USER_GROUP["hooks"]}],
        "SessionEnd": [],
    }
