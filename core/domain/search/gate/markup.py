"""Rewrites reStructuredText, AsciiDoc and plain text as Markdown, line for line."""

import re
from itertools import pairwise

_RULE = re.compile(r"""([=\-~^"'`#*+._:])\1{2,}\s*""")
_CODE_INDENT = " " * 12

_RST_LINK = re.compile(r"`([^`<]{1,200}?)(\s*)<([^`<>]{1,500})>`_{1,2}")
_RST_REFERENCE = re.compile(r"`([^`\n]{1,200})`_{1,2}")
_RST_ROLE = re.compile(r":[\w:]{1,20}:`~?([^`<]{1,200})(?:<[^`>\n]{0,200}>)?`")
_RST_TARGET = re.compile(r"\.\. _`?([^`:]+)`?: +(\S+)")
_RST_DIRECTIVE = re.compile(r"\s*\.\.(?: +([\w:-]+)::(.*)| .*|$)")
_RST_BADGES = re.compile(r"(?:\|\w[\w -]{0,40}\w\|_{0,2}\s*)++")
_RST_CODE = re.compile(r"code|code-block|sourcecode|doctest|testcode|highlight|literalinclude|parsed-literal")
_RST_HIDDEN = re.compile(r"image|figure|raw|toctree|contents|meta|include")
_SIMPLE_BORDER = re.compile(r"\s*=+(?: +=+)+\s*")
_GRID_BORDER = re.compile(r"\s*\+(?:[-=]+\+)+\s*")

_ADOC_LINK = re.compile(r"(?:link:|(?=https?://))([^\s\[\]]{1,500})\[([^\]\n]{0,200})\]")
_ADOC_IMAGE = re.compile(r"image::?[^\s\[]{0,500}\[[^\]\n]{0,300}\]")
_ADOC_HIDDEN = re.compile(r"//.*|:[\w-]+!?:.*|\[.*\]|\w+::.*|\+|={4,}|\*{4,}|_{4,}")
_ADOC_PREFIX = re.compile(r"(=+|\*+|\.+) ")


def to_markdown(path: str, text: str) -> str:
    suffix = path.lower().rpartition(".")[2]
    if suffix.startswith(("md", "markdown", "mkd")):
        return text
    convert = _convert_asciidoc if suffix in ("adoc", "asciidoc") else _convert_rst
    return "\n".join(convert(text))


def _convert_underlined_headings(lines: list[str], *, must_fit: bool) -> list[str]:
    """Rewrite the underlined headings in `lines` as `#` headings, with levels in order of first use.

    With `must_fit`, an underline must be as long as its title, because any other rule opens an AsciiDoc
    block.
    """
    levels: dict[str, int] = {}
    for index in range(1, len(lines)):
        title, rule = lines[index - 1].strip(), lines[index]
        if not (title and _RULE.fullmatch(rule)) or _RULE.fullmatch(title) or title[0] == "[":
            continue
        if must_fit and abs(len(rule) - len(title)) > 2:
            continue
        above = lines[index - 2] if index > 1 else ""
        if above.strip() and above != rule and above[0] != "[":
            continue
        if above == rule:
            lines[index - 2] = ""
        level = levels.setdefault(rule[0] * (1 + (above == rule)), min(len(levels) + 1, 6))
        lines[index - 1 : index + 1] = [f"{'#' * level} {title}", ""]
    return lines


def _convert_rst(text: str) -> list[str]:
    text = _RST_LINK.sub(r"[\1\2](\3)", text)
    text = _RST_REFERENCE.sub(r"[\1]", _RST_ROLE.sub(r"\1", text))
    lines = _convert_rst_tables(_convert_underlined_headings(text.split("\n"), must_fit=False))
    result = []
    opener_indent, is_code = None, False
    for line in lines:
        content = line.lstrip()
        indent = len(line) - len(content)
        if not content or _RST_BADGES.fullmatch(content):
            result.append("")
        elif opener_indent is not None and indent > opener_indent:
            result.append(_CODE_INDENT + content if is_code else "")
        elif target := _RST_TARGET.match(content):
            result.append(f"[{target[1]}]: {target[2]}")
        elif directive := _RST_DIRECTIVE.match(line):
            is_code = bool(_RST_CODE.fullmatch(directive[1] or ""))
            is_prose = directive[1] and not is_code and not _RST_HIDDEN.fullmatch(directive[1])
            opener_indent = None if is_prose else indent
            result.append(directive[2].strip() if is_prose else "")
        else:
            opener_indent, is_code = (indent if content.rstrip().endswith("::") else None), True
            # Indentation alone does not make code here, as it does in Markdown.
            result.append(" " * min(indent, 3) + content)
    return result


def _convert_rst_tables(lines: list[str]) -> list[str]:
    starts: list[int] = []
    borders = 0
    for index, line in enumerate(lines):
        if not line.strip():
            starts, borders = [], 0
        elif (is_simple := _SIMPLE_BORDER.fullmatch(line)) or _GRID_BORDER.fullmatch(line):
            borders += 1
            starts = [run.start() for run in re.finditer("=+", line)] if is_simple else []
            columns = len(starts) or line.count("+") - 1
            lines[index] = {1: "", 2: "|" + "-|" * columns}.get(borders, "| |")
        elif starts:
            bounds = [start for start in starts[: len(line)] if start < len(line)]
            lines[index] = "|" + "|".join(line[a:b] for a, b in pairwise([*bounds, len(line)])) + "|"
    return lines


def _convert_asciidoc(text: str) -> list[str]:
    text = _ADOC_LINK.sub(r"[\2](\1)", _ADOC_IMAGE.sub("", text))
    lines = _convert_underlined_headings(text.split("\n"), must_fit=True)
    delimiter, table_start = "", None
    for index, line in enumerate(lines):
        line = line.rstrip()
        if delimiter:
            delimiter, lines[index] = ("", "```") if line == delimiter else (delimiter, line)
        elif re.fullmatch(r"-{4,}|\.{4,}|```\w*", line):
            delimiter, lines[index] = line.rstrip("abcdefghijklmnopqrstuvwxyz"), "```"
        elif line.startswith("|==="):
            if table_start is not None:
                lines[table_start : index + 1] = _convert_asciidoc_table(lines[table_start + 1 : index])
            table_start = index if table_start is None else None
        elif _ADOC_HIDDEN.fullmatch(line):
            lines[index] = ""
        elif prefix := _ADOC_PREFIX.match(line):
            depth = len(prefix[1])
            marker = "#" * depth if line[0] == "=" else "  " * (depth - 1) + "-"
            lines[index] = f"{marker} {line[prefix.end() :]}"
    return lines


def _convert_asciidoc_table(body: list[str]) -> list[str]:
    """Rewrite the table `body` as HTML, because its cells may be on separate lines."""
    columns = next((line.count("|") for line in body if "|" in line), 1)
    result, count = ["<table>"], 0
    for line in body:
        text, *cells = line.split("|")
        for cell in cells:
            text += ("<td>" if count % columns else "<tr><td>") + cell
            count += 1
        result.append(text or "<br>")
    return [*result, "</table>"]
