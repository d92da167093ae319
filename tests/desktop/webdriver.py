"""A WebDriver client for the app's real window, through tauri-driver, and for Firefox, through geckodriver."""

import base64
import contextlib
import os
import signal
import socket
import subprocess

import httpx
import psutil

from tests.support.server import TIMEOUT_SECONDS, wait_until

ENTER = "\ue007"
CONTROL = "\ue009"


class DriverError(Exception):
    pass


@contextlib.contextmanager
def start_virtual_display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield ":" + server.stdout.readline().strip()
        finally:
            server.terminate()


@contextlib.contextmanager
def open_app_window(program, env):
    """Yield the window of the app `program`. Its `process` is the app's."""
    with _start_driver("tauri-driver", ["--port", "--native-port"], env) as (client, driver):
        window = Window(client, {"tauri:options": {"application": program}})
        (window.process,) = (
            candidate
            for candidate in driver.children(recursive=True)
            if get_command_line(candidate)[:1] == [program]
        )
        yield window


@contextlib.contextmanager
def open_firefox_window(geckodriver, firefox, env, profile_root):
    # Without DNS, Firefox's background services reach no host.
    options = {"binary": firefox, "args": ["-headless"], "prefs": {"network.dns.disabled": True}}
    environment = env | {
        "TMPDIR": str(profile_root),
        "MOZ_HEADLESS_WIDTH": "1400",
        "MOZ_HEADLESS_HEIGHT": "900",
    }
    with _start_driver(geckodriver, ["--port"], environment) as (client, _):
        yield Window(client, {"moz:firefoxOptions": options})


@contextlib.contextmanager
def _start_driver(program, port_options, env):
    """Run `program` with a free port for each of `port_options`. Yield a client of the first, and the process."""
    with contextlib.ExitStack() as stack:
        ports = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in port_options
        ]
    arguments = [word for pair in zip(port_options, map(str, ports), strict=True) for word in pair]
    with subprocess.Popen([program, *arguments], env=env, start_new_session=True) as driver:
        try:
            wait_until(lambda: all(map(_is_listening, ports)))
            address = f"http://127.0.0.1:{ports[0]}"
            with httpx.Client(base_url=address, timeout=TIMEOUT_SECONDS, trust_env=False) as client:
                yield client, psutil.Process(driver.pid)
        finally:
            os.killpg(driver.pid, signal.SIGKILL)


def get_command_line(process):
    """Return the argv of `process`, or [] if it has exited, as short-lived git commands do."""
    try:
        return process.cmdline()
    except psutil.NoSuchProcess:
        return []


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Window:
    def __init__(self, client, capabilities):
        self._client = client
        self._session = ""
        self._session = (
            "/" + self._send_request("POST", "", capabilities={"alwaysMatch": capabilities})["sessionId"]
        )

    def open_url(self, url):
        self._send_request("POST", "/url", url=url)

    def run_script(self, script, *arguments):
        """Run `script`, the body of a JavaScript function, and await its result."""
        return self._send_request("POST", "/execute/sync", script=script, args=arguments)

    def wait_for_text(self, text):
        # Monaco and xterm show spaces as no-break ones.
        wait_until(lambda: text in self.run_script("return document.body.innerText").replace("\xa0", " "))

    def click_element(self, role, text):
        """Click the first enabled element with `role` whose text contains `text`, or whose label is `text`."""
        self.click_xpath(
            f"//*[@role='{role}' or local-name()='{role}'][contains(., '{text}') or @aria-label='{text}']"
            "[not(@disabled or @aria-busy='true' or ancestor::*[@inert])]"
        )

    def click_xpath(self, xpath):
        self._run_element_action(xpath, "click")

    def press_keys(self, keys, modifier=None):
        """Type `keys` into the focused element, while `modifier` is held."""
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        if modifier:
            actions = [{"type": "keyDown", "value": modifier}, *actions, {"type": "keyUp", "value": modifier}]
        self._send_request(
            "POST", "/actions", actions=[{"type": "key", "id": "keyboard", "actions": actions}]
        )

    def type_text(self, xpath, keys):
        self._run_element_action(xpath, "value", text=keys)

    def reload_page(self):
        self._send_request("POST", "/refresh")

    def close(self):
        self._send_request("DELETE", "/window")

    def capture_screenshot(self):
        return base64.b64decode(self._send_request("GET", "/screenshot"))

    def _run_element_action(self, xpath, action, **body):
        def try_action():
            found = self._send_request("POST", "/elements", using="xpath", value=xpath)
            if not found:
                return False
            (element,) = found[0].values()
            try:
                self._send_request("POST", f"/element/{element}/{action}", **body)
            except DriverError as error:
                # The page has rendered again since the element was found.
                if "stale element reference" in str(error):
                    return False
                raise
            return True

        wait_until(try_action)

    def _send_request(self, verb, path, **body):
        url = f"/session{self._session}{path}"
        reply = self._client.request(verb, url, json=body if verb == "POST" else None)
        if reply.is_error:
            raise DriverError(reply.text)
        return reply.json()["value"]
