"""Applies the result of `review/analyze` to a printed diff."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from app_server.cli.context import CommandContext
from core.application.diffs import analysis_service
from protocol.analysis import FileAnalysis, MovedBlock, ReviewAnalyzeParams
from protocol.git import DiffLine, DiffSourceParams, FileDiff

_GENERATED_LABELS = {"lock_file": "lock file", "generated": "generated"}

# A file's path and fingerprint, so that nothing is folded in a file that changed after the analysis.
type _FileKey = tuple[str, str]


class DiffFolds:
    def __init__(self, files: Iterable[FileAnalysis] = (), moves: Iterable[MovedBlock] = ()) -> None:
        self._files = {(file.path, file.fingerprint): file for file in files}
        self._printed_paths: dict[str, str] = {}
        self._moves = defaultdict[_FileKey, list[MovedBlock]](list)
        for move in moves:
            for key in {(end.path, end.fingerprint) for end in (move.old, move.new)}:
                self._moves[key].append(move)
        self._replacements: dict[_FileKey, _MovedLines] = {}

    def find_same_edits(self, files: Iterable[FileDiff]) -> dict[str, str]:
        """Return the fingerprint by path of each file that has the same edit as one of `files`."""
        analyses = filter(None, (self._files.get((file.path, file.fingerprint)) for file in files))
        groups = {analysis.edit_group for analysis in analyses if analysis.edit_group}
        return {file.path: file.fingerprint for file in self._files.values() if file.edit_group in groups}

    def get_fold_reason(self, file: FileDiff, format_path: Callable[[str], str]) -> str | None:
        """Return why the lines of `file` are not printed. The first file asked about in each group is printed."""
        analysis = self._files.get((file.path, file.fingerprint))
        if analysis and analysis.generated:
            return _GENERATED_LABELS[analysis.generated]
        if not analysis or not analysis.edit_group or file.since_viewed:
            return None
        printed_path = self._printed_paths.setdefault(analysis.edit_group, file.path)
        return None if printed_path == file.path else f"same edit as {format_path(printed_path)}"

    def fold_moved_lines(
        self, file: FileDiff, lines: Iterable[DiffLine], format_path: Callable[[str], str]
    ) -> Iterable[DiffLine]:
        """Return `lines` with each end of a move reduced to a note, and at the new end the edits inside it."""
        key = file.path, file.fingerprint
        if file.since_viewed or key not in self._moves:
            return lines
        if key not in self._replacements:
            self._replacements = {key: _MovedLines(file.path, self._moves[key], format_path)}
        return self._replacements[key].fold_lines(lines)


class _MovedLines:
    """The lines of one file to hide and to insert, by the kind of line that has the number, and that number."""

    def __init__(self, path: str, moves: Iterable[MovedBlock], format_path: Callable[[str], str]) -> None:
        self._hidden: set[tuple[str, int | None]] = set()
        self._before = defaultdict[tuple[str, int | None], list[DiffLine]](list)
        self._after = defaultdict[tuple[str, int | None], list[DiffLine]](list)
        for move in moves:
            for kind, end, direction, other in (
                ("deletion", move.old, "to", move.new),
                ("addition", move.new, "from", move.old),
            ):
                if end.path != path:
                    continue
                self._hidden.update((kind, number) for number in range(end.first_line, end.last_line + 1))
                note = (
                    f"~ {end.last_line - end.first_line + 1:,} lines moved {direction} {format_path(other.path)}:"
                    f"{other.first_line}, {'edited' if move.edits else 'unchanged'}"
                )
                self._before[kind, end.first_line].append(
                    DiffLine(kind="meta", text=note, oldLine=None, newLine=None)
                )
            for edit in move.edits if move.new.path == path else ():
                self._hidden.difference_update(("addition", number) for number in edit.new_lines)
                is_at_start = edit.new_line_before < move.new.first_line
                (self._before if is_at_start else self._after)[
                    "addition", edit.new_line_before + is_at_start
                ] += (
                    DiffLine(kind="deletion", text=old.text, oldLine=old.line, newLine=None)
                    for old in edit.old_lines
                )

    def fold_lines(self, lines: Iterable[DiffLine]) -> Iterator[DiffLine]:
        for line in lines:
            old_key, new_key = ("deletion", line["oldLine"]), ("addition", line["newLine"])
            yield from self._before.get(old_key, []) + self._before.get(new_key, [])
            if (line["kind"], line["newLine"] or line["oldLine"]) not in self._hidden:
                yield line
            yield from self._after.get(new_key, [])


async def read_folds(context: CommandContext, source: DiffSourceParams) -> DiffFolds:
    params = ReviewAnalyzeParams(**{name: getattr(source, name) for name in DiffSourceParams.model_fields})
    pages = [page async for page in context.client.iter_pages(analysis_service.analyze_change, params)]
    return DiffFolds(
        (file for page in pages for file in page.files), (move for page in pages for move in page.moves)
    )
