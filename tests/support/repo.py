"""Real repositories for tests."""

import os
import stat
import subprocess
from pathlib import Path

IDENTITY = {
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.invalid",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.invalid",
}


def clean_environment(home):
    """Return an environment without the developer's git config, credentials or Workbench data."""
    kept = ("PATH", "TMPDIR", "PYTHONPYCACHEPREFIX", "LD_LIBRARY_PATH")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    return environment | IDENTITY | {"HOME": str(home), "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}


class Repo:
    """A real git repository. File names and contents may be str or bytes."""

    def __init__(self, path, *init_options):
        self.path = Path(os.path.realpath(path))
        self.path.mkdir(parents=True, exist_ok=True)
        if not (self.path / ".git").exists():
            self.git("init", "-q", "-b", "main", *init_options)

    def __truediv__(self, name):
        return self.path / os.fsdecode(name)

    def git(self, *arguments, check=True, input=None, exact=False):
        environment = clean_environment(os.devnull)
        done = subprocess.run(
            ["git", *arguments], cwd=self.path, env=environment, capture_output=True, input=input
        )
        assert done.returncode == 0 or not check, done.stderr.decode()
        return os.fsdecode(done.stdout).removesuffix("" if exact else "\n")

    def write(self, name, content, mode=None):
        file = self / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        if mode is not None:
            file.chmod(mode)
        return file

    def read(self, name):
        return (self / name).read_bytes().decode()

    def commit(self, files=None, message="Change"):
        for name, content in (files or {}).items():
            self.write(name, content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def prune_objects(self):
        """Delete every object that no ref or index holds."""
        self.git("reflog", "expire", "--expire=now", "--all")
        self.git("gc", "-q", "--prune=now")

    def get_status(self):
        """Return the porcelain v1 status, one string per entry."""
        output = self.git("--no-optional-locks", "status", "--porcelain", "-z", "-uall")
        return output.split("\0")[:-1]

    def take_snapshot(self):
        """Return all that an undo must restore: the tree with its modes, the index and the git status."""
        tree = {}
        for directory, subdirectories, files in os.walk(self.path):
            subdirectories[:] = [name for name in subdirectories if name != ".git"]
            for path in (Path(directory, name) for name in (*subdirectories, *files) if name != ".git"):
                mode = path.lstat().st_mode
                content = (
                    os.readlink(path)
                    if stat.S_ISLNK(mode)
                    else path.read_bytes()
                    if stat.S_ISREG(mode)
                    else None
                )
                tree[str(path.relative_to(self.path))] = (oct(mode), content)
        return {
            "tree": tree,
            "index": self.git("ls-files", "-z", "--stage", "-v"),
            "status": self.get_status(),
        }
