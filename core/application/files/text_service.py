"""The methods that preview a file's encodings and find the byte offset of a line."""

import asyncio

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.reading import MAX_BOM_BYTES, read_file_range, read_range
from core.adapters.os_errors import translate_os_errors
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.domain import text
from core.domain.encodings import find_unicode_codec, select_preview_lines, try_decode_text
from core.domain.paths import parse_file_path
from protocol.limits import MAX_EDITABLE_FILE_BYTES, MIB
from protocol.navigation import (
    EncodingPreview,
    FileEncodingParams,
    FileEncodingResult,
    FileLocateParams,
    FileLocateResult,
)


@method("file/encoding")
async def preview_encodings(context: RequestContext, params: FileEncodingParams) -> FileEncodingResult:
    """Return a file's encoding if its bytes determine it, and previews from which the user can choose one
    otherwise. Nothing is guessed. The first 16 MiB are read.
    """
    return await asyncio.to_thread(_preview_encodings, context.workspace.root, params)


@method("file/locate", Order.LONG)
async def locate_line(context: RequestContext, params: FileLocateParams) -> FileLocateResult:
    """Return the byte `offset` of `line`, so that `file/read` can read a large file from that line."""
    path = parse_file_path(params.path)
    with (
        translate_os_errors(path),
        ConfinedDirectory(context.workspace.root) as root_directory,
        root_directory.open_file(root_directory.resolve_path(path)) as file,
    ):
        codec = text.resolve_codec(params.encoding, read_range(file.fileno(), 0, MAX_BOM_BYTES).data)
        location, chunk_offset = FileLocateResult(line=1, offset=0), 0
        while location.line < params.line:
            data = (await asyncio.to_thread(read_range, file.fileno(), chunk_offset, MIB)).data
            content, decoded_bytes = text.decode_text(params.path, data, codec, final=False)
            if not decoded_bytes:
                break
            if skipped_lines := min(content.count("\n"), params.line - location.line):
                is_target_reached = location.line + skipped_lines == params.line
                remainder = (
                    content.split("\n", skipped_lines)[-1]
                    if is_target_reached
                    else content.rpartition("\n")[2]
                )
                location = FileLocateResult(
                    line=location.line + skipped_lines,
                    offset=chunk_offset + decoded_bytes - len(remainder.encode(codec)),
                )
            chunk_offset += decoded_bytes
    return location


def _preview_encodings(root: bytes, params: FileEncodingParams) -> FileEncodingResult:
    data, _, file_size = read_file_range(root, parse_file_path(params.path), 0, MAX_EDITABLE_FILE_BYTES)
    is_complete = len(data) >= file_size
    previews = []
    for candidate in params.candidates:
        codec = text.resolve_codec(candidate, data)
        if (content := try_decode_text(data, codec, final=is_complete)) is not None:
            previews.append(EncodingPreview(encoding=codec, lines=select_preview_lines(content)))
    return FileEncodingResult(encoding=find_unicode_codec(data, final=is_complete), previews=previews)
