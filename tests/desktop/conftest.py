import os

# These test what `make test-app` builds.
collect_ignore_glob = [] if os.environ.get("WORKBENCH_TEST_APP") else ["test_*.py"]
