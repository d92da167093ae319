"""Page object for the Changes tab."""


def make_numbered_lines(line_count, **replacements):
    """Return `line_count` lines of the form `line N`. `_3="x"` replaces the text of line 3."""
    return "".join(
        replacements.get(f"_{number}", f"line {number}") + "\n" for number in range(1, line_count + 1)
    )


class ChangesTab:
    def __init__(self, page):
        self.page = page
        self.diff = page.get_by_role("region", name="Diff")
        self.files = page.get_by_role("list", name="Changed files").get_by_role("listitem")
        self.toasts = page.get_by_role("region", name="Notifications")

    def get_button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def get_file_header(self, path):
        return self.diff.get_by_role("group", name=path, exact=True)

    def get_hunk(self, path, number):
        return self.diff.get_by_role("group", name=f"Hunk {number} of {path}")

    def get_line(self, text):
        return self.diff.locator(".diff-line").filter(has=self.page.get_by_text(text, exact=True))

    def select_line(self, text, *modifiers):
        self.get_line(text).locator(".changes-gutter").click(modifiers=list(modifiers))

    def choose_menu_item(self, menu, item):
        self.page.get_by_role("button", name=menu).click()
        self.page.get_by_role("menu").get_by_text(item).click()

    def confirm_dialog(self, action):
        self.page.get_by_role("alertdialog").get_by_role("button", name=action, exact=True).click()

    def click_undo(self):
        self.toasts.get_by_role("button", name="Undo").last.click()

    def add_comment(self, text, body):
        self.get_line(text).hover()
        self.get_line(text).get_by_role("button", name="Comment on this line").click()
        self.page.keyboard.type(body)
        self.page.keyboard.press("Control+Enter")
        self.diff.get_by_role("article").filter(has_text=body).wait_for()
