"""Page object for the Files tab."""

import re

from playwright.sync_api import expect

from tests.support.server import wait_until


class FilesTab:
    def __init__(self, inspector, repo, **options):
        self.repo = repo
        self.page = page = inspector.open(repo, tab="Files", **options)
        self.tree = page.get_by_role("tree", name="Files")
        self.tabs = page.get_by_role("list", name="Open files")
        self.text = page.locator(".files-editor .view-lines").last
        self.cursor = page.get_by_title("Go to line")

    def get_row(self, name):
        return self.tree.get_by_role("treeitem").filter(has=self.page.get_by_text(name, exact=True))

    def get_button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def submit_quick_open(self, query):
        self.page.keyboard.press("Control+P")
        self.page.get_by_role("combobox", name="Go to file").fill(query)
        self.page.keyboard.press("Enter")

    def open_file(self, query):
        """Open `query` (`path` or `path:line`), and wait until the editor has focus."""
        self.submit_quick_open(query)
        expect(self.page.get_by_role("textbox", name=f"Text of {query.split(':')[0]}")).to_be_focused()

    def expect_text(self, text):
        """Assert that the editor contains `text`. Monaco renders spaces as no-break spaces."""
        expect(self.text).to_contain_text(re.compile(r"\s".join(map(re.escape, text.split(" ")))))

    def submit_dialog(self, text):
        self.page.get_by_role("dialog").get_by_role("textbox").fill(text)
        self.page.keyboard.press("Enter")

    def wait_for_file_content(self, name, content):
        data = content if isinstance(content, bytes) else content.encode()
        wait_until(lambda: (self.repo / name).is_file() and (self.repo / name).read_bytes() == data, 20)
