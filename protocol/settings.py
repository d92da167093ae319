"""Models of settings/read and settings/update. Secrets are write-only."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from protocol.base import Params, WireModel
from protocol.errors import WorkbenchError

SettingName = Literal[
    "githubToken",
    "githubApiUrl",
    "githubArchiveUrl",
    "githubRawUrl",
    "llmApiKey",
    "llmBaseUrl",
    "llmModel",
    "tavilyApiKey",
    "tavilyBaseUrl",
    "proxyUrl",
    "searchAgent",
]

Text = Annotated[str, Field(max_length=4096)]
Name = Annotated[str, Field(min_length=1, max_length=100)]

# The params of DeepCode's unrelated methods of the same names, which configure its agent.
_DEEPCODE_PARAMS = ("patch", "scope", "projectId", "expectedRevision", "riskAcknowledged")


class AgentSetting(Params):
    command: list[Text] = Field(min_length=1, max_length=100, description="The program and its arguments.")
    env: dict[Name, Text] | None = Field(
        default=None,
        max_length=100,
        description="Replaces the stored variables. If omitted, they are unchanged.",
    )


class _SettingsParams(Params):
    @model_validator(mode="before")
    @classmethod
    def _reject_deepcode_params(cls, raw_params: object) -> object:
        """Raise NOT_SUPPORTED for DeepCode's params.

        Accepting its security settings without enforcing them would mislead the client.
        """
        if isinstance(raw_params, dict) and (
            unsupported := [name for name in _DEEPCODE_PARAMS if name in raw_params]
        ):
            raise WorkbenchError(
                "NOT_SUPPORTED",
                f"These params ({', '.join(unsupported)}) are for DeepCode's agent configuration, which Workbench "
                "does not have. Its settings are the user's search keys and agents: settings/read lists them "
                "and takes no params, and settings/update takes each by name. Nothing was changed.",
            )
        return raw_params


class SettingsReadParams(_SettingsParams):
    pass


class SettingsUpdateParams(_SettingsParams):
    """An omitted setting is unchanged. Null or an empty string removes it from the file."""

    github_token: Text | None = None
    github_api_url: Text | None = None
    github_archive_url: Text | None = None
    github_raw_url: Text | None = None
    llm_api_key: Text | None = None
    llm_base_url: Text | None = None
    llm_model: Text | None = None
    tavily_api_key: Text | None = None
    tavily_base_url: Text | None = None
    proxy_url: Text | None = None
    search_agent: Text | None = None
    agents: dict[Name, AgentSetting | None] = Field(
        default={}, max_length=100, description="Adds or replaces each listed agent. Null removes one."
    )


class SettingState(WireModel):
    name: SettingName
    description: str
    variable: str = Field(description="The environment variable, which overrides the settings file.")
    secret: bool
    value: str | None = Field(description="Always null for a secret.")
    source: Literal["environment", "file", "default", "unset"]


class AgentState(WireModel):
    command: list[str]
    env_names: list[str] = Field(
        description="The names of its environment variables. The values are never sent."
    )


class SettingsResult(WireModel):
    path: str = Field(description="The private file that settings/update writes.")
    settings: list[SettingState]
    agents: dict[str, AgentState]
