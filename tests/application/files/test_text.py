import pytest


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_bom_determines_the_encoding(workspace, repo, codec):
    repo.write("a.txt", "\ufeffcafé\n".encode(codec))
    assert workspace.call("file/encoding", path="a.txt") == {"encoding": codec, "previews": []}


def test_a_legacy_encoding_is_previewed_and_not_guessed(workspace, repo):
    repo.write(
        "a.txt", ("plain\r\n" * 200_000 + "café\r\n" + "x" * 999 + "naïve" + "y" * 999).encode("latin-1")
    )
    result = workspace.call("file/encoding", path="a.txt", candidates=["utf-8", "latin-1", "cp1251"])
    assert result["encoding"] is None
    western, cyrillic = result["previews"]
    assert (western["encoding"], western["lines"][0]) == ("iso8859-1", {"line": 200_001, "text": "café"})
    assert "naïve" in western["lines"][1]["text"] and len(western["lines"][1]["text"]) < 200
    assert cyrillic["lines"][0]["text"] == "cafй"


def test_binary_data_has_no_encoding(workspace, repo):
    repo.write("a.bin", bytes(range(256)) * 20)
    result = workspace.call("file/encoding", path="a.bin", candidates=["latin-1"])
    assert result == {"encoding": None, "previews": []}


def test_a_conversion_to_utf8_names_the_previous_encoding_and_can_be_undone(workspace, repo):
    repo.write("a.txt", b"caf\xe9\r\n")
    file = workspace.call("file/read", path="a.txt", encoding="latin-1")["file"]
    params = {"path": "a.txt", "content": file["content"], "expectedSha256": file["sha256"]}
    assert workspace.expect_error("file/write", **params).code == "BINARY_FILE"
    undo_id = workspace.call("file/write", previousEncoding="latin-1", **params)["undoId"]
    assert (repo / "a.txt").read_bytes() == "café\r\n".encode()
    workspace.undo(undo_id)
    assert (repo / "a.txt").read_bytes() == b"caf\xe9\r\n"


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_a_line_of_a_large_file_is_located(workspace, repo, codec):
    repo.write("big", "\r\n".join(f"Ċ line {number}" for number in range(1, 200_001)).encode(codec))
    for asked, line in ((2, 2), (150_000, 150_000), (10**9, 200_000)):
        found = workspace.call("file/locate", path="big", line=asked, encoding=codec)
        read = workspace.call("file/read", path="big", offset=found["offset"], maxBytes=64, encoding=codec)
        assert (found["line"], read["file"]["content"].split("\r")[0]) == (line, f"Ċ line {line}")


def test_neither_method_reads_through_a_link_to_outside(workspace, repo, tmp_path):
    (tmp_path / "secret").write_text("a\nb")
    (repo / "link").symlink_to(tmp_path / "secret")
    assert workspace.expect_error("file/locate", path="link", line=2).code == "WORKSPACE_OUT_OF_SCOPE"
    assert workspace.expect_error("file/encoding", path="link").code == "WORKSPACE_OUT_OF_SCOPE"
