from tests.support.remotes import colleague, gh_environment, host  # noqa: F401
