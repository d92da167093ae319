from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Status = Literal["supported", "different", "missing", "unknown"]
CitationKind = Literal["readme", "docs", "path", "source", "record"]
FileKind = Literal["readme", "docs", "manifest", "source"]


@dataclass(frozen=True)
class Feature:
    name: str
    aliases: tuple[str, ...] = ()
    components: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Parts, each with its aliases, that must all stand in one statement."""
    translations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The other language's words for each of its lowercase words. The gate itself translates nothing."""


@dataclass(frozen=True)
class ProjectContent:
    names: tuple[str, ...]
    """Names that the project goes by, such as its repository's. Never the name of a local directory."""
    paths: Sequence[str]
    texts: Mapping[str, bytes]
    """The files that were read, by path."""
    labels: str = ""
    """Its description and topics. They can make it a lead or name a rival, and prove no feature."""


@dataclass(frozen=True)
class Citation:
    kind: CitationKind
    locator: str
    excerpt: str
    matched_aliases: tuple[str, ...]
    line_start: int | None
    line_end: int | None


@dataclass(frozen=True)
class Verdict:
    feature: str
    status: Status
    references: tuple[Citation, ...]
    found_components: tuple[str, ...]
    mentions: int
    """Matches that prove nothing either way, but make the project a lead."""
    resemblance: float = 0
    """The share of the feature's words in how the project introduces itself. This too only makes a lead."""
    closest: tuple[Citation, ...] = ()
    """For `unknown`, the lines that come closest. They prove nothing."""
    strength: float = 0
    """From 0 to 1, for ranking: the weight of the best claim, or for `unknown` the closest line's coverage."""
