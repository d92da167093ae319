"""Formats a checkpoint for the terminal."""

from datetime import datetime

from app_server.cli.output import Colorizer
from protocol.checkpoint import Checkpoint, CheckpointReason

_REASON_LABELS: dict[CheckpointReason, str] = {
    "turn_start": "Turn start",
    "turn_end": "Turn end",
    "tool": "before tool",
    "edit": "after edits",
    "manual": "on request",
    "restore": "before restore",
}


def format_checkpoint(checkpoint: Checkpoint, colorize: Colorizer) -> str:
    local_time = datetime.fromisoformat(checkpoint.created_at).astimezone()
    return (
        f"{colorize(checkpoint.id, 'yellow')}  {local_time:%Y-%m-%d %H:%M:%S}  {_REASON_LABELS[checkpoint.reason]:<14}"
        f"  {colorize(checkpoint.label or checkpoint.turn_id or '')}"
    ).rstrip()
