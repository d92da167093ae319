"""Moves everything stored about a project to its new path: Threads, undo history, checkpoints and worktrees."""

import contextlib
import logging
import os

from core.adapters.checkpoints.store import CheckpointStore
from core.adapters.files.path_queries import is_directory
from core.adapters.files.worktree_paths import WorktreePaths
from core.adapters.git.identity import read_identity
from core.adapters.git.worktree_repair import repair_worktree_links
from core.adapters.store.database import Database
from core.adapters.store.project_locations import ProjectLocation
from core.adapters.store.undo_store import UndoStore
from core.application.runtime.records import get_project, get_thread
from core.domain.paths import is_within
from protocol.paths import to_wire


class ProjectRelocator:
    def __init__(self, database: Database, undo_store: UndoStore, checkpoint_store: CheckpointStore) -> None:
        self._database = database
        self._undo_store = undo_store
        self._checkpoint_store = checkpoint_store

    def relocate_project(self, location: ProjectLocation, new_path: bytes | None) -> None:
        """Move the project, and the projects nested in it, to `new_path`. A project that is there is displaced.

        With `new_path` None, displace the project itself: it gets a placeholder path until its repository is found.
        The main database commits last, so the next request repeats a relocation that a crash interrupted.
        """
        locations, project_id = self._database.project_locations, location.project_id
        if locations.find_by_id(project_id) != location:
            return  # Another server has already relocated it.
        new_path = new_path or b"%b (replaced %b)" % (location.path, project_id[-6:].encode())
        for nested in self._list_nested_projects(location.path):
            occupant = locations.find_by_path(new_path + nested.path[len(location.path) :])
            if occupant and occupant.project_id != project_id:
                self.relocate_project(occupant, None)
        with self._database.transaction():
            # A displacement moves the project too, if it was nested in the occupant.
            if (source := locations.find_by_id(project_id)) is None or source.path == new_path:
                return
            projects = self._list_nested_projects(source.path)
            threads = {project.project_id: locations.list_threads(project.project_id) for project in projects}
            self._relocate_paths(source.path, new_path)
            for project in projects:
                self._finish_relocation(
                    project, new_path + project.path[len(source.path) :], threads[project.project_id]
                )
        for project in projects:
            # A nested project that is still at its old path did not move with the outer one.
            current = read_identity(project.path) if project.project_id != project_id else None
            is_unmoved = current and project.identity and project.identity.matches(current)
            if is_unmoved and (relocated := locations.find_by_id(project.project_id)):
                self.relocate_project(relocated, project.path)

    def _list_nested_projects(self, directory: bytes) -> list[ProjectLocation]:
        return [
            project
            for project in self._database.project_locations.list_all()
            if is_within(project.path, directory)
        ]

    def _relocate_paths(self, old_path: bytes, new_path: bytes) -> None:
        if old_path != new_path:
            self._database.project_locations.relocate_paths(old_path, new_path)
            self._undo_store.relocate_entries(old_path, new_path)
            self._checkpoint_store.relocate_workspaces(old_path, new_path)

    def _finish_relocation(
        self, old: ProjectLocation, new_path: bytes, old_threads: dict[str, tuple[str, str | None]]
    ) -> None:
        """Update the project's default name and its worktrees, and announce each Thread whose paths changed."""
        database = self._database
        if get_project(database, old.project_id).display_name == to_wire(os.path.basename(old.path)):
            database.projects.update(old.project_id, display_name=to_wire(os.path.basename(new_path)))
        for thread_id, (_, worktree_path) in database.project_locations.list_threads(old.project_id).items():
            if worktree_path:
                self._relink_worktree(
                    old.project_id, WorktreePaths.locate_worktree(new_path, thread_id, worktree_path)
                )
            else:
                # Undoing a clean recreates the worktree at the new default path, where it needs its history.
                self._relocate_paths(
                    WorktreePaths(old.path, thread_id).path, WorktreePaths(new_path, thread_id).path
                )
            thread = get_thread(database, thread_id)
            if (thread.workspace_path, thread.worktree_path) != old_threads[thread_id]:
                database.add_event("thread.updated", thread_id, {"thread": thread})

    def _relink_worktree(self, project_id: str, stored: WorktreePaths) -> None:
        """Find the worktree, which may have stayed or moved with the project, and relink it. It is never moved."""
        managed_name = os.path.basename(os.path.dirname(stored.path))
        adjacent = stored._replace(directory=os.path.join(os.path.dirname(stored.project_root), managed_name))
        candidates = (stored, adjacent, stored._replace(directory=None))
        worktree = next((candidate for candidate in candidates if is_directory(candidate.path)), stored)
        self._relocate_paths(stored.path, worktree.path)
        try:
            with contextlib.suppress(FileNotFoundError):
                worktree.update_manifest(project_id)
            if is_directory(worktree.path):
                repair_worktree_links(worktree.project_root, worktree.path)
        except (OSError, ValueError) as error:
            logging.debug("Could not relink the worktree %a: %s", to_wire(worktree.path), error)
