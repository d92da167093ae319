"""Makes OpenCode request permission, without loosening any of its rules.

OpenCode applies the last matching rule, so a global "ask" would override the user's "deny" rules and those of its
plan mode. Instead we read each of its agents' resolved rules, and append a copy with "allow" changed to "ask".
"""

import json
import os
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from core.adapters import process
from core.domain.agent_activity import AgentError
from protocol.base import JsonObject
from protocol.limits import MIB

_CONFIG_VARIABLE = "OPENCODE_CONFIG_CONTENT"
_GUARDED_PERMISSIONS = ("edit", "bash", "webfetch")
_AGENT_HEADING = re.compile(r"^(\S.*) \((?:primary|subagent|all)\)\n\s*(?=\[)", re.MULTILINE)
_OPT_OUT_HINT = "To run it with its own rules unchanged, set OPENCODE_PERMISSION to {} in its environment."


async def build_opencode_environment(
    program: str, environment: Mapping[str, str], root: bytes, timeout_seconds: float
) -> Mapping[str, str]:
    """Return `environment` with the stricter rules for the workspace `root`, unless OPENCODE_PERMISSION is set."""
    if "OPENCODE_PERMISSION" in environment:
        return environment
    try:
        result = await process.run_process(
            [program, "agent", "list"],
            cwd=root,
            env=environment,
            timeout=timeout_seconds,
            max_output_bytes=16 * MIB,
        )
        listing = result.stdout.decode()
        headings = list(_AGENT_HEADING.finditer(listing))
        if result.exit_code or not headings:
            raise ValueError(f"exit status {result.exit_code}: {os.fsdecode(result.stderr[-1000:]).strip()}")
        config = json.loads(environment.get(_CONFIG_VARIABLE) or "{}")
        for heading in headings:
            rules, _ = json.JSONDecoder().raw_decode(listing, heading.end())
            agent_config = config.setdefault("agent", {}).setdefault(heading[1], {})
            agent_config["permission"] = agent_config.get("permission", {}) | _tighten_rules(rules)
        # OpenCode does not forward a subagent's permission requests over ACP, so the subagent would block forever.
        config["subagent_depth"] = 0
    except (TimeoutError, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = str(error) or f"no result within {timeout_seconds:g} seconds"
        raise AgentError(
            "AGENT_NOT_STARTED",
            f"was not started: its permission rules could not be read from `opencode agent list` and "
            f"{_CONFIG_VARIABLE} ({cause}). {_OPT_OUT_HINT}",
        ) from None
    return {**environment, _CONFIG_VARIABLE: json.dumps(config)}


def _tighten_rules(rules: list[dict[str, str]]) -> JsonObject:
    """Return a `permission` object that repeats the guarded `rules` with "ask" for "allow", and denies subagents.

    The key "bash *" matches the permission "bash". Unlike "bash" it is a new key, so the merge places it last.
    """
    tightened: JsonObject = {"task *": "deny"}
    for permission in _GUARDED_PERMISSIONS:
        actions: dict[str, str] = {}
        for rule in rules:
            if fnmatchcase(permission, rule["permission"].removesuffix(" *")):
                # A repeated pattern takes the position of its last occurrence.
                actions.pop(rule["pattern"], None)
                actions[rule["pattern"]] = "deny" if rule["action"] == "deny" else "ask"
        tightened[f"{permission} *"] = actions
    return tightened
