"""Decides which files of a change a tool wrote, so that a reviewer need not read them.

Evidence counts only if it was there before the change. Otherwise a change could hide itself.
"""

import re

from core.domain.changed_file import ChangedFile
from protocol.analysis import GeneratedKind

_LOCK_FILE_NAMES = {
    *("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"),
    *("deno.lock", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml", "pixi.lock"),
    *("conda-lock.yml", "Cargo.lock", "go.sum", "go.work.sum", "Gemfile.lock", "composer.lock", "mix.lock"),
    *("pubspec.lock", "Podfile.lock", "Package.resolved", "packages.lock.json", "gradle.lockfile"),
    *("flake.lock", ".terraform.lock.hcl", "MODULE.bazel.lock"),
}
_GENERATED_SUFFIXES = (
    *(".min.js", ".min.css", ".js.map", ".css.map"),
    *("_pb2.py", "_pb2.pyi", "_pb2_grpc.py", ".pb.go", ".pb.cc", ".pb.h"),
)
_HEADER_BYTES = 1000
_MARKER_PATTERN = re.compile(
    rb"^[ \t]*(?://|#|/?\*+|--|<!--)[ \t]*(?:Code generated .* DO NOT EDIT\b|@generated\b"
    rb"|(?i:(?:this (?:file|code) (?:is|was) )?(?:automatically |auto-?)?@?generated\b.*\bdo not (?:edit|modify)))",
    re.MULTILINE,
)


def classify_by_name(path: str, old_path: str | None) -> GeneratedKind | None:
    """Return the kind that a file's name implies. `old_path` is None for an added file."""
    if all(name.rpartition("/")[2] in _LOCK_FILE_NAMES for name in (path, old_path or path)):
        return "lock_file"
    is_generated = old_path and old_path.endswith(_GENERATED_SUFFIXES) and path.endswith(_GENERATED_SUFFIXES)
    return "generated" if is_generated else None


def classify_by_content(file: ChangedFile) -> GeneratedKind | None:
    """Return the kind that the name of `file` implies, or a generator's comment at the top of both versions."""
    versions = [file.old] if file.is_deleted else [file.old, file.new]
    if kind := classify_by_name(file.path, None if file.is_added else file.old_path):
        return kind
    has_marker = all(_MARKER_PATTERN.search(content, 0, _HEADER_BYTES) for content in versions)
    return "generated" if has_marker else None


def apply_attribute(kind: GeneratedKind | None, old: bool | None, new: bool | None) -> GeneratedKind | None:
    """Return `kind` as overridden by `linguist-generated` before and after the change, where None is unspecified."""
    if old is False or new is False:
        return None
    return kind or ("generated" if old and new else None)
