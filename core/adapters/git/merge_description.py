"""Reads how git describes a merge, rebase, cherry-pick or revert in progress: its sides and its message."""

import contextlib
import re

from core.adapters.git.history import find_commit, read_commit, read_current_branch
from core.adapters.git.operations import find_operation_in_progress, get_state_file_path
from core.adapters.git.repository import GitRepository
from protocol.conflict import SideNames
from protocol.limits import KIB

_MAX_STATE_FILE_BYTES = 48 * KIB
_MAX_NAME_CHARS = 200
_MERGE_SUBJECT_PATTERN = re.compile(r"Merge (?:remote-tracking branch|branch|tag) '([^ \n]+)'( of )?")
# The comment that git appends to a message starts with one of these lines, after `core.commentChar`.
_COMMENT_START_PATTERN = re.compile(r"^\S+ (?:Conflicts:|-+ >8 -+)$", re.MULTILINE)


async def read_side_names(repository: GitRepository) -> SideNames:
    """Return the names of index stages 2 and 3. In a rebase, `ours` is the branch being rebased onto."""
    ours = await read_current_branch(repository) or "HEAD"
    match await find_operation_in_progress(repository):
        case "merge":
            subject = _MERGE_SUBJECT_PATTERN.match(_read_state_file(repository, "MERGE_MSG"))
            # After a pull, the message has the remote's name for the branch, which is often ours too.
            is_local_name = subject and not subject[2]
            theirs = subject[1] if subject and is_local_name else await _name_commit(repository, "MERGE_HEAD")
        case "rebase":
            onto, head_name = (
                _read_state_file(repository, f"rebase-merge/{name}")
                or _read_state_file(repository, f"rebase-apply/{name}")
                for name in ("onto", "head-name")
            )
            ours = await _name_commit(repository, onto) if onto else ours
            is_branch = head_name.startswith("refs/heads/")
            theirs = (
                head_name.removeprefix("refs/heads/")
                if is_branch
                else await _name_commit(repository, "REBASE_HEAD")
            )
        case "cherry-pick":
            theirs = await _name_commit(repository, "CHERRY_PICK_HEAD")
        case "revert":
            theirs = f"the revert of {await _name_commit(repository, 'REVERT_HEAD', by_branch=False)}"
        case _:
            theirs = None
    return SideNames(ours=ours[:_MAX_NAME_CHARS], theirs=(theirs or "the incoming change")[:_MAX_NAME_CHARS])


def read_prepared_message(repository: GitRepository) -> str | None:
    """Return the commit message that git prepared for a merge, squash, cherry-pick or revert, without comments."""
    messages = (
        _COMMENT_START_PATTERN.split(_read_state_file(repository, name))[0].strip()
        for name in ("MERGE_MSG", "SQUASH_MSG")
    )
    return next(filter(None, messages), None)


async def _name_commit(repository: GitRepository, ref: str, *, by_branch: bool = True) -> str:
    """Return a branch that points at `ref`, preferring a local one, or else its short id and subject."""
    if not (commit_id := await find_commit(repository, ref)):
        return "the incoming change"
    arguments = (f"--points-at={commit_id}", "--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2)%(end)")
    output = await repository.git.run("for-each-ref", *arguments, "refs/heads", "refs/remotes")
    if by_branch and (branches := output.split()):
        return branches[0].decode("utf-8", "replace")
    return f"{commit_id[:7]} ({(await read_commit(repository, commit_id)).subject[:60]})"


def _read_state_file(repository: GitRepository, name: str) -> str:
    """Return the start of the file `name` in the git directory, or "" if it is not a regular file."""
    path = get_state_file_path(repository, name)
    # A link in an untrusted repository could lead to any file of the user's.
    if path.is_file(follow_symlinks=False):
        with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
            return file.read(_MAX_STATE_FILE_BYTES).decode("utf-8", "replace").strip()
    return ""
