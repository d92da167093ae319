"""The refusal of a request while the index has unmerged paths."""

from collections.abc import Iterable

from core.domain.git.status import StatusRecord
from core.domain.paths import format_path_list
from protocol.errors import WorkbenchError
from protocol.paths import to_wire

_MAX_LISTED_PATHS = 100


def reject_unmerged_records(records: Iterable[StatusRecord]) -> None:
    """Raise CONFLICT if any of `records` is unmerged."""
    if paths := [record.path for record in records if record.conflicted]:
        raise WorkbenchError(
            "CONFLICT",
            f"Conflicts remain in {format_path_list(paths)}. Use `workbench resolve`, or edit and "
            "`workbench stage` each file.",
            reason="conflicts_remain",
            details={"paths": list(map(to_wire, paths[:_MAX_LISTED_PATHS])), "pathCount": len(paths)},
        )
