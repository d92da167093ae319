"""Real agents in a terminal: three prompts, an interrupt, the user's own edits and a revert of the second prompt.

Claude Code always runs. Each other agent runs if WORKBENCH_TEST_<AGENT> gives its program.
"""

import os
import subprocess
import sys

import pytest

from tests.application.hooks.real_agents import AGENT_SETUPS

# The network has only loopback, and every process ends with the scenario.
UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
# Gemini CLI takes no hooks for one run.
CASES = [
    (agent, mode)
    for agent in AGENT_SETUPS
    for mode in ("installed", "run")
    if (agent, mode) != ("gemini", "run")
]


@pytest.mark.parametrize(("agent", "mode"), CASES)
def test_each_prompt_of_a_real_agent_is_a_turn(
    agent, mode, env, tmp_path, find_tool, skip_unavailable, request
):
    variable = f"WORKBENCH_TEST_{agent.upper()}"
    if agent != "claude" and variable not in os.environ:
        pytest.skip(f"Set {variable} to an installed `{agent}`")
    if sys.platform != "linux":
        pytest.skip("Network namespaces exist only on Linux")
    program = os.environ.get(variable) or find_tool(agent)
    if (probe := subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)).returncode:
        skip_unavailable(f"Namespaces cannot be created: {probe.stderr}")
    scenario = [
        sys.executable,
        "-m",
        "tests.application.hooks.real_agent_scenario",
        agent,
        program,
        mode,
        tmp_path,
    ]
    result = subprocess.run(
        [*UNSHARE, *scenario], cwd=request.config.rootpath, env=env, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
