"""Resolves settings by precedence: the environment, then the user's settings file, then the defaults."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from urllib.parse import unquote, urlsplit

from protocol.errors import WorkbenchError
from protocol.settings import SettingName, SettingState

PUBLIC_GITHUB_API_URL = "https://api.github.com"
# A shorter key is a placeholder for a local server, and redacting it would corrupt ordinary words.
_MIN_SECRET_LENGTH = 8


@dataclass(frozen=True)
class SettingDefinition:
    """A setting's environment variable, value format and default."""

    variable: str
    form: Literal["key", "url", "proxy", "text"]
    description: str
    default: str | None = None
    only_on_public_github: bool = False

    @property
    def secret(self) -> bool:
        return self.form in ("key", "proxy")


DEFINITIONS: dict[SettingName, SettingDefinition] = {
    "githubToken": SettingDefinition(
        "GITHUB_TOKEN", "key", "Raises GitHub's limits and adds code search. It needs no scope."
    ),
    "githubApiUrl": SettingDefinition("GITHUB_API_URL", "url", "GitHub's REST API.", PUBLIC_GITHUB_API_URL),
    "githubArchiveUrl": SettingDefinition(
        "GITHUB_ARCHIVE_URL", "url", "Serves archives without API quota.", "https://codeload.github.com", True
    ),
    "githubRawUrl": SettingDefinition(
        "GITHUB_RAW_URL",
        "url",
        "Serves single files without API quota.",
        "https://raw.githubusercontent.com",
        True,
    ),
    "llmApiKey": SettingDefinition("LLM_API_KEY", "key", "The LLM's key. A local one may need none."),
    "llmBaseUrl": SettingDefinition(
        "LLM_BASE_URL", "url", "An OpenAI-compatible API, such as http://localhost:11434/v1."
    ),
    "llmModel": SettingDefinition("LLM_MODEL", "text", "The model that turns a request into a spec."),
    "searchAgent": SettingDefinition(
        "WORKBENCH_SEARCH_AGENT",
        "text",
        "The agent or preset that turns a request into a spec, in place of the LLM.",
    ),
    "tavilyApiKey": SettingDefinition("TAVILY_API_KEY", "key", "Adds web search."),
    "tavilyBaseUrl": SettingDefinition("TAVILY_BASE_URL", "url", "Tavily's API.", "https://api.tavily.com"),
    "proxyUrl": SettingDefinition(
        "WORKBENCH_PROXY", "proxy", "An HTTP or SOCKS proxy for search, in place of HTTPS_PROXY and the like."
    ),
}


class Settings:
    """The effective settings, given the `environment` and the values `stored` in the settings file."""

    def __init__(self, environment: Mapping[str, str], stored: Mapping[str, str]) -> None:
        self._environment = environment
        self._stored = stored

    def get(self, name: SettingName) -> str | None:
        value = self._resolve_value(name)[1]
        return value and value.rstrip("/") if DEFINITIONS[name].form == "url" else value

    def get_state(self, name: SettingName) -> SettingState:
        """Return the wire model of the setting `name`, without secrets."""
        definition = DEFINITIONS[name]
        source, value = self._resolve_value(name)
        if value and definition.form == "url":
            # An environment variable is not validated until it is used, so it may contain a password.
            value = re.sub(r"[^/]*@", "", value)
        return SettingState(
            name=name,
            description=definition.description,
            variable=definition.variable,
            secret=definition.secret,
            value=None if definition.secret else value,
            source=source,
        )

    def validate_all(self) -> None:
        """Raise INVALID_REQUEST if any effective value is malformed."""
        for name in DEFINITIONS:
            if value := self.get(name):
                validate_setting(name, value)

    def redact_secrets[T: (str, bytes)](self, text: T) -> T:
        """Return `text` with every API key and proxy password replaced by `[secret]`."""
        for secret in self._secrets:
            if isinstance(text, bytes):
                text = text.replace(secret.encode(errors="replace"), b"[secret]")
            else:
                text = text.replace(secret, "[secret]")
        return text

    @cached_property
    def _secrets(self) -> list[str]:
        secrets = [
            self.get(name) or "" for name, definition in DEFINITIONS.items() if definition.form == "key"
        ]
        if password := re.search(r"//[^/:]*:(.*)@", self.get("proxyUrl") or ""):
            secrets += [password[1], unquote(password[1])]
        return sorted(
            (secret for secret in secrets if len(secret) >= _MIN_SECRET_LENGTH), key=len, reverse=True
        )

    def _resolve_value(
        self, name: SettingName
    ) -> tuple[Literal["environment", "file", "default", "unset"], str | None]:
        definition = DEFINITIONS[name]
        if value := self._environment.get(definition.variable, "").strip():
            return "environment", value
        if value := self._stored.get(name, "").strip():
            return "file", value
        default_applies = (
            not definition.only_on_public_github or self.get("githubApiUrl") == PUBLIC_GITHUB_API_URL
        )
        return ("default", definition.default) if definition.default and default_applies else ("unset", None)


def validate_setting(name: SettingName, value: str) -> None:
    """Raise INVALID_REQUEST if `value` is malformed for `name`. The message omits `value`, which may be a secret."""
    definition = DEFINITIONS[name]
    if definition.form == "key" and not re.fullmatch(r"[!-~]+", value):
        requirement = "printable ASCII without spaces"
    elif definition.form == "url" and (not _is_url(value, "http", "https") or re.search("[@?#]", value)):
        requirement = "an http:// or https:// address with no user name, password or query"
    elif definition.form == "proxy" and not _is_url(value, "http", "https", "socks5", "socks5h"):
        requirement = "an http://, https:// or socks5:// address"
    else:
        return
    raise WorkbenchError(
        "INVALID_REQUEST",
        f"{name} ({definition.variable}) must be {requirement}.",
        reason="invalid_setting",
        details={"name": name, "variable": definition.variable, "requirement": requirement},
    )


def _is_url(value: str, *schemes: str) -> bool:
    try:
        url = urlsplit(value)
        return (
            url.scheme in schemes
            and bool(url.hostname)
            and url.port != 0
            and bool(re.fullmatch("[!-~]+", value))
        )
    except ValueError:
        return False
