import gzip
import io
import random
import subprocess
import tarfile
import tracemalloc

import pytest

from core.adapters.search.archives import read_archive


def make_archive(files, **options):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w:gz", compresslevel=1, **options) as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(f"top/{name}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return output.getvalue()


def read_bytes(data):
    return read_archive(io.BytesIO(data))


def test_reads_what_git_archive_writes(tmp_path):
    def run_git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=tmp_path)

    long_name = "文档" * 30 + ".md"
    for name in ("README.md", long_name, "logo.png"):
        (tmp_path / name).write_text("text")
    (tmp_path / "link.md").symlink_to("README.md")
    run_git("init", "-q")
    run_git("add", ".")
    run_git("commit", "-qm", "start")
    snapshot = read_bytes(run_git("archive", "--format=tar.gz", "--prefix=top/", "HEAD"))
    assert snapshot.commit == run_git("rev-parse", "HEAD").decode().strip()
    assert snapshot.texts == {"README.md": b"text", long_name: b"text"}
    assert (len(snapshot.paths), snapshot.fault) == (3, None)


def test_a_cut_archive_gives_the_files_before_the_cut():
    snapshot = read_bytes(
        make_archive({"README.md": b"text", "z.bin": random.Random(1).randbytes(200_000)})[:-50_000]
    )
    assert (snapshot.texts, snapshot.fault.kind) == ({"README.md": b"text"}, "broken_archive")


@pytest.mark.parametrize(
    "data",
    [b"", b"<html>", gzip.compress(b"no tar" * 200, mtime=0), make_archive({"a.md": b"a"})[:-8] + b"0" * 8],
)
def test_a_damaged_archive_is_a_fault(data):
    assert read_bytes(data).fault.kind == "broken_archive"


def test_a_name_that_leaves_the_repository_is_not_cited():
    assert read_bytes(make_archive({"../README.md": b"text", "a.md": b"text"})).paths == ["a.md"]


def test_source_cannot_crowd_out_the_readme():
    snapshot = read_bytes(
        make_archive({f"A{number}.py": b"x" * 500_000 for number in range(60)} | {"readme.md": b"text"})
    )
    assert (snapshot.texts["readme.md"], snapshot.fault.kind) == (b"text", "too_large")


@pytest.mark.parametrize("in_header", [True, False])
def test_a_large_file_or_header_is_never_held_in_memory(in_header):
    data = (
        make_archive({}, pax_headers={"comment": "x" * 30_000_000})
        if in_header
        else make_archive({"a.py": b"x" * 30_000_000})
    )
    tracemalloc.start()
    snapshot = read_bytes(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (snapshot.texts, peak < 5_000_000) == ({}, True)
