"""The manifest of an undo entry (the steps of its transaction) and its JSON serialization."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from core.domain.states import FileState, IndexEntry, IndexState, Metadata
from core.domain.undo_context import Span, UndoContext, parse_context, serialize_context
from protocol.paths import from_wire, to_wire


class FileStep(NamedTuple):
    """A change to one path in the working tree.

    `backup` locates the content of `before` in the pack. It is None if there is no content, or a forced change
    skipped the backup. `metadata` is set for a removed file or directory that has no replacement of the same kind
    to inherit it.
    """

    path: bytes
    before: FileState | None
    after: FileState | None
    backup: Span | None = None
    metadata: Metadata | None = None

    @property
    def is_backup_missing(self) -> bool:
        return bool(self.before and self.before.kind != "directory" and self.backup is None)


class IndexStep(NamedTuple):
    """A change to the index entries of one path."""

    path: bytes
    before: IndexState
    after: IndexState


class MoveStep(NamedTuple):
    """A rename. It overwrites nothing, so it needs no backup."""

    source: bytes
    target: bytes


class Manifest(NamedTuple):
    """The steps of one transaction.

    `blobs` locates backups of the blobs that the index referenced, which `git gc` may prune. `merge_bases`
    locates the content of a step's `after`: the base of the three-way merge of its undo with later edits.
    """

    files: list[FileStep]
    staged: list[IndexStep]
    moves: Sequence[MoveStep]
    blobs: dict[str, Span]
    context: UndoContext
    merge_bases: Mapping[bytes, Span] = {}

    def to_json(self) -> str:
        stored = {
            "files": [(to_wire(path), *rest) for path, *rest in self.files],
            "staged": [(to_wire(path), *rest) for path, *rest in self.staged],
            "moves": [list(map(to_wire, move)) for move in self.moves],
            "blobs": self.blobs,
            "context": serialize_context(self.context),
        }
        if self.merge_bases:
            stored["mergeBases"] = {to_wire(path): span for path, span in self.merge_bases.items()}
        return json.dumps(stored, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Manifest:
        stored = json.loads(text)
        return cls(
            [_parse_file_step(*step) for step in stored["files"]],
            [
                IndexStep(from_wire(path), _parse_index_state(before), _parse_index_state(after))
                for path, before, after in stored["staged"]
            ],
            [MoveStep(*map(from_wire, move)) for move in stored["moves"]],
            {oid: Span(*span) for oid, span in stored["blobs"].items()},
            parse_context(stored["context"]),
            {from_wire(path): Span(*span) for path, span in stored.get("mergeBases", {}).items()},
        )


def _parse_file_step(path: str, before: Any, after: Any, backup: Any, metadata: Any = None) -> FileStep:
    return FileStep(
        from_wire(path),
        before and FileState(*before),
        after and FileState(*after),
        backup and Span(*backup),
        metadata and Metadata(*metadata),
    )


def _parse_index_state(stored: list[list[Any]]) -> IndexState:
    return tuple(IndexEntry(*entry) for entry in stored)
