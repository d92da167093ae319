def make_write_params(content, revision=None, writer="first", scope="/repo", key="a.txt"):
    return {"scope": scope, "key": key, "content": content, "expectedRevision": revision, "writerId": writer}


def read_content(server, scope="/repo", key="a.txt"):
    draft = server.call("draft/read", scope=scope, key=key)
    return draft["revision"] and draft["content"]


def test_a_draft_survives_a_killed_server(start_server):
    server = start_server()
    revision = server.call("draft/write", **make_write_params("kept é\0"))["revision"]
    server.kill()
    server = start_server()
    assert server.call("draft/list", scope="/repo")["drafts"] == [{"key": "a.txt", "revision": revision}]
    assert read_content(server) == "kept é\0"
    assert server.call("draft/list", scope="/other")["drafts"] == []


def test_unseen_text_of_another_writer_is_neither_replaced_nor_deleted(start_server):
    first, second = start_server(), start_server()
    stale_revision = first.call("draft/write", **make_write_params("one"))["revision"]
    # The same writer needs no revision, as after a lost reply.
    revision = first.call("draft/write", **make_write_params("one two"))["revision"]
    for content in ("other", None):
        for expected_revision in (stale_revision, None):
            params = make_write_params(content, expected_revision, "second")
            assert second.expect_error("draft/write", **params).code == "CONFLICT"
    assert read_content(second) == "one two"
    second.call("draft/write", **make_write_params(None, revision, "second"))
    assert read_content(first) is None
    first.call("draft/write", **make_write_params("one two three", revision))
    assert read_content(second) == "one two three"


def test_deleting_a_thread_deletes_only_its_drafts(server, repo):
    workspace = server.open(repo, trusted=False)
    for scope in (workspace.id, str(repo.path)):
        server.call("draft/write", **make_write_params("text", scope=scope))
    workspace.call("thread/delete")
    assert (read_content(server, workspace.id), read_content(server, str(repo.path))) == (None, "text")


def test_drafts_follow_a_renamed_project(server, repo):
    repo.commit({"a.txt": ""})
    server.open(repo)
    server.call("draft/write", **make_write_params("text", scope=str(repo.path)))
    new_path = str(repo.path.rename(repo.path.with_name("renamed")))
    server.call("workspace/open", path=new_path)
    assert read_content(server, new_path) == "text"


def test_a_long_list_is_paged(server):
    keys = [f"{number:03}é{'x' * 8000}" for number in range(120)]
    for key in keys:
        server.call("draft/write", **make_write_params("", key=key))
    first = server.call("draft/list", scope="/repo")
    second = server.call("draft/list", scope="/repo", cursor=first["nextCursor"])
    assert [draft["key"] for draft in first["drafts"] + second["drafts"]] == keys
