"""Rebuilding a file's new version from git's patch."""

import random

from core.domain.changed_file import ChangedFile, apply_patch


def test_a_patch_gives_the_new_content_and_its_edits(repo):
    rng = random.Random(0)
    lines = ["a\n", "b\n", "c\r\n", "\n", "+\n", "\\\n", *["same\n"] * 8]

    def make_content():
        return ("".join(rng.choices(lines, k=rng.randrange(30))) + rng.choice(["", "", "a"])).encode()

    contents = {f"{index:03}": (make_content(), make_content()) for index in range(200)}
    repo.commit({path: old for path, (old, _) in contents.items()})
    repo.commit({path: new for path, (_, new) in contents.items()})
    for patch in repo.git("diff", "HEAD~", exact=True).encode().split(b"diff --git a/")[1:]:
        old, new = contents[patch[:3].decode()]
        rebuilt, edits = apply_patch(old, patch[patch.index(b"\n@@ ") + 1 :])
        assert rebuilt == new
        file = ChangedFile("a", "a", old, new, edits)
        kept_old = dict(enumerate(file.old_lines, 1)).items() - set(file.iter_removed_lines())
        kept_new = dict(enumerate(file.new_lines, 1)).items() - set(file.iter_added_lines())
        assert [text for _, text in sorted(kept_old)] == [text for _, text in sorted(kept_new)]
