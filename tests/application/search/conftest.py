from tests.fakes.sample import github, projects, start_search_server  # noqa: F401
