"""Creates repositories that are stopped at a conflict."""


def make_sections(first="1", clean_ours="2", second="3", clean_theirs="4"):
    """Return a text with four values that are far enough apart to merge independently."""
    values = (first, clean_ours, second, clean_theirs)
    return "".join(
        f"{value}\n" + "".join(f"filler {index}.{number}\n" for number in range(5))
        for index, value in enumerate(values)
    )


def create_conflict(repo, base, ours, theirs, command=("merge", "topic")):
    """Commit the files `ours` on main and `theirs` on topic, both over `base`, and run `command` on main."""
    repo.commit(base)
    repo.git("switch", "-qc", "topic")
    repo.commit(theirs, "Change on topic")
    repo.git("switch", "-q", "main")
    repo.commit(ours)
    repo.git(*command, check=False)


def create_two_conflicts(repo, command=("merge", "topic")):
    """Leave two conflicts in a.txt, and one cleanly merged edit from each side."""
    ours = make_sections(first="main 1", clean_ours="main 2", second="main 3")
    theirs = make_sections(first="topic 1", second="topic 3", clean_theirs="topic 4")
    create_conflict(repo, {"a.txt": make_sections()}, {"a.txt": ours}, {"a.txt": theirs}, command)
