"""Builds the context that precedes a prompt: the Turns and reverts that the agent's session lacks."""

import asyncio
from typing import NamedTuple

from core.adapters.checkpoints.store import CheckpointStore
from core.adapters.store.database import Database
from core.adapters.store.undo_store import UndoStore
from protocol.conversation import Turn

_MAX_CONTEXT_TURNS = 10
_MAX_MESSAGE_CHARS = 1500
_MAX_UNDO_SEQUENCE = 2**62


class PreviousSession(NamedTuple):
    """An agent's latest ACP session in a Thread. `last_context_turn` is the last Turn that sent it context."""

    id: str
    is_same_directory: bool
    last_context_turn: Turn | None


class PromptContextBuilder:
    def __init__(self, database: Database, checkpoint_store: CheckpointStore, undo_store: UndoStore) -> None:
        self._database = database
        self._checkpoint_store = checkpoint_store
        self._undo_store = undo_store

    async def find_previous_session(self, turn: Turn, root: bytes) -> PreviousSession | None:
        """Return the latest session of `turn.agent` in the Thread of `turn`, whose workspace is now `root`."""
        turns = self._database.turns
        if (latest := turns.find_latest_session(turn.thread_id, turn.agent)) is None:
            return None
        last_turn_id, session_id = latest
        record = await asyncio.to_thread(self._checkpoint_store.read_record, last_turn_id)
        last_context_turn = turns.find_last_context_turn(turn.thread_id, turn.agent, session_id)
        return PreviousSession(session_id, record is not None and record.root == root, last_context_turn)

    async def build_prompt_context(
        self, turn: Turn, root: bytes, last_context_turn: Turn | None
    ) -> list[str]:
        """Return at most one text block that summarizes the Turns and reverts after `last_context_turn`."""
        # An agent recognizes a slash command only at the start of a prompt.
        if turn.prompt.startswith("/"):
            return []
        turns, paragraphs = self._database.turns, []
        missing_turns = turns.list_agent_turns(
            turn.thread_id,
            after=last_context_turn.ordinal if last_context_turn else 0,
            before=turn.ordinal,
            limit=_MAX_CONTEXT_TURNS,
        )
        for earlier_turn in missing_turns:
            answer = self._database.items.find_last_assistant_message(earlier_turn.id)
            paragraphs.append(f"The user asked: {earlier_turn.prompt[:_MAX_MESSAGE_CHARS]}")
            paragraphs += [f"The answer was: {answer.payload['text'][:_MAX_MESSAGE_CHARS]}"] if answer else []
        reverted = turns.list_reverted_prompts(turn.thread_id)
        if reverted and (paragraphs or last_context_turn):
            entries, _ = await asyncio.to_thread(self._undo_store.list_entries, root, _MAX_UNDO_SEQUENCE, 100)
            since = (last_context_turn and last_context_turn.started_at) or ""
            paragraphs += [
                f"The user reverted the changes to {', '.join(entry.paths)} made for: {reverted[entry.id][:200]}"
                for entry in reversed(entries)
                if entry.id in reverted and not entry.undone_by and entry.created_at > since
            ]
        return (
            ["\n\n".join(["Earlier in this conversation:", *paragraphs, "Now the user asks:\n"])]
            if paragraphs
            else []
        )
