"""An agent on the official SDK that follows a script: its prompt is a JSON list of steps.

A step is a method of `Script` and its arguments. AGENT_TRAITS names how it behaves before the prompt.
"""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import acp
from acp import schema

TRAITS = os.environ.get("AGENT_TRAITS", "").split()
OPTION_NAMES = {
    "allow_always": "Always allow",
    "allow_once": "Allow once",
    "reject_always": "Never allow",
    "reject_once": "Deny",
}
ALL_OPTION_KINDS = ["allow_always", "allow_once", "reject_always", "reject_once"]
COMMANDS = [
    {"name": "compact", "description": "Summarize the conversation"},
    {"name": "review", "description": "Review a change", "input": {"hint": "what to look for"}},
]


def make_select_option(option_id, category, values):
    choices = [{"value": value, "name": value.title()} for value in values]
    return {
        "id": option_id,
        "name": option_id.title(),
        "category": category,
        "type": "select",
        "options": choices,
    }


def make_text_block(text):
    return schema.TextContentBlock(type="text", text=text)


def make_message_chunk(text):
    return schema.AgentMessageChunk(session_update="agent_message_chunk", content=make_text_block(text))


def make_tool_update(call_id, **fields):
    return schema.ToolCallProgress(session_update="tool_call_update", tool_call_id=call_id, **fields)


class Script:
    def __init__(self, client, session_id, agent, prompt_context):
        self.client, self.session_id, self.agent, self.prompt_context = (
            client,
            session_id,
            agent,
            prompt_context,
        )
        self.stop_reason = "end_turn"

    async def send_update(self, update):
        await self.client.session_update(self.session_id, update)

    async def send_text(self, text, times=1, delay=0):
        for _ in range(times):
            await self.send_update(make_message_chunk(text))
            await asyncio.sleep(delay)

    async def send_thought(self, text):
        await self.send_update(
            schema.AgentThoughtChunk(session_update="agent_thought_chunk", content=make_text_block(text))
        )

    async def send_plan(self, *steps):
        entries = [schema.PlanEntry(content=step, status=status, priority="medium") for step, status in steps]
        await self.send_update(schema.AgentPlanUpdate(session_update="plan", entries=entries))

    async def run_in_background(self, step, *arguments):
        """Start `step`, and continue once it has sent its first messages."""
        self.background_task = asyncio.create_task(getattr(self, step)(*arguments))
        await asyncio.sleep(0.2)

    async def switch_mode(self, mode):
        await self.send_update(
            schema.CurrentModeUpdate(session_update="current_mode_update", current_mode_id=mode)
        )

    async def write_file(self, name, text):
        Path(name).write_text(text)

    async def edit_file(self, name, text, options=ALL_OPTION_KINDS):
        """Request permission, then write `text` to the file `name`."""
        path = Path(name).absolute()
        old = path.read_text() if path.exists() else None
        diff = schema.FileEditToolCallContent(type="diff", path=str(path), old_text=old, new_text=text)
        call_id = await self._start_tool_call(f"Edit {name}", kind="edit", content=[diff])
        if allowed := await self._request_approval(call_id, options):
            path.write_text(text)
        await self.send_update(make_tool_update(call_id, status="completed" if allowed else "failed"))

    async def run_shell(self, command, ask=True):
        arguments = {"command": command, "description": os.urandom(4).hex()}
        call_id = await self._start_tool_call(command, kind="execute", raw_input=arguments)
        if ask and not await self._request_approval(call_id, ALL_OPTION_KINDS):
            return await self.send_update(make_tool_update(call_id, status="failed"))
        process = await asyncio.create_subprocess_shell(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        )
        output = ""
        while chunk := await process.stdout.read(1 << 16):
            output += chunk.decode()
            content = [schema.ContentToolCallContent(type="content", content=make_text_block(output))]
            await self.send_update(make_tool_update(call_id, status="in_progress", content=content))
        return await self.send_update(
            make_tool_update(call_id, status="failed" if await process.wait() else "completed")
        )

    async def request_permission(self, title, options):
        """Request permission with `options`, each as [id, name, kind], and send the selected id."""
        response = await self.client.request_permission(
            session_id=self.session_id,
            tool_call=schema.ToolCallUpdate(tool_call_id=os.urandom(4).hex(), title=title),
            options=[
                schema.PermissionOption(option_id=id_, name=name, kind=kind) for id_, name, kind in options
            ],
        )
        await self.send_text(f"Selected {getattr(response.outcome, 'option_id', 'nothing')}.")

    async def send_tool_updates(self, first, *others):
        """Report one tool call with the given wire fields."""
        call_id = os.urandom(4).hex()
        start = {"sessionUpdate": "tool_call", "toolCallId": call_id, **first}
        await self.send_update(schema.ToolCallStart.model_validate(start))
        for fields in others:
            await self.send_update(make_tool_update(call_id, **fields))

    async def withdraw_request(self, trigger_path):
        request_task = asyncio.create_task(
            self._request_approval(await self._start_tool_call("Fetch", kind="fetch"), ALL_OPTION_KINDS)
        )
        await self.wait_for(trigger_path)
        request_task.cancel()

    async def report_session(self, *variables):
        """Send the session's state and the values of `variables` as JSON."""
        session_info = {
            "session": self.session_id,
            "prompt_context": self.prompt_context,
            "cwd": os.getcwd(),
            "variables": {name: os.environ.get(name) for name in variables},
            **self.agent.session_info,
        }
        await self.send_text(json.dumps(session_info))

    async def read_through_client(self, path):
        try:
            await self.send_text((await self.client.read_text_file(self.session_id, path)).content)
        except acp.RequestError as error:
            await self.send_text(f"refused: {error}")

    async def wait_for(self, path):
        while not os.path.exists(path):
            await asyncio.sleep(0.02)

    async def wait_for_cancel(self):
        await self.agent.cancelled.wait()

    async def block_forever(self):
        await asyncio.Event().wait()

    async def spawn_daemon(self, pid_file):
        Path(pid_file).write_text(str(subprocess.Popen(["sleep", "600"], start_new_session=True).pid))

    async def exit_abruptly(self, stderr_text):
        print(stderr_text, os.environ.get("AGENT_KEY", ""), file=sys.stderr, flush=True)
        os._exit(3)

    async def write_raw(self, text, times=1):
        os.set_blocking(1, True)
        with open(1, "w", closefd=False) as output:
            output.write(text.replace("SESSION", self.session_id) * times)

    async def raise_error(self, details):
        raise acp.RequestError.internal_error({"details": details})

    async def set_stop_reason(self, reason):
        self.stop_reason = reason

    async def _start_tool_call(self, title, **fields):
        call_id = os.urandom(4).hex()
        await self.send_update(
            schema.ToolCallStart(
                session_update="tool_call", tool_call_id=call_id, title=title, status="pending", **fields
            )
        )
        return call_id

    async def _request_approval(self, call_id, kinds):
        options = [
            schema.PermissionOption(option_id=kind, name=OPTION_NAMES[kind], kind=kind) for kind in kinds
        ]
        reply = await self.client.request_permission(
            session_id=self.session_id, tool_call=schema.ToolCallUpdate(tool_call_id=call_id), options=options
        )
        option_id = getattr(reply.outcome, "option_id", "cancelled")
        self.agent.session_info["answers"].append(option_id)
        return option_id.startswith("allow")


class Agent:
    def __init__(self):
        self.cancelled = asyncio.Event()
        self.session_info = {"answers": []}

    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, client_capabilities=None, **_):
        self.session_info["capabilities"] = client_capabilities.model_dump(
            by_alias=True, include={"fs", "terminal"}
        )
        return schema.InitializeResponse(
            protocol_version=2 if "newer" in TRAITS else protocol_version,
            agent_capabilities=schema.AgentCapabilities(
                load_session="loads" in TRAITS,
                prompt_capabilities={"image": "images" in TRAITS},
                session_capabilities={"resume": {}} if "claims-resume" in TRAITS else None,
            ),
            auth_methods=[
                schema.AuthMethodAgent(id="login", name="Log in", description="Run `scripted login`")
            ],
        )

    async def new_session(self, cwd, **_):
        if "logged-out" in TRAITS:
            raise acp.RequestError.auth_required()
        session_id = os.urandom(4).hex()
        if "commands" in TRAITS:
            update = {"sessionUpdate": "available_commands_update", "availableCommands": COMMANDS}
            await self.client.session_update(
                session_id, schema.AvailableCommandsUpdate.model_validate(update)
            )
        return schema.NewSessionResponse(session_id=session_id, **self.build_announcements())

    def build_announcements(self):
        """Return the session's modes and config options, which depend on the traits and the selected model."""
        values = {"model": "small", "permissions": "ask", "effort": "low", "fast": False}
        values |= self.session_info.get("options", {})
        models = os.environ.get("AGENT_MODELS", "small large").split()
        modes = os.environ.get("AGENT_MODES", "ask plan").split()
        options = [
            make_select_option("permissions", "mode", modes),
            make_select_option("model", "model", models),
            *(
                [make_select_option("effort", "thought_level", ["low", "high"])]
                * (values["model"] == "large")
            ),
            {"id": "fast", "name": "Fast", "type": "boolean"},
        ]
        mode_state = {
            "currentModeId": "ask",
            "availableModes": [{"id": mode, "name": mode.title()} for mode in modes],
        }
        return {
            "modes": mode_state if "modes" in TRAITS else None,
            "config_options": [option | {"currentValue": values[option["id"]]} for option in options]
            if "options" in TRAITS
            else None,
        }

    async def set_config_option(self, config_id, value, **_):
        self.session_info.setdefault("options", {})[config_id] = value
        return schema.SetSessionConfigOptionResponse(
            config_options=self.build_announcements()["config_options"]
        )

    async def load_session(self, cwd, session_id, **_):
        if "load-needs-auth" in TRAITS:
            raise acp.RequestError.auth_required()
        if "forgets" in TRAITS:
            raise acp.RequestError.resource_not_found(session_id)
        await self.client.session_update(session_id, make_message_chunk("replayed history"))
        return schema.LoadSessionResponse(**self.build_announcements())

    async def set_session_mode(self, mode_id, **_):
        if mode_id == "unheard-of":
            raise acp.RequestError.invalid_params()
        self.session_info["mode"] = mode_id

    async def prompt(self, session_id, prompt, **_):
        *prompt_context, text = (part.text for part in prompt if part.type == "text")
        self.session_info["attachments"] = [
            part.model_dump(by_alias=True, exclude_none=True) for part in prompt if part.type != "text"
        ]
        script = Script(self.client, session_id, self, "".join(prompt_context))
        for step, *arguments in get_steps(text):
            await getattr(script, step)(*arguments)
        if self.cancelled.is_set():
            await script.send_text(f"cancelled after {self.session_info['answers']}")
        return schema.PromptResponse(
            stop_reason="cancelled" if self.cancelled.is_set() else script.stop_reason
        )

    async def cancel(self, session_id, **_):
        self.cancelled.set()


def get_steps(prompt):
    """Return the steps of `prompt`: JSON, or a key of AGENT_SCRIPTS. Any other prompt is echoed."""
    if prompt.startswith("[["):
        return json.loads(prompt)
    return json.loads(os.environ.get("AGENT_SCRIPTS", "{}")).get(
        prompt, [["send_text", f"You said: {prompt}"]]
    )


if __name__ == "__main__":
    asyncio.run(acp.run_agent(Agent()))
