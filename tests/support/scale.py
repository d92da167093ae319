import os

# 1 in CI. `make campaign` raises it for a long run of the same tests.
SCALE = int(os.environ.get("WORKBENCH_TEST_SCALE", 1))
