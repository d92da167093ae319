"""The parsers of hooks, findings, conflicts, remotes and the index on mutated input."""

import contextlib
import json
import random
import struct

import pytest

from app_server.daemon.client import encode_json
from app_server.hook.payload import read_payload
from core.domain.findings.registry import DETECTORS
from core.domain.findings.report import build_report, check_file
from core.domain.git.conflict_markers import Versions, parse_conflicts, resolve_conflicts
from core.domain.git.index_file import IndexLayout, serialize_index
from core.domain.hooks.agents import AGENTS
from core.domain.hooks.entries import add_hook_entries, has_hook_entries, parse_settings, remove_hook_entries
from core.domain.hooks.events import parse_hook_event, parse_transcript_record
from core.domain.remotes.output import OutputParser
from core.domain.remotes.urls import build_compare_url, parse_remote_url, redact_credentials
from core.domain.states import IndexEntry
from tests.reliability.fuzz_samples import MOVED_VERSIONS, SAMPLES
from tests.reliability.mutation import iterate_mutations
from tests.support.scale import SCALE
from tests.support.text_changes import make_changed_file

pytestmark = pytest.mark.timeout(120 * SCALE)
PROGRAM = ["/bin/workbench"]
PAYLOADS = [
    '{"session_id": "s", "cwd": "/a", "tool_name": "Bash", "tool_input": {"command": ["ls", 1]},'
    ' "tool_response": {"stdout": "a", "exitCode": 1, "llmContent": "Exit code 1"}, "prompt": "p"}',
    '{"sessionId": "s", "toolName": "edit", "toolArgs": "{\\"path\\": \\"a\\", \\"new_str\\": \\"b\\"}",'
    ' "error": {"message": "m"}, "notification_type": "permission_prompt", "details": {"command": "a"}}',
    '{"type": "error", "content": "API Error", "payload": {"type": "task_complete", "turn_id": "t", "error": {}}}',
]


def check_change(path, old, new):
    """Run every detector, and check that none fails and that each finding is on a line of the file."""
    file = make_changed_file(path, old, new)
    report = build_report([check_file(file, DETECTORS)])
    assert "error" not in [unchecked.cause for unchecked in report.unchecked], (old[:2000], new[:2000])
    for finding in report.findings:
        assert 1 <= finding.line <= max(len(file.get_lines(finding.side)), 1), finding
        finding.model_dump_json()
    return report.findings


@pytest.mark.parametrize("path", SAMPLES)
def test_no_detector_fails_on_a_mutated_file(path):
    for text in iterate_mutations(SAMPLES[path], 40):
        check_change(path, SAMPLES[path], text)
        check_change(path, text, SAMPLES[path])


def test_no_detector_fails_on_mutated_moved_code():
    old, new = MOVED_VERSIONS
    kinds = {
        finding.kind for text in iterate_mutations(new, 200) for finding in check_change("a.py", old, text)
    }
    assert "moved_code_changed" in kinds


@pytest.mark.parametrize("sample", PAYLOADS, ids=["command", "edit", "transcript"])
def test_a_mutated_hook_payload_is_parsed_or_refused(tmp_path, sample):
    for text in iterate_mutations(sample, 150):
        for agent in AGENTS:
            if outcome := parse_transcript_record(agent, "t", text.encode()):
                (outcome.error_message or "").encode()
        (tmp_path / "payload").write_text(text)
        with (tmp_path / "payload").open() as file:
            try:
                payload = json.loads(encode_json(read_payload(file.fileno())))
            except ValueError:
                continue
        for agent in ("claude", "copilot") if isinstance(payload, dict) else ():
            for event_name in AGENTS[agent].events:
                if (event := parse_hook_event(agent, event_name, payload)) and event.tool_call:
                    json.dumps(
                        event.tool_call.build_payload(str), ensure_ascii=False, allow_nan=False
                    ).encode()


@pytest.mark.parametrize("agent", ["claude", "gemini", "cursor"])
@pytest.mark.parametrize("is_installed", [False, True])
def test_mutated_settings_are_refused_or_keep_the_users_values(agent, is_installed):
    comment = "// a\n /* b */" if AGENTS[agent].allows_comments else ""
    event_name = next(iter(AGENTS[agent].events))
    sample = (
        f'{{"version": 1, {comment}\n "hooks": {{"{event_name}": [{{"hooks": [{{"command": "a"}}]}}]}}}}\n'
    )
    for text in iterate_mutations(add_hook_entries(agent, sample, PROGRAM) if is_installed else sample, 100):
        try:
            original = parse_settings(agent, text).value
        except ValueError:
            continue
        installed = add_hook_entries(agent, text, PROGRAM)
        installed.encode()
        assert add_hook_entries(agent, installed, PROGRAM) == installed, text
        removed = parse_settings(agent, remove_hook_entries(agent, installed))
        assert not has_hook_entries(removed), text
        assert all(removed.value[key] == value for key, value in original.items() if key != "hooks"), text


def test_resolving_mutated_conflicts_keeps_the_text_around_them():
    versions = Versions(b"a\nb\ne\n", b"a\nd\ne\n")
    for text in iterate_mutations(SAMPLES["notes.md"] * 2, 500):
        content = text.encode()
        conflicts = parse_conflicts(content, versions)
        offsets = [0, *(offset for conflict in conflicts for offset in conflict[:2]), len(content)]
        assert offsets == sorted(offsets)
        for side in ("ours", "theirs", "both"):
            resolved = resolve_conflicts(content, conflicts, side, versions)
            assert resolved.startswith(content[: offsets[1]]) and resolved.endswith(content[offsets[-2] :])


@pytest.mark.parametrize(
    "sample",
    [
        "https://user:hunter2@gitlab.example.invalid:8443/a/b.git?token=c",
        "git@ssh.dev.azure.com:v3/a/b/c",
        "ssh://git@bitbucket.example.invalid:7999/scm/~a/b.git",
    ],
)
def test_a_mutated_remote_url_gives_a_web_page_or_none(sample):
    for url in iterate_mutations(sample, 300):
        assert len(redact_credentials(url)) <= 2 * len(url)
        OutputParser().feed(2, f"To {url}\n".encode())
        if repository := parse_remote_url(url):
            page, _ = build_compare_url(repository, repository, "main", "a/b", "Title", "Body")
            assert page.startswith(("http://", "https://")) and page.split() == [page], url


def test_a_corrupt_index_is_read_or_refused():
    entries = {path: IndexEntry(0o100644, "ab" * 20) for path in (b"a", b"d/b", b"d/c", b"e")}
    sample, rng = serialize_index(entries, "sha1"), random.Random(0)
    for _ in range(3000 * SCALE):
        data = bytearray(sample)
        for _ in range(rng.randint(1, 3)):
            offset = rng.choice([8, rng.randrange(len(sample))])
            data[offset : offset + rng.choice([1, 1, 4, 1000])] = rng.randbytes(rng.choice([0, 1, 1, 4, 90]))
        # `IndexExcerpts` falls back to the whole index for these.
        with contextlib.suppress(ValueError, IndexError, struct.error):
            excerpt = IndexLayout(bytes(data), "sha1").extract_entries(bytes(data), [b"a"], [b"d"])
            assert excerpt.startswith(b"DIRC") and len(excerpt) <= len(data) + 32
