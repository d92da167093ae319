"""Drafts, the selection and the reading position, while a script changes the workspace."""

from playwright.sync_api import expect

from tests.inspector.changes_tab import ChangesTab, make_numbered_lines

BLOCKS = "first()\n}\nsecond()\n}\nthird()\n"


def get_comment_box(page):
    return page.get_by_role("textbox", name="Comment", exact=True)


def test_a_comment_box_keeps_its_focus_and_caret_through_an_edit_and_a_branch_switch(inspector, repo):
    head = repo.commit({"a.txt": make_numbered_lines(5)})
    repo.git("branch", "other")
    repo.write("a.txt", make_numbered_lines(5, _3="limit = 3"))
    page = inspector.open(repo)
    changes = ChangesTab(page)
    page.get_by_label("Commit message").fill("Not yet")
    changes.select_line("limit = 3")
    page.keyboard.type("cM.")
    page.keyboard.press("ArrowLeft")
    box = get_comment_box(page).element_handle()

    repo.write("a.txt", make_numbered_lines(5, _3="limit = 4"))
    expect(changes.diff).to_contain_text("is not in view any more")
    page.keyboard.type("ake ")
    inspector.check_accessibility()
    repo.git("stash")
    repo.git("switch", "-q", "other")
    expect(page.get_by_text("No uncommitted changes")).to_be_visible()
    page.keyboard.type("this a ")
    repo.git("switch", "-q", "main")
    repo.git("stash", "pop")
    changes.get_line("limit = 4").wait_for()
    page.keyboard.type("constant")
    assert box.evaluate("(box) => box === document.activeElement")

    page.keyboard.press("Control+Enter")
    comment = page.get_by_role("article").filter(has_text="Make this a constant.")
    expect(comment).to_contain_text("Outdated")
    expect(comment).to_contain_text("limit = 3")
    assert (repo.git("rev-parse", "HEAD"), repo.get_status()) == (head, [" M a.txt"])


def test_typing_is_not_a_shortcut_after_its_text_box_is_removed(inspector, repo, server):
    repo.write("a.txt", "one\n")
    page = inspector.open(repo)
    changes = ChangesTab(page)
    changes.add_comment("one", "Why?")
    changes.get_button("Edit comment").click()
    expect(get_comment_box(page)).to_be_focused()
    thread = {"threadId": inspector.thread["id"]}
    server.call(
        "comment/delete", **thread, commentId=server.call("comment/list", **thread)["comments"][0]["id"]
    )
    expect(get_comment_box(page)).to_have_count(0)
    page.keyboard.type("md")
    expect(page.get_by_label("Commit message")).not_to_be_focused()
    expect(page.get_by_role("alertdialog")).to_have_count(0)


def test_a_draft_on_a_repeated_line_follows_it_even_across_a_reload(inspector, repo):
    repo.write("a.txt", BLOCKS)
    page = inspector.open(repo)
    changes = ChangesTab(page)
    changes.get_line("}").last.locator(".changes-gutter").click()
    page.keyboard.type("cThe second")
    # Line 4 is now the first brace.
    repo.write("a.txt", "x\ny\n" + BLOCKS)
    changes.get_line("y").wait_for()
    for _ in range(2):
        top, box_top, bottom = (
            element.bounding_box()["y"]
            for element in (changes.get_line("}").last, get_comment_box(page), changes.get_line("third()"))
        )
        assert top < box_top < bottom
        page.reload()
    get_comment_box(page).press("Control+Enter")
    expect(page.get_by_role("article", name="Comment on line 6")).to_contain_text("The second")


def test_the_same_text_stays_at_the_top_after_insertions_and_an_empty_diff(inspector, repo):
    repo.commit()
    text = make_numbered_lines(400, _198="long " * 100)
    repo.write("a.txt", text)
    changes = ChangesTab(inspector.open(repo))
    changes.get_line("line 1").wait_for()
    changes.diff.evaluate("(diff) => diff.scrollTo(0, 4065)")
    line = changes.get_line("line 205")
    expect(line).to_be_in_viewport()
    expected_box = line.bounding_box()

    for count in (3, 500):
        repo.write("a.txt", "new\n" * count + text)
        expect(line.locator(".diff-number").last).to_have_text(str(205 + count))
        assert line.bounding_box() == expected_box
    (repo / "a.txt").unlink()
    expect(changes.page.get_by_text("No uncommitted changes")).to_be_visible()
    repo.write("a.txt", "top\n" + text)
    expect(line).to_be_in_viewport()
    assert line.bounding_box() == expected_box


def test_a_selection_follows_its_lines_or_its_keys_do_nothing(inspector, repo):
    repo.commit({"a.txt": "a\n", "b.txt": "b\n"})
    repo.write("a.txt", "a\nother\n")
    repo.write("b.txt", "b\nchosen\nleft\n")
    page = inspector.open(repo)
    changes = ChangesTab(page)
    changes.select_line("chosen")
    for text in ("b\nedited\nleft\n", "b\n"):
        repo.write("b.txt", text)
        expect(changes.get_line("edited")).to_have_count(text.count("edited"))
        expect(page.get_by_role("group", name="Selected lines")).to_contain_text("have changed")
        page.keyboard.press("s")
        expect(changes.toasts).to_contain_text("Nothing was changed")
    assert repo.git("diff", "--cached") == ""

    repo.write("b.txt", "top\nb\nchosen\nleft\n")
    expect(changes.get_line("chosen")).to_have_attribute("data-selected", "true")
    page.keyboard.press("s")
    expect(changes.get_file_header("b.txt")).to_contain_text("Partly staged")
    assert (repo.git("show", ":b.txt"), repo.get_status()) == ("b\nchosen", [" M a.txt", "MM b.txt"])


def test_a_reload_keeps_the_commit_and_the_file_in_view(inspector, repo):
    repo.commit({"a.txt": make_numbered_lines(100), "b.txt": "second file\n"}, "Add both")
    page = inspector.open(repo)
    changes = ChangesTab(page)
    changes.get_button("Commits").click()
    page.get_by_role("button", name="Add both").click()
    changes.get_line("line 1").wait_for()
    page.keyboard.press("j")
    expect(changes.get_line("second file")).to_be_in_viewport()
    page.reload()
    expect(page.get_by_role("region", name="Commit")).to_contain_text("Add both")
    expect(changes.get_line("second file")).to_be_in_viewport()


def test_a_viewed_mark_shows_in_a_second_browser_tab(inspector, repo):
    repo.write("a.txt", "one\n")
    first = ChangesTab(inspector.open(repo))
    second = ChangesTab(first.page.context.new_page())
    second.page.goto(inspector.url)
    second.get_line("one").wait_for()
    first.page.get_by_role("checkbox", name="Viewed").click()
    expect(second.get_line("one")).to_have_count(0)
    second.page.get_by_role("checkbox", name="Viewed").click()
    expect(first.get_line("one")).to_be_visible()
