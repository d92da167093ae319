"""Human-readable diff output."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from typing import TextIO

from app_server.cli.diff_folds import DiffFolds
from app_server.cli.output import Color, Colorizer, format_file_count, print_json
from protocol.git import FileDiff, GitDiffResult

_LINE_STYLES: dict[str, tuple[str, Color | None]] = {
    "addition": ("+", "green"),
    "deletion": ("-", "red"),
    "context": (" ", None),
    "meta": ("", "dim"),
}
_VIEWED_LABELS = {"no": "", "yes": "  (viewed)", "changed": "  (changed since viewed)"}


class DiffWriter:
    """Writes a diff page by page. `stat_only` omits the hunks; `show_hunk_numbers` labels each with its
    index.
    """

    def __init__(
        self,
        output: TextIO,
        colorize: Colorizer,
        format_path: Callable[[str], str],
        *,
        stat_only: bool,
        show_hunk_numbers: bool,
        folds: DiffFolds | None = None,
    ) -> None:
        self._output = output
        self._colorize = colorize
        self._format_path = format_path
        self._folds = folds or DiffFolds()
        self._stat_only = stat_only
        self._show_hunk_numbers = show_hunk_numbers
        self.file_count = self._additions = self._deletions = 0
        self._is_continuation = False

    def write_files(self, files: Iterable[FileDiff]) -> None:
        """Write one page of `files`. A file continued from the previous page gets no second header."""
        for file in files:
            fold_reason = self._folds.get_fold_reason(file, self._format_path)
            if not self._is_continuation:
                self.file_count += 1
                self._additions += file.additions
                self._deletions += file.deletions
                self._output.write(self._format_header(file, fold_reason) + "\n")
            if not self._stat_only and not fold_reason:
                self._output.writelines(line + "\n" for line in self._format_body(file))
            self._is_continuation = file.continues
        self._output.flush()

    def write_summary(self) -> None:
        counts = self._format_line_counts(self._additions, self._deletions)
        summary = f"{format_file_count(self.file_count)} changed, {counts}"
        self._output.write(f"{summary if self.file_count else 'No changes.'}\n")

    def _format_header(self, file: FileDiff, fold_reason: str | None) -> str:
        rename_prefix = f"{self._format_path(file.original_path)} -> " if file.original_path else ""
        counts = "binary" if file.binary else self._format_line_counts(file.additions, file.deletions)
        status = self._colorize(file.status.replace("_", " ").ljust(9), "yellow")
        name = self._colorize(rename_prefix + self._format_path(file.path), "bold")
        label = "  (only what changed since viewed)" if file.since_viewed else _VIEWED_LABELS[file.viewed]
        label += f"  ({fold_reason})" if fold_reason else ""
        return f"{status} {name}  {counts}{self._colorize(label, 'dim')}"

    def _format_line_counts(self, additions: int, deletions: int) -> str:
        return f"{self._colorize(f'+{additions:,}', 'green')} {self._colorize(f'-{deletions:,}', 'red')}"

    def _format_body(self, file: FileDiff) -> Iterator[str]:
        colorize = self._colorize
        if not self._is_continuation:
            yield from (colorize(note, "dim") for note in file.notes)
        for hunk in file.hunks:
            ranges = f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@"
            number = (
                colorize(f" #{hunk.index}", "dim") if file.hunk_scopes and self._show_hunk_numbers else ""
            )
            yield f"{colorize(ranges, 'cyan')}{number} {colorize(hunk.heading)}".rstrip()
            has_mixed_line_endings = (
                len({"crlf" in line for line in hunk.lines if line["kind"] != "meta"}) > 1
            )
            for line in self._folds.fold_moved_lines(file, hunk.lines, self._format_path):
                marker, color = _LINE_STYLES[line["kind"]]
                suffix = (
                    " [cut]" if "cut" in line else "^M" if has_mixed_line_endings and "crlf" in line else ""
                )
                yield colorize(marker + line["text"], color) + colorize(suffix, "dim")
        if not file.continues:
            yield ""


async def print_diff_json(pages: AsyncIterator[GitDiffResult]) -> None:
    """Print all `pages` as one JSON object, joining the parts of a file that spans pages."""
    files: list[FileDiff] = []
    unreadable_paths: list[str] = []
    async for page in pages:
        unreadable_paths += page.unreadable
        for file in page.files:
            if files and files[-1].continues:
                files[-1].hunks += file.hunks
                files[-1].continues = file.continues
            else:
                files.append(file)
    print_json(GitDiffResult(files=files, next_cursor=None, unreadable=unreadable_paths))
