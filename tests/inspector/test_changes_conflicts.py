from playwright.sync_api import expect

from tests.inspector.changes_tab import ChangesTab
from tests.support.conflicts import create_conflict, create_two_conflicts, make_sections
from tests.support.server import wait_until
from tests.support.turns import add_agent


def test_conflicts_are_resolved_one_at_a_time_then_committed(inspector, repo):
    create_two_conflicts(repo)
    page = inspector.open(repo)
    changes = ChangesTab(page)
    card = page.get_by_role("region", name="Conflicts in a.txt")
    expect(card.get_by_role("group", name="topic")).to_contain_text("topic 1")
    expect(page.get_by_label("Commit message")).to_have_value("Merge branch 'topic'")
    expect(changes.get_button("1 file still in conflict")).to_be_disabled()
    inspector.check_accessibility()

    changes.get_button("Use topic").dblclick(delay=300)
    expect(card).to_contain_text("Conflict 1 of 1")
    changes.get_button("Use main").click()
    changes.get_button("Commit 1 staged file").click()
    expect(changes.toasts).to_contain_text("Committed")
    assert repo.read("a.txt") == make_sections("topic 1", "main 2", "main 3", "topic 4")
    assert repo.git("log", "-1", "--merges", "--format=%s%b") == "Merge branch 'topic'"
    expect(page.get_by_label("Commit message")).to_have_value("")


def test_conflicts_go_to_the_agent_and_its_edit_is_marked_resolved(inspector, repo, server):
    add_agent(server)
    create_conflict(repo, *({"a.txt": f"{word}\n"} for word in ("base", "ours", "theirs")))
    changes = ChangesTab(inspector.open(repo, width=1600))
    changes.get_button("Send to the agent").click()
    thread = {"threadId": inspector.thread["id"]}
    (turn,) = wait_until(
        lambda: [turn for turn in server.call("turn/list", **thread)["turns"] if turn["completedAt"]]
    )
    assert all(f'"{name}"' in turn["prompt"] for name in ("a.txt", "main", "topic"))
    repo.write("a.txt", "combined\n")
    changes.get_button("Mark resolved").click()
    expect(changes.page.get_by_text("No conflict is left")).to_be_visible()
    assert repo.get_status() == ["M  a.txt"]
