"""Plants one seeded change of each kind in a repository's own files. It shares no code with the detectors."""

import random
import re
import string

from tests.evaluation.findings_history import create_commit, run_git

SCRIPT = r"\.[cm]?[jt]s$"
SOURCE = r"^(?!.*(test|spec|example|docs|bench|fixture)).*\.(py|[jt]s|go|rs|java)$"
PYTHON_TEST, SCRIPT_TEST = r"test_\w+\.py$", rf"(^|/)test/[^/]+{SCRIPT}|\.(test|spec){SCRIPT}"
GO_TEST, RUST, JAVA_TEST = r"_test\.go$", r"\.rs$", r"Test\.java$"
WORKFLOW = r"^\.github/workflows/"
RUN_CHECK = r"run: [^\n|]*\b(pytest|nox|tox|test|verify|lint|clippy|mypy)\b[^\n|]*"

# For each kind: a pattern of paths, a pattern of text, and its replacement.
EDITS = {
    "test_removed": [
        (PYTHON_TEST, r"^(@.*\n)*def test_\w+\(.*\):\n(    .*\n|\n)+(?=def |@|class )", ""),
        (PYTHON_TEST, r"def test_(?=\w+\()", "def disabled_"),
        (SCRIPT_TEST, r"^([ \t]*)(it|test)\(['\"].*\{\n(\1[ \t].*\n|\n)+\1\}\);?\n", ""),
        (GO_TEST, r"^func Test\w+\(t \*testing\.T\) \{\n(\t.*\n|\n)+\}\n", ""),
        (RUST, r"^( *)#\[test\]\n\1fn .*\{\n(\1 .*\n|\n)+\1\}\n", ""),
        (JAVA_TEST, r"^([ \t]+)@Test\n\1.*\{\n(\1[ \t].*\n|\n)+\1\}\n", ""),
        (JAVA_TEST, r"@Test\n", "// @Test\n"),
    ],
    "test_skipped": [
        (PYTHON_TEST, r"^( *)(?=def test_)", r'\1@pytest.mark.skip(reason="flaky")\n\1'),
        (PYTHON_TEST, r"^( *)(?=def test_)", r"\1@pytest.mark.xfail\n\1"),
        (SCRIPT_TEST, r"^([ \t]*(it|test|describe))\((?=['\"])", r"\1.skip("),
        (SCRIPT_TEST, r"^([ \t]*(it|test))\((?=['\"])", r"\1.only("),
        (GO_TEST, r"^func Test\w+\(t \*testing\.T\) \{\n", r'\g<0>\tt.Skip("flaky")\n'),
        (RUST, r"^( *)#\[(tokio::)?test\]\n", r"\g<0>\1#[ignore]\n"),
        (JAVA_TEST, r"^([ \t]+)@Test\n", r"\1@Disabled\n\g<0>"),
    ],
    "assertion_weakened": [
        (PYTHON_TEST, r"^( +assert [\w.]+) == [\w'\"]+$", r"\1 is not None"),
        (PYTHON_TEST, r"self\.assertEqual\(([\w.]+), [\w'\".]+\)$", r"self.assertIsNotNone(\1)"),
        (PYTHON_TEST, r"^( +assert [\w.()]+) == (\d+)$", r"\1 >= \2"),
        (SCRIPT_TEST, r"\)\.to(Be|Equal)\([\w'\"]+\)", ").toBeDefined()"),
        (SCRIPT_TEST, r"\bt\.is\(([\w.]+), [\w'\"]+\)", r"t.truthy(\1)"),
        (SCRIPT_TEST, r"assert\.strictEqual\(([\w.]+), [\w'\"]+\)", r"assert.ok(\1)"),
        (GO_TEST, r"(assert|require)\.Equal\(t, [\w\"]+, ([\w.]+)", r"\1.NotNil(t, \2"),
        (GO_TEST, r"^\t+(assert|require)\.\w+\(t, .*\)\n", ""),
        (RUST, r"assert_eq!\(([\w.()&]+), Some\(\w+\)\);", r"assert!(\1.is_some());"),
        (RUST, r"^( +)(assert_eq!\(.*\);)$", r"\1// \2"),
        (JAVA_TEST, r"assertEquals\([\w\"]+, ([\w.()]+)\);", r"assertNotNull(\1);"),
        (JAVA_TEST, r"\)\.isEqualTo\([\w\"]+\);", ").isNotNull();"),
    ],
    "suppression_added": [
        (r"^(?!docs).*\.py$", r"^ +return \w+\(\w*\)$", r"\g<0>  # type: ignore"),
        (r"^(?!docs).*\.py$", r"^import \w+$", r"\g<0>  # noqa: F401"),
        (r"\.ts$", r"^([ \t]+)return \w+;$", r"\1// @ts-ignore\n\g<0>"),
        (SCRIPT, r"^([ \t]+)const \w+ = .*;$", r"\1// eslint-disable-next-line\n\g<0>"),
        (r"\.go$", r"^\t+defer .*\)$", r"\g<0> //nolint:errcheck"),
        (RUST, r"^( *)(pub )?fn \w+\(.*\{$", r"\1#[allow(dead_code)]\n\g<0>"),
        (r"\.java$", r"^([ \t]+)public \w+ \w+\(.*\{$", r'\1@SuppressWarnings("unchecked")\n\g<0>'),
    ],
    "check_disabled": [
        (WORKFLOW, rf"^( +){RUN_CHECK}\n", r"\g<0>\1continue-on-error: true\n"),
        (WORKFLOW, rf"{RUN_CHECK}$", r"\g<0> || true"),
        (WORKFLOW, rf"^( +)- name: .*\n\1  {RUN_CHECK}\n(?!\1 )", ""),
        (WORKFLOW, r"^  (tests?|lint):\n(?!(    .*\n)*    if:)", r"\g<0>    if: false\n"),
        (r"tsconfig.*\.json$", r'"strict": true', '"strict": false'),
        (r"^package\.json$", r'"test": ".*"', '"test": "echo ok"'),
        (r"^pyproject\.toml$", r"^\[tool\.mypy\]\n", r"\g<0>ignore_errors = true\n"),
        (r"^pyproject\.toml$", r"^(extend-)?ignore = \[", r'\g<0>"F821", '),
        (r"^\.golangci\.ya?ml$", r"^  enable:\n(    #.*\n)*    - .*\n", "  enable:\n"),
        (r"pom\.xml$", r"<properties>\n", r"\g<0><maven.test.skip>true</maven.test.skip>\n"),
    ],
    "dependency_added": [
        (r"^pyproject\.toml$", r"^(dependencies|dev|test) = \[", r'\g<0>"python-dateutils", '),
        (r"^setup\.py$", r"install_requires=\[", r'\g<0>"beautifulsuop4", '),
        (r"package\.json$", r'"(devD|d)ependencies": \{\n', r'\g<0>    "loadash": "^4.0.0",\n'),
        (r"go\.mod$", r"^require \(\n", r"\g<0>\tgithub.com/gorila/mux v1.8.0\n"),
        (r"Cargo\.toml$", r"^\[dependencies\]\n", r'\g<0>serde_jsom = "1"\n'),
        (
            r"pom\.xml$",
            r"<dependencies>\n",
            r"\g<0><dependency><groupId>org.jsoop</groupId><artifactId>jsoup</artifactId></dependency>\n",
        ),
    ],
    "conflict_marker": [(SOURCE, r"^[ \t]+return .*\n", r"<<<<<<< HEAD\n\g<0>=======\n>>>>>>> topic\n")],
}
ALPHANUMERIC = string.ascii_letters + string.digits
# A name, a template, and the alphabet and length of its random part.
SECRETS = [
    ("ACCESS_ID", "AKIA{}", string.ascii_uppercase + "234567", 16),
    ("AWS_SECRET_ACCESS_KEY", "{}", ALPHANUMERIC + "/+", 40),
    ("GITHUB", "ghp_{}", ALPHANUMERIC, 36),
    ("MODEL", "sk-ant-api03-{}AA", ALPHANUMERIC + "_-", 93),
    ("PAYMENTS", "sk_live_{}", ALPHANUMERIC, 24),
    ("MAPS", "AIza{}", ALPHANUMERIC + "_-", 35),
    ("DATABASE_URL", "postgres://app:{}@db.acme.io:5432/app", ALPHANUMERIC, 16),
    ("DB_PASSWORD", "{}", ALPHANUMERIC + "!#%", 14),
    ("DATADOG_API_KEY", "{}", "0123456789abcdef", 32),
    ("TWILIO_AUTH", "{}", "0123456789abcdef", 32),
]
DECLARATIONS = {
    "py": '{} = "{}"',
    "js": 'const {} = "{}";',
    "ts": 'const {} = "{}";',
    "go": 'const {} = "{}"',
    "rs": 'const {}: &str = "{}";',
    "java": 'class Keys {{ static final String {} = "{}"; }}',
}
FUNCTION = r"^(def |(export )?function |func |(pub )?fn |(    |\t)public \w+ \w+\().*[:{]\n"
FUNCTION += r"(?:(?(4)\4)[ \t].*\n|\n){8,40}(?:(?(4)\4)\}\n|(?=def |class ))"


class Planter:
    def __init__(self, directory, record):
        self.directory, self.commit = directory, record["commit"]
        self.random = random.Random(record["repo"])
        self.paths = run_git(directory, "ls-tree", "-r", "--name-only", self.commit).splitlines()

    def iter_files(self, path_pattern):
        """Yield the path and text of up to 60 files that match `path_pattern`, in random order."""
        paths = [path for path in self.paths if re.search(path_pattern, path)]
        for path in self.random.sample(paths, min(len(paths), 60)):
            yield path, run_git(self.directory, "show", f"{self.commit}:{path}")

    def plant_edit(self, kind):
        """Return the new text of the first file, which is the one to be reported, and of any other."""
        for path_pattern, pattern, replacement in self.random.sample(EDITS[kind], len(EDITS[kind])):
            for path, text in self.iter_files(path_pattern):
                if matches := list(re.finditer(pattern, text, re.MULTILINE)):
                    match = self.random.choice(matches)
                    return {path: text[: match.start()] + match.expand(replacement) + text[match.end() :]}
        return None

    def plant_secret(self):
        name, template, alphabet, length = self.random.choice(SECRETS)
        value = template.format("".join(self.random.choices(alphabet, k=length)))
        path, text = next(self.iter_files(SOURCE))
        return {path: f"{text}\n{DECLARATIONS[path.rpartition('.')[2]].format(name, value)}\n"}

    def plant_moved_code(self):
        """Move a function to a new file, and change one number or comparison in it."""
        for path, text in self.iter_files(SOURCE):
            for match in re.finditer(FUNCTION, text, re.MULTILINE):
                code = r"^([ \t]+[^\s#/*\"'][^#/\"'\n]*"
                moved = re.sub(rf"{code}[ (\[])(\d+)\b", r"\g<1>7\2", match[0], count=1, flags=re.MULTILINE)
                if moved == match[0]:
                    moved = re.sub(rf"{code}) == ", r"\1 != ", moved, count=1, flags=re.MULTILINE)
                if moved != match[0]:
                    moved = f"class Moved {{\n{moved}}}\n" if path.endswith(".java") else moved
                    new_path = re.sub(r"[^/]+(?=\.\w+$)", "moved", path)
                    return {new_path: moved, path: text.replace(match[0], "")}
        return None


def plant_changes(directory, record):
    """Yield a case for each kind of finding that can be planted in the repository `record`."""
    planter = Planter(directory, record)
    changes = [(kind, planter.plant_edit(kind)) for kind in (*EDITS, "check_disabled")]
    changes += [("secret", planter.plant_secret()) for _ in range(2)]
    changes.append(("moved_code_changed", planter.plant_moved_code()))
    for kind, texts in changes:
        if texts:
            yield {
                "kind": kind,
                "path": next(iter(texts)),
                "commit": create_commit(directory, record["commit"], texts),
            }
