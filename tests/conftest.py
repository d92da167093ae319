import os
import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.support.daemon import stop_daemon
from tests.support.repo import Repo, clean_environment
from tests.support.server import Server, get_workbench_command
from tests.support.turns import add_agent

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell starts a background job with SIGINT ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def env(tmp_path):
    """The environment of the servers and commands that a test starts."""
    home = tmp_path / "home"
    home.mkdir(exist_ok=True)
    yield clean_environment(home)
    for data_directory in (".local/share", "Library/Application Support"):
        stop_daemon(home / data_directory / "code-workbench/workbench.sqlite3")


@pytest.fixture
def repo(tmp_path):
    """A repository without commits."""
    return Repo(tmp_path / "repo")


@pytest.fixture
def database(tmp_path):
    """The path of the test's database. Its background server is stopped after the test."""
    path = tmp_path / "data" / "workbench.sqlite3"
    yield path
    stop_daemon(path)


@pytest.fixture
def start_server(database, env):
    """Return a function that starts a server on the test's database. Its `env` extends the environment."""
    started = []
    base_env = env

    def start_process(env=None, **options):
        started.append(Server(database, base_env | (env or {}), **options))
        return started[-1]

    yield start_process
    for server in started:
        server.close()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """One server for the tests that do not change its global state, to save a start per test."""
    home = tmp_path_factory.mktemp("shared")
    server = Server(home / "workbench.sqlite3", clean_environment(home))
    yield server
    server.close()


@pytest.fixture
def workspace(shared_server, repo):
    """`repo` as a trusted workspace."""
    shared_server.notifications.clear()
    return shared_server.open(repo)


@pytest.fixture
def cli(database, env, repo):
    """Return a function that runs `workbench` in `repo`, on the test's database."""
    base_env = env | {"WORKBENCH_DATABASE": str(database)}

    def run_cli(*arguments, cwd=repo.path, env=None, input=""):
        command = [*get_workbench_command(), *arguments]
        return subprocess.run(
            command, cwd=cwd, env=base_env | (env or {}), input=input, capture_output=True, text=True
        )

    return run_cli


@pytest.fixture(scope="session")
def skip_unavailable():
    """Return a function that skips a test whose tool is missing. In CI it fails the test."""
    return lambda reason: (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def find_tool(skip_unavailable):
    """Return a function that gives the path of a real tool, such as "nbstripout" or "git-2.44.0"."""
    tools = os.environ.get("WORKBENCH_TEST_TOOLS", os.devnull)
    search_path = [
        os.path.dirname(sys.executable),
        f"{tools}/node_modules/.bin",
        f"{tools}/firefox/bin",
        f"{tools}/gh/bin",
        os.environ["PATH"],
    ]

    def find_path(name):
        path = shutil.which(f"{tools}/{name}/bin/git") or shutil.which(
            name, path=os.pathsep.join(search_path)
        )
        return path or skip_unavailable(f"{name} is not installed. `.ci/install-test-tools` installs it.")

    return find_path


@pytest.fixture
def agent_workspace(server, repo):
    """`repo` as a trusted workspace, on a server of its own that has the scripted agent."""
    add_agent(server)
    return server.open(repo)
