import pytest

from core.domain.search.gate import is_link_list
from tests.domain.search.gate.helpers import assert_status, make_content

HERON = "[Heron](https://github.com/someone/heron)"


@pytest.mark.parametrize(
    ("status", "text"),
    [
        ("supported", "## Features\n\n- WebDAV"),
        ("supported", "## ✨ 功能特性\n\n- WebDAV"),
        ("supported", "Kestrel supports:\n\n- FTP\n- WebDAV"),
        ("supported", "## WebDAV\n\nTurn it on in the settings."),
        ("supported", "## Roadmap\n\n- [x] WebDAV\n- [ ] FTP"),
        ("supported", "## Roadmap\n\n### Done\n\n- WebDAV"),
        ("supported", "## TODO\n\n- ~~WebDAV~~"),
        ("supported", "## Features\n\n- WebDAV\n\n## Roadmap\n\n- Better WebDAV locking"),
        ("supported", "## Features\n\n- [WebDAV](https://example.org/rfc): mount it anywhere"),
        ("supported", "```\nOptions:\n  -w, --webdav   Serve over it\n```"),
        ("supported", "## Kestrel vs Heron\n\n### Advantages\n\n- WebDAV"),
        ("supported", "<h2>Features</h2>\n<ul><li>FTP</li><li>WebDAV</li></ul>"),
        ("missing", "## Features\n\n- [x] FTP\n- [ ] WebDAV"),
        ("missing", "## Features\n\n- ✅ FTP\n- ❌ WebDAV"),
        ("missing", "## Roadmap\n\n### Features\n\n- WebDAV"),
        ("missing", "**Planned features**\n\n- WebDAV"),
        ("missing", "## 开发计划\n\n1. WebDAV"),
        ("missing", "## Non-goals\n\n- WebDAV"),
        ("missing", "## What Kestrel doesn't do\n\n- WebDAV"),
        ("missing", "## When not to use Kestrel\n\n- You need WebDAV"),
        ("missing", "These are not supported:\n\n- FTP\n- WebDAV"),
        ("missing", "- [ ] More protocols\n  - WebDAV"),
        ("missing", "<details><summary>Roadmap</summary>\n\n- WebDAV\n\n</details>"),
        ("missing", "## Changelog\n\n- Removed WebDAV"),
        ("unknown", "## Related projects\n\n### Features\n\n- Supports WebDAV"),
        ("unknown", "## Sponsors\n\nOur host provides WebDAV."),
        ("unknown", "## 友情链接\n\n- 支持 WebDAV 的网盘"),
        ("unknown", "## Alternatives\n\n### Heron\n\n- No WebDAV"),
        ("unknown", f"- {HERON} - supports WebDAV"),
        ("unknown", f"### {HERON}\n\nSupports WebDAV."),
        ("unknown", "[Cloud](https://example.org) offers a free trial. WebDAV is included."),
        ("unknown", f"## WebDAV\n\nFor that, use {HERON}."),
        ("unknown", f"Kestrel is the engine of {HERON}, a fast WebDAV server."),
        ("unknown", "## Kestrel Pro\n\n- ✅ WebDAV"),
        ("unknown", "## Features\n\n- Follow us on [WebDAV](https://example.org)"),
        ("unknown", "## Features\n\n- ~~WebDAV~~"),
        (
            "unknown",
            "## Features\n\n- ![WebDAV](https://example.org/webdav.svg) [x](https://example.org/webdav)",
        ),
        ("unknown", "<!--\n\nKestrel supports WebDAV.\n\n-->"),
        ("unknown", "```sh\nkestrel list | webdav put\n```"),
        ("unknown", "## Contents\n\n- [WebDAV](#webdav)"),
        ("unknown", "## Changelog\n\n- Fixed a crash that WebDAV support caused"),
    ],
)
def test_sections_and_lists(status, text):
    assert_status(status, "WebDAV", text)


@pytest.mark.parametrize(
    ("status", "table"),
    [
        ("supported", "| | Heron | Kestrel |\n|-|-|-|\n| WebDAV | ❌ | ✅ |"),
        ("missing", "| | Heron | **kestrel** (v2) |\n|-|-|-|\n| WebDAV | ✅ | :x: |"),
        ("missing", "| | 本项目 | Heron |\n|-|-|-|\n| WebDAV | 不支持 | 支持 |"),
        ("missing", "| | Kestrel | Heron |\n|-|-|-|\n| FTP | ✓ | |\n| WebDAV | | ✓ |"),
        ("missing", "| | kestrel-plus | Kestrel |\n|-|-|-|\n| WebDAV | yes | no |"),
        ("supported", "| | FTP | WebDAV |\n|-|-|-|\n| Heron | yes | no |\n| Kestrel | no | yes |"),
        ("missing", "| | FTP | WebDAV |\n|-|-|-|\n| Heron | no | yes |\n| Kestrel | yes | no |"),
        ("unknown", "| | Kestrel | Heron |\n|-|-|-|\n| Protocol | FTP | WebDAV |"),
        ("unknown", "| Tool | Protocol |\n|-|-|\n| Kestrel | FTP |\n| Heron | WebDAV |"),
        ("supported", "| | Linux | macOS |\n|-|-|-|\n| WebDAV | ✅ | ❌ |"),
        ("missing", "| Protocol | Status |\n|-|-|\n| WebDAV | Planned |"),
        ("supported", "| Setting | Required | Meaning |\n|-|-|-|\n| webdav | No | Serve it |"),
        ("unknown", "## Comparison\n\n| | Heron | Ibis |\n|-|-|-|\n| WebDAV | ✅ | ✅ |"),
        (
            "missing",
            "<table>\n<tr><th></th><th>Heron</th><th>Kestrel</th></tr>\n\n"
            '<tr><td>WebDAV</td><td>✅</td><td><img alt="no" src="no.png"></td></tr>\n</table>',
        ),
    ],
)
def test_tables(status, table):
    assert_status(status, "WebDAV", table)


RST = """\
=======
Kestrel
=======

.. image:: https://example.org/badge.svg
   :alt: Supports badges

|Supports badges| |Build|_

Features
--------

* ``WebDAV``

Example::

    kestrel supports gopher

======= ===== =======
Feature Heron Kestrel
======= ===== =======
FTP     Yes   No
======= ===== =======

+------+-------+---------+
|      | Heron | Kestrel |
+======+=======+=========+
| NFS  | No    | Yes     |
+------+-------+---------+

Roadmap
-------

* SFTP

More
----

* `Heron <https://github.com/someone/heron>`_ - supports rsync
"""
ASCIIDOC = """\
= Kestrel

image:https://example.org/badge.svg[Supports badges]

== Features

* `WebDAV`

[source]
----
kestrel supports gopher
----

|===
| Feature | Heron | Kestrel

| FTP
| Yes
| No

| NFS | No | Yes
|===

== Roadmap

* SFTP

== More

* https://github.com/someone/heron[Heron] - supports rsync
"""


@pytest.mark.parametrize(("path", "text"), [("README.rst", RST), ("README", RST), ("README.adoc", ASCIIDOC)])
@pytest.mark.parametrize(
    ("status", "feature"),
    [
        ("supported", "WebDAV"),
        ("supported", "NFS"),
        ("missing", "FTP"),
        ("missing", "SFTP"),
        ("unknown", "badges"),
        ("unknown", "gopher"),
        ("unknown", "rsync"),
    ],
)
def test_other_markup(path, text, status, feature):
    for reference in assert_status(status, feature, {path: text}).references:
        assert feature in text.split("\n")[reference.line_start - 1]


def test_a_readme_s_own_pictures_are_no_feature():
    assert_status("unknown", "screenshots", "## Screenshots\n\nSee the screenshots below.")
    assert_status("supported", "screenshots", "## Features\n\n- Screenshots")


def test_a_translation_link_is_no_feature():
    assert_status("unknown", "中文", {"README.md": "# Kestrel\n\nEnglish | [中文](README_zh.md)\n"})


def test_the_project_is_known_by_its_title_too():
    readme = "# Falcon\n\n| | Heron | Falcon |\n|-|-|-|\n| WebDAV | ✅ | ❌ |"
    assert_status("missing", "WebDAV", {"README.md": readme})


def test_a_list_of_links_has_no_features():
    entries = "".join(f"- [tool{n}](https://example.org/{n}) does things\n" for n in range(20))
    files = {"README.md": f"# Good tools\n\n## WebDAV\n\n{entries}"}
    assert is_link_list(make_content(files))
    assert assert_status("unknown", "WebDAV", files).mentions == 1

    prose = "".join(f"Paragraph {n} of the manual.\n\n" for n in range(20))
    product = {"README.md": files["README.md"] + "\n" + prose, "a.py": "a", "b.py": "b", "c.py": "c"}
    assert not is_link_list(make_content(product))
    assert not is_link_list(make_content({"README.md": product["README.md"] + "```\nrun\n```\n" * 2}))
