"""Handlers of the `comment/*` and `review/*` methods."""

import asyncio
import contextlib
import functools
import json

from core.adapters.clock import generate_id, get_current_timestamp
from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.path_resolution import find_checkout_root
from core.adapters.os_errors import translate_os_errors
from core.application.git.blob_reader import BlobReader
from core.application.git.blob_views import read_blob_as_in_diff, read_files_as_in_diff
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_thread
from core.application.runtime.workspace import Workspace
from core.domain.comments import (
    Anchor,
    Candidate,
    LineLocator,
    choose_candidate,
    create_anchor,
    format_comment_markdown,
    is_same_text,
    split_comparable_lines,
    truncate_line,
)
from core.domain.git.conversion import LFS_POINTER_PREFIX
from core.domain.paging import take_page
from core.domain.paths import parse_file_path
from protocol.base import Accepted
from protocol.errors import WorkbenchError, make_file_changed_error
from protocol.limits import MAX_GIT_OUTPUT_BYTES, MAX_PROMPT_BYTES
from protocol.paths import from_wire, to_wire
from protocol.review import (
    Comment,
    CommentAddParams,
    CommentListParams,
    CommentListResult,
    CommentParams,
    CommentResult,
    CommentUpdateParams,
    ReviewExportParams,
    ReviewExportResult,
    ReviewLocateParams,
    ReviewLocateResult,
)


@method("review/locate")
def locate_line(context: RequestContext, params: ReviewLocateParams) -> ReviewLocateResult:
    """Identify a line in a new version of a file, by the rule that comments follow. A client describes the lines
    that it displays, so the result holds for its version even if the file has changed again.
    """
    get_thread(context.database, params.thread_id)
    previous = params.anchor
    candidates = [
        Candidate(candidate.line, candidate.above, candidate.below)
        for candidate in params.candidates
        if is_same_text(candidate.text, previous.text)
    ]
    anchor = Anchor(previous.above, previous.below, previous.unique)
    return ReviewLocateResult(line=choose_candidate(candidates, previous.text, anchor, previous.line))


@method("comment/add", Order.CHANGE)
async def add_comment(
    context: RequestContext, params: CommentAddParams, blob_reader: BlobReader
) -> CommentResult:
    """Add a comment on a line. It is stored with the Thread, and nothing is written to the workspace."""
    path = parse_file_path(params.path)
    line_number, line_text, anchor = await _anchor_new_comment(context.workspace, blob_reader, path, params)
    timestamp = get_current_timestamp()
    comment = Comment(
        id=generate_id("cmt"),
        path=to_wire(path),
        side=params.side,
        line=line_number,
        line_text=line_text,
        body=params.body,
        resolved=False,
        created_at=timestamp,
        updated_at=timestamp,
    )
    context.database.comments.insert(comment, thread_id=params.thread_id, anchor=json.dumps(anchor))
    publish_review_change(context, {"commentId": comment.id})
    return CommentResult(comment=(await _relocate_comments(context, [comment]))[0])


@method("comment/list")
async def list_comments(context: RequestContext, params: CommentListParams) -> CommentListResult:
    """List the Thread's comments by path, each with the current line number of its text."""
    path = to_wire(parse_file_path(params.path)) if params.path else None
    rows = context.database.comments.iter_in_thread(params.thread_id, path, params.offset)
    comments, has_more = take_page(rows, params.limit)
    return CommentListResult(
        comments=await _relocate_comments(context, comments),
        next_offset=params.offset + len(comments) if has_more else None,
    )


@method("comment/update", Order.CHANGE)
async def update_comment(context: RequestContext, params: CommentUpdateParams) -> CommentResult:
    """Edit a comment, or mark it as resolved."""
    changes = params.model_dump(include={"body", "resolved"}, exclude_none=True) | {
        "updated_at": get_current_timestamp()
    }
    comment = _get_comment(context, params).model_copy(update=changes)
    context.database.comments.update(comment.id, **changes)
    publish_review_change(context, {"commentId": comment.id})
    return CommentResult(comment=(await _relocate_comments(context, [comment]))[0])


@method("comment/delete", Order.CHANGE)
def delete_comment(context: RequestContext, params: CommentParams) -> Accepted:
    """Delete a comment."""
    context.database.comments.delete_by_id(_get_comment(context, params).id)
    publish_review_change(context, {"commentId": params.comment_id})
    return Accepted(accepted=True)


@method("review/export")
async def export_comments(context: RequestContext, params: ReviewExportParams) -> ReviewExportResult:
    """Return the unresolved comments as Markdown, as many as fit one prompt."""
    rows = context.database.comments.iter_unresolved(params.thread_id, params.offset)
    comments, has_more = take_page(rows, 10_000, MAX_PROMPT_BYTES * 3 // 4)
    sections = [
        format_comment_markdown(comment)
        for comment in await _relocate_comments(context, comments, prefer_disk=True)
    ]
    heading = ["## Review comments\n"] if sections and not params.offset else []
    return ReviewExportResult(
        markdown="\n".join(heading + sections),
        count=len(comments),
        next_offset=params.offset + len(comments) if has_more else None,
    )


def publish_review_change(context: RequestContext, change: dict[str, str]) -> None:
    """Store a `thread.updated` event whose payload has `change` beside the Thread."""
    thread = get_thread(context.database, context.workspace.thread_id)
    context.database.add_event("thread.updated", thread.id, {"thread": thread, **change})


def _get_comment(context: RequestContext, params: CommentParams) -> Comment:
    if comment := context.database.comments.find_in_thread(context.workspace.thread_id, params.comment_id):
        return comment
    raise WorkbenchError(
        "INVALID_REQUEST",
        f"This Thread has no comment {params.comment_id}. `comment/list` lists them.",
        reason="comment_missing",
    )


async def _anchor_new_comment(
    workspace: Workspace, blob_reader: BlobReader, path: bytes, params: CommentAddParams
) -> tuple[int, str, Anchor]:
    """Return the line number, text and anchor to store for `params`."""
    if params.context:
        if params.line_text is None:
            raise WorkbenchError("INVALID_REQUEST", "`context` needs `lineText`.")
        # The client has described the line, so no version of the file has to contain it any more.
        anchor = Anchor(params.context.above, params.context.below, params.context.unique)
        return params.line, truncate_line(params.line_text), anchor
    lines = await _read_displayed_lines(workspace, blob_reader, path, params)
    if params.line > len(lines):
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"`line` is {params.line:,}, but {to_wire(path)} has only {len(lines):,} lines on that side.",
        )
    line_text = lines[params.line - 1]
    if params.line_text is not None and truncate_line(params.line_text) != line_text:
        raise make_file_changed_error(to_wire(path), truncate_line(params.line_text), line_text)
    return params.line, line_text, create_anchor(lines, params.line)


async def _read_displayed_lines(
    workspace: Workspace, blob_reader: BlobReader, path: bytes, params: CommentAddParams
) -> list[str]:
    """Return the lines of the version of `path` that `params.line` refers to."""
    if params.side == "new" and params.blob is None:
        disk_lines = await asyncio.to_thread(_read_file_lines, workspace.root, path)
        content = (await _read_rewritten_files(workspace, [path])).get(path)
        # Without `lineText`, a line number is not taken to mean a line of a git-lfs pointer.
        if content is None or (params.line_text is None and content.startswith(LFS_POINTER_PREFIX)):
            return disk_lines
        diff_lines = split_comparable_lines(content)
        matches_disk_line = params.line_text is not None and disk_lines[params.line - 1 : params.line] == [
            truncate_line(params.line_text)
        ]
        is_same_line = diff_lines[params.line - 1 : params.line] == disk_lines[params.line - 1 : params.line]
        return disk_lines if matches_disk_line and not is_same_line else diff_lines
    repository, oid, _ = await blob_reader.find_blob(workspace, path, params.blob)
    return split_comparable_lines(await read_blob_as_in_diff(repository, path, oid))


async def _read_rewritten_files(workspace: Workspace, paths: list[bytes]) -> dict[bytes, bytes]:
    """Return the text that a diff shows of each of `paths` for which it is not the content on disk."""
    if not paths or not find_checkout_root(workspace.root):
        return {}
    return await read_files_as_in_diff(await workspace.open_git_repository(), paths)


def _read_file_lines(root: bytes, path: bytes) -> list[str]:
    with (
        translate_os_errors(path),
        ConfinedDirectory(root) as directory,
        directory.open_file(directory.resolve_path(path)) as file,
    ):
        return split_comparable_lines(file.read(MAX_GIT_OUTPUT_BYTES))


async def _relocate_comments(
    context: RequestContext, comments: list[Comment], *, prefer_disk: bool = False
) -> list[Comment]:
    """Update `line` and `outdated` of `comments`. Lines are numbered as in a diff, or with `prefer_disk` as on disk."""
    rewritten = await _read_rewritten_files(
        context.workspace, list({from_wire(comment.path) for comment in comments})
    )
    root, table = context.workspace.root, context.database.comments
    anchors = [Anchor(*json.loads(table.get_anchor_json(comment.id))) for comment in comments]

    def read_disk_lines(path: str) -> list[str]:
        with contextlib.suppress(WorkbenchError):
            return _read_file_lines(root, from_wire(path))
        return []

    def list_versions(path: str) -> list[list[str]]:
        content = rewritten.get(from_wire(path))
        if content is None:
            return [read_disk_lines(path)]
        return (
            [read_disk_lines(path), split_comparable_lines(content)]
            if prefer_disk
            else [split_comparable_lines(content), read_disk_lines(path)]
        )

    @functools.lru_cache(1)
    def list_locators(path: str) -> list[LineLocator]:
        return [LineLocator(lines) for lines in list_versions(path)]

    def update_line_numbers() -> None:
        for comment, anchor in zip(comments, anchors, strict=True):
            line_numbers = (
                locator.relocate_line(comment.line_text, anchor, comment.line)
                for locator in list_locators(comment.path)
            )
            current_line = next(filter(None, line_numbers), None)
            if comment.side == "new":
                comment.line, comment.outdated = current_line or comment.line, current_line is None
            else:
                comment.outdated = current_line is not None and anchor.unique

    await asyncio.to_thread(update_line_numbers)
    return comments
