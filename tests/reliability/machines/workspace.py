"""The base state machine: a repository with filters and ignored files, and the recoverability invariant."""

import itertools
import os
import shutil
import subprocess

from hypothesis import note
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.support.random_edits import ACTIONS, NAMES, TEXTS, TREES, apply_edit, build_random_repo
from tests.support.repo import clean_environment
from tests.support.server import ServerError

INDEXES = st.integers(0, 1000)
EDIT_LISTS = st.lists(st.tuples(ACTIONS, NAMES, NAMES, TEXTS), min_size=1, max_size=4)
PLAIN_FILE, NOTEBOOK, LFS_FILE = FIXTURE_FILES = ("config.txt", "notes.nb", "table.csv")
IGNORED_FILE = "data/input.txt"
# The notebook's clean filter removes lines with this prefix, as nbstripout removes cell outputs.
HIDDEN_PREFIX = "output"
_LINE_COUNT = 24


def collect_garbage(repo):
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")


def get_file_contents(snapshot):
    """Return the non-empty file contents and symlink targets in a `Repo.take_snapshot`."""
    return {os.fsencode(content) for _, content in snapshot["tree"].values() if content}


def select_item(items, index):
    return list(items)[index % len(items)] if items else None


class WorkspaceMachine(RuleBasedStateMachine):
    def __init__(self, server, tmp_path_factory):
        super().__init__()
        self.server, self.tmp_path_factory = server, tmp_path_factory
        # For each undo id, the contents that its change made unreachable.
        self.destroyed_contents = {}
        self.serial_numbers = itertools.count()

    @initialize(tree=TREES)
    def create_workspace(self, tree):
        self.repo = repo = build_random_repo(self.tmp_path_factory, tree, [])
        repo.git("config", "filter.strip.clean", f"sed /^{HIDDEN_PREFIX}/d")
        repo.git("config", "filter.strip.smudge", "cat")
        repo.git("lfs", "install", "--local", "--skip-repo")
        attributes = "*.nb filter=strip\n*.csv filter=lfs diff=lfs merge=lfs -text\n"
        files = {path: self.make_unique_text() for path in (*FIXTURE_FILES, IGNORED_FILE)}
        repo.commit(files | {".gitattributes": attributes, ".gitignore": "data/\n"})
        self.workspace = self.server.open(repo)

    @rule(edits=EDIT_LISTS)
    def edit_externally(self, edits):
        for edit in edits:
            apply_edit(self.repo, *edit)

    def make_unique_text(self, line_count=_LINE_COUNT):
        return "".join(f"line {next(self.serial_numbers)}\n" for _ in range(line_count))

    def edit_file(self, path, repo=None):
        """Add unique lines at both ends of `path`, which gives two hunks, and a hidden line to a notebook."""
        repo = repo or self.repo
        old_text = repo.read(path) if (repo / path).is_file() else self.make_unique_text()
        repo.write(path, self.make_unique_text(1) + old_text + self.make_unique_text(1))
        if path == NOTEBOOK:
            self.add_hidden_line(repo)

    def add_hidden_line(self, repo):
        repo.write(NOTEBOOK, f"{repo.read(NOTEBOOK)}{HIDDEN_PREFIX} {self.make_unique_text(1)}")

    def get_reachable_contents(self, snapshot=None):
        """Return every content in the working tree, the index or a commit."""
        options = (
            "--objects",
            "--no-object-names",
            "--filter=object:type=blob",
            "--all",
            "--indexed-objects",
        )
        batch = subprocess.check_output(
            ["git", "cat-file", "--batch=%(objecttype) %(objectsize)"],
            input=f"{self.repo.git('rev-list', *options)}\n".encode(),
            cwd=self.repo.path,
            env=clean_environment(os.devnull),
        )
        contents = get_file_contents(snapshot or self.repo.take_snapshot())
        while batch:
            header, batch = batch.split(b"\n", 1)
            object_type, size = header.split()
            if object_type == b"blob":
                contents.add(batch[: int(size)])
            batch = batch[int(size) + 1 :]
        return contents - {b""}

    def apply_change(self, method, workspace=None, run_gc=False, **params):
        """Call `method`, and return its result, or None if it is refused.

        A refusal must change nothing. Undo and redo must be exact, with `run_gc` also after `git gc`.
        """
        before, head = self.repo.take_snapshot(), self.repo.git("rev-parse", "HEAD")
        reachable_before = self.get_reachable_contents(before)
        try:
            result = (workspace or self.workspace).call(method, **params)
        except ServerError as error:
            assert error.code != "INTERNAL_ERROR", f"{method} failed with an internal error"
            assert not error.message.startswith("Invalid params"), "A rule sent a malformed request"
            note(f"{method} was refused: {error}")
            result = None
        after = self.repo.take_snapshot()
        if not (result and result["undoId"]):
            assert after == before, f"{method} changed the workspace without an undo entry"
            return result
        undo_id = result["undoId"]
        for action, expected in (("undo", before), ("redo", after)):
            if run_gc:
                collect_garbage(self.repo)
            undo_id = self.workspace.undo(undo_id)
            assert self.repo.take_snapshot() == expected, f"The {action} of {method} is not exact"
        # An entry that moves HEAD applies only while HEAD stays there, so teardown cannot replay it.
        has_moved_head = self.repo.git("rev-parse", "HEAD") != head
        self.destroyed_contents[result["undoId"]] = (
            set() if has_moved_head else reachable_before - self.get_reachable_contents(after)
        )
        return result

    def teardown(self):
        """Check that undo recovers every destroyed content after the tree is wiped and git prunes its objects."""
        for undo_id, contents in self.destroyed_contents.items():
            if contents:
                self.repo.git("read-tree", "--empty")
                for path in self.repo.path.iterdir():
                    if path.name != ".git":
                        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
                collect_garbage(self.repo)
                self.workspace.undo(undo_id, overwrite=True)
                assert contents <= self.get_reachable_contents(), "Undo did not recover destroyed content"
