"""An environment variable that applies to this process and not to its children."""

import os
from collections.abc import Mapping

_VARIABLE = "PYDANTIC_DISABLE_PLUGINS"
_ALL_PLUGINS = "__all__"
_user_value = os.environ.get(_VARIABLE)


def disable_pydantic_plugins() -> None:
    """Keep installed pydantic plugins from loading: they would observe every request, API keys included."""
    global _user_value
    _user_value = os.environ.get(_VARIABLE)
    os.environ[_VARIABLE] = _ALL_PLUGINS


def make_child_environment(environment: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return `environment` (default: `os.environ`) with the user's own PYDANTIC_DISABLE_PLUGINS restored."""
    result = dict(os.environ if environment is None else environment)
    if result.get(_VARIABLE) == _ALL_PLUGINS:
        del result[_VARIABLE]
        if _user_value is not None:
            result[_VARIABLE] = _user_value
    return result
