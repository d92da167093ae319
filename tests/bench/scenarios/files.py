"""Reading, writing, moving, deleting and searching files."""

import hashlib
import os

from tests.bench.scenarios import register_scenario


@register_scenario("file/read", "file/readAll", "file/write", "file/encoding", "file/locate")
def measure_single_file(context):
    """Use a file of 6 KB."""
    content = f"{os.urandom(8).hex():>59}\n" * 100
    file = context.repo.write("bench-sample.txt", content)
    try:
        context.call_timed("file/read", path=file.name)
        context.call_timed("file/readAll", path=file.name)
        digest = hashlib.sha256(content.encode()).hexdigest()
        context.call_timed(
            "file/write", path=file.name, content=content.replace(" ", "-"), expectedSha256=digest
        )
        context.call_timed("file/encoding", path=file.name)
        context.call_timed("file/locate", path=file.name, line=90)
    finally:
        file.unlink()


@register_scenario("file/list")
def measure_listing(context):
    context.repo.edit_file()
    context.call_timed("file/list", depth=8, limit=750)


@register_scenario("file/mkdir", "file/move", "file/delete", "undo/list", "undo/apply")
def measure_move_and_delete(context):
    def get_revision():
        return context.call("file/list", path="bench-directory", depth=1)["entries"][0]["revision"]

    context.call_timed("file/mkdir", path="bench-directory")
    context.repo.write("bench-directory/old", "line\n" * 1000)
    context.call_timed(
        "file/move",
        path="bench-directory/old",
        newPath="bench-directory/new",
        expectedRevision=get_revision(),
    )
    deleted = context.call_timed("file/delete", path="bench-directory/new", expectedRevision=get_revision())
    context.call_timed("undo/list")
    context.call_timed("undo/apply", undoId=deleted["undoId"])
    (context.repo / "bench-directory/new").unlink()
    (context.repo / "bench-directory").rmdir()


@register_scenario("transfer/write", "transfer/read", "transfer/close")
def measure_transfer(context):
    context.call_timed("transfer/write", transferId="bench", index=0, content="x" * 100_000)
    context.call_timed("transfer/read", transferId="bench", index=0)
    context.call_timed("transfer/close", transferId="bench")


@register_scenario("draft/write", "draft/list", "draft/read")
def measure_draft(context):
    draft = {"scope": "bench", "key": "prompt"}
    context.call_timed("draft/write", content="x" * 1000, expectedRevision=None, writerId="bench", **draft)
    context.call_timed("draft/list", scope="bench")
    context.call_timed("draft/read", **draft)


@register_scenario("file/grep", "file/grepSkipped")
def measure_grep(context):
    """Match one line in each changed file."""
    context.repo.edit_file()
    context.call_timed("file/grep", query="edited = ", limit=10_000)
    context.call_timed("file/grepSkipped")
