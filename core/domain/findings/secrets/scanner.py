"""Scans text for credentials: providers' tokens, private keys, passwords in URLs, and assigned random strings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from core.domain.findings.secrets.formats import EXAMPLE_PREFIXES, TOKEN_FORMATS

_TOKEN_MARKERS = [(marker, item) for item in TOKEN_FORMATS for marker in item.markers]
_PLACEHOLDER = re.compile(
    r"example|sample|placeholder|change_?me|replace|redacted|dummy|fake|your[_-]|[_-]here|xxxx|\.\.\.|\*\*\*",
    re.IGNORECASE,
)
# A PEM body may be split by newlines, by their escapes, and by the quotes of concatenated strings.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:\\[rn]|[\s\"'`+,#\\]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}+){0,200}+"
    r"([A-Za-z0-9+/]{40,}+)(?:(?:\\[rn]|[\s\"'`+,#\\]){1,200}+([A-Za-z0-9+/]{16,}+))?"
    r"(?:(?:\\[rn]|[\s\"'`+,#\\]){1,200}+([A-Za-z0-9+/]{16,}+))?"
)
_JSON_WEB_TOKEN = re.compile(r"eyJ(?<![\w-]eyJ)[\w-]{10,}+\.eyJ[\w-]{10,}+\.([\w-]{40,})", re.ASCII)
_URL_PASSWORD = re.compile(r"://[^\s:/@\"'`]{0,100}+:([^\s/@\"'`]{8,200}+)@([\w.-]+)")
_URL_CREDENTIALS = re.compile(r"(://)(?!git@)[^\s/@`]{1,500}+@|(?<=\w)\?\w+=[^\s`]*")
_EXAMPLE_HOST = re.compile(r"^(localhost|127\.|0\.0\.0\.0|[^.]+$)|example|\.(test|invalid|local)$")
_NAME_MARKERS = ("secret", "token", "passw", "pwd", "key", "credential", "bearer", "auth")
_SECRET_NAME = re.compile(
    r"(secret|token|passw(or)?d|pwd|credentials?|[_.-]auth"
    r"|(api|access|secret|private|auth|signing|encryption|master|app|license)[_.-]?key(_base)?)$"
)
_NON_SECRET_NAME = re.compile(r"public|publishable|page|cursor|continuation|csrf|xsrf|cancel|hash")
# What follows a marker: the rest of the name, an optional type, an assignment, and the value.
_ASSIGNMENT = re.compile(
    r"(?P<suffix>[A-Za-z_]{0,8}+)[\"'`\]]{0,2}+(?:(?::[ ]?&?[\w.\[\]']{1,20}+|[ ]string)(?=[ ]?=))?"
    r"(?:[ \t]{0,40}+(?::=|=>|[:=])[ \t]{0,40}+|(?<=[\"']),[ ]?(?=[\"'])|>|(?<=earer)[ ])"
    r"(?P<quote>b?[\"'`])?(?P<value>[^\s\"'`<>,;\\]{10,255}+)"
)
_NAME_BEFORE = re.compile(r"[\w.-]*\Z")
_NOT_LITERAL = re.compile(
    r"^[$%{(\[/.~@*&]|[$#%]\{|\{\{|\$\(|%\(|://|^(sha\d+|md5|pk_|enc|pbkdf2)|\.\w{2,4}$", re.I
)
_BARE_VALUE = re.compile(r"[A-Za-z0-9+/_=!@#%^*-]+")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|(?<![A-Za-z0-9])[A-Z]{3,}(?![A-Za-z0-9])")
_UNPRONOUNCEABLE = re.compile(r"^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]", re.IGNORECASE)
_HEXADECIMAL = re.compile(r"[0-9a-f-]{20,}", re.IGNORECASE)


@dataclass(frozen=True)
class SecretMatch:
    offset: int
    label: str
    value: str = field(repr=False)
    # Whether its format shows that it is a credential. Otherwise only its context does.
    has_known_format: bool
    # Whether it is assigned without quotes, which in source code makes it a name.
    is_bare: bool = False


def scan_secrets(text: str) -> list[SecretMatch]:
    """Return the credentials in `text`. Where two rules match one value, the more specific one names it."""
    matches: dict[int, SecretMatch] = {}
    for scan in (_scan_tokens, _scan_private_keys, _scan_json_web_tokens, _scan_urls, _scan_assignments):
        for end, match in scan(text):
            matches.setdefault(end, match)
    return sorted(matches.values(), key=lambda match: match.offset)


def _is_placeholder(value: str) -> bool:
    """Return whether `value` is a documented example, names itself as one, or is a repetition or a sequence."""
    if value.startswith(EXAMPLE_PREFIXES) or _PLACEHOLDER.search(value):
        return True
    sequential_count = sum(ord(right) - ord(left) in (0, 1) for left, right in pairwise(value.lower()))
    return sequential_count > len(value) * 0.45 or len(set(value)) < min(8, len(value) // 2)


def _is_random(value: str) -> bool:
    """Return whether `value` looks generated, as opposed to words, a number or an identifier."""
    if _is_placeholder(value) or not value.isascii():
        return False
    has_digit, has_letter = any(map(str.isdigit, value)), any(map(str.isalpha, value))
    if _HEXADECIMAL.fullmatch(value):
        return has_digit and has_letter
    is_long_or_punctuated = len(value) >= 20 or any(symbol in value for symbol in "!#%^*")
    is_mixed = has_digit or (is_long_or_punctuated and value not in (value.lower(), value.upper()))
    return has_letter and is_mixed and _get_word_fraction(value) < 0.6


def _scan_tokens(text: str) -> Iterator[tuple[int, SecretMatch]]:
    for token_format in dict.fromkeys([item for marker, item in _TOKEN_MARKERS if marker in text]):
        for match in token_format.pattern.finditer(text):
            if not _is_placeholder(match[1]) and (match[1].isupper() or _get_word_fraction(match[1]) < 0.8):
                yield match.end(), SecretMatch(match.start(), token_format.label, match[1], True)


def _get_word_fraction(value: str) -> float:
    """Return the fraction of `value` that is in pronounceable runs of letters."""
    return sum(len(word) for word in _WORD.findall(value) if not _UNPRONOUNCEABLE.search(word)) / len(value)


def _scan_private_keys(text: str) -> Iterator[tuple[int, SecretMatch]]:
    for match in _PRIVATE_KEY.finditer(text):
        # The first line of the body is the same in all OpenSSH keys, so the last matched line identifies it.
        index = match.lastindex or 1
        if not _is_placeholder(match[index]):
            yield match.end(), SecretMatch(match.start(index), "a private key", match[index], True)


def _scan_json_web_tokens(text: str) -> Iterator[tuple[int, SecretMatch]]:
    for match in _JSON_WEB_TOKEN.finditer(text):
        if not _is_placeholder(match[1]):
            yield match.end(), SecretMatch(match.start(), "a signed JSON Web Token", match[1], False)


def _scan_urls(text: str) -> Iterator[tuple[int, SecretMatch]]:
    for match in _URL_PASSWORD.finditer(text):
        password, host = match.groups()
        is_literal = not _NOT_LITERAL.search(password) and not password.startswith("<")
        is_word = password.replace("_", "").replace("-", "").isalpha() and not _is_random(password)
        is_word = is_word or bool(re.search("pass|secret|1234", password, re.IGNORECASE))
        if is_literal and not is_word and not _is_placeholder(password) and not _EXAMPLE_HOST.search(host):
            yield match.end(1), SecretMatch(match.start(1), "a password in a URL", password, False)


def _scan_assignments(text: str) -> Iterator[tuple[int, SecretMatch]]:
    # Unlike str.lower(), this keeps every offset.
    lowered = text.encode("ascii", "replace").lower().decode()
    for marker in _NAME_MARKERS:
        end = 0
        while (start := lowered.find(marker, end)) >= 0:
            end = start + len(marker)
            if not (match := _ASSIGNMENT.match(text, end)):
                continue
            prefix = _NAME_BEFORE.search(lowered[max(start - 40, 0) : start])
            name = f"{prefix[0] if prefix else ''}{marker}{match['suffix'].lower()}"
            value = match["value"]
            is_secret_name = name == "bearer" or (
                _SECRET_NAME.search(name) and not _NON_SECRET_NAME.search(name)
            )
            is_password = "passw" in name or "pwd" in name
            if (
                is_secret_name
                and (len(value) >= 16 or is_password)
                and (match["quote"] or _BARE_VALUE.fullmatch(value))
                and not _NOT_LITERAL.search(value)
                and not any(prefix in value for prefix in EXAMPLE_PREFIXES)
                and _is_random(value)
            ):
                is_bare = not match["quote"] and name != "bearer"
                label = "a password" if is_password else "a key or token"
                yield match.end(), SecretMatch(match.start("value"), label, value, False, is_bare)


def redact_secrets(text: str) -> str:
    """Return `text` without its credentials, and without the user and query of any URL."""
    for match in scan_secrets(text):
        text = text.replace(match.value, "[redacted]")
    return _URL_CREDENTIALS.sub(r"\1", text)
