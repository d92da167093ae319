"""Thins the timeline with age, and keeps the store within its limits. Every function blocks."""

import time

from core.adapters.checkpoints.database import CheckpointDatabase
from protocol.turn import CHECKPOINT_RETENTION_DAYS, MAX_CHECKPOINT_STORE_BYTES

_HOUR_SECONDS = 3600
_DAY_SECONDS = 24 * _HOUR_SECONDS
# From each minimum age on, only the last automatic checkpoint of each interval is retained: (age, interval).
_THINNING_TIERS = ((7 * _DAY_SECONDS, _DAY_SECONDS), (_DAY_SECONDS, _HOUR_SECONDS), (2 * _HOUR_SECONDS, 600))
_IS_AUTOMATIC = "reason IN ('tool', 'edit')"


def needs_pruning(database: CheckpointDatabase) -> bool:
    pruned_at: float = database.run_query("SELECT pruned_at FROM upkeep")[0][0]
    return time.time() - pruned_at > _HOUR_SECONDS or _is_over_limit(database)


def prune_checkpoints(database: CheckpointDatabase) -> None:
    """Delete expired and thinned checkpoints. While the store exceeds its size limit, delete the oldest
    automatic checkpoints, and then the least recently used of everything else.

    No capture may be in progress: its new blobs would appear unreferenced.
    """
    now = time.time()
    with database.begin_write():
        database.run_query("UPDATE upkeep SET pruned_at = ?", now)
        for min_age, interval in _THINNING_TIERS:
            rows = database.run_query(
                f"SELECT sequence FROM checkpoints WHERE {_IS_AUTOMATIC} AND created_at < ?1 AND sequence NOT IN"
                f" (SELECT max(sequence) FROM checkpoints WHERE {_IS_AUTOMATIC} AND created_at < ?1"
                " GROUP BY workspace, CAST(created_at / ?2 AS INTEGER))",
                now - min_age,
                interval,
            )
            _delete_checkpoints(database, rows)
        _delete_unused_since(database, now - CHECKPOINT_RETENTION_DAYS * _DAY_SECONDS)
        automatic = database.run_query(f"SELECT sequence FROM checkpoints WHERE {_IS_AUTOMATIC} ORDER BY 1")
        while _is_over_limit(database) and len(automatic) > 1:
            _delete_checkpoints(database, automatic[: len(automatic) // 2])
            automatic = automatic[len(automatic) // 2 :]
            _delete_unreferenced_content(database)
        # Evict the older half until the store fits, but never the most recently used entry.
        use_times = database.run_query(
            "SELECT used_at FROM turns UNION SELECT created_at FROM checkpoints"
            " UNION SELECT used_at FROM workspaces ORDER BY 1"
        )
        while _is_over_limit(database) and len(use_times) > 1:
            use_times = use_times[len(use_times) // 2 :]
            _delete_unused_since(database, use_times[0][0])


def _delete_checkpoints(database: CheckpointDatabase, rows: list[tuple[int]]) -> None:
    """Delete the checkpoints whose sequences are `rows`, merging the deltas of each into its predecessor's."""
    for sequence in sorted(row[0] for row in rows):
        predecessor = database.run_query(
            "SELECT max(sequence) FROM checkpoints WHERE sequence < ?1"
            " AND workspace = (SELECT workspace FROM checkpoints WHERE sequence = ?1)",
            sequence,
        )[0][0]
        if predecessor:
            database.run_query(
                "INSERT OR IGNORE INTO reverse_deltas SELECT ?, path, entry FROM reverse_deltas WHERE checkpoint = ?",
                predecessor,
                sequence,
            )
        database.run_query("DELETE FROM checkpoints WHERE sequence = ?", sequence)


def _delete_unused_since(database: CheckpointDatabase, cutoff_time: float) -> None:
    database.run_query("DELETE FROM turns WHERE used_at < ? AND state != 'open'", cutoff_time)
    database.run_query(
        "DELETE FROM turns WHERE used_at < ?", time.time() - CHECKPOINT_RETENTION_DAYS * _DAY_SECONDS
    )
    database.run_query(
        "DELETE FROM workspaces WHERE used_at < ? AND path NOT IN (SELECT root FROM turns WHERE state = 'open')",
        cutoff_time,
    )
    query = (
        "SELECT sequence FROM checkpoints WHERE created_at < ?"
        " AND sequence < (SELECT max(sequence) FROM checkpoints)"
    )
    _delete_checkpoints(database, database.run_query(query, cutoff_time))
    _delete_unreferenced_content(database)


def _delete_unreferenced_content(database: CheckpointDatabase) -> None:
    database.run_query(
        "DELETE FROM documents WHERE digest IN (SELECT digest FROM documents"
        " EXCEPT SELECT ignored_document FROM checkpoints EXCEPT SELECT repository_document FROM checkpoints"
        " EXCEPT SELECT ignored_document FROM workspaces EXCEPT SELECT repository_document FROM workspaces"
        " EXCEPT SELECT start_ignored_document FROM turns EXCEPT SELECT end_ignored_document FROM turns)"
    )
    database.run_query(
        "DELETE FROM blobs WHERE oid IN (SELECT oid FROM blobs EXCEPT SELECT substr(entry, -64) FROM files"
        " EXCEPT SELECT substr(at_start, -64) FROM steps EXCEPT SELECT substr(at_end, -64) FROM steps"
        " EXCEPT SELECT substr(entry, -64) FROM reverse_deltas EXCEPT SELECT oid FROM document_blobs"
        " EXCEPT SELECT oid FROM staged_blobs)"
    )


def _is_over_limit(database: CheckpointDatabase) -> bool:
    query = (
        "SELECT (page_count - freelist_count) * page_size"
        " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    return int(database.run_query(query)[0][0]) > MAX_CHECKPOINT_STORE_BYTES
