CONTEXT = {"above": ["second()"], "below": ["end"]}


def test_a_comment_with_context_follows_its_line_or_is_saved_as_outdated(workspace, repo):
    def add_comment():
        params = {"path": "a.txt", "line": 4, "lineText": "}", "context": CONTEXT, "body": "Why?"}
        comment = workspace.call("comment/add", **params)["comment"]
        return comment["line"], comment["outdated"]

    repo.write("a.txt", "new\nnew\nfirst()\n}\nsecond()\n}\nend\n")
    assert add_comment() == (6, False)
    repo.write("a.txt", "new\nnew\nfirst()\n}\n")
    assert add_comment() == (4, True)
    (repo / "a.txt").unlink()
    assert add_comment() == (4, True)


def test_locate_chooses_by_context_and_gives_up_without_it(workspace):
    anchor = {"line": 4, "text": "}", **CONTEXT}
    other = {"line": 4, "text": "}", "above": ["first()"], "below": ["second()"]}
    for candidates, expected in (([other, anchor | {"line": 6}], 6), ([other], None)):
        assert workspace.call("review/locate", anchor=anchor, candidates=candidates)["line"] == expected
