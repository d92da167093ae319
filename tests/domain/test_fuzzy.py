import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.fuzzy.index import PathIndex

LETTERS = "abAB/._-1 \néÉũ一"


def is_subsequence(path, query):
    rest = iter(path.lower())
    return all(character in rest for character in query.lower())


@given(st.sets(st.text(LETTERS, min_size=1, max_size=12), max_size=30), st.text(LETTERS, max_size=4))
def test_exactly_the_paths_that_hold_the_query_are_found_once_with_true_positions(paths, query):
    found = list(PathIndex(paths).search(query))
    assert sorted(path for path, _ in found) == sorted(path for path in paths if is_subsequence(path, query))
    for path, positions in found:
        assert positions == sorted(set(positions))
        assert "".join(path[at] for at in positions).lower() == query.lower()


@given(st.sets(st.text("aB/é", min_size=1, max_size=3)), st.text("aB/é", max_size=3))
def test_it_knows_its_paths(paths, other):
    index = PathIndex(paths)
    assert all(path in index for path in paths)
    assert (other in index) == (other in paths)


@given(
    st.sets(st.text("ab/", min_size=1, max_size=8), max_size=20),
    st.lists(st.text("ab/", max_size=5), max_size=4),
)
def test_earlier_queries_do_not_change_the_result(paths, queries):
    index = PathIndex(paths)
    for typed in (query[:length] for query in queries for length in range(len(query) + 1)):
        assert list(index.search(typed)) == list(PathIndex(paths).search(typed))


@pytest.mark.parametrize(
    ("query", "ranked"),
    [
        (
            "app",
            [
                "x/y/z/app",
                "src/deep/app.py",
                "apple.py",
                "myapp.py",
                "a_p_p.py",
                "app/x.py",
                "a/p/p",
                "maps_up",
            ],
        ),
        ("fs", ["lib/deep/file_service.py", "lib/deeper/FileService.java", "offers.py"]),
        ("git/run", ["a/b/c/d/git/run", "core/git/runner.py", "git/x/run.py", "digit/prune"]),
        ("srvmid", ["a/b/c/d/e/server/middlewares/base.ts", "docs/per-environment-apis.md"]),
        ("readme", ["README.md", "docs/README.md", "readme-old.md"]),
    ],
)
def test_the_better_kind_of_match_comes_first(query, ranked):
    assert [path for path, _ in PathIndex(reversed(ranked)).search(query)] == ranked


def test_positions_prefer_word_starts_and_survive_letters_that_grow_in_lower_case():
    assert list(PathIndex(["tests/test_stats.py"]).search("tsp")) == [("tests/test_stats.py", [6, 11, 17])]
    assert list(PathIndex(["İİ/ab"]).search("b")) == [("İİ/ab", [4])]


def test_a_large_index_built_on_an_earlier_one_has_only_its_own_paths_in_order():
    old = [f"dir{number % 97}/file{number}" for number in range(40_000)]
    paths = [*old[100:], "dir1/new999"]
    index = PathIndex(paths, PathIndex(old))
    assert [path for path, _ in index.search("")] == sorted(paths, key=lambda path: (len(path), path))
    assert {path for path, _ in index.search("d1/999")} == {
        path for path in paths if is_subsequence(path, "d1/999")
    }
    assert [path in index for path in ("dir1/new999", old[0], old[-1], "a")] == [True, False, True, False]
