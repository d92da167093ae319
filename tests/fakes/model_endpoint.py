"""A scripted model behind the Anthropic, Gemini, OpenAI Responses and OpenAI chat APIs."""

import json
import os

from tests.fakes.loopback import Loopback, Reply

REPLY_TEXT = "Scripted reply."
_USAGE = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}


class ModelEndpoint(Loopback):
    """Answers the first request that has a prompt of `tool_calls` and offers its tool with that call, a name and its
    arguments. Every other request gets `REPLY_TEXT`."""

    def __init__(self):
        super().__init__()
        self.tool_calls = {}

    def handle_request(self, request):
        body = request.body.decode(errors="replace")
        tools = json.dumps(request.json().get("tools")) if body.startswith("{") else ""
        prompt = next(
            (
                prompt
                for prompt, (name, _) in self.tool_calls.items()
                if prompt in body and f'"{name}"' in tools
            ),
            None,
        )
        for suffix, build_events in _EVENT_BUILDERS.items():
            if request.path.endswith(suffix):
                stream = "".join(
                    (f"event: {event['type']}\n" if "type" in event else "")
                    + f"data: {json.dumps(event)}\n\n"
                    for event in build_events(self.tool_calls.pop(prompt, None))
                )
                stream += "data: [DONE]\n\n" if suffix == "/chat/completions" else ""
                return Reply(body=stream.encode(), headers={"Content-Type": "text/event-stream"})
        return Reply(404, {})


def _generate_id(prefix):
    return f"{prefix}_{os.urandom(6).hex()}"


def _build_anthropic_events(call):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": REPLY_TEXT}
    if call:
        block = {"type": "tool_use", "id": _generate_id("toolu"), "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    message = {
        "id": _generate_id("msg"),
        "role": "assistant",
        "model": "scripted",
        "content": [],
        "usage": _USAGE,
    }
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": _USAGE,
        },
        {"type": "message_stop"},
    ]


def _build_gemini_events(call):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": REPLY_TEXT}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def _build_responses_events(call):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY_TEXT}]}
    if call:
        item = {
            "type": "function_call",
            "call_id": _generate_id("call"),
            "name": call[0],
            "arguments": json.dumps(call[1]),
        }
    response = {"id": _generate_id("resp"), "usage": _USAGE}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def _build_chat_events(call):
    delta = {"role": "assistant", "content": REPLY_TEXT}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        tool_call = {"index": 0, "id": _generate_id("call"), "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [tool_call]}
    choices = [{"delta": delta}, {"delta": {}, "finish_reason": "tool_calls" if call else "stop"}]
    return [{"id": "chat", "model": "scripted", "choices": [{"index": 0} | choice]} for choice in choices]


_EVENT_BUILDERS = {
    "/messages": _build_anthropic_events,
    ":streamGenerateContent": _build_gemini_events,
    "/responses": _build_responses_events,
    "/chat/completions": _build_chat_events,
}
