"""Small random trees, and random edits to them."""

import contextlib
import shutil

from hypothesis import strategies as st

from tests.support.repo import Repo

NAMES = st.sampled_from(["a", "b", "a/b", "d/e", "d/f", "d", "x y", "*", "\u00e9"])
LINES = st.sampled_from(["a\n", "b\n", "\n", "c\r\n", "-- \n", "@@ x\n", "\u65e5\x0c\n", "k\n" * 8])
TEXTS = st.builds(
    lambda lines, tail: "".join(lines) + tail,
    st.lists(LINES, max_size=12),
    st.sampled_from(["", "", "end", "\r"]),
)
TREES = st.dictionaries(NAMES, TEXTS, min_size=1)
ACTIONS = st.sampled_from(
    ["write", "write", "write", "remove", "chmod", "link", "add", "intend", "untrack", "move"]
)
EDITS = st.lists(st.tuples(ACTIONS, NAMES, NAMES, TEXTS), min_size=1, max_size=8)


def clear_path(repo, name):
    for path in (*reversed((repo / name).relative_to(repo.path).parents[:-1]), None):
        target = repo / (path or name)
        if target.is_symlink() or target.is_file():
            target.unlink()
        elif path is None and target.is_dir():
            shutil.rmtree(target)
    (repo / name).parent.mkdir(parents=True, exist_ok=True)


def apply_edit(repo, action, name, other, text):
    literal = f":(literal){name}"
    if action in ("write", "remove", "link"):
        clear_path(repo, name)
    with contextlib.suppress(OSError):
        {
            "write": lambda: repo.write(name, text),
            "remove": lambda: None,
            "chmod": lambda: (repo / name).is_symlink() or (repo / name).chmod(0o755),
            "link": lambda: (repo / name).symlink_to("nowhere"),
            "add": lambda: repo.git("add", "-A", literal, check=False),
            "intend": lambda: repo.git("add", "-N", literal, check=False),
            "untrack": lambda: repo.git("rm", "-r", "--cached", literal, check=False),
            "move": lambda: repo.git("mv", name, other, check=False),
        }[action]()


def build_random_repo(factory, tree, edits):
    repo = Repo(factory.mktemp("random"))
    for name, text in tree.items():
        apply_edit(repo, "write", name, None, text)
    repo.commit()
    for edit in edits:
        apply_edit(repo, *edit)
    return repo
