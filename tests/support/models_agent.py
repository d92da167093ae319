"""An agent that announces its models as Gemini CLI does, which the SDK cannot. It replies with the selected model."""

import json
import sys

MODELS = [{"modelId": "auto", "name": "Auto"}, {"modelId": "pro", "name": "Pro", "description": "Slower"}]


def send_message(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def serve_requests():
    model_id = "auto"
    for request in map(json.loads, sys.stdin):
        result = {}
        match request["method"]:
            case "initialize":
                result = {"protocolVersion": 1}
            case "session/new":
                result = {"sessionId": "1", "models": {"availableModels": MODELS, "currentModelId": model_id}}
            case "session/set_model":
                model_id = request["params"]["modelId"]
            case "session/prompt":
                update = {
                    "sessionUpdate": "agent_message_chunk",
                    "content": {"type": "text", "text": model_id},
                }
                send_message(method="session/update", params={"sessionId": "1", "update": update})
                result = {"stopReason": "end_turn"}
        send_message(id=request["id"], result=result)


if __name__ == "__main__":
    serve_requests()
