"""The Inspector in Chromium, served by the real `workbench open`."""

import contextlib
import gzip
import subprocess
from pathlib import Path

from playwright.sync_api import expect

from tests.support.server import TIMEOUT_SECONDS, Server, get_workbench_command

ROOT = Path(__file__).parents[2]
BUILT_PAGE = ROOT / "app_server/inspector/index.html"
AXE = ROOT / "desktop/node_modules/axe-core/axe.min.js"
REPORT_CSP_SCRIPT = """addEventListener("securitypolicyviolation",
    (event) => console.error(`CSP: ${event.violatedDirective} blocked ${event.blockedURI}`))"""
EXPOSE_SOCKET_SCRIPT = """WebSocket = class extends WebSocket {
    constructor(url) { super(url); window.lastSocket = this; }
}"""


def get_gzipped_sizes(urls):
    """Return the gzipped size in KiB of each built script among `urls`, by file name."""
    names = [url.rpartition("/")[2] for url in urls if url.endswith(".js")]
    return {
        name: len(gzip.compress((BUILT_PAGE.parent / "assets" / name).read_bytes())) / 1024 for name in names
    }


class Inspector(contextlib.ExitStack):
    def __init__(self, browser, database, env):
        super().__init__()
        self.browser = browser
        self.database = database
        self.env = env | {"WORKBENCH_DATABASE": str(database)}
        self.problems = []
        self.wrapper = []

    def serve(self, directory, *options, env=None):
        """Start `workbench open` on `directory`, and return its URL."""
        command = [
            *self.wrapper,
            *get_workbench_command(),
            "open",
            "--no-browser",
            *options,
            str(getattr(directory, "path", directory)),
        ]
        self.process = self.enter_context(
            subprocess.Popen(command, env=self.env | (env or {}), stdout=subprocess.PIPE, text=True)
        )
        self.callback(self.process.wait, TIMEOUT_SECONDS)
        self.callback(self.process.terminate)
        if hasattr(self, "page"):
            # On exit, close the page before this server, or its reconnect attempt logs a console error.
            self.callback(self.page.close)
        return self.process.stdout.readline().strip()

    def new_page(self, width=1400, height=900, theme="light"):
        context = self.browser.new_context(
            viewport={"width": width, "height": height},
            color_scheme=theme,
            reduced_motion="reduce",
            permissions=["clipboard-read", "clipboard-write"],
        )
        self.callback(context.close)
        context.add_init_script(REPORT_CSP_SCRIPT)
        context.add_init_script(EXPOSE_SOCKET_SCRIPT)
        self.page = context.new_page()
        self.page.on("console", lambda line: line.type == "error" and self.problems.append(line.text))
        self.page.on("pageerror", lambda error: self.problems.append(error.stack or error.message))
        return self.page

    def open(self, directory, tab=None, trusted=True, env=None, **page_options):
        """Open `directory` (a path or Repo), set `page`, `url`, `project` and `thread`; return the page."""
        server = Server(self.database, self.env)
        with contextlib.closing(server):
            opened = server.call("workspace/open", path=str(getattr(directory, "path", directory)))
            self.project, self.thread = opened["project"], opened["thread"]
            if trusted:
                server.call("project/update", projectId=self.project["id"], trustState="trusted")
        self.url = self.serve(directory, env=env)
        page = self.new_page(**page_options)
        page.goto(self.url)
        expect(page.get_by_role("heading", level=1)).to_contain_text(self.project["displayName"])
        if tab:
            self.show_tab(tab)
        return page

    def show_tab(self, title):
        self.page.get_by_role("tablist", name="Views").get_by_role("tab", name=title).click()

    def run_command(self, title):
        self.page.keyboard.press("Control+Shift+P")
        palette = self.page.get_by_role("dialog", name="Commands")
        palette.get_by_role("combobox").fill(title)
        palette.get_by_role("option", name=title).first.click()

    def drop_connection(self):
        """Close the WebSocket to simulate a crash. The page reconnects to a new session."""
        self.page.evaluate("lastSocket.close()")

    def read_clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def check_accessibility(self):
        """Fail on any serious or critical axe violation."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())
        violations = self.page.evaluate(
            "axe.run({resultTypes: ['violations']}).then((all) => all.violations)"
        )
        serious = [
            f"{violation['id']}: {node['html'][:200]}\n{node['failureSummary']}"
            for violation in violations
            for node in violation["nodes"]
            if node["impact"] in ("serious", "critical")
        ]
        assert not serious, "\n".join(serious[:10])
