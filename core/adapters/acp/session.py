"""The client side of one prompt to an agent, in ACP version 1.

No file or terminal capability is offered: an agent has its own, so ours would not confine it.
"""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema
from pydantic import ValidationError

from core.adapters.acp.announcements import MODELS_OPTION_ID, MODES_OPTION_ID, Announcements
from core.adapters.acp.transport import AgentTransport
from core.adapters.acp.updates import extract_text, format_json_value, parse_tool_call
from core.domain.agent_activity import AgentError, AgentListener, TextKind
from core.domain.agent_permission import PermissionOption
from protocol.agent import PromptImage
from protocol.version import PRODUCT_VERSION

_ACP_VERSION = 1
_SAVE_TIMEOUT_SECONDS = 0.5
_CLIENT_CAPABILITIES = schema.ClientCapabilities.model_validate(
    {"session": {"configOptions": {"boolean": {}}}}
)
_AUTH_REQUIRED_CODE = acp.RequestError.auth_required().code


class AgentSession:
    def __init__(self, transport: AgentTransport, listener: AgentListener | None, mode: str | None) -> None:
        self.session_id = ""
        self._mode = mode
        self._transport = transport
        self._client = _Client()
        self.announcements = self._client.announcements
        self._listener = listener
        self._agent = acp.connect_to_agent(cast(acp.Client, self._client), transport)
        self._auth_descriptions: list[str] = []
        self._capabilities = schema.AgentCapabilities()

    @property
    def is_prompted(self) -> bool:
        return self._client.listener is not None

    @property
    def accepts_images(self) -> bool:
        capabilities = self._capabilities.prompt_capabilities
        return bool(capabilities and capabilities.image)

    async def open(self, cwd: str, previous_session_id: str | None) -> str | None:
        """Resume `previous_session_id`, or else create a session. Return why resuming failed, if it did."""
        with self._translate_errors():
            await self._initialize_connection()
            resume_error = (
                await self._resume_session(cwd, previous_session_id) if previous_session_id else None
            )
            if not self.session_id:
                response = await self._agent.new_session(cwd)
                self.session_id = response.session_id
                self.announcements.apply_response(response, self._transport.last_result)
            if self._mode:
                await self._set_mode(self._mode)
            return resume_error

    async def set_option(self, option_id: str, value: str) -> bool:
        """Set an announced option to `value`. Return False if the agent does not offer that value, or rejects it."""
        option = next(
            (option for option in self.announcements.list_options() if option.id == option_id), None
        )
        if not option or all(choice.value != value for choice in option.choices):
            return False
        with self._translate_errors(), contextlib.suppress(acp.RequestError):
            await self._send_option(option_id, value)
            return True
        return False

    async def send_prompt(
        self, texts: Sequence[str], images: Sequence[PromptImage] = (), linked_paths: Sequence[str] = ()
    ) -> str:
        """Send one prompt, wait for the agent to finish, and return its stop reason. `linked_paths` are absolute."""
        blocks: list[Any] = [schema.TextContentBlock(type="text", text=text) for text in texts]
        blocks += [
            schema.ImageContentBlock(type="image", mime_type=image.mime_type, data=image.data)
            for image in images
        ]
        blocks += [
            schema.ResourceContentBlock(type="resource_link", name=path.name, uri=path.as_uri())
            for path in map(Path, linked_paths)
        ]
        # Updates before this point replay earlier Turns.
        self._client.listener = self._listener
        with self._translate_errors():
            response = await self._agent.prompt(self.session_id, blocks)
        return response.stop_reason

    async def cancel_prompt(self) -> None:
        with contextlib.suppress(ConnectionError):
            await self._agent.cancel(self.session_id)

    async def wait_for_save(self) -> None:
        """Give the agent time to persist the session. Some exit at EOF with writes still queued."""
        sessions = self._capabilities.session_capabilities
        if sessions and sessions.close:
            with contextlib.suppress(acp.RequestError, ValidationError, ConnectionError, TimeoutError):
                await asyncio.wait_for(self._agent.close_session(self.session_id), _SAVE_TIMEOUT_SECONDS)
                return
        if self._capabilities.load_session or (sessions and sessions.resume):
            await asyncio.sleep(_SAVE_TIMEOUT_SECONDS)

    async def close(self) -> None:
        await self._agent.close()

    async def _initialize_connection(self) -> None:
        client_info = schema.Implementation(name="workbench", title="Workbench", version=PRODUCT_VERSION)
        response = await self._agent.initialize(_ACP_VERSION, _CLIENT_CAPABILITIES, client_info)
        if response.protocol_version != _ACP_VERSION:
            raise AgentError(
                "AGENT_PROTOCOL_ERROR",
                f"uses version {response.protocol_version} of the Agent Client Protocol; Workbench requires "
                f"version {_ACP_VERSION}. Install a release that supports it.",
            )
        self._auth_descriptions = [auth.description or auth.name for auth in response.auth_methods or ()]
        self._capabilities = response.agent_capabilities or self._capabilities

    async def _resume_session(self, cwd: str, session_id: str) -> str | None:
        """Try `session/resume`, then `session/load`. Return None if the history is restored, else the reason."""
        reason, sessions = (
            "it supports neither session/resume nor session/load",
            self._capabilities.session_capabilities,
        )
        if sessions and sessions.resume:
            try:
                resumed = await self._agent.resume_session(cwd=cwd, session_id=session_id, mcp_servers=[])
                self.announcements.apply_response(resumed, self._transport.last_result)
            except acp.RequestError as error:
                reason = _format_resume_error(error)
            else:
                self.session_id = session_id
                return None
        if self._capabilities.load_session:
            try:
                loaded = await self._agent.load_session(cwd=cwd, session_id=session_id, mcp_servers=[])
                self.announcements.apply_response(loaded, self._transport.last_result)
            except acp.RequestError as error:
                return _format_resume_error(error)
            self.session_id = session_id
            return None if self._client.has_replayed_history else "the loaded session has no messages"
        return reason

    async def _send_option(self, option_id: str, value: str) -> None:
        if option_id == MODES_OPTION_ID:
            await self._agent.set_session_mode(session_id=self.session_id, mode_id=value)
            self.announcements.set_current_mode(value)
            return
        if option_id == MODELS_OPTION_ID:
            # The SDK has no public call for a method outside its schema.
            await self._agent._conn.send_request(
                "session/set_model", {"sessionId": self.session_id, "modelId": value}
            )
            self.announcements.set_current_model(value)
            return
        typed_value = value == "true" if self.announcements.is_boolean(option_id) else value
        response = await self._agent.set_config_option(
            config_id=option_id, session_id=self.session_id, value=typed_value
        )
        self.announcements.config_options = response.config_options

    async def _set_mode(self, mode: str) -> None:
        """Set the session mode, or fail: in another mode the agent may act without requesting permission."""
        option_ids = (
            option.id
            for option in self.announcements.list_options()
            if option.category == "mode" and any(choice.value == mode for choice in option.choices)
        )
        try:
            await self._send_option(next(option_ids, MODES_OPTION_ID), mode)
        except acp.RequestError as error:
            raise AgentError(
                "AGENT_ERROR",
                f"rejected the mode {mode} ({str(error)[:300]}). Update it, or set WORKBENCH_AGENT_MODE in its "
                "environment to one of its modes, or to an empty value for its default.",
            ) from None

    @contextlib.contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except acp.RequestError as error:
            if error.code != _AUTH_REQUIRED_CODE:
                raise AgentError(
                    "AGENT_ERROR", f"reported an error: {_format_request_error(error)}"
                ) from None
            auth_methods = "".join(f"\n- {text[:200]}" for text in self._auth_descriptions[:5])
            raise AgentError(
                "AGENT_NEEDS_LOGIN",
                "needs a login. Log in with its own command in a terminal, or add its API key to its environment "
                f"in the settings, then send the prompt again.\nIts error: {str(error)[:1000]}{auth_methods}",
            ) from None
        except ValidationError as error:
            first_error = error.errors(include_input=False)[0]
            cause = f"{'.'.join(map(str, first_error['loc']))}: {first_error['msg']}"[:300]
            raise AgentError(
                "AGENT_PROTOCOL_ERROR", f"sent a response that violates the ACP schema ({cause}). Update it."
            ) from None


class _Client:
    """Handles the agent's notifications and requests. The SDK dictates the method names."""

    def __init__(self) -> None:
        self.listener: AgentListener | None = None
        self.has_replayed_history = False
        self.announcements = Announcements()

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        self.announcements.apply_update(update)
        if self.listener is None:
            self.has_replayed_history |= isinstance(
                update, schema.UserMessageChunk | schema.AgentMessageChunk
            )
        elif isinstance(update, schema.AgentMessageChunk | schema.AgentThoughtChunk):
            is_thought = isinstance(update, schema.AgentThoughtChunk)
            kind: TextKind = "reasoning_summary" if is_thought else "assistant_message"
            self.listener.append_text(kind, extract_text(update.content), update.message_id)
        elif isinstance(update, schema.ToolCallStart | schema.ToolCallProgress):
            self.listener.update_tool_call(parse_tool_call(update))
        elif isinstance(update, schema.AgentPlanUpdate):
            self.listener.update_plan([(entry.content, entry.status) for entry in update.entries])

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        option_id = None
        if self.listener:
            option_id = await self.listener.request_permission(
                parse_tool_call(tool_call),
                [PermissionOption(option.option_id, option.name, option.kind) for option in options],
            )
        return schema.RequestPermissionResponse(
            outcome=schema.DeniedOutcome(outcome="cancelled")
            if option_id is None
            else schema.AllowedOutcome(outcome="selected", option_id=option_id)
        )


def _format_request_error(error: acp.RequestError) -> str:
    details = error.data.get("details", error.data) if isinstance(error.data, dict) else error.data
    return f"{error}{f' ({format_json_value(details)})' if details else ''}"[:1000]


def _format_resume_error(error: acp.RequestError) -> str:
    # We never call `authenticate`: Gemini CLI would rewrite the user's settings and may delete cached credentials.
    if error.code == _AUTH_REQUIRED_CODE:
        return "that requires a login with its own command"
    return _format_request_error(error)
