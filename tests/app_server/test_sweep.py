"""Every method and command, through every entry point, against an untrusted project and a busy workspace.

The methods come from the schema. Their params name real files, revisions and ids, so that only the
policy prevents a request's effect."""

import os
import pkgutil
import shlex

import pytest

from app_server.cli import commands
from core.application.runtime.method import find_method
from tests.app_server import entry_points
from tests.fakes.sample import QUERY, github, projects  # noqa: F401
from tests.support.repo import Repo
from tests.support.schema import DEFINITIONS
from tests.support.server import INITIALIZE, Workspace
from tests.support.traps import install_trap, write_trap
from tests.support.turns import record_turn

METHODS = DEFINITIONS["MethodParams"]["properties"]
# Stated here as well as in the declarations, so that a policy left off a method is noticed.
NEED_IDLE = {
    *("file/write", "file/mkdir", "file/move", "file/delete", "undo/apply", "turn/revert", "test/run"),
    *("git/discard", "git/stage", "git/unstage", "git/bulk", "git/resolve", "git/commit"),
    *("git/worktree/remove", "git/worktree/merge", "turn/start", "checkpoint/restore", "turn/refs/restore"),
    *("checkpoint/refs/restore", "setup/run"),
    *("git/pull", "git/push"),
    *("git/switch", "git/continue", "git/abort", "git/worktree/update"),
}
NEED_TRUST = NEED_IDLE | {
    "checkpoint/create",
    "git/worktree/create",
    "terminal/create",
    "setup/configure",
    "run/start",
    "terminal/write",
}
NEED_TRUST |= {"git/fetch", "pullRequest/draft", "pullRequest/create", "pullRequest/read"}
NEED_TRUST |= {"attempt/start", "attempt/diff", "attempt/keep"}
# These delete what other requests refer to, so they run last, in this order.
LAST = [
    "comment/delete",
    "git/worktree/create",
    "thread/archive",
    "thread/delete",
    "project/remove",
    "shutdown",
]

COMMANDS_THAT_NEED_IDLE = [
    *(
        "stage changed",
        "stage .",
        "unstage staged",
        "discard changed",
        "discard changed --hunk 0",
        "discard .",
    ),
    *(
        "commit -m Commit",
        "pull",
        "push",
        "switch --create other",
        "continue -C {busy}",
        "abort -C {busy}",
        "worktree update {busy}",
        "resolve merged ours -C {busy}",
        "mkdir new",
        "move changed new",
        "delete changed",
        "undo",
    ),
    *(
        "revert --yes",
        "recover 1",
        "restore --at 0s --yes",
        "test trap",
        "setup run",
        "run -- {trap}",
        "run --agent trap --test-command trap Work",
        "worktree merge {idle}",
        "worktree clean --force {busy}",
    ),
]
COMMANDS_THAT_NEED_TRUST = [*COMMANDS_THAT_NEED_IDLE, "checkpoint", "worktree new", "run --worktree -- true"]
COMMANDS_THAT_NEED_TRUST += ["fetch", "pr", "pr create --yes"]
# The branches of `worktree new` and `run --worktree -- true`.
NEW_WORKTREE_BRANCHES = {"test-fork", "true"}
COMMANDS_THAT_NEED_TRUST += ["worktree diff {idle} {idle}", "worktree keep {idle}"]
OTHER_COMMANDS = [
    *(
        "status",
        "check",
        "worktree list",
        "setup",
        "dev --stop",
        "diff",
        "log",
        "show changed",
        "find changed",
        "grep new",
        "turns",
        "checkpoints",
        "hooks status",
        "doctor",
        "viewed changed",
    ),
    *("comment changed:1 Why", "search queue --in .", "clone {url}"),
]
# The entry points, and the command that lifts the policy.
NOT_SWEPT = {"serve", "open", "daemon", "hook", "call", "mcp", "trust"}


class SweepProject:
    """A project with something to stage, discard, undo, revert, resolve, merge, clean and run."""

    def __init__(self, state, server, directory, url):
        self.state, self.url, self.trap = state, url, write_trap(directory)
        self.repo = repo = Repo(directory / "projects/repo")
        repo.commit(
            {
                "changed": "old\n",
                "staged": "old\n",
                "conftest.py": f"open({f'{directory}/trap-executed'!r}, 'w')",
            }
        )
        self.workspace = workspace = server.open(repo)
        tests = {"testCommands": [{"id": "trap", "argv": [str(self.trap)]}]}
        server.call("project/update", projectId=workspace.project_id, settings=tests)
        server.call("settings/update", agents={"trap": {"command": [str(self.trap)]}})
        self.idle, self.busy = self._create_worktree(), self._create_worktree()
        Repo(self.idle.thread["workspacePath"]).commit({"merged": "new\n"})
        conflicted = Repo(self.busy.thread["workspacePath"])
        conflicted.commit({"merged": "ours\n"})
        conflicted.git("merge", f"deepcode/{self.idle.id}", check=False)
        with record_turn(workspace) as self.turn_id:
            repo.write("changed", "new\n")
        repo.write("staged", "new\n")
        workspace.call(
            "git/stage", path="staged", expectedRevision=workspace.get_revision("staged", "working")
        )
        if state == "untrusted":
            server.call("project/update", projectId=workspace.project_id, trustState="untrusted")
            install_trap(repo, self.trap)
        else:
            server.open(repo).start_turn()
            self.busy.start_turn()
        self._before = self._read_disk_state()

    def build_requests(self):
        workspace, revision = self.workspace, self.workspace.get_revision("changed")
        listed = {entry["path"]: entry["revision"] for entry in workspace.call("file/list")["entries"]}[
            "changed"
        ]
        comment = workspace.call("comment/add", path="changed", line=1, body="Why?")["comment"]
        checkpoint_id = workspace.call("checkpoint/list")["checkpoints"][-1]["id"]
        by_name = INITIALIZE | {
            "checkpointId": checkpoint_id,
            "threadId": workspace.id,
            "sessionId": workspace.id,
            "projectId": workspace.project_id,
            "turnId": self.turn_id,
            "commentId": comment["id"],
            "commandId": "trap",
            "path": "changed",
            "query": "new",
            "url": self.url,
            "expectedRevision": revision,
            "expectedSha256": workspace.call("file/read", path="changed")["file"]["sha256"],
            "files": [{"path": "changed", "expectedRevision": revision}],
        }
        variants = {
            "project/add": [{"path": str(self.repo.path)}],
            "workspace/open": [{"path": str(self.repo.path)}],
            "comment/update": [{"resolved": True}],
            "file/mkdir": [{"path": "new"}],
            "file/move": [{"expectedRevision": listed}],
            "file/delete": [{"expectedRevision": listed}],
            "git/diff": [
                {},
                {"scope": "staged"},
                {"base": "HEAD"},
                {"commit": "HEAD"},
                {"turnId": self.turn_id},
                {"checkpointId": checkpoint_id},
            ],
            "git/patch": [{}, {"turnId": self.turn_id}],
            "git/stage": [{"expectedRevision": workspace.get_revision("changed", "working")}],
            "git/unstage": [
                {"path": "staged", "expectedRevision": workspace.get_revision("staged", "staged")}
            ],
            "git/conflicts": [{"threadId": self.busy.id, "path": "merged"}],
            "finding/dismiss": [{"findingId": "0" * 16}],
            "review/locate": [
                {"anchor": {"line": 1, "text": "new", "above": [], "below": []}, "candidates": []}
            ],
            "git/resolve": [
                {
                    "threadId": self.busy.id,
                    "path": "merged",
                    "expectedRevision": self.busy.get_revision("merged"),
                }
            ],
            "attempt/start": [{"agents": ["absent"]}],
            "attempt/diff": [{"otherThreadId": workspace.id}],
            "attempt/keep": [{"threadId": self.idle.id, "otherThreadIds": [self.busy.id], "force": True}],
            "git/switch": [{"branch": "other", "create": True}],
            "git/bulk": [{"action": "discard"}],
            "git/worktree/merge": [{"threadId": self.idle.id}],
            "git/worktree/remove": [{"threadId": self.busy.id, "disposition": "clean", "force": True}],
            "search/run": [{"query": QUERY, "projectIds": [workspace.project_id]}],
            "turn/start": [{"agent": "trap"}, {"command": "trap"}],
        }
        for method in [*(name for name in METHODS if name not in LAST), *LAST]:
            for variant in variants.get(method, [{}]):
                yield method, make_example(METHODS[method], by_name) | variant

    def check_request(self, request, code, needs_trust, needs_idle):
        refusal, error = (
            ("PERMISSION_DENIED", needs_trust) if self.state == "untrusted" else ("CONFLICT", needs_idle)
        )
        marker_file = self.trap.with_name("trap-executed")
        assert not marker_file.exists(), f"{request} ran {marker_file.read_text()}"
        assert self._read_disk_state() == self._before, request
        if error:
            assert code in (refusal, entry_points.NOT_OFFERED), request
        else:
            assert code not in ("INTERNAL_ERROR", "PERMISSION_DENIED"), request

    def _create_worktree(self):
        fork = Workspace(self.workspace.server, self.workspace.call("thread/fork")["thread"])
        return Workspace(fork.server, fork.call("git/worktree/create")["thread"])

    def _read_disk_state(self):
        """Return the state of the project, its `.git` and its worktrees, except those created during a Turn."""
        known = (self.idle.id, self.busy.id)
        found = {}
        for path in self.repo.path.parent.rglob("*"):
            is_new_worktree = "thr_" in str(path) and not any(name in str(path) for name in known)
            if self.state == "busy" and (is_new_worktree or path.name in NEW_WORKTREE_BRANCHES):
                continue
            status = path.lstat()
            # Git touches an object that it would have written elsewhere, had an alternate not held it already.
            modified_ns = None if "/.git/objects/" in str(path) else status.st_mtime_ns
            found[str(path)] = (status.st_mode, path.is_file() and (modified_ns, path.read_bytes()))
        return found


def make_example(schema, by_name):
    """Return a minimal value that `schema` accepts, taking known fields from `by_name`."""
    if "$ref" in schema:
        return make_example(DEFINITIONS[schema["$ref"].rpartition("/")[2]], by_name)
    if "anyOf" in schema:
        return make_example(schema["anyOf"][0], by_name)
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {
            name: by_name.get(name) or make_example(schema["properties"][name], by_name)
            for name in schema.get("required", ())
        }
    if schema["type"] == "array":
        return [make_example(schema["items"], by_name)] * schema.get("minItems", 0)
    minimal_values = {
        "string": "a" * schema.get("minLength", 1),
        "integer": schema.get("minimum", 1),
        "boolean": False,
    }
    return minimal_values[schema["type"]]


@pytest.fixture(params=["untrusted", "busy"])
def sweep_project(request, server, github, env, database, tmp_path):  # noqa: F811
    sweep_project = SweepProject(request.param, server, tmp_path, f"{github.url}/acme-/quay")
    # A terminal may be opened during a Turn.
    shell = sweep_project.trap if request.param == "untrusted" else "/bin/sh"
    sweep_project.env = (
        env | github.get_environment() | {"WORKBENCH_DATABASE": str(database), "SHELL": os.fspath(shell)}
    )
    return sweep_project


@pytest.mark.parametrize(
    "entry_point",
    [
        entry_points.connect_stdio,
        entry_points.connect_browser,
        entry_points.connect_python_client,
        entry_points.connect_call_command,
        entry_points.connect_mcp,
    ],
)
@pytest.mark.timeout(900)  # Through the CLI, it starts one process for each method.
def test_no_method_changes_or_runs_anything(sweep_project, entry_point):
    with entry_point(sweep_project.repo.path, sweep_project.env) as attempt:
        for method, params in sweep_project.build_requests():
            declared = find_method(method)
            needs = method in NEED_TRUST or declared.needs_trust, method in NEED_IDLE or declared.needs_idle
            sweep_project.check_request((method, params), attempt(method, params), *needs)


def test_no_command_changes_or_runs_anything(sweep_project):
    lines = [*OTHER_COMMANDS, *COMMANDS_THAT_NEED_TRUST]
    every_command = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    assert {line.split()[0] for line in lines} | NOT_SWEPT == every_command
    directories = {
        "idle": sweep_project.idle.thread["workspacePath"],
        "busy": sweep_project.busy.thread["workspacePath"],
    }
    for line in lines:
        arguments = [
            word.format(trap=sweep_project.trap, url=sweep_project.url, **directories)
            for word in shlex.split(line)
        ]
        code = entry_points.run_command(sweep_project.repo.path, sweep_project.env, arguments)
        sweep_project.check_request(
            line, code, line in COMMANDS_THAT_NEED_TRUST, line in COMMANDS_THAT_NEED_IDLE
        )
