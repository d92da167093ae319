import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.inspector.driver import BUILT_PAGE, Inspector

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser(skip_unavailable):
    """Launch Chromium for this package only: Playwright's event loop makes `asyncio.run` fail."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        skip_unavailable("Chromium is not on PATH")
    if not BUILT_PAGE.exists():
        skip_unavailable("The Inspector is not built: run `make inspector`")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def inspector(browser, database, env):
    """Yield a driver that shares its database with the `server` and `cli` fixtures."""
    with Inspector(browser, database, env) as driver:
        yield driver
    assert driver.problems == []
