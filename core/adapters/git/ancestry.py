"""Queries of the commit graph. No commit argument may be unvalidated client input."""

from collections.abc import Collection, Iterable

from core.adapters.git.history import find_commit
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError
from protocol.paths import from_wire, to_wire


async def resolve_with_upstream(repository: GitRepository, ref: str) -> dict[str, str]:
    """Return the commit of `ref` and, if it is a local branch, of its upstream, by short name.

    A branch without a configured upstream has `origin/<ref>`. A name that does not resolve is omitted.
    """
    listing = await repository.git.run(
        "for-each-ref", "--format=%(refname) %(objectname) %(upstream)", *_list_branch_refs(ref)
    )
    rows = {name: fields for name, *fields in (to_wire(line).split(" ") for line in listing.splitlines())}
    local_ref, origin_ref = f"refs/heads/{ref}", f"refs/remotes/origin/{ref}"
    if local_ref not in rows:
        commit = await find_commit(repository, ref)
        return {ref: commit} if commit else {}
    commit, upstream = rows[local_ref]
    upstream = upstream or origin_ref
    if upstream in rows:
        upstream_commit: str | None = rows[upstream][0]
    else:
        upstream_commit = None if upstream == origin_ref else await find_commit(repository, upstream)
    # An upstream in `refs/heads` is another local branch, not a newer copy of this one.
    if upstream_commit and upstream.startswith("refs/remotes/"):
        return {ref: commit, upstream.removeprefix("refs/remotes/"): upstream_commit}
    return {ref: commit}


def _list_branch_refs(branch: str) -> list[bytes]:
    name = from_wire(branch).replace(b"\0", b"")
    return [b"refs/heads/" + name, b"refs/remotes/origin/" + name]


async def list_commit_ids(
    repository: GitRepository, included: Iterable[str], excluded: Iterable[str]
) -> list[str]:
    """Return the commits that `included` reach and `excluded` do not, children before parents."""
    revisions = [*included, *(f"^{commit}" for commit in excluded)]
    return (await repository.git.run_text("rev-list", "--topo-order", *revisions, "--")).split()


async def find_common_ancestor(repository: GitRepository, commit: str, others: Collection[str]) -> str | None:
    """Return the merge base of `commit` and a hypothetical merge of `others`, or None if there is none."""
    return await repository.git.run_text("merge-base", commit, *others, ok_codes=(0, 1)) or None


async def is_ancestor(repository: GitRepository, ancestor: str, descendant: str) -> bool:
    return await repository.git.run_text("merge-base", ancestor, descendant, ok_codes=(0, 1, 128)) == ancestor


async def contains_change(repository: GitRepository, descendant: str, commit: str) -> bool:
    """Return whether `descendant` reaches `commit`, or a rebased copy of it, which has the same patch id."""
    try:
        return not (await repository.git.run("cherry", descendant, commit, f"{commit}^")).startswith(b"+")
    except GitCommandError:
        # `git gc` has pruned `commit`.
        return False


async def create_virtual_merge(repository: GitRepository, commit: str, parents: Iterable[str]) -> str:
    """Create an unreferenced commit with the tree of `commit`, whose parents are `commit` and `parents`.

    Merging with it sets the merge base, for which `git merge-tree` has no option before 2.40.
    """
    return await create_unreferenced_commit(
        repository, f"{commit}^{{tree}}", [commit, *parents], "Virtual merge"
    )


async def create_unreferenced_commit(
    repository: GitRepository, tree: str, parents: Iterable[str], message: str
) -> str:
    """Create a commit for internal use. It needs no identity of the user's, and is never signed."""
    identity = {
        f"GIT_{role}_{field}": "workbench" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")
    }
    options = [argument for parent in parents for argument in ("-p", parent)]
    git = repository.git.with_overrides(identity, {"i18n.commitEncoding": "UTF-8"})
    return await git.run_text(
        "commit-tree",
        "--no-gpg-sign",
        *options,
        tree,
        stdin=message.replace("\0", "").encode(errors="replace"),
    )
