"""Parses source files. A grammar is imported on first use."""

import functools
import importlib
import itertools
import time
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Literal, cast

from core.domain.changed_file import ChangedFile
from core.domain.findings.detector import UncheckedFileError
from protocol.review import Side

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Tree

type LanguageName = Literal["python", "javascript", "go", "rust", "java"]

# By suffix: the language, and the module and function that give its grammar.
_GRAMMARS: dict[str, tuple[LanguageName, str, str]] = {
    **dict.fromkeys(("py", "pyi"), ("python", "tree_sitter_python", "language")),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), ("javascript", "tree_sitter_javascript", "language")),
    **dict.fromkeys(("ts", "mts", "cts"), ("javascript", "tree_sitter_typescript", "language_typescript")),
    "tsx": ("javascript", "tree_sitter_typescript", "language_tsx"),
    "go": ("go", "tree_sitter_go", "language"),
    "rs": ("rust", "tree_sitter_rust", "language"),
    "java": ("java", "tree_sitter_java", "language"),
}
COMMENT_TYPES = frozenset(("comment", "line_comment", "block_comment"))
# The parser holds the GIL except while it asks for more input, so small chunks let other requests run.
_CHUNK_BYTES = 4096
_PARSE_TIMEOUT_SECONDS = 5
_MAX_INCREMENTAL_EDITS = 100


def detect_language(path: str) -> LanguageName | None:
    """Return the language of `path`. TypeScript counts as `javascript`."""
    grammar = _GRAMMARS.get(_get_suffix(path))
    return grammar[0] if grammar else None


def parse_side(file: ChangedFile, side: Side) -> Node:
    """Return the root of the syntax tree of one version of `file`, whose path must have a language."""
    return _get_tree(file, side).root_node


def require_valid_syntax(file: ChangedFile, side: Side) -> None:
    """Raise UncheckedFileError if a syntax error touches the changed lines of `side`, or is new.

    An error elsewhere is usually syntax that is newer than the grammar, and affects both versions alike.
    """
    pending = [parse_side(file, side)]
    while pending:
        node = pending.pop()
        if not (node.is_error or node.is_missing):
            pending += (child for child in reversed(node.children) if child.has_error)
        elif file.has_edit(side, get_line(node), get_last_line(node)) or (
            side == "new" and detect_language(file.old_path) and not parse_side(file, "old").has_error
        ):
            raise UncheckedFileError(
                "syntax_error",
                f"Its tests were not compared: the {side} version cannot be parsed at line {get_line(node)}.",
            )


def get_line(node: Node) -> int:
    return node.start_point[0] + 1


def get_last_line(node: Node) -> int:
    return node.end_point[0] + 1


def get_text(source: bytes, node: Node | None) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""


def get_field_text(source: bytes, node: Node, field_name: str) -> str:
    return get_text(source, node.child_by_field_name(field_name))


def list_code_children(node: Node | None) -> list[Node]:
    """Return the named children of `node` without comments. Go's `statement_list` is replaced by its own."""
    children = [child for child in node.named_children if child.type not in COMMENT_TYPES] if node else []
    is_wrapped = len(children) == 1 and children[0].type == "statement_list"
    return list_code_children(children[0]) if is_wrapped else children


def iter_nodes(root: Node, types: Collection[str]) -> Iterator[Node]:
    """Yield the outermost descendants of `root` that have one of `types`, in source order."""
    pending = root.named_children[::-1]
    while pending:
        node = pending.pop()
        if node.type in types:
            yield node
        else:
            pending += node.named_children[::-1]


def _get_tree(file: ChangedFile, side: Side) -> Tree:
    if (_get_tree, side) not in file.memo:
        path, source = (file.path, file.new) if side == "new" else (file.old_path, file.old)
        grammar = load_grammar(_get_suffix(path))
        base_tree = _revert_edits(file) if side == "old" else None
        file.memo[_get_tree, side] = _parse_source(grammar, source, base_tree)
    return cast("Tree", file.memo[_get_tree, side])


def _revert_edits(file: ChangedFile) -> Tree | None:
    """Return the new version's tree with the edits reversed, so that parsing the old version reuses its nodes."""
    is_incremental = (
        _get_suffix(file.path) == _get_suffix(file.old_path)
        and len(file.edits) <= _MAX_INCREMENTAL_EDITS
        and file.old[-1:] == file.new[-1:] == b"\n"
    )
    if not is_incremental or parse_side(file, "new").has_error:
        return None
    tree = _get_tree(file, "new").copy()
    old_offsets, new_offsets = (
        [0, *itertools.accumulate(len(line) + 1 for line in lines)]
        for lines in (file.old_lines, file.new_lines)
    )
    for old, new in reversed(file.edits):
        start_byte, row = new_offsets[new.start - 1], new.start - 1
        old_byte_count = old_offsets[old.stop - 1] - old_offsets[old.start - 1]
        tree.edit(
            start_byte=start_byte,
            old_end_byte=new_offsets[new.stop - 1],
            new_end_byte=start_byte + old_byte_count,
            start_point=(row, 0),
            old_end_point=(row + len(new), 0),
            new_end_point=(row + len(old), 0),
        )
    return tree


def _get_suffix(path: str) -> str:
    return path.rpartition(".")[2] if "." in path else ""


@functools.cache
def load_grammar(suffix: str) -> Language:
    """Return the grammar of the files whose names end in `suffix`, such as `ts`."""
    from tree_sitter import Language

    _, module_name, function_name = _GRAMMARS[suffix]
    return Language(getattr(importlib.import_module(module_name), function_name)())


def _parse_source(grammar: Language, source: bytes, base_tree: Tree | None) -> Tree:
    from tree_sitter import Parser

    deadline = time.thread_time() + _PARSE_TIMEOUT_SECONDS

    def read_chunk(offset: int, _: object) -> bytes:
        return source[offset : offset + _CHUNK_BYTES] if time.thread_time() < deadline else b""

    parser = Parser(grammar)
    tree = parser.parse(read_chunk, base_tree) if base_tree else parser.parse(read_chunk)
    if time.thread_time() >= deadline:
        raise UncheckedFileError("syntax_error", f"Parsing took more than {_PARSE_TIMEOUT_SECONDS} seconds.")
    return tree
