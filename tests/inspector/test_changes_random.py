"""A seeded random session: nothing is staged, discarded or committed that the user did not ask for.

A script changes the workspace in the middle of each user action, and the user does not wait for the page to show
that. Every line is unique, so a state is a set of lines, and a request permits a set of added or removed lines.
"""

import collections
import itertools
import random

import pytest
from playwright.sync_api import expect

from tests.inspector.changes_tab import ChangesTab
from tests.support.scale import SCALE

NAMES = ["a.txt", "b.txt", "c.txt"]
ROUND_COUNT = 4
# Every letter that is a shortcut in the Changes tab.
COMMENT = "mod jkt xvcn pus"
# Counts the unanswered requests, and records what was displayed when a hunk's or the commit button was clicked.
OBSERVER_SCRIPT = """
window.pendingIds = new Set();
const { send } = WebSocket.prototype;
const observedSockets = new WeakSet();
WebSocket.prototype.send = function (line) {
    if (!observedSockets.has(this))
        this.addEventListener("message", ({ data }) => pendingIds.delete(JSON.parse(data).id));
    observedSockets.add(this);
    const { id } = JSON.parse(line);
    if (id !== undefined) pendingIds.add(id);
    send.call(this, line);
};
addEventListener("click", ({ target, detail }) => {
    if (detail > 1) return;
    const getText = (line) => line.querySelector(".diff-text").textContent;
    const hunk = target.closest(".changes-hunk-separator")?.parentElement;
    if (hunk) window.clicked = [];
    for (let block = hunk?.nextSibling; block?.querySelector(".diff-line"); block = block.nextSibling)
        clicked.push(...[...block.querySelectorAll("[data-kind=addition], [data-kind=deletion]")].map(getText));
    if (target.closest("[type=submit]")) window.clicked = [target.closest("[type=submit]").textContent];
}, true);
"""


class RandomSession:
    def __init__(self, page, repo, seed):
        self.page, self.repo, self.changes = page, repo, ChangesTab(page)
        self.random, self.line_numbers = random.Random(seed), itertools.count()
        self.effect_counts = collections.Counter()

    def read_state(self):
        return {
            "head": self.repo.git("rev-parse", "HEAD"),
            "index": set(self.repo.git("grep", "--cached", "-h", "").splitlines()),
            "disk": {line for name in NAMES for line in self.repo.read(name).splitlines()},
        }

    def edit_file(self, name):
        lines = self.repo.read(name).splitlines()
        index = self.random.choice([1, len(lines) // 2, len(lines) - 1])
        lines[index : index + self.random.randint(0, 1)] = [f"edit {next(self.line_numbers)}"]
        self.repo.write(name, "\n".join([*lines, ""]))

    def run_script(self):
        """Change the workspace as an agent would, and record the state that the user's action starts from."""
        name, kind = (
            self.random.choice(NAMES),
            self.random.choice(["edit", "edit", "stage", "switch", "none"]),
        )
        if kind == "edit":
            self.edit_file(name)
        elif kind == "stage":
            self.repo.git("add", name)
        elif kind == "switch":
            self.repo.git("stash")
            self.repo.git("switch", "-qC", self.random.choice(["main", "other"]))
            self.repo.git("stash", "pop", "--index", check=False)
        self.before = self.read_state()

    def wait_until_idle(self):
        self.page.wait_for_function("() => !pendingIds.size")

    def double_click_at(self, target):
        """Double-click where `target` is before the script runs. Return what was there at the first click."""
        box = target.bounding_box()
        self.page.evaluate("window.clicked = []")
        self.run_script()
        self.page.mouse.dblclick(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=80)
        return self.page.evaluate("clicked")

    def select_random_line(self):
        lines = self.changes.diff.locator(".diff-line[data-kind=addition]")
        self.random.choice(lines.all()).locator(".changes-gutter").click()
        return self.changes.diff.locator("[data-selected] .diff-text").all_text_contents()

    def confirm_discard(self):
        self.wait_until_idle()
        if self.page.get_by_role("alertdialog").count():
            self.changes.confirm_dialog("Discard")

    # Each action returns the lines that it permits to change in the index or on disk, or whether it permits a commit.

    def stage_hunk(self):
        return {
            "index": self.double_click_at(self.random.choice(self.changes.get_button("Stage hunk").all()))
        }

    def stage_line(self):
        lines = self.select_random_line()
        self.run_script()
        self.page.keyboard.press("s")
        return {"index": lines}

    def discard_line(self):
        lines = self.select_random_line()
        self.run_script()
        self.page.keyboard.press("d")
        self.confirm_discard()
        return {"disk": lines}

    def write_comment(self):
        self.select_random_line()
        self.page.keyboard.type("c" + COMMENT)
        self.run_script()
        self.page.keyboard.type(COMMENT, delay=20)
        self.page.keyboard.press("Control+Enter")
        self.changes.get_button("Review comments: 1 open").click()
        expect(self.page.get_by_role("dialog").get_by_role("paragraph")).to_have_text(COMMENT * 2)
        self.changes.get_button("Delete comment").last.click()
        self.changes.confirm_dialog("Delete")
        expect(self.page.get_by_role("dialog")).to_contain_text("No comments yet")
        self.changes.get_button("Close").click()
        return {}

    def commit_staged(self):
        self.repo.git("add", self.random.choice(NAMES))
        button = self.page.get_by_role("form", name="Commit").locator("[type=submit]")
        expect(button).to_contain_text("staged file")
        self.wait_until_idle()
        label = "".join(self.double_click_at(button))
        self.wait_until_idle()
        committed_paths = self.repo.git("diff", "--name-only", self.before["head"], "HEAD").splitlines()
        assert len(committed_paths) <= int("".join(filter(str.isdigit, label)) or 0), label
        return {
            "head": True,
            "index": self.before["index"] ^ self.before["disk"] if "Stage and" in label else (),
        }

    def run_action(self, action):
        self.page.get_by_label("Commit message").fill("Ready to commit")
        for name in NAMES:
            self.edit_file(name)
        self.changes.diff.get_by_text(f"edit {next(self.line_numbers) - 1}", exact=True).wait_for()
        self.wait_until_idle()
        permitted = action()
        self.wait_until_idle()
        after = self.read_state()
        assert permitted.get("head") or after["head"] == self.before["head"], action
        for part in ("index", "disk"):
            assert after[part] ^ self.before[part] <= set(permitted.get(part, ())), (action, part)
        self.effect_counts.update(part for part in after if after[part] != self.before[part])


@pytest.mark.parametrize("seed", range(SCALE))
def test_nothing_is_staged_discarded_or_committed_unasked(inspector, repo, seed):
    repo.commit({name: "".join(f"{name} {number}\n" for number in range(20)) for name in NAMES})
    # Tall enough to render the whole diff.
    page = inspector.open(repo, width=1000, height=3000)
    page.add_init_script(OBSERVER_SCRIPT)
    page.reload()
    session = RandomSession(page, repo, seed)
    session.changes.get_button("Unstaged").click()
    actions = [
        session.stage_hunk,
        session.stage_line,
        session.discard_line,
        session.write_comment,
        session.commit_staged,
    ]
    for action in session.random.sample(actions * ROUND_COUNT, len(actions) * ROUND_COUNT):
        session.run_action(action)
    # A page that refuses everything would satisfy the rule too.
    assert session.effect_counts["index"], session.effect_counts
    assert session.effect_counts["disk"] + session.effect_counts["head"], session.effect_counts
