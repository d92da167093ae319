"""Each tab's main flow in Firefox."""

import pytest

from tests.desktop.flows import FLOWS, prepare_project
from tests.desktop.webdriver import open_firefox_window
from tests.fakes.sample import github, projects  # noqa: F401
from tests.inspector.driver import BUILT_PAGE, Inspector
from tests.support.repo import clean_environment


@pytest.fixture(scope="module")
def window(find_tool, skip_unavailable, tmp_path_factory):
    if not BUILT_PAGE.exists():
        skip_unavailable("The Inspector is not built: run `make inspector`")
    home = tmp_path_factory.mktemp("firefox")
    with open_firefox_window(
        find_tool("geckodriver"), find_tool("firefox"), clean_environment(home), home
    ) as window:
        yield window


@pytest.mark.parametrize("flow", FLOWS)
def test_main_flow(flow, window, database, env, repo, server, github):  # noqa: F811
    prepare_project(repo, server)
    with Inspector(None, database, env) as inspector:
        window.open_url(inspector.serve(repo, env=github.get_environment()))
        flow(window, repo)
