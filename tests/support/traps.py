"""A trap program, configured at every point where git can execute a command."""

_HOOKS = (
    *("post-index-change", "reference-transaction", "post-checkout", "pre-auto-gc"),
    *("pre-commit", "commit-msg", "post-merge"),
)
_SETTINGS = (
    *("filter.a=b.c.clean", "filter.a=b.c.smudge", "diff.trap.textconv", "diff.external"),
    *("core.fsmonitor", "core.pager", "gpg.program"),
)


def write_trap(directory):
    """Write a program in `directory` that creates the marker file `trap-executed` there when run."""
    program = directory / "trap"
    program.write_text(f'#!/bin/sh\necho "$0 $*" >> {directory}/trap-executed\ncat\n')
    program.chmod(0o755)
    return program


def install_trap(repo, trap):
    repo.write(".git/info/attributes", "* filter=a=b.c diff=trap\n")
    for key in _SETTINGS:
        repo.git("config", key, str(trap))
    repo.git("config", "filter.a=b.c.required", "true")
    repo.git("config", "log.showSignature", "true")
    for hook in _HOOKS:
        repo.write(f".git/hooks/{hook}", trap.read_text(), mode=0o755)
