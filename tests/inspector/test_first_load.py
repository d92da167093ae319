"""The size of the JavaScript that the Inspector loads before any interaction."""

from pprint import pformat

from playwright.sync_api import expect

from tests.inspector.driver import get_gzipped_sizes
from tests.support.turns import add_agent, start_agent_turn, wait_for_turn_end

MAX_FIRST_LOAD_KIB = 200


def test_a_review_beside_a_turn_loads_at_most_200_kib(inspector, server, repo):
    repo.commit({"a.py": "total = 1\n"})
    add_agent(server)
    workspace = server.open(repo)
    steps = [["write_file", "a.py", "total = 2\n<<<<<<< HEAD\n"], ["send_text", "I changed the **total**."]]
    wait_for_turn_end(workspace, start_agent_turn(workspace, *steps))
    url = inspector.serve(repo)
    page, request_urls = inspector.new_page(width=1600), set()
    page.context.on("request", lambda request: request_urls.add(request.url))
    page.goto(url)

    expect(page.get_by_role("list", name="Findings on this line")).to_be_visible()
    expect(page.get_by_role("main").locator("[data-scope]").first).to_be_visible()
    conversation = page.get_by_role("complementary", name="Conversation")
    expect(conversation.get_by_role("group", name="Findings")).to_be_visible()
    expect(conversation.locator("strong", has_text="total")).to_be_visible()
    # A reply is shown as plain text until the Markdown renderer has loaded, which has no share of the limit.
    sizes = get_gzipped_sizes(url for url in request_urls if "/MarkdownBody-" not in url)
    assert sum(sizes.values()) <= MAX_FIRST_LOAD_KIB, pformat(sizes)
