"""The Inspector in Chromium: its first load, opening a review, scrolling, and following an outside edit."""

from tests.bench.harness import OURS
from tests.bench.page import WATCH_FOR, measure_external_edit, measure_median, run_in_inspector
from tests.inspector.driver import get_gzipped_sizes
from tests.inspector.files_tab import FilesTab
from tests.support.repo import Repo

CLICK_UNTIL_SHOWN = """async (button, texts) => {
    const [shown, began] = [onScreen(texts), performance.timeOrigin + performance.now()];
    button.click();
    return await shown - began;
}"""
CLICK_UNTIL_REMOVED = """async (button) => {
    const startTime = performance.now();
    button.click();
    while (button.isConnected) await new Promise(requestAnimationFrame);
    return performance.now() - startTime;
}"""
# A wheel's small steps, then a drag of the scroll bar from top to bottom. The browser reports tasks over 50 ms.
SCROLL = """async (diff) => {
    const tasks = [];
    const observer = new PerformanceObserver((list) => tasks.push(...list.getEntries()));
    observer.observe({type: "longtask"});
    diff.scrollTop = 0;
    for (let frame = 0; frame < 300; frame++) {
        diff.scrollTop += frame < 150 ? 120 : diff.scrollHeight / 150;
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    }
    observer.disconnect();
    return tasks.map((task) => task.duration);
}"""


def run(bench):
    for measure in (_measure_review, _measure_editor, _measure_large_file, _measure_scrolling):
        run_in_inspector(bench, measure)


def _measure_review(bench, inspector):
    repo = bench.repository
    inspector.serve(Repo(bench.create_directory() / "empty"))
    # Wide enough for the conversation to start open.
    page = inspector.open(repo, width=1600)
    page.context.add_init_script(WATCH_FOR)
    review = [f"{len(repo.changed):,} changed files", "@@ -"]
    page.context.add_init_script(f"window.loaded = onScreen({review})")
    request_urls = set()
    page.context.on("request", lambda request: request_urls.add(request.url))

    def measure_page_load():
        page.reload()
        milliseconds = page.evaluate("async () => await loaded - performance.timeOrigin")
        page.wait_for_timeout(700)
        return milliseconds

    bench.report("review on screen, from a page load", {OURS: measure_median(bench, measure_page_load)}, "ms")
    sizes = get_gzipped_sizes(request_urls)
    bench.report(
        f"first-load JavaScript, gzipped ({len(sizes)} files)", {OURS: sum(sizes.values())}, "KiB", "200 KiB"
    )

    threads = page.get_by_role("navigation").get_by_role("button", name="Review", exact=True)

    def open_thread():
        threads.first.evaluate(CLICK_UNTIL_SHOWN, ["No uncommitted changes"])
        page.wait_for_timeout(500)
        repo.edit_file()
        return threads.last.evaluate(CLICK_UNTIL_SHOWN, review)

    bench.report(
        "review on screen, from opening the Thread",
        {OURS: measure_median(bench, open_thread)},
        "ms",
        "500 ms",
    )
    measure_external_edit(bench, "an outside edit on screen", page, repo / repo.changed[0])


def _measure_editor(bench, inspector):
    repo = bench.repository
    FilesTab(inspector, repo).open_file(repo.changed[0])
    measure_external_edit(bench, "an outside edit in the open editor", inspector.page, repo / repo.changed[0])


def _measure_large_file(bench, inspector):
    source = "".join(f'total_{line:06} = price("item {line:06}")  # in cents\n' for line in range(105_000))
    repo = Repo(bench.create_directory() / "large")
    repo.commit({"large.py": source, "small.py": "pass\n"})
    files = FilesTab(inspector, repo)
    page = files.page
    page.evaluate(WATCH_FOR + "; 0")
    # The first file also loads the editor's code.
    files.open_file("small.py")

    def measure_open():
        page.wait_for_timeout(500)
        milliseconds = files.get_row("large.py").evaluate(CLICK_UNTIL_SHOWN, ["total_000001"])
        files.get_button("Close large.py").click()
        return milliseconds

    def measure_save():
        files.open_file("large.py:1")
        page.keyboard.type("#")
        page.wait_for_timeout(500)
        return files.get_button("Save").evaluate(CLICK_UNTIL_REMOVED)

    for label, measure in (("opening", measure_open), ("saving", measure_save)):
        bench.report(f"{label} a 5 MB source file", {OURS: measure_median(bench, measure)}, "ms", "1,000 ms")
    assert repo.read("large.py").startswith("##")


def _measure_scrolling(bench, inspector):
    def generate_source(count, factor):
        return "".join(
            f'    total_{line} = price("item {line}", {line * factor if line % 5 < 2 else 0})  # in cents\n'
            for line in range(1, count + 1)
        )

    # Two lines of every five change, so that each five give seven lines of diff: 50,000 in all.
    sizes = {"big.py": 17_860} | {f"many/{number}.py": 357 for number in range(50)}
    repo = Repo(bench.create_directory() / "long")
    repo.commit({name: generate_source(count, 1) for name, count in sizes.items()})
    for name, count in sizes.items():
        repo.write(name, generate_source(count, 2))
    page = inspector.open(repo)
    page.get_by_text(f"{len(sizes)} changed files").wait_for()
    for layout in ("Unified", "Split"):
        page.get_by_role("button", name=layout).click()
        page.wait_for_timeout(2000)
        tasks = page.get_by_role("region", name="Diff").evaluate(SCROLL)
        longest = max(tasks) if tasks else "none over 50 ms"
        bench.report(
            f"longest task, scrolling 50,000 lines, {layout.lower()}", {OURS: longest}, "ms", "100 ms"
        )
