"""An independent implementation of applying wire hunks."""


def apply_hunks(old, hunks):
    """Return the bytes of `old` with `hunks` applied. Assert that context and deleted lines match `old`."""
    source = old.split(b"\n")
    source = [line + b"\n" for line in source[:-1]] + [line for line in source[-1:] if line]
    rows = []
    for hunk in hunks:
        rows.append(["skip", hunk["oldStart"] - bool(hunk["oldLines"])])
        kinds = [line["kind"] for line in hunk["lines"]]
        assert hunk["oldLines"] == kinds.count("context") + kinds.count("deletion")
        assert hunk["newLines"] == kinds.count("context") + kinds.count("addition")
        for line in hunk["lines"]:
            if line["kind"] == "meta":
                last = next(row for row in reversed(rows) if row[0] != "skip")
                last[1] = last[1].removesuffix(b"\n")
            else:
                rows.append(
                    [line["kind"], line["text"].encode() + (b"\r\n" if line.get("crlf") else b"\n"), line]
                )
    result, at = [], 0
    for kind, value, *line in rows:
        if kind == "skip":
            result += source[at:value]
            at = value
            continue
        if kind != "addition":
            assert (source[at], at + 1) == (value, line[0]["oldLine"])
            at += 1
        if kind != "deletion":
            result.append(value)
            assert len(result) == line[0]["newLine"]
    return b"".join(result + source[at:])


def list_changed_lines(file):
    """Return each added or deleted line of `file`, prefixed with + or -."""
    signs = {"addition": "+", "deletion": "-"}
    return [
        signs[line["kind"]] + line["text"]
        for hunk in file["hunks"]
        for line in hunk["lines"]
        if line["kind"] in signs
    ]


def make_numbered_lines(count, start=1):
    return "".join(f"line {number}\n" for number in range(start, start + count))
