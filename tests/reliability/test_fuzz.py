"""The parsers on mutated input. Each returns a result or raises its own error type."""

import contextlib
import gzip
import io
import json
import re
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app_server.transport.framing import LineReader
from core.adapters.search.archives import read_archive
from core.domain.git.diff_page import PageBudget, PatchPosition, take_hunks
from core.domain.git.patch import PatchSplitter
from core.domain.git.status import RawDiffParser, StatusParser
from core.domain.testing.cargo_runner import CargoRunner
from core.domain.testing.go_runner import GoRunner
from core.domain.testing.node_runners import JestRunner
from core.domain.testing.python_runners import PytestRunner
from core.domain.testing.runner import RunContext
from protocol.paths import from_wire, to_wire
from tests.support.scale import SCALE

pytestmark = pytest.mark.timeout(300 * SCALE)
MANY = settings(max_examples=150 * SCALE)
INSERTS = st.binary(max_size=4) | st.sampled_from(
    [b"null", b"[]", b"{}", b'""', b"-1", b"1e999", b"9" * 5000, b"\\ud800", b"\n", b"\0", b"NaN"]
)
NAMES = st.binary(min_size=1, max_size=12).filter(lambda name: b"\0" not in name and not name.endswith(b"/"))


@st.composite
def mutate_sample(draw, sample):
    """Delete or insert bytes in `sample`, or replace a whole JSON value or XML attribute."""
    for _ in range(draw(st.integers(1, 3))):
        values = [match.span() for match in re.finditer(rb'"[^"]*"(?!:)|(?<==")[^"]*|[\d.]+', sample)]
        if values and draw(st.booleans()):
            start, end = draw(st.sampled_from(values))
        else:
            start = draw(st.integers(0, len(sample)))
            end = start + draw(st.sampled_from([0, 1, 8, 10_000]))
        sample = sample[:start] + draw(INSERTS) + sample[end:]
    return sample


def split_chunks(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


@MANY
@given(
    data=st.lists(st.sampled_from([b"\n", b"\r", b" ", b"\xef\xbb\xbf", b"a", b"\0"])).map(b"".join),
    size=st.integers(1, 5),
)
def test_framing_does_not_depend_on_chunks(data, size):
    reader = LineReader()
    assert [line for piece in split_chunks(data, size) for line in reader.feed(piece)] == LineReader().feed(
        data
    )


@MANY
@given(data=st.data())
def test_the_server_answers_any_corrupt_request(shared_server, tmp_path_factory, data):
    request = (
        b'[{"jsonrpc":"2.0","id":"f","method":"thread/list","params":{"cwd":"/a","limit":5,"projectId":"p"}}]'
    )
    shared_server.write(
        data.draw(mutate_sample(data.draw(st.sampled_from([request, request[1:-1]])))) + b"\n"
    )
    probe = shared_server.send("project/list", limit=1)
    while not shared_server.has_reply(probe):
        assert "INTERNAL_ERROR" not in json.dumps(shared_server.read())


@MANY
@given(name=st.binary(max_size=12) | st.text("a\uef80\uefff\u00e9").map(str.encode))
def test_every_name_survives_the_wire(name):
    assert from_wire(to_wire(name).encode().decode()) == name


@MANY
@given(path=NAMES, origin=NAMES)
def test_status_keeps_any_name(path, origin):
    sides = b"100644 100644 100644 " + b"a" * 40 + b" " + b"b" * 40
    fields = [
        b"# branch.head " + path,
        b"1 .M N... %b %b" % (sides, path),
        b"2 R. N... %b R90 %b" % (sides, path),
        origin,
        b"? " + path,
    ]
    records = filter(None, map(StatusParser().feed, fields))
    assert [(record.path, record.original) for record in records] == [
        (path, None),
        (path, origin),
        (path, None),
    ]
    raw = [b":100644 100644 a b R90", origin, path, b":100644 000000 a 0 D", path]
    assert [(record.path, record.original) for record in filter(None, map(RawDiffParser().feed, raw))] == [
        (path, origin),
        (path, None),
    ]


@MANY
@given(
    lines=st.lists(
        st.tuples(
            st.sampled_from(b"+- "),
            st.binary(max_size=8) | st.sampled_from([b"diff --git a/x b/x", b"@@ -1 +1 @@", b"\r"]),
        ),
        min_size=1,
    ),
    size=st.integers(1, 40),
    max_count=st.integers(1, 4),
)
def test_a_patch_reads_the_same_in_any_chunks_and_pages(lines, size, max_count):
    body = b"@@ -1,9 +1,9 @@\n" + b"".join(
        bytes([marker]) + text.replace(b"\n", b"") + b"\n" for marker, text in lines
    )
    stream = b"".join(
        b'diff --git "a/%b" "b/%b"\n--- a\n+++ b\n%b' % (name, name, body) for name in (b"\\377", b"x y")
    )
    splitter = PatchSplitter()
    found = [
        *(frame for piece in split_chunks(stream, size) for frame in splitter.feed(piece)),
        *splitter.finish(),
    ]
    assert [(path, patch.body) for path, patch in found] == [(b"\xff", body), (b"x y", body)]
    paged, at = [], PatchPosition()
    while at:
        hunks, at = take_hunks(body, at, PageBudget(line_count=max_count))
        paged += (line for hunk in hunks for line in hunk.lines)
    assert paged == take_hunks(body, PatchPosition(), PageBudget())[0][0].lines and len(paged) == len(lines)


REPORTS = {
    PytestRunner: b'{"name":"t.py::a","group":"t.py","status":"failed","durationMs":0.1,"file":"/p/t.py","line":3,'
    b'"details":"t.py:5: Error","output":"o"}\n{"name":"t.py::b","group":"t.py"}\n',
    JestRunner: b'{"id":"1","name":"a.test.js > t","group":"a.test.js","status":"passed","flaky":true,'
    b'"details":"E\\n at /p/a.test.js:4:1","frames":[["/p/a.test.js",4]]}\n',
    GoRunner: b'{"Action":"run","Package":"p","Test":"TestA"}\n'
    b'{"Action":"output","Package":"p","Test":"TestA","Output":"  a_test.go:7: no\\n"}\n'
    b'{"Action":"fail","Package":"p","Test":"TestA","Elapsed":0.1}\n{"Action":"fail","Package":"p"}\n',
    CargoRunner: b"running 2 tests\ntest a ... FAILED\ntest b ... ok\n\nfailures:\n\n---- a stdout ----\n"
    b"thread 'a' panicked at src/lib.rs:9:5:\nno\n\ntest result: FAILED. 1 passed; 1 failed\n",
}


def test_a_line_that_only_looks_like_an_event_of_go_is_plain_output():
    line = b'{"Action":[],"Package":"p"}\n'
    assert (
        GoRunner(RunContext("/p", "/scratch", (), lambda path: None)).process_output("stdout", line) == line
    )


@pytest.mark.parametrize("kind", REPORTS)
@MANY
@given(data=st.data())
def test_a_corrupt_report_gives_valid_results_or_is_refused(kind, data):
    report = data.draw(mutate_sample(REPORTS[kind]))
    runner = kind(
        RunContext("/p", "/scratch", (), lambda path: path if path.startswith("/p/") else f"/p/{path}")
    )
    assert isinstance(runner.process_output("stdout", report) + runner.process_output("stdout", b""), bytes)
    results = []
    with contextlib.suppress(ValueError):
        results += runner.parse_results(report)
    for result in results:
        assert type(result).model_validate_json(result.model_dump_json(), strict=True) == result


def make_sample_tar():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", pax_headers={"comment": "a" * 40}) as archive:
        for name in ("README.md", "src/" + "\u00e9" * 80 + ".py"):
            member = tarfile.TarInfo(f"top/{name}")
            member.size = 6
            archive.addfile(member, io.BytesIO(b"hello\n"))
    return buffer.getvalue()[:5120]


@MANY
@given(
    archive=mutate_sample(gzip.compress(make_sample_tar(), mtime=0))
    | mutate_sample(make_sample_tar()).map(gzip.compress)
)
def test_a_corrupt_archive_yields_its_readable_members(archive):
    snapshot = read_archive(io.BytesIO(archive))
    assert all(not path.startswith("/") and ".." not in path.split("/") for path in snapshot.texts)
    assert snapshot.fault is None or snapshot.fault.kind in ("broken_archive", "too_large")
