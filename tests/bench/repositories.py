"""The repositories that are measured: generated ones, or a copy of a real one."""

import itertools
import os
import random
import shutil
import subprocess
import time

from tests.bench.client import ContenderError
from tests.support.repo import Repo, clean_environment

WORDS = (
    "account buffer cache client config error event field index input parse queue record result token value"
)
STATUS = ("status", "--porcelain=v2", "--branch", "-z", "--untracked-files=all")


class BenchRepo(Repo):
    """`files` are tracked text files, and `changed` those of them with an uncommitted edit."""

    def prepare_changes(self, files, count):
        self.files = files
        # Git would repack in the background, in the middle of a measurement.
        self.git("config", "gc.auto", "0")
        self.changed = sorted(random.Random(1).sample(files, min(count, len(files))))
        self._edits = itertools.count()
        self.refresh_index()
        for name in self.changed:
            self.edit_file(name)
        return self

    def refresh_index(self):
        """Refresh the index once its mtime can exceed every file's, so that no entry is racily clean."""
        time.sleep(1.1)
        self.git("update-index", "--refresh", "-q", check=False)

    def edit_file(self, name=None):
        """Rewrite one line of `name` to invalidate caches, and return the file name."""
        number = next(self._edits)
        name = name or self.changed[number % len(self.changed)]
        lines = (self / name).read_bytes().split(b"\n")
        lines[len(lines) // 2] = b"edited = %d" % number
        (self / name).write_bytes(b"\n".join(lines))
        return name

    def run_baseline_git(self, *arguments):
        """Run git directly and read its output, as a baseline."""
        command = ["git", "--no-optional-locks", *arguments]
        completed = subprocess.run(
            command, cwd=self.path, env=clean_environment(self.path), capture_output=True
        )
        if completed.stderr and completed.returncode:
            raise ContenderError(completed.stderr.decode()[:120])


def generate_repository(path, file_count, changed_count):
    repo, words, rng = BenchRepo(path), WORDS.split(), random.Random(0)
    lines = [f"    {a}_{b} = {rng.choice(words)}({rng.randrange(1000)})\n" for a in words for b in words]
    names = [
        f"{words[number // 50 % 16]}{number // 800}/{words[number // 50 % 13]}/{rng.choice(words)}_{number}.py"
        for number in range(file_count)
    ]
    stream = [b"commit refs/heads/main\ncommitter Test <test@example.invalid> 0 +0000\ndata 0\n"]
    for name in names:
        text = f"def {rng.choice(words)}():\n{''.join(rng.choices(lines, k=rng.randrange(20, 80)))}".encode()
        stream.append(b"M 100644 inline %b\ndata %d\n%b\n" % (name.encode(), len(text), text))
    repo.git("fast-import", "--quiet", input=b"".join(stream))
    repo.git("reset", "-q", "--hard")
    # The first read of a file writes its access time, which no contender should pay for.
    repo.git("grep", "-c", "def")
    return repo.prepare_changes(names, changed_count)


def copy_repository(source, path, changed_count):
    """Clone `source` to `path`. A plain directory is copied and committed."""
    if os.path.exists(os.path.join(source, ".git")):
        Repo(path.parent / "cloner").git("clone", "-q", source, path)
    else:
        plain_repo = Repo(shutil.copytree(source, path, symlinks=True))
        plain_repo.git("add", "-A")
        plain_repo.git("-c", "gc.auto=0", "commit", "-qm", "Start")
        plain_repo.git("repack", "-adq")
    repo = BenchRepo(path)
    texts = repo.git("grep", "-z", "-I", "-l", "").split("\0")[:-1]
    return repo.prepare_changes(
        [name for name in texts if (repo / name).stat().st_size < 100_000], changed_count
    )
