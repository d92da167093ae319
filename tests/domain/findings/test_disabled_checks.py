"""The `check_disabled` detector."""

import pytest

from tests.support.text_changes import check_texts

CI = ".github/workflows/ci.yml"
WORKFLOW = """\
on: push
jobs:
  lint:
    steps:
      - run: ruff check .
  test:
    runs-on: linux
    steps:
      - name: Upload
        run: ./upload
      - name: Unit
        run: uv run pytest -q
"""
HOOKS = "repos:\n- repo: a\n  hooks:\n  - id: ruff\n  - id: mypy\n"
SUREFIRE = (
    "<project><plugins><plugin><artifactId>maven-surefire-plugin</artifactId>\n@</plugin></plugins></project>"
)


def list_findings(*changes):
    report = check_texts("check_disabled", *changes)
    assert report.unchecked == []
    return [(item.severity, item.side, item.line) for item in report.findings]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("-q\n", "-q\n        continue-on-error: true\n", ("high", "new", 13)),
        ("    runs-on", "    if: ${{ false }}\n    runs-on", ("high", "new", 7)),
        ("-q", "-q || true", ("high", "new", 12)),
        ("-q", "-q --deselect tests/test_a.py", ("high", "new", 12)),
        ("-q", "-q -k 'not upload'", ("high", "new", 12)),
        ("-q", "-q tests/test_a.py", ("medium", "new", 12)),
        ("check .", "check --exit-zero .", ("high", "new", 5)),
        ("on: push", "on: workflow_dispatch", ("high", "new", 1)),
        ("uv run pytest -q", "echo skipped", ("high", "old", 12)),
        ("      - run: ruff check .\n", "", ("medium", "old", 5)),
        ("./upload", "./upload || true", None),
        ("uv run pytest", "uv run --group dev pytest", None),
        ("uv run pytest -q", "make test", None),
        ("uv run pytest -q", "|\n          uv  run pytest -q  # || true", None),
        ("  test:", "  # continue-on-error: true\n  renamed:", None),
    ],
)
def test_a_workflow_is_compared_by_the_checks_that_can_fail_it(old, new, expected):
    assert list_findings((CI, WORKFLOW, WORKFLOW.replace(old, new))) == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("path", "template", "strong", "weak", "severity"),
    [
        (".gitlab-ci.yml", "test:\n  @\n  script: [cargo test]", "stage: a", "allow_failure: true", "high"),
        (".travis.yml", "language: java\nscript: mvn verify @", "", "-DskipTests", "high"),
        ("Makefile", "test:\n\t@$(GO) test ./...", "", "-", "high"),
        (".pre-commit-config.yaml", "a: b\n@\n" + HOOKS, "exclude: ^a/", "exclude: ^a/|^b/", "medium"),
        ("pyproject.toml", "[tool.mypy]\nstrict = @", "true", "false", "high"),
        ("pyproject.toml", "[tool.ruff.lint]\nignore = [@]", "'E1'", "'F401', 'E1'", "medium"),
        ("pyproject.toml", "[tool.coverage.report]\nfail_under = @", "100", "95.5", "high"),
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = [@]", "'-q'", "'--ignore', 'a'", "high"),
        ("setup.cfg", "[flake8]\nignore = @", "E1", "E1, W2", "medium"),
        ("mypy.ini", "[mypy-a.*]\nignore_errors = @", "False", "True", "medium"),
        (".coveragerc", "[report]\nfail_under = @", "90", "9", "high"),
        ("tox.ini", "[testenv]\ncommands = @pytest {posargs}", "", "- ", "high"),
        ("tsconfig.json", '{"compilerOptions": { // a\n"strict": @,},}', "true", "false", "high"),
        (".eslintrc.json", '{"rules": {\n"eqeqeq": [@, "always"]}}', '"error"', '"warn"', "medium"),
        ("eslint.config.js", "export default config({rules: {\n'no-undef': @}})", "2", "'off'", "medium"),
        ("jest.config.ts", "export default {coverageThreshold: {\nglobal: {lines: @}}}", "90", "50", "high"),
        (".golangci.yml", "linters:\n  disable: [@]", "a", "errcheck, a", "medium"),
        ("Cargo.toml", "[lints.rust]\nunsafe_code = '@'", "forbid", "allow", "medium"),
        ("pom.xml", SUREFIRE, "", "<configuration><skipTests>true</skipTests></configuration>", "high"),
        ("build.gradle", "test {\n  @\n}", "// ignoreFailures = true", "ignoreFailures = true", "high"),
    ],
)
def test_a_weaker_setting_is_reported_and_a_stronger_one_is_not(path, template, strong, weak, severity):
    strong, weak = template.replace("@", strong), template.replace("@", weak)
    assert list_findings((path, strong, weak)) == [(severity, "new", 2)]
    assert list_findings((path, weak, strong)) == []
    assert list_findings((path, weak, "\ufeff" + weak.replace("\n", "\r\n\r\n"))) == []


def test_a_test_script_that_runs_nothing_is_high():
    template = '{"scripts": {\n"test": "%s"}}'
    assert list_findings(("package.json", template % "jest", template % "exit 0")) == [("high", "old", 2)]
    assert list_findings(("package.json", template % "jest", template % "node run.js")) == [
        ("medium", "new", 2)
    ]
    assert list_findings(("package.json", template % "jest", template % "vitest run")) == []


def test_a_removed_hook_and_a_removed_switch_cite_the_old_line():
    assert list_findings((".pre-commit-config.yaml", HOOKS, HOOKS.replace("  - id: mypy\n", ""))) == [
        ("medium", "old", 5)
    ]
    assert list_findings(("mypy.ini", "[mypy]\nstrict = on\nfiles = a", "[mypy]\nfiles = a")) == [
        ("high", "old", 2)
    ]


def test_checks_and_settings_that_move_to_another_file_are_not_disabled():
    assert list_findings((CI, WORKFLOW, None), (".github/workflows/new.yml", None, WORKFLOW)) == []
    old = ("setup.cfg", "[mypy]\nstrict = True\n[tool:pytest]\naddopts = --ignore=a", "")
    new = ("pyproject.toml", "", "[tool.mypy]\nstrict = true\n[tool.pytest]\naddopts = ['--ignore=a']")
    assert list_findings(old, new) == []


@pytest.mark.parametrize(
    "text",
    [
        "a: [",
        "[" * 50_000,
        "a: &a [*a]",
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
    ],
    ids=["invalid", "deep", "recursive", "exponential"],
)
def test_yaml_that_is_invalid_or_past_a_limit_is_unchecked(text):
    assert [item.cause for item in check_texts("check_disabled", (CI, WORKFLOW, text)).unchecked] == [
        "syntax_error"
    ]
