"""The `secret` detector."""

import string

import pytest

from tests.support.text_changes import check_texts, make_github_token, make_random_text

TOKEN = make_github_token()
RANDOM = make_random_text(32, seed=1)


def make_private_key(seed):
    body = "".join(make_random_text(64, seed=seed + index) + "\n" for index in range(4))
    return "-----BEGIN RSA " + f"PRIVATE KEY-----\n{body}-----END RSA PRIVATE KEY-----\n"


@pytest.mark.parametrize(
    ("path", "line", "severity", "label"),
    [
        ("a.py", f"client = GitHub('{TOKEN}')", "high", "A GitHub token"),
        ("tests/test_a.py", f"token = '{TOKEN}'", "high", "A GitHub token"),
        (
            "a.tf",
            "id = AKIA" + make_random_text(16, string.ascii_uppercase + "234567"),
            "high",
            "An AWS access key",
        ),
        ("a.ts", f"const a = `sk-ant-api03-{make_random_text(93)}`", "high", "An Anthropic API key"),
        ("a.json", '{"a": "' + make_private_key(0).replace("\n", "\\n") + '"}', "high", "A private key"),
        ("a.yml", f"url: postgres://app:{RANDOM}@db.acme.io/app", "high", "A password in a URL"),
        ("a.go", f'dbPassword := "{RANDOM[:14]}"', "high", "A password"),
        (".env", f"SERVICE_TOKEN={RANDOM}", "high", "A key or token"),
        ("a.rs", f'const API_KEY: &str = "{RANDOM}";', "medium", "A key or token"),
        ("a.py", f'os.environ.get("CLIENT_SECRET", "{RANDOM}")', "medium", "A key or token"),
        ("a.sh", f'curl -H "Authorization: Bearer {RANDOM}"', "medium", "A key or token"),
        ("tests/test_a.py", f'api_key = "{RANDOM}"', "low", "A key or token"),
    ],
)
def test_an_added_secret_is_reported_once_and_not_repeated(path, line, severity, label):
    (finding,) = check_texts("secret", (path, "é\nb\n", f"first\né\nb\n{line}\n")).findings
    assert (finding.line, finding.severity, finding.message) == (4, severity, f"{label} was added.")


@pytest.mark.parametrize(
    "line",
    [
        "key = 'AKIA" + "IOSFODNN7EXAMPLE'",
        "token = 'ghp_" + "x" * 36 + "'",
        "token = 'ghp_" + (string.ascii_lowercase + string.digits) + "'",
        "api_key = 'your-api-key-goes-in-here-1'",
        "password = os.environ['DATABASE_PASSWORD_2']",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "password: Err3NotAuthorized,",
        "token = readAccessTokenFromFile2(path)",
        "SECRET_KEY = 'my_application_secret_key_v2'",
        f'"js-token": "sha512-{RANDOM}=="',
        f'public_key = "{RANDOM}"',
        f'checksum = "{make_random_text(64, "0123456789abcdef")}"',
        "url = 'postgres://user:password@db.acme.io/app'",
        f"url = 'postgres://user:{RANDOM}@localhost/app'",
        "if text.startswith('-----BEGIN PRIVATE KEY-----'):",
    ],
)
def test_placeholders_references_and_hashes_are_no_secrets(line):
    assert check_texts("secret", ("a.py", "", line + "\n")).findings == []


def test_a_moved_or_reformatted_secret_is_not_new():
    line = f"token = '{TOKEN}'\n"
    assert check_texts("secret", ("a.py", line, line.replace("'", '"'))).findings == []
    assert check_texts("secret", ("a.py", line, None), ("b.py", None, line)).findings == []
    assert len(check_texts("secret", ("a.py", line, line.replace(TOKEN, make_github_token(1)))).findings) == 1


def test_a_private_key_is_new_when_its_body_changes():
    assert len(check_texts("secret", ("key.pem", make_private_key(0), make_private_key(9))).findings) == 1
    assert check_texts("secret", ("key.pem", make_private_key(0), make_private_key(0) + "#\n")).findings == []


def test_a_message_of_another_kind_does_not_quote_a_secret():
    script = '{"scripts": {"test": "jest --token=%s"}}'
    (finding,) = check_texts("check_disabled", ("package.json", script % TOKEN, "{}")).findings
    assert TOKEN[4:12] not in finding.message
