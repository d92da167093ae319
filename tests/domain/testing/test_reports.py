"""Runner output that is hard to produce with the real runners."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.output import OutputTailBuffer, split_text
from core.domain.testing.cargo_runner import CargoRunner
from core.domain.testing.go_runner import GoRunner
from core.domain.testing.node_runners import JestRunner
from core.domain.testing.runner import RunContext

FILES = {"/p/a (1).test.js", "/p/b.test.js", "/p/pkg/a_test.go", "/p/src/lib.rs"}


def create_context(*selected_tests):
    def find_file(path):
        return next((file for file in (path, f"/p/{path}") if file in FILES), None)

    return RunContext("/p", "/scratch", selected_tests, find_file)


def parse_rows(runner, report=b""):
    return [
        (test.name, test.status, test.message, test.file, test.line) for test in runner.parse_results(report)
    ]


def test_jest_gets_selected_tests_as_data():
    argv = JestRunner(create_context("a (1).test.js > --bail > a.b")).build_argv(["npm", "test"])
    assert argv[:3] == ["npm", "test", "--"]
    assert argv[-2:] == [r"--testNamePattern=^ ?(?:--bail(?: | > )a\.b(?:$| ))", r"^/p/a \(1\)\.test\.js$"]


@pytest.mark.parametrize("other", [["b.test.js"], [f"b.test.js > {'x' * 1000}{n}" for n in range(200)]])
def test_whole_files_run_if_no_pattern_can_select_the_tests(other):
    argv = JestRunner(create_context("a (1).test.js > sums", *other)).build_argv(["pnpm", "test"])
    assert argv[:4] == ["pnpm", "run", "test", "--reporters=default"]
    assert not any(word.startswith("--testNamePattern") for word in argv)


def feed_output(runner, text, size):
    data = text.encode()
    chunks = [*(data[offset : offset + size] for offset in range(0, len(data), size)), b""]
    return b"".join(runner.process_output("stdout", chunk) for chunk in chunks).decode()


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_go_events_in_any_chunks(size):
    def format_event(action, test=None, output=None):
        fields = {"Action": action, "Package": "example.com/m/pkg", "Test": test, "Output": output}
        return json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False)

    lines = [
        "a line from a wrapper",
        format_event("output", "TestA", "=== RUN   TestA\n"),
        format_event("output", "TestA", "    a_test.go:4: \n"),
        format_event("output", "TestA", "        \tError:      \tNot équal: \n"),
        format_event("fail", "TestA"),
        format_event("run", "TestHangs"),
        format_event("fail"),
    ]
    runner = GoRunner(create_context())
    assert feed_output(runner, "\n".join(lines), size).startswith("a line from a wrapper\n    a_test.go:4")
    assert parse_rows(runner) == [
        ("example.com/m/pkg::TestA", "failed", "Not équal:", "/p/pkg/a_test.go", 4),
        ("example.com/m/pkg::TestHangs", "failed", "The test did not finish.", None, None),
    ]


@pytest.mark.parametrize("size", [1, 10_000])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_cargo_with_colors_and_uncaptured_output(size, line_end):
    runner = CargoRunner(create_context())
    output = (
        "running 2 tests\ntest a ... \x1b[32mok\x1b(B\x1b[m\ntest b ... a child's line\nFAILED\n\nfailures:\n\n"
        "---- b stdout ----\nrunning 1 test\nthread 'b' panicked at src/lib.rs:3:5:\nno good\n\n"
        "failures:\n    b\n\ntest result: FAILED. 1 passed; 1 failed"
    )
    feed_output(runner, output.replace("\n", line_end), size)
    assert parse_rows(runner) == [
        ("a", "passed", None, None, None),
        ("b", "failed", "no good", "/p/src/lib.rs", 3),
    ]


@given(
    st.lists(st.binary(max_size=12) | st.text(max_size=6).map(str.encode)),
    st.integers(1, 9),
    st.integers(4, 9),
)
def test_text_is_the_same_however_it_is_truncated(parts, chunk_size, message_size):
    data, transcript = b"".join(parts), OutputTailBuffer(1000)
    valid = [
        transcript.append_chunk(data[offset : offset + chunk_size])
        for offset in range(0, len(data), chunk_size)
    ]
    messages = list(split_text(b"".join([*valid, transcript.append_chunk(b"", final=True)]), message_size))
    assert "".join(messages) == data.decode(errors="replace")
    assert all(0 < len(message.encode()) <= message_size for message in messages)
    end, _ = transcript.get_tail(20)
    assert "".join(messages).endswith(end)
