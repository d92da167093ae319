"""The commands that are suggested from a project's files."""

import pytest

BERRY_LOCK = "__metadata:\n  version: 8\n"


@pytest.mark.parametrize(
    ("files", "setup_command", "run_command"),
    [
        ({"README": ""}, None, None),
        (
            {"uv.lock": "", "manage.py": ""},
            "uv sync --frozen",
            "uv run python manage.py runserver $WORKBENCH_PORT",
        ),
        ({"uv.lock": "", "pyproject.toml": "[tool.uv.workspace]\n"}, "uv sync --frozen --all-packages", None),
        (
            {"poetry.lock": "", "requirements.txt": ""},
            "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install",
            None,
        ),
        (
            {"requirements.txt": ""},
            "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
            None,
        ),
        (
            {"pnpm-lock.yaml": "", "package.json": '{"scripts": {"dev": "next dev"}}'},
            "pnpm install --frozen-lockfile",
            "pnpm run dev",
        ),
        ({"yarn.lock": "", "package.json": "[" * 5000}, "yarn install --frozen-lockfile", None),
        ({"yarn.lock": BERRY_LOCK}, "yarn install --immutable", None),
        ({"bun.lock": "", "package.json": '{"scripts": 1}'}, "bun install --frozen-lockfile", None),
        (
            {"yarn.lock": "", "package-lock.json": "", "package.json": '{"packageManager": "npm@11"}'},
            "npm ci",
            None,
        ),
        ({"Cargo.lock": "", "Cargo.toml": "", "src/main.rs": ""}, "cargo fetch --locked", "cargo run"),
        (
            {"api/go.sum": "", "web/package-lock.json": "", "$(touch x)/go.sum": ""},
            "(cd api && go mod download) && (cd web && npm ci)",
            None,
        ),
    ],
)
def test_suggestion(workspace, repo, files, setup_command, run_command):
    for name, content in files.items():
        repo.write(name, content)
    suggested = workspace.server.call("setup/commands", projectId=workspace.project_id)["suggested"]
    assert suggested == {"setupCommand": setup_command, "runCommand": run_command}
