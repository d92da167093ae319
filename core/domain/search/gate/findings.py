"""A finding is one location's evidence for or against a feature."""

from dataclasses import dataclass
from typing import Literal, Self

from core.domain.search.gate.phrases import MIN_CLAIM_COVERAGE, Match

Stance = Literal["claim", "denial", "contrast", "mention"]

# What one finding weighs, before the closeness and the coverage of its match scale it.
WEIGHT_DECLARED = 4.0
WEIGHT_DEFINITE = 3.5
WEIGHT_EXPLICIT = 3.0
WEIGHT_SUFFICIENT = 2.0
WEIGHT_WEAK = 1.0
WEIGHT_MINIMAL = 0.5


@dataclass(frozen=True)
class Finding:
    stance: Stance
    weight: float
    path: str
    lines: tuple[int, int] | None
    """None when the path itself is the evidence."""
    aliases: tuple[str, ...]
    word_count: int
    """How many words matched: the more, the less likely that they mean something else."""
    coverage: float
    """The share of the feature's term weight that matched."""
    is_definition: bool = False
    """In source: something is declared under this name, and the name is not merely used."""
    is_comment: bool = False
    """In source: the words are in a comment or a message, and not in the code."""
    is_self_sufficient: bool = False
    """In a document: stated so clearly that it holds even if the source never uses the words."""

    @classmethod
    def create_from_matches(
        cls, stance: Stance, weight: float, path: str, lines: tuple[int, int] | None, matches: list[Match]
    ) -> Self:
        """Create the finding of `matches`, one for each component, and scale `weight` by their coverage.

        A partial match can be a weaker claim, but never a denial: "no GUI for Linux" does not deny "Linux CLI".
        """
        coverage = min(match.coverage for match in matches)
        if stance in ("denial", "contrast") and not all(match.can_deny for match in matches):
            stance, weight = "mention", 0
        elif coverage < MIN_CLAIM_COVERAGE:
            stance = "mention"
        aliases = tuple(match.alias for match in matches)
        word_count = sum(match.word_count for match in matches)
        return cls(stance, weight * coverage, path, lines, aliases, word_count, coverage)
