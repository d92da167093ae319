"""Small valid files for the fuzz tests of the finding detectors, by path."""

from tests.domain.findings.source_edits import TEMPLATES, make_source

_FUNCTION = "".join(
    f"    total_{number} = compute_value(items[{number}], limit=0x1F) + 1.5\n" for number in range(8)
)
_OTHER_FUNCTION = "".join(f"    print('unrelated line', {number}, flush=True)\n" for number in range(12))
# The old and the new version of a file in which a block has moved.
MOVED_VERSIONS = (
    f"def first():\n{_FUNCTION}\ndef second():\n{_OTHER_FUNCTION}",
    f"def second():\n{_OTHER_FUNCTION}\ndef first():\n{_FUNCTION}",
)
_TEST_BODIES = {
    "python": "if total:\n    assert total == 3  # noqa: E501\nself.assertAlmostEqual(total, 3.0, places=2)",
    "javascript": "// eslint-disable-next-line no-console\nexpect(total).toBeCloseTo(3, 2);",
    "go": 'if total != 3 {\n\tt.Fatalf("%d", total) //nolint:errcheck\n}\nassert.InDelta(t, 3, total, 0.1)',
    "rust": "#[allow(unused)]\nassert_eq!(total, 3);\nassert!((total - 3.0).abs() < 1e-9);",
    "java": '@SuppressWarnings("all") var x = 1;\nassertEquals(3.0, total, 0.01);',
}
SAMPLES = {
    "pyproject.toml": """[project]
dependencies = ["requests[socks]>=2.0; python_version > '3'", "tool @ git+https://example.invalid/t.git"]
optional-dependencies.dev = ["pytest"]
[dependency-groups]
lint = ["ruff", { include-group = "dev" }]
[tool.poetry.dependencies]
flask = { version = "3", git = "https://example.invalid/f" }
[[tool.uv.index]]
url = "https://example.invalid/simple"
[tool.ruff.lint]
select = ["E", "F"]
per-file-ignores = { "a.py" = ["E501"] }
[tool.pytest.ini_options]
addopts = "-W error --cov-fail-under=90 -k 'not slow'"
[tool.coverage.report]
fail_under = 90
[[tool.mypy.overrides]]
module = "a.*"
strict = true
""",
    "requirements.txt": "-i https://example.invalid/s\nrequests==2.0 \\\n  --hash=sha256:00\n-e git+https://h/a#egg=a\n",
    "setup.cfg": "[options]\ninstall_requires =\n  requests>=2\n[flake8]\nignore = E1,W2\nmax-line-length = 80\n",
    "setup.py": 'BASE = ["six"]\nsetup(install_requires=["requests>=2", *BASE], extras_require={"a": ["b"]})\n',
    "Pipfile": '[[source]]\nurl = "https://example.invalid"\n[packages]\nrequests = { version = "*" }\n',
    "package.json": """{
  "scripts": {"test": "jest --coverage && eslint . --max-warnings 0", "postinstall": "node a.js"},
  "dependencies": {"left-pad": "^1.0.0", "alias": "npm:@a/b@1", "git": "github:a/b"},
  "jest": {"coverageThreshold": {"global": {"lines": 90}}}
}
""",
    "composer.json": '{"require": {"php": ">=8", "a/b": "^1"}, "repositories": [{"url": "https://h/a"}]}\n',
    "go.mod": "module a\nrequire (\n\texample.invalid/b v1.0.0 // indirect\n)\nreplace a.b/c => a.b/d v1.0.0\n",
    "Cargo.toml": '[dependencies]\nserde = { version = "1", package = "b" }\n[lints.clippy]\nall = "deny"\n',
    "pom.xml": """<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="urn:a"><properties><skipTests>false</skipTests></properties>
<dependencies><dependency><groupId>a</groupId><artifactId>b</artifactId></dependency></dependencies></project>
""",
    "build.gradle": "dependencies { implementation 'a:b:1' } /* c */\ntest { ignoreFailures = false }\n",
    "libs.versions.toml": '[libraries]\na = { module = "a:b", version.ref = "v" }\nc = "c:d:1"\n',
    "Gemfile": "source 'https://example.invalid'\ngem 'rails', '~> 7', git: 'https://example.invalid/r'\n",
    ".github/workflows/ci.yml": """on: [push]
jobs:
  test: &base
    continue-on-error: false
    steps:
      - name: Test
        if: ${{ always() }}
        run: |
          set -e
          pytest -x --cov-fail-under=80 | tee "log" && ruff check .
  other:
    <<: *base
""",
    ".pre-commit-config.yaml": "exclude: ^a/\nrepos:\n- repo: local\n  hooks:\n  - id: mypy\n    args: [--strict]\n",
    "Makefile": "test: lint\n\t@pytest -q \\\n\t  tests\nlint:\n\t$(PYTHON) -m mypy --strict . || exit 1\n",
    "scripts/test.sh": "#!/bin/sh\nset -eu\nif true; then go test -race ./...; fi\ncargo clippy -- -D warnings\n",
    "tsconfig.json": '{ // a\n"compilerOptions": {"strict": true,}, "exclude": ["a"]}\n',
    "eslint.config.js": "export default [{ ignores: ['a'], rules: { eqeqeq: ['error', 2], [`b`]: -1 } }, ...c];\n",
    ".golangci.yml": "linters:\n  enable: [errcheck]\n  disable:\n    - unused\n",
    ".env": "API_KEY=placeholder\nURL=postgres://user:password@localhost/db\n",
    "notes.md": "a\n<<<<<<< ours\nb\n||||||| base\nc\n=======\nd\n>>>>>>> theirs\ne\n",
} | {TEMPLATES[language][0]: make_source(language, body) for language, body in _TEST_BODIES.items()}
