import json
from pathlib import Path

import pytest

from tests.fakes.loopback import HANG, Reply
from tests.fakes.sample import get_events, get_tiers, run_search
from tests.fakes.services import Llm

SPEC = {
    "mustHave": [
        {"feature": "任务队列", "aliases": ["job queue"]},
        {"feature": "重试", "aliases": ["retries"]},
    ],
    "language": "Haskell",
    "queries": {"repository": ["job queue language:haskell"]},
}
QUERY = "支持重试的任务队列"


@pytest.mark.parametrize(
    "answers",
    [
        [SPEC],
        [f"<think>{{</think>```json\n{json.dumps(SPEC)}\n```"],
        [[{"type": "thinking", "thinking": []}, {"type": "text", "text": json.dumps(SPEC)}]],
        [None, SPEC],
        [{"mustHave": "a queue"}, SPEC],
    ],
)
def test_the_llm_writes_the_spec_and_is_asked_once_to_repair_it(start_search_server, github, answers):
    with Llm(*answers) as llm:
        report = run_search(server := start_search_server(llm.get_environment()), QUERY)
        assert run_search(server, QUERY)["reportMarkdown"] == report["reportMarkdown"]
    assert (report["status"], report["diagnostics"]["requirementSource"]) == ("completed", "llm")
    assert (get_tiers(report)["acme-/quay"], len(llm.requests)) == ("reliable", len(answers))
    assert 0 < report["usage"]["llmInputTokens"] + report["usage"]["llmOutputTokens"] < 6000
    assert report["diagnostics"]["requirement"]["language"] is None
    assert not any("language:" in request.query.get("q", "") for request in github.requests)
    assert not any(b"Quay" in request.body for request in llm.requests)


@pytest.mark.parametrize(
    ("reply", "kind", "requests"),
    [
        (None, "invalid_response", 2),
        (Reply(200, {"choices": []}), "invalid_response", 1),
        (Reply(401, {"error": {"message": "Wrong key sk-llm-test-secret"}}), "unauthorized", 1),
        (Reply(500), "server_error", 3),
        (HANG, "timeout", 1),
    ],
)
def test_the_parser_takes_over_from_a_failing_llm(start_search_server, reply, kind, requests):
    with Llm("Sure! Here you go.") as llm:
        if reply:
            llm.inject_fault("", reply)
        report = run_search(start_search_server(llm.get_environment()), timeoutSeconds=20)
    assert (report["status"], get_events(report), len(llm.requests)) == (
        "partial",
        [("parse", kind)],
        requests,
    )
    assert (report["diagnostics"]["requirementSource"], get_tiers(report)["acme-/quay"]) == (
        "parser",
        "reliable",
    )
    assert "sk-llm-test-secret" not in json.dumps(report)


RENAMED = {
    "max_tokens": {"message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}
}
NO_JSON_MODE = {"response_format": "'response_format.type' must be 'json_schema' or 'text'"}


@pytest.mark.parametrize(
    ("refuses", "options"),
    [
        (RENAMED, {"response_format", "max_completion_tokens"}),
        (NO_JSON_MODE | {"system": "System role not supported"}, {"max_tokens"}),
        (RENAMED | NO_JSON_MODE | {"max_completion_tokens": "max_completion_tokens is too large"}, set()),
        ({"response_format": "Bad request"}, set()),
    ],
)
def test_an_endpoint_is_asked_again_without_what_it_refuses(start_search_server, refuses, options):
    with Llm(SPEC, refuses=refuses) as llm:
        assert run_search(start_search_server(llm.get_environment()), QUERY)["status"] == "completed"
    assert llm.requests[-1].json().keys() - {"model", "messages"} == options


@pytest.mark.parametrize(
    ("answer", "reasoning", "outcome"),
    [
        (SPEC, 3000, "The LLM wrote the spec"),
        (SPEC, 9000, "ran out of tokens"),
        ("{}", 3900, "no valid spec"),
    ],
)
def test_reasoning_counts_against_the_token_limit(start_search_server, answer, reasoning, outcome):
    with Llm(answer, reasoning=reasoning) as llm:
        report = run_search(start_search_server(llm.get_environment()), "job queue " * 150)
    assert (outcome in report["reportMarkdown"], len(llm.requests)) == (True, 1)
    assert report["usage"]["llmInputTokens"] + report["usage"]["llmOutputTokens"] <= 6000


def test_an_error_inside_a_200_is_quoted(start_search_server):
    with Llm() as llm:
        llm.inject_fault("", Reply(200, {"error": {"message": "Upstream is down", "code": 502}}))
        assert "Upstream is down" in run_search(start_search_server(llm.get_environment()))["reportMarkdown"]


def test_a_key_follows_no_redirect_and_reaches_no_disk(start_search_server, env):
    with Llm(SPEC) as first, Llm(SPEC) as second:
        first.inject_fault("", Reply(307, b"", {"Location": f"{second.url}/v1/chat/completions"}))
        run_search(start_search_server(first.get_environment(), token=True), QUERY)
    assert ["authorization" in llm.requests[0].headers for llm in (first, second)] == [True, False]
    kept = b"".join(path.read_bytes() for path in Path(env["HOME"]).rglob("*") if path.is_file())
    assert (b"job queue" in kept, b"sk-llm" in kept, b"ghp_" in kept) == (True, False, False)


def test_a_key_without_an_endpoint_is_sent_nowhere(start_search_server):
    assert get_events(run_search(start_search_server({"LLM_API_KEY": "sk-llm-test-secret"}))) == [
        ("parse", "not_configured")
    ]
