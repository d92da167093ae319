"""Reads a whole change to find what a reviewer can skip: moved code, generated files and repeated edits."""

import asyncio
import contextlib
import stat
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from core.adapters.git.attribute_files import ATTRIBUTES_FILE_NAME, read_attribute_files
from core.adapters.git.history import find_commit
from core.adapters.git.scratch_repository import read_boolean_attribute
from core.application.diffs.changed_files import FileInput, iter_comparisons, iter_file_inputs
from core.application.diffs.diff_service import TurnDiffs
from core.application.diffs.pager import DiffView
from core.application.runtime.workspace import Workspace
from core.domain.changed_segments import FileSegments, extract_segments
from core.domain.edit_groups import compute_edit_signature
from core.domain.findings.detector import UncheckedFileError
from core.domain.generated_files import apply_attribute, classify_by_content, classify_by_name
from core.domain.moved_code import Move, find_moves
from core.domain.paging import measure_json_bytes
from protocol.analysis import FileAnalysis, GeneratedKind, MovedBlock, MovedBlockEdit, MoveEnd, ReplacedLine
from protocol.errors import WorkbenchError
from protocol.git import FileDiff
from protocol.limits import MAX_PAGE_BYTES
from protocol.paths import from_wire

# A larger item could exceed a page. Its lines are then shown as removed and added.
_MAX_MOVE_JSON_BYTES = MAX_PAGE_BYTES // 2


@dataclass
class _FileSummary:
    """What the analysis keeps of one file. `contents` has both versions of a .gitattributes."""

    diff: FileDiff
    generated: GeneratedKind | None
    signature: str | None = None
    segments: FileSegments | None = None
    contents: tuple[bytes, bytes] = b"", b""


async def analyze_view(
    workspace: Workspace, view: DiffView, commit: str | None, turn_diffs: TurnDiffs | None
) -> list[FileAnalysis | MovedBlock]:
    """Return the generated and grouped files of `view`, then its moves.

    `commit` is set for the diff of a commit, and `turn_diffs` for that of a Turn or checkpoint.
    """
    files: list[_FileSummary] = []
    async for comparisons in iter_comparisons(view, []):
        async for inputs in iter_file_inputs(view.repository, comparisons):
            files += await asyncio.to_thread(_summarize_files, inputs)
    await _apply_attributes(workspace, commit or "HEAD", files)
    authored = [file for file in files if not file.generated]
    moves = await asyncio.to_thread(find_moves, [file.segments for file in authored if file.segments])
    group_sizes = Counter(file.signature for file in authored if file.signature)
    listed = [file for file in files if file.generated or group_sizes[file.signature or ""] > 1]
    diffs = {file.diff.path: file.diff for file in files}
    if turn_diffs:
        paths = {file.diff.path for file in listed} | {
            path for move in moves for path in (move.old_path, move.new_path)
        }
        await turn_diffs.align_fingerprints(workspace, [diffs[path] for path in paths])
    blocks = (_convert_move(move, diffs) for move in moves)
    return [
        *(
            FileAnalysis(
                path=file.diff.path,
                fingerprint=file.diff.fingerprint,
                generated=file.generated,
                edit_group=None if file.generated else file.signature,
            )
            for file in listed
        ),
        *(block for block in blocks if measure_json_bytes(block) <= _MAX_MOVE_JSON_BYTES),
    ]


def _summarize_files(inputs: Sequence[FileInput]) -> list[_FileSummary]:
    summaries = []
    for file_input in inputs:
        diff = file_input.comparison.build_file_diff()
        summary = _FileSummary(diff, None)
        summaries.append(summary)
        if diff.status == "conflicted" or not stat.S_ISREG(int(diff.new_mode or diff.old_mode or "0", 8)):
            continue
        summary.generated = classify_by_name(diff.path, diff.old_mode and (diff.original_path or diff.path))
        with contextlib.suppress(UncheckedFileError):
            if file := file_input.build_changed_file():
                summary.generated = classify_by_content(file)
                summary.segments = extract_segments(file)
                # A note or a rename is a change beyond the lines, which a look at another file does not cover.
                summary.signature = None if diff.notes or diff.original_path else compute_edit_signature(file)
                if _is_attributes_file(diff.path):
                    summary.contents = file.old, file.new
    return summaries


def _is_attributes_file(path: str) -> bool:
    return from_wire(path).rpartition(b"/")[2] == ATTRIBUTES_FILE_NAME


async def _apply_attributes(workspace: Workspace, ref: str, files: Sequence[_FileSummary]) -> None:
    """Update `generated` of `files` by `linguist-generated` before and after the change.

    The .gitattributes files that the change leaves alone are read from the commit `ref`.
    """
    prefix, committed = b"", {}
    # A Turn's workspace need not be a repository.
    with contextlib.suppress(WorkbenchError):
        repository = await workspace.open_git_repository()
        prefix = repository.prefix
        if commit := await find_commit(repository, ref):
            paths = [
                from_wire(path)
                for file in files
                for path in (file.diff.path, file.diff.original_path)
                if path
            ]
            committed = await read_attribute_files(repository, commit, paths)
    old_paths = [prefix + from_wire(file.diff.original_path or file.diff.path) for file in files]
    new_paths = [prefix + from_wire(file.diff.path) for file in files]
    old_files, new_files = dict(committed), dict(committed)
    for file, old_path, new_path in zip(files, old_paths, new_paths, strict=True):
        if _is_attributes_file(file.diff.path):
            old_files[new_path] = file.contents[0] if old_path == new_path else b""
            new_files[new_path] = file.contents[1]
    old_values = await read_boolean_attribute(old_files, "linguist-generated", old_paths)
    new_values = await read_boolean_attribute(new_files, "linguist-generated", new_paths)
    for file, old_path, new_path in zip(files, old_paths, new_paths, strict=True):
        is_always_shown = file.diff.status == "conflicted" or _is_attributes_file(file.diff.path)
        if not is_always_shown:
            file.generated = apply_attribute(
                file.generated, old_values.get(old_path), new_values.get(new_path)
            )


def _convert_move(move: Move, diffs: dict[str, FileDiff]) -> MovedBlock:
    old, new = (
        MoveEnd(path=path, fingerprint=diffs[path].fingerprint, first_line=lines[0], last_line=lines[-1])
        for path, lines in ((move.old_path, move.old_lines), (move.new_path, move.new_lines))
    )
    edits = [
        MovedBlockEdit(
            old_lines=[
                ReplacedLine(
                    line=line.number, text=line.text.removesuffix(b"\r").decode(errors="backslashreplace")
                )
                for line in edit.old
            ],
            new_lines=[line.number for line in edit.new],
            new_line_before=edit.new_line_before,
        )
        for edit in move.edits
    ]
    return MovedBlock(old=old, new=new, edits=edits)
