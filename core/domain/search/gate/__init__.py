"""The evidence gate: decides from a repository's own text whether it has a feature. See docs/search-gate.md."""

from core.domain.search.gate.file_kinds import MAX_FILE_BYTES, get_readable_kind, is_document
from core.domain.search.gate.model import Citation, Feature, ProjectContent, Verdict
from core.domain.search.gate.rivals import judge_rival
from core.domain.search.gate.tokenization import split_terms
from core.domain.search.gate.verdicts import is_link_list, judge_features

__all__ = [
    "MAX_FILE_BYTES",
    "Citation",
    "Feature",
    "ProjectContent",
    "Verdict",
    "get_readable_kind",
    "is_document",
    "is_link_list",
    "judge_features",
    "judge_rival",
    "split_terms",
]
