"""Reading and saving a file in parts."""

import hashlib

import pytest

PART_CHARS = 40_000
OLD_TEXT = "première ligne 😀\r\n" * 20_000
NEW_TEXT = OLD_TEXT + "deuxième\r\n"


def upload_text(server, text, part_chars=PART_CHARS):
    offsets = range(0, len(text), part_chars)
    for index, offset in reversed(list(enumerate(offsets))):
        server.call("transfer/write", transferId="t", index=index, content=text[offset : offset + part_chars])
    return {"content": "", "upload": {"transferId": "t", "partCount": len(offsets)}}


@pytest.fixture
def target(repo):
    data = repo.write("a.txt", OLD_TEXT, 0o755).read_bytes()
    return {"path": "a.txt", "expectedSha256": hashlib.sha256(data).hexdigest()}


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-be"])
def test_every_part_of_a_read_is_from_one_version(workspace, repo, codec):
    data = repo.write("a.txt", OLD_TEXT.encode(codec)).read_bytes()
    result = workspace.call("file/readAll", path="a.txt", encoding=codec)
    digest, transfer_id = result["file"]["sha256"], result["download"]["transferId"]
    assert workspace.call("file/readAll", path="a.txt", knownSha256=digest)["file"] is None
    repo.write("a.txt", "changed")
    parts = [
        workspace.server.call("transfer/read", transferId=transfer_id, index=index)["content"]
        for index in range(result["download"]["partCount"])
    ]
    assert "".join(parts) + result["file"]["content"] == OLD_TEXT
    assert max(len(part.encode()) for part in parts) <= 128 * 1024
    assert digest == hashlib.sha256(data).hexdigest()
    assert workspace.server.call("transfer/close", transferId=transfer_id)["accepted"]


def test_a_save_in_parts_is_revision_checked_and_undoable(workspace, repo, target):
    result = workspace.call("file/write", **target, **upload_text(workspace.server, NEW_TEXT))
    assert (repo / "a.txt").read_bytes() == NEW_TEXT.encode()
    assert (repo / "a.txt").stat().st_mode & 0o777 == 0o755
    assert result["file"]["sha256"] == hashlib.sha256(NEW_TEXT.encode()).hexdigest()
    error = workspace.expect_error("file/write", **target, **upload_text(workspace.server, "stale"))
    assert error.code == "FILE_CHANGED"
    assert not workspace.server.call("transfer/close", transferId="t")["accepted"]
    workspace.undo(result["undoId"])
    assert (repo / "a.txt").read_bytes() == OLD_TEXT.encode()


@pytest.mark.parametrize("difference", [-1, 1])
def test_a_wrong_part_count_writes_nothing(workspace, repo, target, difference):
    params = upload_text(workspace.server, NEW_TEXT)
    params["upload"]["partCount"] += difference
    assert workspace.expect_error("file/write", **target, **params).code == "INVALID_REQUEST"
    assert (repo / "a.txt").read_bytes() == OLD_TEXT.encode()


def test_an_abandoned_save_leaves_nothing_behind(start_server, repo, target, database):
    workspace = start_server().open(repo)

    def take_snapshot():
        return repo.take_snapshot(), {path: path.stat().st_size for path in database.parent.rglob("*")}

    before = take_snapshot()
    params = upload_text(workspace.server, NEW_TEXT)
    workspace.server.kill()
    assert take_snapshot() == before
    assert workspace.bind_to(start_server()).expect_error("file/write", **target, **params)


def test_the_limits_are_16_mib_for_a_file_and_128_kib_for_a_part(workspace, repo):
    server, text = workspace.server, "x" * 16 * 1024 * 1024
    target = {"path": "big.txt", "expectedSha256": None}
    error = workspace.expect_error("file/write", **target, **upload_text(server, text + "x", 128 * 1024))
    assert error.code == "FILE_TOO_LARGE" and not (repo / "big.txt").exists()
    workspace.call("file/write", **target, **upload_text(server, text, 128 * 1024))
    assert workspace.call("file/readAll", path="big.txt")["file"]["byteSize"] == len(text)
    repo.write("big.txt", text + "x")
    assert workspace.expect_error("file/readAll", path="big.txt").code == "FILE_TOO_LARGE"
    error = server.expect_error("transfer/write", transferId="t", index=0, content="é" * (64 * 1024 + 1))
    assert error.code == "INVALID_REQUEST"
