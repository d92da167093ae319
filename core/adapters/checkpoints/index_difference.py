"""Compares the index with the tree of a commit."""

from core.adapters.git.repository import GitRepository


async def list_differing_paths(repository: GitRepository, commit: str | None) -> list[bytes]:
    """List the workspace's paths at which the index differs from `commit`, or from the empty tree for None."""
    options = ("--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none")
    async with repository.git.stream_fields(
        "diff-index", *options, commit or repository.empty_tree, *repository.build_pathspecs()
    ) as batches:
        return [path[len(repository.prefix) :] async for batch in batches for path in batch]
