"""Applies the user's selected options to an agent's session, and stores what the agent announces."""

from typing import TYPE_CHECKING

from core.adapters.store.database import Database
from protocol.agent import AgentOption, AgentProfile

if TYPE_CHECKING:
    from core.adapters.acp.session import AgentSession


class ProfileSync:
    """Synchronizes the profile of `agent` in a Thread with one open `session`."""

    def __init__(self, database: Database, thread_id: str, agent: str, session: AgentSession) -> None:
        self._database = database
        self._thread_id = thread_id
        self._agent = agent
        self._session = session
        self._applied: dict[str, str] = {}
        self._start_options: list[AgentOption] = []

    async def apply_selection(self) -> list[AgentOption]:
        """Set the selected options. Return those that could not be set, each with its selected `value`."""
        profile = self._database.agent_profiles.find_in_thread(self._thread_id, self._agent)
        selected = profile.selected if profile else {}
        rejected = []
        # The model determines which values the other options have.
        for option in sorted(
            profile.options if profile else [], key=lambda option: option.category != "model"
        ):
            if (value := selected.get(option.id)) is None:
                continue
            self._applied[option.id] = value
            if not await self._session.set_option(option.id, value):
                rejected.append(option.model_copy(update={"value": value}))
        self._start_options = self._session.announcements.list_options()
        return rejected

    def save_profile(self) -> AgentProfile:
        """Store the profile. A selected value follows the session's, as when the agent leaves its plan mode."""
        database, announcements = self._database, self._session.announcements
        current = {option.id: option.value for option in announcements.list_options()}
        with database.transaction():
            stored = database.agent_profiles.find_in_thread(self._thread_id, self._agent)
            # A value that the user selected during the session has not been applied yet.
            selected = {
                option_id: current[option_id] if self._applied.get(option_id) == value else value
                for option_id, value in (stored.selected if stored else {}).items()
                if option_id in current
            }
            profile = AgentProfile(
                options=self._start_options,
                commands=announcements.commands
                if announcements.has_commands.is_set() or not stored
                else stored.commands,
                accepts_images=self._session.accepts_images,
                selected=selected,
            )
            database.agent_profiles.replace_in_thread(self._thread_id, self._agent, profile)
        return profile
