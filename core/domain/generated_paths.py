"""Recognizes build output and caches by their conventional names."""

_DIRECTORY_NAMES = frozenset(
    b"node_modules __pycache__ .venv build dist target obj coverage htmlcov cache .cache .gradle .next .nuxt"
    b" .svelte-kit .turbo .parcel-cache .tox".split()
)
_FILE_SUFFIXES = (
    b".pyc",
    b".o",
    b".class",
    b".tsbuildinfo",
    b".DS_Store",
    b".pid",
    b".swp",
    b".log",
    b".coverage",
)


def is_generated_path(path: bytes) -> bool:
    """Return whether a tool writes the ignored `path`, which ends in a slash if it is a directory."""
    return path.endswith(_FILE_SUFFIXES) or not _DIRECTORY_NAMES.isdisjoint(path.split(b"/")[:-1])
