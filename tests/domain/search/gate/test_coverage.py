"""Features in a user's own words: weighted term coverage, manifests, translation and the closest lines."""

import pytest

from core.domain.search.gate import Feature
from tests.domain.search.gate.helpers import OPENING, assert_status

FEATURES = "## Features\n\n- "


@pytest.mark.parametrize(
    ("feature", "item"),
    [
        ("email alerts", "Notifications by email"),
        ("Telegram notifications", "Sends messages to Telegram"),
        ("multiple tabs", "Tabs"),
        ("store results in Postgres", "Results go to PostgreSQL"),
        ("deduplication", "Deduplicates the data"),
        ("warn before certificates expire", "Certificate expiration"),
        ("command line interface", "A CLI"),
        ("no dependencies", "Zero dependencies"),
        ("PDF or EPUB export", "EPUB export"),
        ("导出 PDF", "Export to PDF"),
        ("图片预览", "Image previews"),
        ("不需要数据库", "No database"),
    ],
)
def test_the_terms_that_matter_are_enough(feature, item):
    assert_status("supported", feature, FEATURES + item)


@pytest.mark.parametrize(
    ("feature", "item"),
    [
        ("email alerts", "Alerts"),
        ("LDAP login", "Login with a password"),
        ("Chinese full-text search", "Full-text search"),
        ("video downloads", "Download progress"),
        ("export to CSV", "Export"),
        ("no dependencies", "Updates the dependencies"),
        ("runs on Windows", "Row actions"),
    ],
)
def test_a_match_without_the_distinguishing_term_is_no_claim(feature, item):
    assert_status("unknown", feature, FEATURES + item)


def test_an_alias_must_match_in_full():
    assert_status("unknown", Feature("email alerts", ("email alerts",)), FEATURES + "Notifications by email")


def test_a_heading_completes_the_statements_under_it():
    assert_status("unknown", "WebDAV encryption", FEATURES + "Encryption")
    assert_status("supported", "WebDAV encryption", "## WebDAV features\n\n- Encryption")


def test_a_partial_match_is_never_a_denial():
    assert_status("unknown", "email alerts", "Kestrel does not support email.")


def test_a_denial_beats_partial_claims():
    assert_status(
        "missing", "email alerts", FEATURES + "Email login\n\nKestrel does not support email alerts."
    )


def test_an_english_feature_is_found_in_a_chinese_readme():
    assert_status("supported", "watermarks", {"README.md": "# Kestrel\n\n## 功能\n\n- 支持添加水印\n"})


@pytest.mark.parametrize(
    ("status", "path", "text"),
    [
        ("supported", "package.json", '{\n  "description": "A WebDAV server"\n}'),
        ("supported", "Cargo.toml", '[package]\ndescription = "A WebDAV server"'),
        ("unknown", "package.json", '{\n  "description": "A server without WebDAV"\n}'),
        ("unknown", "package.json", '{\n  "dependencies": {\n    "webdav": "1"\n  }\n}'),
        ("unknown", "examples/a/package.json", '{\n  "description": "A WebDAV server"\n}'),
    ],
)
def test_manifests(status, path, text):
    assert_status(status, "WebDAV", {path: text})


@pytest.mark.parametrize(
    ("section", "status"), [("dependencies", "supported"), ("dev-dependencies", "unknown")]
)
def test_a_runtime_dependency_corroborates_the_source(section, status):
    files = {
        "Cargo.toml": f'[{section}]\nsass = "1"\n',
        "src/sass.rs": "let css = sass::compile(text);\nsass::done();",
    }
    assert_status(status, "Sass", files)


@pytest.mark.parametrize(
    "feature", ["works without JavaScript", Feature("JavaScript fallback", ("noscript",))]
)
def test_a_feature_that_must_match_in_full_still_has_closest_lines(feature):
    (cited,) = assert_status("unknown", feature, "JavaScript is optional.").closest
    assert cited.excerpt == "JavaScript is optional."


def test_an_unknown_feature_has_its_closest_lines():
    readme = OPENING + "It is quick.\n\nSee the retention notes.\n\nHeron has a retention policy.\n"
    verdict = assert_status("unknown", "retention policy", {"README.md": readme})
    assert [(cited.line_start, cited.excerpt) for cited in verdict.closest] == [
        (11, "Heron has a retention policy."),
        (9, "See the retention notes."),
    ]
    assert assert_status("unknown", "seismograph", {"README.md": readme}).closest == ()
