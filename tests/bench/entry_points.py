"""The columns of the method table: each entry point, each peer, and bare git."""

import functools
import json
import os
import subprocess

from tests.bench.client import BenchClient, ContenderError, McpClient, SocketClient
from tests.bench.harness import OURS
from tests.bench.repositories import STATUS
from tests.support.server import get_workbench_command

STDIO, GIT = "stdio", "git"


class ServerEntryPoint:
    """An entry point with a persistent connection. Subclasses use that connection for untimed setup."""

    is_peer = False

    def __init__(self, bench, env, command, client_type=BenchClient):
        self.bench, self.env = bench, bench.env | env
        self._command, self._client_type = command, client_type
        self.restart_server()

    def restart_server(self):
        """Start a server with a new database, since the last one may have been killed during a change."""
        self._home = self.bench.create_directory()
        self.env["HOME"], self.database = str(self._home), self._home / "database.sqlite3"
        directory = self.bench.repository.path
        with self.bench.enforce_timeout():
            self.server = self._start_client(self.database).open(directory)

    def _start_client(self, database):
        client = self._client_type([*self._command, "--database", str(database)], self.env, self._home)
        self.bench.cleanup.callback(client.close)
        return client

    def start_another(self):
        return self._start_client(self._home / "another.sqlite3")

    def supports_method(self, method):
        return method in self.server.methods

    def call(self, method, params):
        return self.server.call(method, **params)

    def get_resident_megabytes(self):
        return self.server.get_resident_megabytes()


class Peer(ServerEntryPoint):
    is_peer = True

    def supports_method(self, method):
        # A peer's Turn calls a model, its test run needs a Turn, and its settings are its own.
        return super().supports_method(method) and not method.startswith(
            ("turn/", "approval/", "test/run", "settings/")
        )


class Cli(ServerEntryPoint):
    """`workbench call`, a process for each request."""

    def supports_method(self, method):
        # These methods need a persistent connection.
        stateful_methods = ("initialize", "shutdown", "terminal/", "test/follow", "workspace/unwatch")
        return not method.startswith(stateful_methods)

    def call(self, method, params):
        command = [*get_workbench_command(), "--database", self.database, "call", method, "-"]
        completed = subprocess.run(
            command, cwd=self._home, env=self.env, input=json.dumps(params), capture_output=True, text=True
        )
        if completed.returncode:
            raise ContenderError(" ".join((completed.stdout + completed.stderr).split())[:120])
        return json.loads(completed.stdout)

    def get_resident_megabytes(self):
        return None


class Mcp(ServerEntryPoint):
    def restart_server(self):
        super().restart_server()
        self._mcp = self.start_another()
        self._tools = {tool["name"]: tool for tool in self._mcp.call("tools/list")["tools"]}

    def start_another(self):
        command = [*get_workbench_command(), "mcp", "--database", str(self.database)]
        client = McpClient(command, self.env, self.bench.repository.path)
        self.bench.cleanup.callback(client.close)
        return client

    def supports_method(self, method):
        return method == "initialize" or _get_tool_name(method) in self._tools

    def call(self, method, params):
        arguments = {name: value for name, value in params.items() if name != "threadId"}
        # Scenarios read the result's fields, which a tool that answers with text leaves out.
        if "format" in self._tools[_get_tool_name(method)]["inputSchema"]["properties"]:
            arguments["format"] = "json"
        result = self._mcp.call("tools/call", name=_get_tool_name(method), arguments=arguments)
        if result.get("isError"):
            raise ContenderError(result["content"][0]["text"][:120])
        return result["structuredContent"]

    def get_resident_megabytes(self):
        return self._mcp.get_resident_megabytes()


def _get_tool_name(method):
    return "github_deep_search" if method == "search/run" else method.replace("/", "_")


class BareGit(ServerEntryPoint):
    """The baseline: the git command that does a method's work, with no undo and no checks."""

    @functools.cached_property
    def _worktree(self):
        return str(self.bench.create_directory() / "worktree")

    @functools.cached_property
    def _commands(self):
        return {
            "file/grep": lambda params: ["grep", "--untracked", "-InFi", "-e", params["query"]],
            "git/bulk": lambda params: ["add", "--", *(file["path"] for file in params["files"])],
            "git/commit": lambda params: ["commit", "-qm", params["message"]],
            "git/diff": lambda params: ["diff", "HEAD"],
            "git/discard": lambda params: ["restore", "-SW", "--", params["path"]],
            "git/log": lambda params: ["log", "-100"],
            "git/refs": lambda params: ["branch", "--all"],
            "git/resolve": lambda params: ["checkout", "HEAD", "--", params["path"]],
            "git/show": lambda params: ["show", f"HEAD:{params['path']}"],
            "git/stage": lambda params: ["add", "--", params["path"]],
            "git/status": lambda params: STATUS,
            "git/unstage": lambda params: ["restore", "-S", "--", params["path"]],
            "git/worktree/create": lambda params: ["worktree", "add", "--detach", "-q", self._worktree],
            "git/worktree/merge": lambda params: ["merge", "-q", "worktrees/worktree/HEAD"],
            "git/worktree/remove": lambda params: ["worktree", "remove", self._worktree],
            "test/state": lambda params: STATUS,
        }

    def supports_method(self, method):
        return method in self._commands

    def call(self, method, params):
        self.bench.repository.run_baseline_git(*self._commands[method](params))
        return {"path": self._worktree}

    def get_resident_megabytes(self):
        return None


def list_entry_points(bench, env):
    """Return a factory for each entry point, by column name. `env` extends their environment."""
    serve = bench.commands[OURS]
    entry_point_specs = {STDIO: (ServerEntryPoint, serve)}
    if os.path.exists(frozen := os.environ.get("WORKBENCH_SIDECAR_PROGRAM", "")):
        entry_point_specs["sidecar"] = (ServerEntryPoint, [frozen, "serve"])
    entry_point_specs["browser"] = (
        ServerEntryPoint,
        [*get_workbench_command(), "open", "--no-browser"],
        SocketClient,
    )
    entry_point_specs |= {"CLI": (Cli, serve), "MCP": (Mcp, serve), GIT: (BareGit, serve)}
    entry_point_specs |= {name: (Peer, command) for name, command in bench.commands.items() if name != OURS}
    return {
        name: functools.partial(kind, bench, env, *rest) for name, (kind, *rest) in entry_point_specs.items()
    }
