"""A test run imports its own checkout's code, or is refused."""

import os
import site
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.projects import CARGO_MANIFEST, format_package_json, get_statuses, set_script_command

PYPROJECT = '[build-system]\nbuild-backend = "{}"\nrequires = []\n[project]\nname = "shop"\nversion = "1"\n'
TEST_NAME = "tests/test_price.py::test_price"


def create_worktree(workspace):
    workspace.call("git/worktree/create")
    return Path(workspace.server.call("thread/read", threadId=workspace.id)["thread"]["workspacePath"])


def install_project(repo, *pip_options, backend="setuptools.build_meta", layout="src", settings=""):
    """Commit a package under `layout`, and install it with pip into a `.venv` that can import pytest."""
    repo.commit(
        {
            ".gitignore": ".venv\n*.egg-info\nbuild\n",
            "pyproject.toml": PYPROJECT.format(backend) + settings,
            f"{layout}/shop/__init__.py": "from shop.price import PRICE\n",
            f"{layout}/shop/price.py": "PRICE = 1\n",
            "tests/test_price.py": "import shop\ndef test_price():\n    assert shop.PRICE == 1\n",
        }
    )
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo / ".venv"], check=True)
    site_directory = next((repo / ".venv").glob("lib/*/site-packages"))
    (site_directory / "tools.pth").write_text("\n".join(site.getsitepackages()))
    pip = [repo / ".venv/bin/python", "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, *pip_options, repo.path], check=True)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"backend": "hatchling.build"},
        # For this mapping, setuptools installs an import hook instead of a path.
        {"layout": "lib", "settings": '[tool.setuptools]\npackage-dir = {shop = "lib/shop"}\n'},
    ],
)
def test_an_editable_install_imports_the_worktrees_code(workspace, repo, options):
    install_project(repo, "-e", **options)
    source = create_worktree(workspace) / options.get("layout", "src") / "shop"
    assert get_statuses(workspace.call("test/run", commandId="pytest")) == {TEST_NAME: "passed"}
    (source / "price.py").write_text("PRICE = 22\n")
    assert get_statuses(workspace.call("test/run", commandId="pytest")) == {TEST_NAME: "failed"}
    command_id = set_script_command(
        workspace, f"{repo.path}/.venv/bin/python -c 'import shop; print(shop.PRICE)'"
    )
    assert workspace.call("test/run", commandId=command_id)["stdout"] == "22\n"
    (source / "__init__.py").unlink()
    assert workspace.call("test/run", commandId="pytest")["item"]["status"] == "failed"


def test_an_install_from_a_worktree_does_not_replace_the_projects_code(workspace, repo):
    install_project(repo, "-e")
    worktree = create_worktree(workspace)
    next((repo / ".venv").glob("lib/*/site-packages/__editable__*.pth")).write_text(f"{worktree}/src\n")
    repo.write("src/shop/price.py", "PRICE = 22\n")
    assert get_statuses(workspace.server.open(repo).call("test/run", commandId="pytest")) == {
        TEST_NAME: "failed"
    }


def test_an_outdated_installed_copy_fails_with_the_cause(workspace, repo):
    install_project(repo)
    assert get_statuses(workspace.call("test/run", commandId="pytest")) == {TEST_NAME: "passed"}
    repo.write("src/shop/price.py", "PRICE = 22\n")
    [failure] = workspace.call("test/run", commandId="pytest")["tests"]
    assert (failure["status"], "installed copy that differs" in failure["message"]) == ("failed", True)


def test_a_node_workspace_linked_to_another_checkout_is_refused(open_workspace, repo):
    repo.commit(
        {
            ".gitignore": "node_modules\npackage-lock.json\n",
            "package.json": format_package_json(workspaces=["packages/*"], scripts={"test": "node --test"}),
            "packages/price/package.json": format_package_json(name="@shop/price", version="1.0.0"),
            "packages/price/index.js": "module.exports = 1",
            "a.test.js": "require('node:test')('a', (t) => t.assert.equal(require('@shop/price'), 1))",
        }
    )
    workspace = open_workspace("npm")
    install = ["npm", "install", "--offline", "--no-audit", "--no-fund"]
    subprocess.run(install, cwd=repo.path, check=True)
    worktree = create_worktree(workspace)
    (worktree / "packages/price/index.js").write_text("module.exports = 2")
    (worktree / "node_modules").symlink_to(repo / "node_modules")
    refusal = workspace.expect_error("test/run", commandId="npm-test")
    assert (refusal.code, str(repo / "packages/price") in refusal.message) == ("CONFLICT", True)
    (worktree / "node_modules").unlink()
    subprocess.run(install, cwd=worktree, check=True)
    assert get_statuses(workspace.call("test/run", commandId="npm-test")) == {"a.test.js > a": "failed"}


def test_a_shared_cargo_target_directory_does_not_serve_another_checkouts_build(
    open_workspace, repo, tmp_path
):
    repo.commit({"Cargo.toml": CARGO_MANIFEST, "src/lib.rs": "#[test] fn a() {}\n"})
    workspace = open_workspace("cargo", CARGO_TARGET_DIR=str(tmp_path / "target"))
    source = create_worktree(workspace) / "src/lib.rs"
    source.write_text("#[test] fn a() { panic!() }\n")
    os.utime(source, (1, 1))
    assert get_statuses(workspace.server.open(repo).call("test/run", commandId="cargo-test")) == {
        "a": "passed"
    }
    assert get_statuses(workspace.call("test/run", commandId="cargo-test")) == {"a": "failed"}
