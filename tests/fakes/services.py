"""Fakes for an OpenAI-compatible endpoint and for Tavily."""

import json

from tests.fakes.loopback import Loopback, Reply


class Llm(Loopback):
    """Gives its answers in turn, and then repeats the last.

    `refuses` maps a parameter or a role to its error. `reasoning` is the tokens spent before each answer.
    """

    def __init__(self, *answers, refuses=None, reasoning=0):
        super().__init__()
        self.answers = list(answers)
        self.refuses = refuses or {}
        self.reasoning = reasoning

    def handle_request(self, request):
        if (request.method, request.path) != ("POST", "/v1/chat/completions"):
            return Reply(404, {"error": {"message": "Unknown route"}})
        body = request.json()
        for name in [*body, *(message["role"] for message in body["messages"])]:
            if name in self.refuses:
                return Reply(400, {"error": self.refuses[name]})
        prompt = " ".join(message["content"] for message in body["messages"])
        if "response_format" in body and "json" not in prompt.lower():
            return Reply(400, {"error": {"message": "The messages must contain the word json"}})
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        content = json.dumps(answer) if isinstance(answer, dict) else answer
        # Three bytes a token is a little worse than real tokenizers do on English or Chinese.
        needed = self.reasoning + len(str(content).encode()) // 3
        used_tokens = min(needed, body.get("max_tokens") or body.get("max_completion_tokens") or needed)
        choice = {
            "message": {"role": "assistant", "content": content if used_tokens == needed else ""},
            "finish_reason": "stop" if used_tokens == needed else "length",
        }
        usage = {"prompt_tokens": len(prompt.encode()) // 3, "completion_tokens": used_tokens}
        return Reply(200, {"choices": [choice], "usage": usage})

    def get_environment(self):
        return {
            "LLM_BASE_URL": f"{self.url}/v1",
            "LLM_MODEL": "fake",
            "LLM_API_KEY": "sk-llm-test-secret",
        }


class Tavily(Loopback):
    KEY = "tvly-test-secret"

    def __init__(self, *urls):
        super().__init__()
        self.urls = urls

    def handle_request(self, request):
        if request.headers.get("authorization") != f"Bearer {self.KEY}":
            return Reply(401, {"detail": {"error": "Unauthorized: missing or invalid API key."}})
        if (
            request.path != "/search"
            or request.json()["max_results"] > 20
            or len(request.json()["query"]) > 400
        ):
            return Reply(400, {"detail": {"error": "Bad request."}})
        results = [{"title": url, "url": url, "content": "", "score": 0.5} for url in self.urls]
        return Reply(200, {"query": request.json()["query"], "results": results})

    def get_environment(self):
        return {"TAVILY_BASE_URL": self.url, "TAVILY_API_KEY": self.KEY}
