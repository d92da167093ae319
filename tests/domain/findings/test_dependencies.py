"""The `dependency_added` detector."""

import pytest

from tests.support.text_changes import check_texts

POM = '<project xmlns="urn:pom"><dependencies>\n%s\n</dependencies></project>'
# A path, a template, an entry for one name, an ordinary name, and a misspelling.
MANIFESTS = [
    ("pyproject.toml", "[project]\ndependencies = [%s]", '"%s[a]>=1"', "ordinary", "reqeusts"),
    ("pyproject.toml", "[tool.poetry.dependencies]\n%s", '%s = "^1"', "ordinary", "dateutil-python"),
    ("requirements/dev.txt", "-r base.txt\n%s", "%s==1 ; os_name == 'nt'  # why", "ordinary", "numpyy"),
    ("setup.cfg", "[options]\ninstall_requires = %s", "%s>1", "ordinary", "djanga"),
    ("setup.py", "setup(name='a',\n install_requires=[%s])", "'%s'", "ordinary", "colourama"),
    ("Pipfile", "[packages]\n%s", '%s = "*"', "ordinary", "urlib3"),
    ("package.json", '{"devDependencies": {\n%s}}', '"%s": "^1"', "preact", "crossenv"),
    ("go.mod", "require (\n%s\n)", "%s v1.0.0", "a.dev/b", "github.com/siruspen/logrus"),
    ("Cargo.toml", "[target.a.dependencies]\n%s", '%s = { version = "1" }', "sha3", "rustdecimal"),
    (
        "pom.xml",
        POM,
        "<dependency><groupId>%s</groupId><artifactId>junit</artifactId></dependency>",
        "org.a",
        "junt",
    ),
    ("build.gradle.kts", "dependencies {\n%s }", 'testImplementation("%s:junit:1")', "org.a", "junitt"),
    ("Gemfile", "source 'https://rubygems.org'\n%s", "gem '%s', '~> 1'", "ordinary", "nokogirl"),
]


def list_findings(*changes):
    return [
        (item.severity, item.line, item.message)
        for item in check_texts("dependency_added", *changes).findings
    ]


@pytest.mark.parametrize(("path", "template", "entry", "ordinary", "misspelling"), MANIFESTS)
def test_an_added_name_is_high_only_if_misspelt(path, template, entry, ordinary, misspelling):
    for name, expected in ((ordinary, "medium"), (misspelling, "high")):
        new = template % (entry % name)
        ((severity, line, message),) = list_findings((path, template % "", new))
        assert (severity, line, name in message) == (expected, 2, True)
        assert list_findings((path, new, "\ufeff" + new.replace("1", "2").replace("\n", "\r\n"))) == []


def test_a_name_near_an_existing_dependency_is_high_but_its_correction_is_not():
    assert list_findings(("requirements.txt", "acme-client\n", "acme-client\nacme-cleint\n")) == [
        (
            "high",
            2,
            "`acme-cleint` was added. It may be a misspelling of the existing dependency `acme-client`.",
        )
    ]
    assert list_findings(("requirements.txt", "reqeusts\n", "requests\n"))[0][0] == "medium"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("requirements.txt", "a==1", "a @ git+https://user:hunter2@a.dev/b.git@v1"),
        ("package.json", '{"dependencies": {"a": "1"}}', '{"dependencies": {"a": "github:a.dev/b#v1"}}'),
        ("Cargo.toml", "[dependencies]\na = '1'", "[dependencies]\na = { git = 'https://a.dev/b' } # v1"),
        ("go.mod", "require a v1.0.0", "require a v1.0.0\nreplace a => a.dev/b v1.0.0"),
    ],
)
def test_a_changed_source_is_high_and_its_next_revision_is_no_finding(path, old, new):
    ((severity, _, message),) = list_findings((path, old, new))
    assert (severity, "a.dev/b" in message, "hunter2" in message) == ("high", True, False)
    assert list_findings((path, new, new.replace("v1", "v2"))) == []


def test_moved_respelt_commented_and_indirect_dependencies_are_not_added():
    moved = ("pyproject.toml", "", "project.dependencies = ['Acme_Client']")
    assert list_findings(("requirements.txt", "acme-client\n", "# reqeusts\n"), moved) == []
    assert list_findings(("go.mod", "", "require a.dev/b v1.0.0 // indirect\n")) == []


def test_a_manifest_that_cannot_be_parsed_is_unchecked():
    (unchecked,) = check_texts("dependency_added", ("package.json", "{}", "{")).unchecked
    assert (unchecked.cause, unchecked.message) == ("syntax_error", "The new version is not valid JSON.")
