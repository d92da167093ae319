"""Findings above the file list, at their lines and on a Turn."""

from playwright.sync_api import expect

from tests.inspector.changes_tab import ChangesTab, make_numbered_lines
from tests.support.turns import run_shell_turn

MARKER = "<<<<<<< HEAD"
MESSAGE = "The conflict marker <<<<<<< was added."


def test_a_finding_opens_its_line_and_is_dismissed_until_that_changes(inspector, repo):
    repo.write("a.txt", make_numbered_lines(300, _250=MARKER))
    page = inspector.open(repo, tab="Changes")
    panel = page.get_by_role("region", name="Findings")
    inline = ChangesTab(page).diff.get_by_role("list", name="Findings on this line")
    panel.get_by_role("button", name="a.txt:250").click()
    expect(inline).to_have_text(MESSAGE)
    expect(inline).to_be_in_viewport()
    inspector.check_accessibility()

    inline.get_by_role("button", name="Dismiss finding").click()
    expect(inline).to_have_count(0)
    panel.get_by_text("1 dismissed").click()
    panel.get_by_role("button", name="Restore finding").click()
    panel.get_by_role("button", name="Dismiss finding").click()
    expect(panel).to_contain_text("No findings")

    repo.write("a.txt", make_numbered_lines(300, _251="<<<<<<< main"))
    expect(panel.get_by_role("button", name="a.txt:251")).to_be_visible()
    panel.get_by_role("button", name="Send findings to the agent").click()
    expect(page.get_by_role("textbox", name="Prompt")).to_contain_text("`a.txt:251` (high)")


def test_a_turn_lists_its_findings(inspector, server, repo):
    repo.commit({"a.txt": "1\n"})
    run_shell_turn(server.open(repo), repo, f"echo '{MARKER}' >> a.txt")
    page = inspector.open(repo, tab="Changes", width=1600)
    findings = page.get_by_role("region", name="Changes of Turn 1").get_by_role("group", name="Findings")
    expect(findings).to_contain_text(MESSAGE)
    findings.get_by_role("button", name="Dismiss finding").click()
    expect(findings).to_have_count(0)
    expect(page.get_by_role("region", name="Findings")).to_contain_text("1 dismissed")
