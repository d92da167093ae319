"""What a repository says beside its product: of its sponsors, its neighbours, its editions and its upkeep."""

import pytest

from core.domain.search.gate import Feature
from tests.domain.search.gate.helpers import OPENING, assert_status

OTHER = "[Merlin](https://github.com/someone/merlin)"
SOURCES = {f"src/part{number}.py": "def run():\n    pass\n" for number in range(3)}


@pytest.mark.parametrize(
    "passage",
    [
        f"- For WebDAV: {OTHER}",
        f"For Linux users, {OTHER} adds support for WebDAV.",
        "The `merlin` library also handles WebDAV.",
        f"- **WebDAV**:\n  - {OTHER}",
        f"## Sharing\n\n{OTHER} is a companion server.\n\n### WebDAV",
        "## Kestrel Pro\n\n- Supports WebDAV",
        "KestrelPro supports WebDAV.",
        "## Development\n\n### WebDAV",
        "## When to consider something else\n\n- WebDAV",
        "| Build | WebDAV |\n|-|-|\n| full | 8 |",
        "It has several limitations:\n\n- WebDAV is slow there, which needs watching",
    ],
)
def test_a_neighbours_feature_is_not_the_projects(passage):
    assert_status("unknown", "WebDAV", passage)


@pytest.mark.parametrize(
    "opening",
    [
        '<p><a href="https://cloud.example/?from=kestrel"><div><img src="a"></div><div>WebDAV for teams</div></a></p>',
        "The author thinks that WebDAV is a fine name.",
        "A small program (its icon shows a WebDAV server being set on fire).",
        "Kestrel is released under the WebDAV licence.",
    ],
)
def test_not_all_of_an_opening_is_about_the_product(opening):
    assert_status("unknown", "WebDAV", {"README.md": f"# Kestrel\n\n{opening}\n"})


def test_a_paid_editions_changelog_proves_nothing():
    assert_status(
        "unknown", "rate limiter", {"Pro-Changes.md": "- Add a rate limiter\n- Add another rate limiter\n"}
    )


def test_a_translation_counts_only_for_an_alias_in_its_language():
    files = {"README.md": OPENING, "README.de.md": "# Kestrel\n\n- Kein WebDAV\n- Verschlüsselung\n"}
    assert_status("unknown", "WebDAV", files)
    assert_status("supported", Feature("encryption", ("Verschlüsselung",)), files)


def test_several_words_in_passing_do_not_add_up():
    assert_status("unknown", "disk cache", "Results vary with the disk cache.\n\n" * 3)


@pytest.mark.parametrize(
    ("status", "sentence", "more"),
    [
        ("unknown", "It is in WebDAV mode for now.", {}),
        ("supported", "It is in WebDAV mode for now.", {"src/share.py": "# Speaks WebDAV\n"}),
        ("supported", "It is in WebDAV mode for now.", {"webdav.conf": ""}),
        ("supported", "Kestrel supports WebDAV.", {}),
        ("supported", "A small and quick WebDAV server.", {}),
    ],
)
def test_a_claim_that_is_not_outright_needs_an_echo_in_the_source(status, sentence, more):
    assert_status(status, "WebDAV", {"README.md": f"# Kestrel\n\n{sentence}\n"} | SOURCES | more)


@pytest.mark.parametrize(
    "passage",
    ["- WebDAV (in development)", "Kestrel no longer provides WebDAV.", "Does it do WebDAV?\n\ntl;dr: No."],
)
def test_other_negation_forms(passage):
    assert_status("missing", "WebDAV", passage)


@pytest.mark.parametrize(
    "denial", ["WebDAV cluster mode is not supported.", "It uses FTP on servers with no WebDAV."]
)
def test_a_denial_of_a_part_or_of_a_setting_is_not_of_the_feature(denial):
    assert_status("supported", "WebDAV", f"Kestrel supports WebDAV.\n\n{denial}")


def test_a_notice_above_the_title_does_not_hide_the_opening():
    readme = "This page describes the next release.\n\n# Kestrel\n\nA small WebDAV server for homes.\n"
    assert_status("supported", "WebDAV server", {"README.md": readme})


@pytest.mark.parametrize(
    ("status", "passage", "more"),
    [
        ("unknown", "## Sharing", {}),
        ("unknown", "Sharing:\n\n    kestrel run", {}),
        ("unknown", "## Sharing", {"src/a.py": "is_shareholder = True\n"}),
        ("unknown", "The wrapper also provides sharing.", {}),
        ("supported", "## Sharing", {"src/a.py": "# For sharing\n"}),
        ("supported", "## Sharing support", {}),
        ("supported", "### Can it do sharing?\n\nYes.", {}),
    ],
)
def test_a_heading_or_a_part_needs_the_whole_word_in_the_source(status, passage, more):
    assert_status(status, "sharing", {"README.md": OPENING + passage} | SOURCES | more)


@pytest.mark.parametrize(
    "passage",
    [
        "## Installation\n\n### WebDAV\n\n### Features\n\n- WebDAV",
        "## Run the tests\n\nThe runner has built-in WebDAV.",
        "<details><summary>WebDAV</summary><br>\n\nUse [Merlin](https://github.com/a/merlin).\n\n</details>",
        f"## WebDAV\n\nSomebody wrote {OTHER} for that.",
        "- [[ Merlin ]](https://github.com/someone/merlin): supports WebDAV",
        "Kestrel is compatible with Merlin's built-in WebDAV.",
        "## Features\n\n- Used by many projects: Merlin, WebDAV",
        "## Features\n\n- Opens files in your WebDAV",
        "## Features\n\n- A WebDAV/FTP-agnostic core",
        "## Features\n\n- Jobs, for example, WebDAV uploads",
        "## Features\n\nAmong the company's chores were:\n\n- [WebDAV](https://dav.example): storage",
    ],
)
def test_words_in_another_role_prove_nothing(passage):
    assert_status("unknown", "WebDAV", passage)


@pytest.mark.parametrize(
    "opening",
    [
        "[Home](#home) | [Usage](#usage) | [WebDAV](https://dav.example/kestrel)",
        "Special thanks to:\n\nMerlin, the fastest WebDAV around",
        '<table><tr><td>WebDAV for teams <a href="https://dav.example/?utm_source=a">here</a></td></tr></table>',
        "Install with WebDAV:",
    ],
)
def test_menus_and_advertisements_in_an_opening_prove_nothing(opening):
    assert_status("unknown", "WebDAV", {"README.md": f"# Kestrel\n\n{opening}\n"})


def test_the_project_speaks_again_after_a_line_of_thanks():
    assert_status("supported", "WebDAV", "Sponsored by:\n\nMerlin\n\nKestrel supports WebDAV.")
