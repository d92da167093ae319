import pytest

from core.domain.search.gate import Feature
from tests.domain.search.gate.helpers import assert_status

FOUND = [
    ("retries", "Automatic retry"),
    ("webhook", "Webhooks"),
    ("multiline", "Multi-line patterns"),
    ("time zone", "Timezones"),
    ("HTTP/2 support", "HTTP2"),
    ("http2", "HTTP/2"),
    ("OAuth", "OAuth2 login"),
    ("C++", "Bindings for C++"),
    ("C#", "Bindings for C#"),
    ("--continue", "Resume with `--continue`"),
    ("event hooks", "`event_hooks`"),
    ("resume downloads", "Resumable downloads"),
    ("retry failed jobs", "Failed jobs are retried"),
    ("syntax highlighting", "Highlights the syntax"),
    ("export to PDF", "PDF export"),
    ("sanitise HTML", "HTML sanitization"),
    ("no dependencies", "No dependencies"),
    ("Überwachung", "ÜBERWACHUNG".capitalize()),
    ("弹幕下载", "下载弹幕"),
    ("邮件通知", "结果通知，支持邮件"),
    ("支持离线模式", "离线模式"),
    ("PDF导出", "导出为 PDF"),
    ("a.b(c", "a.b(c"),
]
NOT_FOUND = [
    ("quic", "A quickstart guide"),
    ("java", "Written in JavaScript"),
    ("git", "Hosted on GitHub"),
    ("C", "Bindings for C++"),
    ("Go", "Ready to go"),
    ("S3", "Wheels for s390x"),
    ("HTTP/2", "Answers with HTTP 200"),
    ("Windows", "A floating window"),
    ("notes", "Fast, not big"),
    ("lock", "Lock-free queues"),
    ("blocking", "Non-blocking reads"),
    ("gzip", "Only 2 kB gzipped"),
    ("Markdown to HTML", "Reads HTML, XML and Markdown"),
    ("image search", "Search through all of your notes by date, by title, by tag or by attached image"),
    (".*", "Anything at all"),
    ("a|b", "Option a"),
    ("", "Anything at all"),
    ("-", "Well-known"),
]


@pytest.mark.parametrize(("alias", "item"), FOUND)
def test_found(alias, item):
    assert_status("supported", alias, f"## Features\n\n- {item}")


@pytest.mark.parametrize(("alias", "item"), NOT_FOUND)
def test_not_found(alias, item):
    assert_status("unknown", alias, f"## Features\n\n- {item}")


def test_no_synonyms_are_known_but_those_given():
    text = "Kestrel supports a night theme."
    assert_status("unknown", "dark mode", text)
    found = assert_status("supported", Feature("dark mode", ("dark theme", "night theme")), text)
    assert found.references[0].matched_aliases == ("night theme",)


def test_one_word_of_a_longer_feature_needs_the_others_near_it():
    feature = Feature("CSV export", ("csv",))
    assert_status("unknown", feature, "### Addresses\n\n- CSV")
    assert_status("supported", feature, "### Export\n\n- CSV")


def test_a_component_goes_by_its_name_unless_that_is_a_label():
    feature = Feature("Chinese search", components={"Chinese": ("CJK",), "kind": ("search",)})
    assert_status("supported", feature, "Kestrel supports search in Chinese.")
    assert_status("unknown", feature, "Kestrel supports this kind of Chinese.")


def test_the_denial_of_something_narrower_is_no_denial():
    assert_status("unknown", "write files", "Kestrel does not support writing password protected files.")
