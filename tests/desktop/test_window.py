"""The unpacked .deb, in its real window."""

import contextlib
import os
import shlex
import shutil

import psutil
import pytest

from tests.desktop.flows import FLOWS, TERMINAL, prepare_project, run_in_terminal
from tests.desktop.webdriver import ENTER, get_command_line, open_app_window, start_virtual_display
from tests.fakes.sample import github, projects  # noqa: F401
from tests.support.server import get_workbench_command, wait_until


@pytest.fixture(scope="module")
def display(skip_unavailable):
    if missing := [tool for tool in ("Xvfb", "WebKitWebDriver", "tauri-driver") if not shutil.which(tool)]:
        skip_unavailable(f"The window cannot be driven without {', '.join(missing)}.")
    with start_virtual_display() as name:
        yield name


@pytest.fixture
def start_app(display, env, database, repo, server):
    prepare_project(repo, server)
    base = env | {"DISPLAY": display, "WORKBENCH_DATABASE": str(database), "NO_AT_BRIDGE": "1"}
    with contextlib.ExitStack() as stack:
        yield lambda **more: stack.enter_context(
            open_app_window(os.environ["WORKBENCH_TEST_APP"], base | more)
        )


def find_sidecar(window):
    return next(
        (child for child in window.process.children() if get_command_line(child)[-1:] == ["serve"]), None
    )


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("flow", FLOWS)
def test_main_flow(flow, start_app, repo, github):  # noqa: F811
    flow(start_app(**github.get_environment()), repo)


def test_the_page_may_show_notifications(start_app):
    window = start_app()
    window.wait_for_text("new words")
    wait_until(lambda: window.run_script("return Notification.permission") == "granted")


def test_read_a_diff_and_a_file_use_a_terminal_and_quit(start_app, tmp_path):
    window = start_app()
    window.wait_for_text("print('old words')")
    window.wait_for_text("print('new words')")
    (tmp_path / "changes.png").write_bytes(window.capture_screenshot())

    window.click_element("tab", "Files")
    window.click_element("treeitem", "notes.txt")
    window.wait_for_text("kept as written")
    (tmp_path / "files.png").write_bytes(window.capture_screenshot())

    run_in_terminal(window, "kept=$((6 * 7)); sleep 600 & echo first-$kept", "first-42")
    window.reload_page()
    window.wait_for_text("first-42")
    window.type_text(TERMINAL, "echo second-$kept" + ENTER)
    window.wait_for_text("second-42")
    (tmp_path / "terminal.png").write_bytes(window.capture_screenshot())

    process_tree = [window.process, *window.process.children(recursive=True)]
    assert ["sleep", "600"] in map(get_command_line, process_tree)
    window.close()
    wait_until(lambda: all(map(is_gone, process_tree)))


def test_a_crash_of_the_app_leaves_no_process(start_app):
    window = start_app()
    run_in_terminal(window, "nohup sleep 600 >/dev/null & echo started-$((6 * 7))", "started-42")
    process_tree = window.process.children(recursive=True)
    window.process.kill()
    wait_until(lambda: all(map(is_gone, process_tree)))


def test_a_dead_sidecar_is_started_again(start_app, repo):
    window = start_app()
    window.wait_for_text("new words")
    find_sidecar(window).kill()
    repo.write("greeting.py", "print('later words')\n")
    window.wait_for_text("later words")


def test_the_sidecar_can_be_another_command(start_app, tmp_path):
    ran = tmp_path / "ran"
    window = start_app(
        WORKBENCH_SIDECAR=f"echo Welcome | tee {ran}; {shlex.join(get_workbench_command())} serve"
    )
    window.wait_for_text("new words")
    assert ran.exists()


def test_a_sidecar_that_cannot_start_reports_the_cause(start_app):
    start_app(WORKBENCH_SIDECAR="echo 'No route to devbox' >&2; exit 255").wait_for_text("No route to devbox")


def test_the_page_can_do_no_more_than_it_needs(start_app):
    window = start_app()
    window.wait_for_text("new words")
    attempt = "return __TAURI_INTERNALS__.invoke(...arguments).then(() => 'done', String)"
    for command, arguments in [
        ("plugin:opener|open_path", {"path": "missing"}),
        ("plugin:opener|open_url", {"url": "file:///missing"}),
        ("plugin:window|close", {}),
    ]:
        assert "not allowed" in window.run_script(attempt, command, arguments).lower()
    inline = """const script = document.createElement('script');
        script.textContent = 'window.ran = true';
        document.body.append(script);
        return 'ran' in window"""
    assert not window.run_script(inline)


def test_typed_text_is_there_after_quitting(start_app):
    message = "//textarea[@aria-label='Commit message']"
    window = start_app()
    window.wait_for_text("new words")
    window.type_text(message, "Half a message")
    window.close()
    wait_until(lambda: is_gone(window.process))
    window = start_app()
    window.wait_for_text("new words")
    assert window.run_script("return document.querySelector('textarea').value") == "Half a message"
