"""Identifies a project by its repository, not its path: checks trust, and detects moves and replacements."""

import os
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from core.adapters.clock import generate_id, get_current_timestamp
from core.adapters.files.path_queries import has_entry, has_target
from core.adapters.git.identity import (
    find_renamed_directory,
    has_default_git_config,
    is_repository_newer,
    read_identity,
    stabilize_identity,
)
from core.adapters.store.database import Database
from core.adapters.store.project_locations import ProjectLocation
from core.application.runtime.records import get_project
from core.domain.project_identity import ProjectIdentity
from protocol.paths import to_wire
from protocol.project import Project, TrustState


class ProjectState(NamedTuple):
    path: bytes
    is_trusted: bool
    # The project was trusted, but the directory at `path` is not the one that was.
    is_replaced: bool = False


class ProjectRegistry:
    """Registers projects and verifies their identity.

    `relocate_project` moves a project's stored data to a new path, or with None to a placeholder path.
    """

    def __init__(
        self, database: Database, relocate_project: Callable[[ProjectLocation, bytes | None], None]
    ) -> None:
        self._database = database
        self._relocate_project = relocate_project

    def verify_project(self, project_id: str) -> ProjectState:
        """Return the project's current path and effective trust. A rename within its parent directory is followed."""
        location = self._database.project_locations.find_by_id(project_id)
        if location is None:
            get_project(self._database, project_id)
        assert location
        current = read_identity(location.path)
        if location.identity is None:
            return (
                self._adopt_directory(location)
                if current
                else ProjectState(location.path, location.is_trust_granted)
            )
        if current and location.identity.matches(current):
            return self._refresh_identity(location, location.identity, current)
        if new_path := find_renamed_directory(location.path, location.identity):
            self._relocate_project(location, new_path)
            return self.verify_project(project_id)
        # Nothing can run from a missing directory, and the project's worktrees must remain usable.
        is_replaced = location.is_trust_granted and has_target(location.path)
        return ProjectState(location.path, location.is_trust_granted and not is_replaced, is_replaced)

    def get_verified_project(self, project_id: str) -> Project:
        """Return the project with its current path and effective `trust_state`."""
        is_trusted = self.verify_project(project_id).is_trusted
        project = get_project(self._database, project_id)
        return project if is_trusted else project.model_copy(update={"trust_state": "untrusted"})

    def bind_identity(self, project_id: str) -> None:
        """Make the directory that is now at the project's path the one that its trust applies to."""
        if location := self._database.project_locations.find_by_id(project_id):
            stabilize_identity(location.path)
            if identity := read_identity(location.path):
                self._database.project_locations.set_identity(project_id, identity)

    def resolve_project(self, directory: bytes) -> str | None:
        """Return the id of the project whose root is `directory`, or None.

        A project that was moved to `directory` is relocated. One that an unrelated repository replaced is displaced.
        """
        locations = self._database.project_locations
        if (current := read_identity(directory)) is None:
            return None
        if occupant := locations.find_by_path(directory):
            self.verify_project(occupant.project_id)
            occupant = locations.find_by_path(directory)
        if occupant and occupant.identity and occupant.identity.matches(current):
            return occupant.project_id
        is_vacant = occupant is None or bool(occupant.identity and occupant.identity.is_unrelated_to(current))
        if moved := self._find_moved_project(current, accept_copy=is_vacant):
            self._relocate_project(moved, directory)
        elif occupant and is_vacant:
            self._relocate_project(occupant, None)
        resolved = locations.find_by_path(directory)
        return resolved.project_id if resolved else None

    def register_project(
        self, directory: bytes, name: str | None = None, trust: TrustState | None = None
    ) -> Project:
        """Return the project at `directory`, creating it if it is new. `name` and `trust` replace its own if given."""
        self.resolve_project(directory)
        projects, path, timestamp = self._database.projects, to_wire(directory), get_current_timestamp()
        with self._database.transaction():
            existing = projects.find_by_path(path)
            project = existing or projects.insert(
                Project(
                    id=generate_id("proj"),
                    canonical_path=path,
                    display_name=os.path.basename(path) or path,
                    trust_state="untrusted",
                    settings={},
                    created_at=timestamp,
                    updated_at=timestamp,
                    last_opened_at=timestamp,
                )
            )
            projects.update(
                project.id,
                display_name=name or project.display_name,
                trust_state=trust or project.trust_state,
                updated_at=timestamp if name or trust else project.updated_at,
                last_opened_at=timestamp,
            )
            if not existing or trust == "trusted":
                self.bind_identity(project.id)
        return self.get_verified_project(project.id)

    def _find_moved_project(self, current: ProjectIdentity, *, accept_copy: bool) -> ProjectLocation | None:
        """Return the project that `current` is, or is the only remaining copy of, if it has left its stored path."""
        source = None
        for location in self._database.project_locations.list_all():
            if (identity := location.identity) is None:
                self.verify_project(location.project_id)
            elif identity.is_unique and identity.matches(current):
                # A bind mount shows one directory at two paths.
                at_old_path = read_identity(location.path)
                if not (at_old_path and identity.matches(at_old_path)):
                    return location
            elif accept_copy and identity.is_source_of(current) and not has_entry(location.path):
                source = source or (None if find_renamed_directory(location.path, identity) else location)
        return source

    def _adopt_directory(self, location: ProjectLocation) -> ProjectState:
        """Record the identity of a project that 0.3.0 stored. A repository created since then is checked first."""
        updated_at = datetime.fromisoformat(location.updated_at).timestamp()
        is_suspect = is_repository_newer(location.path, updated_at) and not has_default_git_config(
            location.path
        )
        with self._database.transaction():
            if is_suspect:
                self._database.projects.update(location.project_id, trust_state="untrusted")
            self.bind_identity(location.project_id)
        return ProjectState(location.path, location.is_trust_granted and not is_suspect)

    def _refresh_identity(
        self, location: ProjectLocation, stored: ProjectIdentity, current: ProjectIdentity
    ) -> ProjectState:
        """Store `current`, which matches `stored`. A new repository inherits trust only with git's default config."""
        state = ProjectState(location.path, location.is_trust_granted)
        # The id of a removed repository stays stored, so that the next one does not count as the first.
        if current == stored or current.repository_id is None:
            return state
        if stored.repository_id is None and location.is_trust_granted:
            is_default = has_default_git_config(location.path)
            if not is_default:
                return (
                    state
                    if is_default is None
                    else ProjectState(location.path, is_trusted=False, is_replaced=True)
                )
        self._database.project_locations.set_identity(location.project_id, current)
        return state
