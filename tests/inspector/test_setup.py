"""Setup and run commands in the Inspector."""

from playwright.sync_api import expect

from tests.application.setup.test_run_command import SERVE
from tests.application.setup.test_setup import BLOCK, release_setup


def test_setup_fails_is_retried_and_the_project_runs(inspector, repo):
    repo.commit({"go.sum": "", "a": "1\n"})
    page = inspector.open(repo, tab="Terminal", width=1400)
    inspector.run_command("Fork into a worktree")
    dialog = page.get_by_role("dialog", name="Fork into a worktree")
    dialog.get_by_label("Title", exact=True).fill("Retry uploads")
    dialog.get_by_role("button", name="Use the suggested setup command").click()
    setup_field = dialog.get_by_role("textbox", name="Setup command")
    expect(setup_field).to_have_value("go mod download")
    setup_field.fill(f"{BLOCK}; echo no network; exit 7")
    inspector.check_accessibility()
    dialog.get_by_role("button", name="Fork", exact=True).click()

    banner = page.get_by_role("region", name="Setup")
    expect(banner).to_contain_text("Prompts and tests wait")
    expect(banner.get_by_role("log")).to_contain_text("exit 7\nstarted")
    assert "retry-uploads" in repo.git("branch")
    release_setup(repo)
    expect(banner).to_contain_text("Setup failed. The command exited with status 7.")
    expect(banner.get_by_role("log")).to_contain_text("started\nno network")
    inspector.check_accessibility()
    banner.get_by_role("button", name="Edit the command…").click()
    dialog = page.get_by_role("dialog", name="Setup and run commands")
    dialog.get_by_role("textbox", name="Setup command").fill("true")
    dialog.get_by_role("textbox", name="Run command").fill(SERVE)
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_have_count(0)
    expect(banner).to_have_count(0)

    inspector.run_command("Run the project")
    expect(page.get_by_role("link", name="http://127.0.0.1:")).to_be_visible()
    page.get_by_role("button", name="Close Run").click()
    page.get_by_role("button", name="Close terminal").click()
    expect(page.get_by_text("No terminal is open")).to_be_visible()


def test_adding_an_external_worktree_selects_its_thread(inspector, repo, tmp_path):
    repo.commit({"a": "1\n"})
    repo.git("worktree", "add", "-b", "by-agent", tmp_path / "agent")
    page = inspector.open(repo)
    inspector.run_command("Add a project")
    page.get_by_label("Folder").fill(str(tmp_path / "agent"))
    page.get_by_role("button", name="Add project").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("repo / by-agent")
