"""Each entry point of the application, as a function from a request to its error code, or None for success.

`env` names the database, and `directory` is the program's working directory."""

import contextlib
import json
import re
import subprocess

from anyio.from_thread import start_blocking_portal
from mcp import Client as McpClient
from mcp import StdioServerParameters

from app_server.client import Client, RpcError
from tests.support import browser
from tests.support.server import INITIALIZE, TIMEOUT_SECONDS, Server, ServerError, get_workbench_command

NOT_OFFERED = "not offered"


def _wrap_returning_error_code(call):
    def try_request(method, params):
        try:
            call(method, params)
        except (ServerError, RpcError) as error:
            return error.code
        return None

    return try_request


def _parse_error_code(message):
    found = re.search(r"\[([A-Z_]+)\]$", message)
    assert found, message
    return found[1]


def run_command(directory, env, arguments):
    command = [*get_workbench_command(), *arguments]
    done = subprocess.run(command, cwd=directory, env=env, input="", capture_output=True, text=True)
    return _parse_error_code(done.stderr) if done.returncode else None


@contextlib.contextmanager
def connect_stdio(directory, env):
    with contextlib.closing(Server(env["WORKBENCH_DATABASE"], env, cwd=directory)) as server:
        yield _wrap_returning_error_code(lambda method, params: server.call(method, **params))


@contextlib.contextmanager
def connect_browser(directory, env):
    command = [*get_workbench_command(), "open", "--no-browser"]
    with subprocess.Popen(command, cwd=directory, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            with browser.BrowserServer(process).open_websocket() as websocket:
                browser.call_method(websocket, "initialize", **INITIALIZE)
                yield _wrap_returning_error_code(
                    lambda method, params: browser.call_method(websocket, method, **params)
                )
        finally:
            process.terminate()


@contextlib.contextmanager
def connect_python_client(directory, env):
    def call_method(method, params):
        typed = getattr(client, _to_snake_case(method))
        typed(**{_to_snake_case(name): value for name, value in params.items()})

    with Client([*get_workbench_command(), "serve"], env=env) as client:
        yield _wrap_returning_error_code(call_method)


@contextlib.contextmanager
def connect_call_command(directory, env):
    yield lambda method, params: run_command(directory, env, ["call", method, json.dumps(params)])


@contextlib.contextmanager
def connect_mcp(directory, env):
    def try_request(method, params):
        name = "github_deep_search" if method == "search/run" else method.replace("/", "_")
        if name not in tools:
            return NOT_OFFERED
        untried.discard(name)
        arguments = {key: value for key, value in params.items() if key in tools[name]}
        result = portal.call(client.call_tool, name, arguments)
        return _parse_error_code(result.content[0].text) if result.is_error else None

    program, *arguments = get_workbench_command()
    server = StdioServerParameters(command=program, args=[*arguments, "mcp"], cwd=directory, env=env)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(McpClient(server, read_timeout_seconds=TIMEOUT_SECONDS)) as client,
    ):
        tools = {tool.name: tool.input_schema["properties"] for tool in portal.call(client.list_tools).tools}
        untried = set(tools)
        yield try_request
    assert not untried


def _to_snake_case(name):
    return re.sub("/|(?=[A-Z])", "_", name).lower()
