"""Queries of the `agent_profiles`, `prompt_images` and `queued_prompts` tables."""

import sqlite3
from collections.abc import Iterator

from core.adapters.store.table import Table
from protocol.agent import AgentProfile, PromptImage, QueuedPrompt


class AgentProfileTable(Table[AgentProfile]):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection, "agent_profiles", AgentProfile, ("options", "commands", "selected"))

    def find_in_thread(self, thread_id: str, agent: str) -> AgentProfile | None:
        return self.select_first("WHERE thread_id = ? AND agent = ?", thread_id, agent)

    def replace_in_thread(self, thread_id: str, agent: str, profile: AgentProfile) -> None:
        """Store `profile` in place of any other. The caller holds a transaction."""
        self.delete_where("WHERE thread_id = ? AND agent = ?", thread_id, agent)
        self.insert(profile, thread_id=thread_id, agent=agent)


class PromptImageTable(Table[PromptImage]):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection, "prompt_images", PromptImage)

    def find_in_thread(self, thread_id: str, image_id: str) -> PromptImage | None:
        return self.select_first("WHERE id = ? AND thread_id = ?", image_id, thread_id)


class QueuedPromptTable(Table[QueuedPrompt]):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection, "queued_prompts", QueuedPrompt, ("image_ids",))

    def iter_in_thread(self, thread_id: str) -> Iterator[QueuedPrompt]:
        """Yield the Thread's queued prompts, the oldest first."""
        return self.select_models("WHERE thread_id = ? ORDER BY rowid", thread_id)

    def delete_message(self, thread_id: str, message_id: str) -> bool:
        """Delete a queued prompt, and return whether it existed."""
        return self.delete_where("WHERE thread_id = ? AND message_id = ?", thread_id, message_id) > 0
