"""How git converts a file between its content on disk and its blob (gitattributes)."""

import re
from typing import NamedTuple

LFS_POINTER_PREFIX = b"version https://git-lfs.github.com/spec/"
_EXPANDED_IDENT = re.compile(rb"\$Id:[^$\n]*\$")


class Conversion(NamedTuple):
    """The attributes of one path that make its blob differ from its content on disk.

    `filter_name` is set only for a filter driver that has a command, whether or not it may run.
    `textconv_driver` is the file's diff driver, if it has that filter and a textconv command.
    """

    filter_name: str | None = None
    textconv_driver: str | None = None
    expands_ident: bool = False
    encoding: str | None = None
    normalizes_eol: bool = False

    @property
    def rewrites_content(self) -> bool:
        """Whether more than the line endings can differ."""
        return bool(self.filter_name or self.expands_ident or self.encoding)

    @property
    def stores_pointer(self) -> bool:
        """Whether the blob is a git-lfs pointer, which stands for the exact content."""
        return self.filter_name == "lfs"

    @property
    def label(self) -> str:
        """The conversion's name, for use inside a sentence."""
        if self.filter_name:
            return f"the filter {self.filter_name}"
        if self.encoding:
            return f"the attribute working-tree-encoding={self.encoding}"
        return "the attribute ident" if self.expands_ident else "line ending normalization"

    def collapse_ident(self, content: bytes) -> bytes:
        """Return `content` without the blob ids that a checkout writes into `$Id$`."""
        return _EXPANDED_IDENT.sub(b"$Id$", content) if self.expands_ident else content
