"""The methods that read and write one file."""

import asyncio
import base64
import hashlib

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.reading import FileRange, read_file_range, read_with_permissions
from core.adapters.files.writing import FileEdit, require_writable
from core.adapters.os_errors import translate_os_errors
from core.application.files.transfers import TransferManager
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.transactions.file_edits import get_default_permissions
from core.application.transactions.manager import TransactionManager
from core.application.transactions.transaction import FileTransaction, TransactionInfo
from core.domain import text
from core.domain.paths import parse_file_path, reject_git_directory
from core.domain.states import FileState
from protocol.errors import WorkbenchError, make_file_changed_error
from protocol.file import (
    FileContent,
    FileReadAllParams,
    FileReadAllResult,
    FileReadParams,
    FileReadResult,
    FileWriteParams,
    FileWriteResult,
)
from protocol.limits import MAX_EDITABLE_FILE_BYTES, MAX_FILE_BYTES
from protocol.paths import to_wire


@method("file/read")
def read_file(context: RequestContext, params: FileReadParams) -> FileReadResult:
    """Return a file's text, with its line endings and BOM unchanged. A partial read ends on a character
    boundary.
    """
    path = parse_file_path(params.path)
    # Synchronous: the read is bounded, and faster than dispatching to a worker thread.
    file_range = read_file_range(context.workspace.root, path, params.offset, params.max_bytes + 1)
    return FileReadResult(file=build_file_content(path, file_range, params))


@method("file/readAll")
async def read_whole_file(
    context: RequestContext, params: FileReadAllParams, transfers: TransferManager
) -> FileReadAllResult:
    """Return the text of a file of up to 16 MiB from a single read, so that every part belongs to `sha256`."""
    if not (file := await asyncio.to_thread(_read_whole_file, context.workspace.root, params)):
        return FileReadAllResult(file=None, download=None)
    download, last_part = transfers.create_download(context.session, file.content.encode())
    return FileReadAllResult(
        file=file.model_copy(update={"content": last_part, "truncated": bool(download)}), download=download
    )


@method("file/write", Order.CHANGE, needs_idle=True)
async def write_file(
    context: RequestContext,
    params: FileWriteParams,
    transactions: TransactionManager,
    transfers: TransferManager,
) -> FileWriteResult:
    """Replace or create a file atomically. Its mode and owner are preserved, and a symlink to it remains a
    symlink. The limit is 128 KiB, or 16 MiB with `upload`; the result's `content` is then only the last part.
    """
    root = context.workspace.root
    content = transfers.take_upload(context.session, params.upload, params.content)
    edit, written_content = await asyncio.to_thread(_plan_write, root, params, content)
    summary = f"{'Write' if edit.before else 'Create'} {to_wire(edit.path)}"
    undo_id = await transactions.apply(
        FileTransaction(root, TransactionInfo("file/write", summary, force=params.force), [edit])
    )
    return FileWriteResult(file=written_content, undo_id=undo_id)


def build_file_content(path: bytes, file_range: FileRange, params: FileReadParams) -> FileContent:
    """Decode `file_range`, which was read at `params.offset` with one extra byte to detect truncation."""
    data, prefix, file_size = file_range
    truncated = len(data) > params.max_bytes
    if params.encoding == "base64":
        codec, content, decoded_bytes = (
            "base64",
            base64.b64encode(data[: params.max_bytes]).decode(),
            params.max_bytes,
        )
    else:
        codec = text.resolve_codec(params.encoding, prefix)
        content, decoded_bytes = text.decode_text(
            to_wire(path), data[: params.max_bytes], codec, final=not truncated
        )
    if truncated and not decoded_bytes:
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"`maxBytes` is {params.max_bytes}, too small for the next character. Pass a larger value.",
        )
    is_whole_file = not truncated and not params.offset
    return FileContent(
        path=to_wire(path),
        content=content,
        byte_size=len(data) if is_whole_file else file_size,
        sha256=hashlib.sha256(data).hexdigest() if is_whole_file else None,
        line_count=text.count_lines(content),
        truncated=truncated,
        encoding=codec,
        next_offset=params.offset + decoded_bytes if truncated else None,
    )


def _read_whole_file(root: bytes, params: FileReadAllParams) -> FileContent | None:
    """Return the file's content, or None if it has `params.known_sha256`."""
    data = read_file_range(root, parse_file_path(params.path), 0, MAX_EDITABLE_FILE_BYTES + 1).data
    if len(data) > MAX_EDITABLE_FILE_BYTES:
        raise WorkbenchError(
            "FILE_TOO_LARGE",
            f"{params.path} exceeds {MAX_EDITABLE_FILE_BYTES:,} bytes. Read ranges of it with `file/read`.",
        )
    if (digest := hashlib.sha256(data).hexdigest()) == params.known_sha256:
        return None
    codec = text.resolve_codec(params.encoding, data)
    content, _ = text.decode_text(params.path, data, codec)
    return _describe_whole_file(to_wire(parse_file_path(params.path)), content, codec, len(data), digest)


def _describe_whole_file(path: str, content: str, codec: str, byte_size: int, digest: str) -> FileContent:
    return FileContent(
        path=path,
        content=content,
        byte_size=byte_size,
        sha256=digest,
        line_count=text.count_lines(content),
        truncated=False,
        encoding=codec,
        next_offset=None,
    )


def _plan_write(root: bytes, params: FileWriteParams, content: str) -> tuple[FileEdit, FileContent]:
    """Return the edit that writes `content`, and the resulting file. Raise FILE_CHANGED if `expectedSha256` is
    stale.
    """
    path = parse_file_path(params.path)
    wire_path = to_wire(path)
    if params.path.endswith("/"):
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"{params.path} names a directory. Use `file/mkdir` to create one.",
            reason="path_is_directory",
            details={"path": params.path},
        )
    reject_git_directory(path)
    with translate_os_errors(path), ConfinedDirectory(root) as root_directory:
        target = root_directory.resolve_path(path)
        reject_git_directory(target)
        before, old_data = None, b""
        if root_directory.get_stat(target or b"."):
            old_data, permissions = read_with_permissions(
                root_directory, target or b".", MAX_EDITABLE_FILE_BYTES + 1
            )
            before = FileState("file", permissions, len(old_data), hashlib.sha256(old_data).hexdigest())
            if len(old_data) > MAX_EDITABLE_FILE_BYTES:
                before = root_directory.read_state(target)
        if (actual_digest := before and before.digest) != (
            params.expected_sha256 and params.expected_sha256.lower()
        ):
            raise make_file_changed_error(wire_path, params.expected_sha256, actual_digest)
        if before:
            require_writable(root_directory, target)
    codec = text.resolve_codec(params.encoding, old_data)
    if len(old_data) <= MAX_EDITABLE_FILE_BYTES:
        previous_codec = text.resolve_codec(params.previous_encoding or params.encoding, old_data)
        text.require_round_trip(wire_path, old_data, previous_codec)
    data = text.encode_text(wire_path, content, codec)
    is_in_parts = params.upload and len(params.content) <= MAX_FILE_BYTES
    max_bytes = MAX_EDITABLE_FILE_BYTES if is_in_parts else MAX_FILE_BYTES
    if max(len(data), len(content)) > max_bytes:
        remedy = "Edit it with another tool" if is_in_parts else "Send it in parts with `transfer/write`"
        raise WorkbenchError(
            "FILE_TOO_LARGE", f"The text for {wire_path} exceeds {max_bytes:,} bytes. {remedy}."
        )
    permissions = before.permissions if before else get_default_permissions(executable=False)
    digest = hashlib.sha256(data).hexdigest()
    written_content = _describe_whole_file(wire_path, content, codec, len(data), digest).model_copy(
        update={"content": params.content, "truncated": bool(params.upload)}
    )
    after = FileState("file", permissions, len(data), digest)
    return FileEdit(target, before, after, lambda: [data]), written_content
