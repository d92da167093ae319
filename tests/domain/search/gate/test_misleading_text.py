"""Text that has a feature's words, and whose verdict is the opposite of what the words suggest."""

import pytest

from core.domain.search.gate import judge_rival
from tests.domain.search.gate.helpers import OPENING, assert_status, make_content


@pytest.mark.parametrize(
    "lead_in",
    [
        "Kestrel brings many features that are missing from the standard library:",
        "It adds things that Heron does not have:",
    ],
)
def test_what_another_product_lacks_is_the_projects_own(lead_in):
    assert_status("supported", "SOCKS", f"{lead_in}\n\n- Pooling\n- SOCKS")


@pytest.mark.parametrize(
    "passage",
    [
        "Heron has these features:\n\n- WebDAV\n- FTP\n\nwhich we do not.",
        "Heron has these features:\n\n- WebDAV\n- FTP\nwhich Kestrel does not have.",
        "Features that Heron has:\n\n- FTP\n- WebDAV\n\nWe don't support any of these.",
    ],
)
def test_a_list_that_is_closed_by_a_denial_is_missing(passage):
    assert_status("missing", "WebDAV", passage)


def test_reacting_to_a_thing_is_not_doing_it():
    files = {
        "README.md": OPENING
        + "It retries after hitting a rate limit. It reads the rate-limit headers.\n\n" * 3,
        "src/retry.ts": "const rateLimitReset = headers.get('RateLimit-Reset');\n// Waits out a rate limit.\n"
        * 3,
    }
    assert_status("unknown", "rate limiting", files)


@pytest.mark.parametrize(("status", "feature"), [("different", "拼音转汉字"), ("supported", "汉字转拼音")])
def test_a_title_without_a_direction_does_not_prove_the_reverse(status, feature):
    assert_status(
        status,
        feature,
        {"README.md": "# 汉字拼音转换工具\n\n将汉字转为拼音。\n\n## 特性\n\n- 支持多种拼音\n"},
    )


def test_the_project_is_known_by_its_manifest():
    readme = (
        "You probably want [Heron](https://github.com/a/heron) instead. It works in the browser.\n\n"
        "| | `kestrel` | Heron |\n|-|-|-|\n| Browser support | :x: | :heavy_check_mark: |\n"
    )
    files = {"README.md": readme, "package.json": '{\n\t"name": "kestrel"\n}'}
    assert_status("missing", "browser support", files, names=())


def test_a_platform_that_needs_a_compatibility_layer_is_not_supported():
    files = {"README.md": OPENING + "Windows needs WSL.", "src/app.py": "window = app.windows[0]\n" * 3}
    assert_status("different", "runs on Windows", files)


def test_a_common_noun_does_not_deny_a_name():
    assert_status("unknown", "runs on Windows", "## Non-goals\n\n- Tabs or windows")


def test_a_negated_word_in_source_is_no_claim():
    assert_status("unknown", "数据库", {"a.php": "$about = '无数据库';\n<p>简单无数据库</p>\n" * 3})
    assert_status("missing", "数据库", "一款简单无数据库的图床。")


@pytest.mark.parametrize("passage", ["- `--no-color`: plain output", "`--no-color` turns it off."])
def test_an_option_that_turns_a_thing_off_is_no_denial(passage):
    assert_status("supported", "color", f"Kestrel supports color.\n\n## Options\n\n{passage}")


@pytest.mark.parametrize(
    "files",
    [
        {"plugins/share/README.md": "## Roadmap\n\n- WebDAV"},
        {"share/docs/plans.md": "It does not support WebDAV.", "share/package.json": "{}"},
    ],
)
def test_a_subpackages_roadmap_is_not_the_projects(files):
    assert_status("unknown", "WebDAV", {"README.md": OPENING} | files)


def test_an_error_message_about_a_value_is_no_denial():
    assert_status("unknown", "credit card", "The string is not a credit card.")


@pytest.mark.parametrize(
    ("feature", "files"),
    [
        ("HTTP client", {"README.md": '<p align="center">Promise based HTTP client for the browser</p>'}),
        (
            "full-text search",
            {"README.md": "<h1><img src=a.svg></h1>\n<h3>Next-generation full-text search</h3>"},
        ),
        (
            "sessions",
            {"src/app/sessions.py": "class SessionInterface:\n    def open_session(self):\n        pass\n"},
        ),
    ],
)
def test_a_slogan_and_a_module_are_claims(feature, files):
    assert_status("supported", feature, files, names=())


@pytest.mark.parametrize(
    ("status", "readme"),
    [
        ("supported", "# Kestrel\n\nAn open alternative to [Postman](https://postman.example)."),
        ("supported", "# Kestrel\n\nIt was inspired by Postman."),
        ("unknown", "# Kestrel\n\nCall it from Postman."),
        ("unknown", "# Kestrel\n\nIt is not a replacement for Postman."),
        ("unknown", "# Postman\n\nPostman is better than the rest."),
    ],
)
def test_an_alternative_says_so(status, readme):
    assert judge_rival(make_content({"README.md": readme}), "alternative", "Postman").status == status


def test_a_second_word_that_looks_like_a_suffix_is_required():
    readme = "## Supported platforms\n\n- PowerShell\n\nNote:\n\n- PowerShell ISE is not supported\n"
    assert_status("missing", "PowerShell ISE", readme)
    assert_status("supported", "PowerShell", readme.partition("Note")[0])


@pytest.mark.parametrize(
    ("feature", "files"),
    [
        ("versioning", "## Usage\n\n### -version\n\n```\n  -version\n```\n"),
        (
            "encryption",
            {"README.md": "If you like it, you will love [Owl](https://owl.example) for encryption."},
        ),
        ("TLS termination", "- You will want to run it behind a proxy that handles TLS termination."),
        ("batches", {"CHANGELOG.md": "- Add a link to the job's page if it is in a batch\n" * 3}),
    ],
)
def test_a_standard_option_a_recommendation_and_a_detail_of_a_change_are_no_claims(feature, files):
    assert_status("unknown", feature, files)
