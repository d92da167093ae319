"""Random changes to a working tree, for tests of what relies on file events."""

import contextlib
import shutil

NAMES = ["a", "b", "c", "x.log", "build"]
IGNORE_RULES = ["", "*.log\n", "build/\n", "a\n", "*\n!b\n!.gitignore\n", "b/*\n"]


def apply_random_operation(repo, generator):
    def choose_path():
        return "/".join(generator.choices(NAMES, k=generator.randint(1, 3)))

    existing = sorted(path for path in repo.path.rglob("*") if ".git" not in path.parts)
    source, target = generator.choice(existing or [repo / "a"]), choose_path()
    operations = {
        "write": lambda: repo.write(target, str(generator.random())),
        "overwrite": lambda: source.write_text(str(generator.random())),
        "mkdir": lambda: (repo / target).mkdir(parents=True),
        "delete": lambda: shutil.rmtree(source) if source.is_dir() else source.unlink(),
        "move": lambda: source.rename(repo / target),
        "chmod": lambda: source.chmod(generator.choice([0o700, 0o755])),
        "symlink": lambda: (repo / target).symlink_to("missing"),
        "ignore": lambda: (source.parent / ".gitignore").write_text(generator.choice(IGNORE_RULES)),
        "exclude": lambda: repo.write(".git/info/exclude", generator.choice(IGNORE_RULES)),
        "track": lambda: repo.git("-C", str(source.parent), "add", "--force", source.name, check=False),
        "untrack": lambda: repo.git(
            "-C", str(source.parent), "rm", "-rqf", "--cached", source.name, check=False
        ),
        "init": lambda: repo.git("init", "-q", str(source), check=False),
        "deinit": lambda: shutil.rmtree(source / ".git"),
    }
    name = generator.choices(list(operations), [12, 8, 2, 4, 6, 2, 1, 2, 0.5, 4, 3, 1, 2])[0]
    with contextlib.suppress(OSError):
        operations[name]()
    return f"{name} {source.relative_to(repo.path)} {target}"
