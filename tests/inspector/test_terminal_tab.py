import re

import pytest
from playwright.sync_api import expect

from tests.support.processes import is_running
from tests.support.server import wait_until


def get_screen(page):
    return page.locator(".terminal-screen:not([inert]) .xterm-rows")


def open_terminal(page):
    count = page.locator(".terminal-screen").count()
    page.get_by_role("button", name="New terminal").click()
    expect(page.locator(".terminal-screen")).to_have_count(count + 1)
    expect(get_screen(page)).to_contain_text(re.compile("[#$] "))


def type_line(page, line):
    page.keyboard.type(f"{line}\n")


def wait_for_file_text(repo, name):
    return wait_until(lambda: (repo / name).exists() and repo.read(name).strip())


@pytest.fixture
def page(inspector, repo):
    page = inspector.open(repo, tab="Terminal")
    open_terminal(page)
    return page


def test_several_terminals_keep_their_own_screens(inspector, page, repo):
    type_line(page, "echo first-$((6 * 7)); echo $$ >pid")
    expect(get_screen(page)).to_contain_text("first-42")
    open_terminal(page)
    expect(get_screen(page)).not_to_contain_text("first-42")
    inspector.check_accessibility()
    page.keyboard.press("Alt+PageUp")
    expect(get_screen(page)).to_contain_text("first-42")
    page.get_by_role("button", name="Close sh 1").click()
    wait_until(lambda: not is_running(int(wait_for_file_text(repo, "pid"))))
    expect(page.locator(".terminal-screen")).to_have_count(1)
    type_line(page, "exit")
    expect(page.get_by_text("No terminal is open")).to_be_visible()


def test_it_fits_the_window(page, repo):
    def read_column_count():
        (repo / "size").unlink(missing_ok=True)
        type_line(page, "stty size >size")
        return int(wait_for_file_text(repo, "size").split()[1])

    wait_until(lambda: read_column_count() > 120)
    page.set_viewport_size({"width": 600, "height": 600})
    wait_until(lambda: read_column_count() < 80)


@pytest.mark.parametrize("interruption", ["reload", "drop"])
def test_output_resumes_without_gaps_or_duplicates(inspector, page, interruption):
    # The output contains a device attributes query, which a replay must not answer again.
    type_line(page, r"kept=yes; printf 'before-%s\033[c\n' 1")
    expect(get_screen(page)).to_contain_text("[?1;2c")
    page.keyboard.press("Control+U")
    type_line(page, "echo cleared-$kept")
    expect(get_screen(page)).to_contain_text("cleared-yes")
    page.evaluate("window.oldSocket = lastSocket")
    page.reload() if interruption == "reload" else inspector.drop_connection()
    page.wait_for_function("() => window.lastSocket !== window.oldSocket && lastSocket.readyState === 1")
    expect(get_screen(page)).to_contain_text("before-1")
    wait_until(lambda: type_line(page, "echo after-$kept") or "after-yes" in get_screen(page).inner_text())
    assert get_screen(page).inner_text().count("before-1") == 1
    assert "2cecho" not in get_screen(page).inner_text()


def test_a_flood_is_acknowledged_and_ctrl_c_ends_it(page):
    type_line(page, "seq 300000; yes")
    expect(get_screen(page)).to_have_text(re.compile(r"^(y\s*)+$"))
    page.keyboard.press("Control+C")
    type_line(page, "echo calm-$((6 * 7))")
    expect(get_screen(page)).to_contain_text("calm-42")


def test_copy_and_paste(inspector, page, repo):
    paste = "".join(f"{number} é😀\n" for number in range(20_000))
    page.evaluate("(text) => navigator.clipboard.writeText(text)", paste)
    type_line(page, "stty -echo; echo copy-$((6 * 7)); cat >pasted")
    expect(get_screen(page)).to_contain_text("copy-42")
    page.keyboard.press("Control+Shift+V")
    wait_until(lambda: (repo / "pasted").exists() and (repo / "pasted").read_bytes() == paste.encode())
    page.locator(".xterm-screen").click(button="right")
    page.get_by_role("menuitem", name="Select all").click()
    expect(page.locator(".xterm-selection div").first).to_be_attached()
    page.keyboard.press("Control+Shift+C")
    wait_until(lambda: "copy-42" in inspector.read_clipboard())


def follow_link(page, text):
    box = get_screen(page).locator("div", has_text=re.compile(f"^{re.escape(text)}")).bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 8, steps=2)
    expect(page.locator(".xterm")).to_have_attribute("title", re.compile(f"open {re.escape(text)}$"))
    page.keyboard.down("Control")
    page.mouse.down()
    page.mouse.up()
    page.keyboard.up("Control")


def test_links(page, repo):
    repo.write("src/app.py", "first = 1\nsecond = 2\n")
    page.evaluate("() => { window.open = (url) => { window.opened = url; }; }")
    type_line(page, "echo http://localhost/docs; echo src/app.py:2")
    follow_link(page, "http://localhost/docs")
    assert page.evaluate("window.opened") == "http://localhost/docs"
    follow_link(page, "src/app.py:2")
    expect(page.get_by_role("tab", name="Files")).to_have_attribute("aria-selected", "true")


def test_an_emoji_takes_two_cells(page):
    type_line(page, r"printf '\360\237\230\200\033[6n'; cat")
    expect(get_screen(page)).to_contain_text(re.compile(r"\[\d+;3R"))


def test_a_failed_shell_keeps_its_output(page):
    type_line(page, "echo last-$((6 * 7)); exit 3")
    expect(page.get_by_text("The shell exited with status 3.")).to_be_visible()
    expect(get_screen(page)).to_contain_text("last-42")
    page.get_by_role("button", name="Start again").click()
    expect(get_screen(page)).not_to_contain_text("last-42")


def test_an_untrusted_project_asks_first_and_xterm_loads_on_demand(inspector, repo):
    page = inspector.open(repo, trusted=False)
    assert "TerminalTab" not in str(page.evaluate("performance.getEntries().map((entry) => entry.name)"))
    inspector.show_tab("Terminal")
    expect(page.get_by_text("A terminal runs code")).to_be_visible()
    inspector.check_accessibility()
    inspector.run_command("New terminal")
    page.get_by_role("button", name="Trust project").click()
    expect(get_screen(page)).to_contain_text(re.compile("[#$] "))


def test_a_full_screen_program_keeps_its_modes_and_its_tab_and_closing_asks(page, repo, find_tool):
    vim = find_tool("vim")
    repo.write("long.txt", "".join(f"{number:06}{chr(97 + number % 26) * 70}\n" for number in range(20_000)))
    open_terminal(page)
    page.get_by_role("button", name="sh 1", exact=True).click()
    page_down = 'for page in range(400) | execute "normal \\<C-F>" | redraw! | endfor | echo "paged" page'
    type_line(page, f"{vim} --clean -n long.txt")
    expect(get_screen(page)).to_contain_text("000001")
    type_line(page, f":{page_down}")
    expect(get_screen(page)).to_contain_text("paged 399")
    page.reload()
    expect(get_screen(page)).to_contain_text("paged 399")
    # Without bracketed paste, vim would run this text as commands.
    page.evaluate("navigator.clipboard.writeText('pasted text')")
    page.keyboard.press("Control+Shift+V")
    expect(get_screen(page)).to_contain_text("pasted text")

    page.get_by_role("button", name="Close sh 1").click()
    dialog = page.get_by_role("alertdialog")
    expect(dialog).to_contain_text(re.compile(r"vim\S* is still running"))
    dialog.get_by_role("button", name="Cancel").click()
    expect(get_screen(page)).to_contain_text("pasted text")
    page.get_by_role("button", name="Close sh 1").click()
    dialog.get_by_role("button", name="Close terminal").click()
    expect(page.locator(".terminal-screen")).to_have_count(1)


def test_a_path_opens_from_the_shells_directory(page, repo):
    repo.write("src/app.py", "one\ntwo\n")
    type_line(page, "cd src; clear; echo app.py:$((1 + 1))")
    follow_link(page, "app.py:2")
    expect(page.get_by_role("textbox", name="Text of src/app.py")).to_be_focused()
