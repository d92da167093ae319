"""Copies UTF-16 files as UTF-8 for tools that search only UTF-8, and finds the files that they cannot search."""

import codecs
import contextlib
import io
import os
import shutil
from collections.abc import Collection, Iterable

from core.adapters.files.confined_directory import ConfinedDirectory
from core.domain.paths import join_path
from protocol.errors import WorkbenchError
from protocol.limits import MIB
from protocol.navigation import SkipReason

UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def copy_utf16_as_utf8(root: bytes, paths: Iterable[bytes], output_directory: bytes) -> None:
    """Write a UTF-8 copy of each of `paths` under `root` that is readable and starts with a UTF-16 BOM."""
    with ConfinedDirectory(root) as confined_root, contextlib.ExitStack() as open_files:
        for path in paths:
            open_files.close()
            try:
                source = open_files.enter_context(confined_root.open_file(path))
            except OSError, WorkbenchError:
                continue
            if os.pread(source.fileno(), 2, 0) in UTF16_BOMS:
                output_path = join_path(output_directory, path)
                os.makedirs(os.path.dirname(output_path), exist_ok=True)
                with (
                    io.TextIOWrapper(source, "utf-16", errors="replace", newline="") as text,
                    open(output_path, "x", encoding="utf-8", newline="") as output,
                ):
                    shutil.copyfileobj(text, output)


def find_skip_reasons(
    root: bytes, binary_paths: Collection[bytes], text_paths: Collection[bytes]
) -> dict[bytes, SkipReason]:
    """Return why each of `binary_paths`, and each of `text_paths` that is not UTF-8, cannot be searched.

    A path that has no content of its own, such as a symlink or an empty file, is omitted. So is UTF-16 with a BOM.
    """
    reasons: dict[bytes, SkipReason] = {}
    with ConfinedDirectory(root) as confined_root:
        for path in {*binary_paths, *text_paths}:
            try:
                with confined_root.open_file(path) as file:
                    prefix = os.pread(file.fileno(), len(codecs.BOM_UTF32_LE), 0)
                    if not prefix or (prefix.startswith(UTF16_BOMS) and prefix != codecs.BOM_UTF32_LE):
                        continue
                    if path in binary_paths:
                        reasons[path] = "binary"
                    else:
                        with io.TextIOWrapper(file, "utf-8") as text:
                            while text.read(MIB):
                                pass
            except UnicodeDecodeError:
                reasons[path] = "encoding"
            except PermissionError:
                reasons[path] = "unreadable"
            except OSError, WorkbenchError:
                continue
    return reasons
