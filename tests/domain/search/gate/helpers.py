from textwrap import dedent

from core.domain.search.evaluation import to_gate_features
from core.domain.search.gate import ProjectContent, judge_features
from protocol.search import FeatureSpec

OPENING = "# Kestrel\n\nKestrel is a small program for the terminal.\n\n## Details\n\n"


def make_content(files, names=("kestrel",)):
    texts = {path: text if isinstance(text, bytes) else dedent(text).encode() for path, text in files.items()}
    return ProjectContent(names, list(texts), texts)


def get_verdict(feature, files, **options):
    """Judge `feature`, which may be a bare name, on `files`, which may be a passage for the middle of a README."""
    content = make_content(
        {"README.md": OPENING + dedent(files)} if isinstance(files, str) else files, **options
    )
    if isinstance(feature, str):
        (feature,) = to_gate_features([FeatureSpec.model_construct(feature=feature)], content)
    return judge_features(content, [feature])[0]


def assert_status(status, feature, files, **options):
    verdict = get_verdict(feature, files, **options)
    assert verdict.status == status, verdict
    assert bool(verdict.references) == (status != "unknown")
    return verdict
