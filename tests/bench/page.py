"""The Inspector in Chromium, for the suites that time what reaches the screen."""

import contextlib
import itertools
import shutil
import statistics
import time

from playwright.sync_api import sync_playwright

from tests.bench.harness import OURS
from tests.inspector.driver import BUILT_PAGE, Inspector

# Resolves with the time at which a frame has been painted that holds every one of the texts.
WATCH_FOR = """window.onScreen = (texts) => new Promise((resolve) => {
    const observer = new MutationObserver(() => {
        if (!texts.every((text) => document.body?.textContent.includes(text))) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.timeOrigin + performance.now())));
    });
    observer.observe(document, {subtree: true, childList: true, characterData: true});
})"""


def run_in_inspector(bench, measure):
    """Call `measure(bench, inspector)`, or print the missing prerequisite."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium or not BUILT_PAGE.exists():
        print("(The Inspector is not measured: it needs Chromium on PATH, and `make inspector`.)")
        return
    with (
        sync_playwright() as playwright,
        contextlib.closing(playwright.chromium.launch(executable_path=chromium)) as browser,
        Inspector(browser, bench.create_directory() / "workbench.sqlite3", bench.env) as inspector,
    ):
        measure(bench, inspector)
        assert not inspector.problems, inspector.problems


def measure_median(bench, measure):
    """Return the median of `measure()`, excluding one warm-up round."""
    return statistics.median([measure() for _ in range(1 + max(1, round(10 * bench.options.effort)))][1:])


def measure_external_edit(bench, label, page, file):
    """Report the latency from a write to `file` to the frame that shows the new text."""
    numbers, original = itertools.count(), file.read_bytes()
    page.evaluate(WATCH_FOR + "; 0")

    def measure_edit():
        text = f"outside{next(numbers)}edit"
        page.wait_for_timeout(700)
        page.evaluate("(text) => { window.edited = onScreen([text]); }", text)
        start_time = time.time() * 1000
        file.write_bytes(f"{text}\n".encode() + original)
        return page.evaluate("edited") - start_time

    bench.report(label, {OURS: measure_median(bench, measure_edit)}, "ms", "150 ms")
    file.write_bytes(original)
