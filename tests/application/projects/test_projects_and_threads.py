import pytest

from tests.support.repo import Repo


def test_a_project_starts_untrusted_and_a_known_path_keeps_its_trust(server, repo, tmp_path):
    (tmp_path / "alias").symlink_to(repo.path)
    project = server.call("project/add", path=str(repo.path))["project"]
    assert (project["trustState"], project["displayName"]) == ("untrusted", "repo")
    server.call("project/update", projectId=project["id"], trustState="trusted", settings={"k": [1, None]})
    again = server.call("project/add", path=f"{tmp_path}/alias/")["project"]
    assert (again["id"], again["trustState"], again["settings"]) == (
        project["id"],
        "trusted",
        {"k": [1, None]},
    )
    assert (
        server.call("project/add", path=str(repo.path), trustState="untrusted")["project"]["trustState"]
        == "untrusted"
    )


@pytest.mark.parametrize("path", ["/no/such/directory", "/etc/passwd", "a\0b", "/" + "x" * 300])
def test_only_a_directory_can_be_a_project(shared_server, path):
    assert shared_server.expect_error("project/add", path=path).code == "INVALID_REQUEST"


def test_lists_fit_one_message_and_page(server, tmp_path):
    for number in range(20):
        (tmp_path / str(number)).mkdir()
        project = server.call("project/add", path=str(tmp_path / str(number)))["project"]
        server.call("project/update", projectId=project["id"], settings={"note": "x" * 60_000})
    first = server.call("project/list")
    rest = server.call("project/list", offset=first["nextOffset"])
    assert len({project["id"] for project in first["projects"] + rest["projects"]}) == 20
    assert rest["nextOffset"] is None


@pytest.mark.parametrize("depth", [0, 240])
def test_settings_that_could_not_be_sent_back_are_refused(workspace, depth):
    settings = {"a": "x" * (1 if depth else 70_000)}
    for _ in range(depth):
        settings = {"a": settings}
    assert (
        workspace.server.expect_error(
            "project/update", projectId=workspace.project_id, settings=settings
        ).code
        == "INVALID_REQUEST"
    )
    assert workspace.server.call("project/read", projectId=workspace.project_id)["project"]["settings"] == {}


def test_thread_lifecycle(server, repo):
    workspace = server.open(repo)
    fork = workspace.call("thread/fork")["thread"]
    assert (fork["parentThreadId"], fork["worktreePath"], fork["workspacePath"]) == (
        workspace.id,
        None,
        str(repo.path),
    )
    workspace.call("thread/rename", title="Renamed")
    assert workspace.call("thread/archive")["thread"]["status"] == "archived"
    assert [thread["id"] for thread in server.call("thread/list", cwd=str(repo.path))["threads"]] == [
        fork["id"]
    ]
    assert (
        len(server.call("thread/list", projectId=workspace.project_id, includeArchived=True)["threads"]) == 2
    )
    assert server.call("thread/resume", sessionId=workspace.id)["thread"]["archivedAt"] is None
    types = [event["type"] for event in workspace.call("event/replay")["events"]]
    assert types == ["thread.created", "thread.renamed", "thread.archived", "thread.updated"]
    assert {notification["method"] for notification in server.notifications} == {"thread.updated"}
    assert workspace.call("thread/delete") == {"threadId": workspace.id, "cleanupPending": False}
    assert workspace.expect_error("file/list").code == "THREAD_NOT_FOUND"
    assert server.call("thread/read", threadId=fork["id"])["thread"]["parentThreadId"] is None


def test_the_optional_params_of_protocol_1_0_are_accepted(workspace):
    options = {"model": "m", "connectionId": "c", "reasoningEffort": "low"}
    assert (
        workspace.server.call("thread/start", projectId=workspace.project_id, title="T", **options)["thread"][
            "model"
        ]
        is None
    )
    assert workspace.call("turn/complete", turnId=workspace.start_turn(skills=[], **options)["id"])


def test_removing_a_project_leaves_its_files_and_undo_history(server, repo):
    workspace = server.open(repo)
    undo_id = workspace.call("file/write", path="a", content="kept", expectedSha256=None)["undoId"]
    assert server.call("project/remove", projectId=workspace.project_id) == {"removed": True}
    assert server.expect_error("project/read", projectId=workspace.project_id).code == "PROJECT_NOT_FOUND"
    assert repo.read("a") == "kept"
    server.open(repo).undo(undo_id)
    assert not (repo / "a").exists()


def test_a_workspace_lies_inside_its_project(workspace, repo, tmp_path):
    repo.write("pkg/a", "")
    (repo / "out").symlink_to(tmp_path)
    start = {"projectId": workspace.project_id, "title": "T"}
    for path in ("pkg", str(repo / "pkg")):
        assert workspace.server.call("thread/start", workspacePath=path, **start)["thread"][
            "workspacePath"
        ] == str(repo / "pkg")
    for path in ("..", "out", str(tmp_path), ".git"):
        assert (
            workspace.server.expect_error("thread/start", workspacePath=path, **start).code
            == "WORKSPACE_OUT_OF_SCOPE"
        )


def test_a_clone_inside_a_trusted_project_is_not_trusted(workspace, repo):
    repo.write("src/a", "")
    clone = Repo(repo / "vendor/clone")
    assert (
        workspace.server.call("workspace/open", path=str(repo / "src"))["project"]["id"]
        == workspace.project_id
    )
    opened = workspace.server.call("workspace/open", path=str(clone.path))["project"]
    assert (opened["canonicalPath"], opened["trustState"]) == (str(clone.path), "untrusted")


def test_replay_is_truncated_to_one_message_and_loses_nothing(server, repo):
    workspace = server.open(repo, trusted=False)
    for _ in range(4):
        workspace.call("turn/complete", turnId=workspace.start_turn("\u00e9" * 100_000)["id"])
    pages = [workspace.call("event/replay")]
    while pages[-1]["hasMore"]:
        pages.append(workspace.call("event/replay", after=pages[-1]["nextAfter"]))
    replayed = [event for page in pages for event in page["events"]]
    assert len(pages) > 2
    assert replayed == [notification["params"] for notification in server.notifications]
    assert [event["sequence"] for event in replayed] == list(range(1, len(replayed) + 1))
