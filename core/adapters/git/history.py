"""Reads refs and commit history."""

from collections.abc import Collection

from core.adapters.clock import format_timestamp
from core.adapters.git.repository import GitRepository
from protocol.commit import Commit
from protocol.errors import WorkbenchError
from protocol.paths import from_wire, to_wire

_LOG_FORMAT_FIELDS = ("%H", "%P", "%at", "%an", "%ae", "%s", "%b")
_MAX_BODY_CHARS = 10_000
_MAX_REFS = 500


async def find_commit(repository: GitRepository, ref: str) -> str | None:
    """Resolve `ref` to a commit id, or return None. Other commands receive only the id, never a client's ref."""
    if "\0" in ref or ref.startswith(("-", "^")):
        return None
    name = from_wire(ref) + b"^{commit}"
    commit_id = await repository.git.run_text(
        "rev-parse", "--verify", "--quiet", "--end-of-options", name, ok_codes=(0, 1, 128)
    )
    return commit_id if commit_id.isalnum() else None


async def require_commit(repository: GitRepository, ref: str) -> str:
    """Resolve `ref` to a commit id, or raise INVALID_REQUEST."""
    if commit := await find_commit(repository, ref):
        return commit
    raise WorkbenchError(
        "INVALID_REQUEST",
        f"{ref} is not a commit in this repository. Name a branch, tag or commit id, as in `--base main`.",
    )


async def find_merge_base(repository: GitRepository, ref: str) -> str:
    """Return the merge base of `ref` and HEAD. Raise INVALID_REQUEST if there is none."""
    base, head = await require_commit(repository, ref), await require_commit(repository, "HEAD")
    if common_ancestor := await repository.git.run_text("merge-base", base, head, ok_codes=(0, 1)):
        return common_ancestor
    raise WorkbenchError(
        "INVALID_REQUEST", f"{ref} shares no history with HEAD. Name another base, or deepen a shallow clone."
    )


async def read_current_branch(repository: GitRepository) -> str | None:
    """Return the current branch's name without `refs/heads/`, or None for a detached HEAD."""
    ref = await repository.git.run("symbolic-ref", "--quiet", "HEAD", ok_codes=(0, 1))
    return to_wire(ref.removesuffix(b"\n").removeprefix(b"refs/heads/")) or None


async def list_branch_names(repository: GitRepository) -> list[str]:
    """Return local and remote branch names, most recently committed first."""
    names = await repository.git.run(
        "for-each-ref",
        *(
            f"--count={_MAX_REFS}",
            "--sort=-committerdate",
            "--format=%(refname:short)",
            "refs/heads",
            "refs/remotes",
        ),
    )
    return [to_wire(name) for name in names.split(b"\n") if 0 < len(name) < 250]


async def read_commits(
    repository: GitRepository,
    revisions: Collection[str],
    limit: int,
    pathspecs: Collection[bytes] = (b"--",),
) -> list[Commit]:
    """Return up to `limit` commits from `git log`. `revisions` must not be unvalidated client input."""
    return await _read_log(repository, [f"--max-count={limit}", *revisions, *pathspecs])


async def read_listed_commits(repository: GitRepository, commit_ids: Collection[str]) -> list[Commit]:
    """Return the commits `commit_ids`, in that order."""
    return await _read_log(repository, ["--no-walk=unsorted", *commit_ids, "--"]) if commit_ids else []


async def list_log_commit_ids(
    repository: GitRepository, revisions: Collection[str], limit: int, skip: int, pathspecs: Collection[bytes]
) -> list[str]:
    """Return the ids of up to `limit` commits after the first `skip`, in the order of `read_commits`."""
    output = await repository.git.run(
        "rev-list", f"--max-count={limit}", f"--skip={skip}", *revisions, *pathspecs
    )
    return output.decode().split()


async def _read_log(repository: GitRepository, arguments: Collection[str | bytes]) -> list[Commit]:
    """Run `git log` with `arguments`. Each other option overrides a git setting that would alter the output."""
    commits: list[Commit] = []
    row: list[str] = []
    async with repository.git.with_overrides(config={"log.follow": "false"}).stream_fields(
        "log",
        *(
            "-z",
            "--no-show-signature",
            "--no-color",
            "--no-patch",
            "--encoding=UTF-8",
            f"--format={'%x00'.join(_LOG_FORMAT_FIELDS)}",
        ),
        *arguments,
        max_field_bytes=4 * _MAX_BODY_CHARS,
    ) as batches:
        async for fields in batches:
            for field in fields:
                row.append(field.decode("utf-8", "replace"))
                if len(row) == len(_LOG_FORMAT_FIELDS):
                    commits.append(_parse_commit(*row))
                    row.clear()
    return commits


async def read_commit(repository: GitRepository, commit: str) -> Commit:
    return (await read_commits(repository, [commit], 1))[0]


def _parse_commit(
    oid: str, parents: str, unix_seconds: str, author_name: str, author_email: str, subject: str, body: str
) -> Commit:
    return Commit(
        id=oid,
        parents=parents.split(),
        subject=subject[:1000],
        body=body[:_MAX_BODY_CHARS].rstrip(),
        author_name=author_name[:200],
        author_email=author_email[:200],
        authored_at=format_timestamp(
            int(unix_seconds) if unix_seconds.isdigit() and len(unix_seconds) < 12 else 0
        ),
    )


async def read_tree_id(repository: GitRepository, commit: str) -> str:
    """Return the object id of the root tree of `commit`."""
    return await repository.git.run_text("rev-parse", f"{commit}^{{tree}}")
