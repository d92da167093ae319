"""Has any OpenAI-compatible endpoint write the spec. It sees the request, and never a repository's text."""

import contextlib
from collections.abc import AsyncIterator

import httpx
from pydantic import BaseModel, Field

from core.adapters.search.http import Provider, ProviderContext, make_auth_header
from core.domain.search.faults import ProviderFault
from core.domain.search.spec_prompt import build_repair_prompt, build_spec_prompt, parse_spec_answer
from protocol.search import SearchSpec

MAX_TOKENS_PER_RUN = 6000
# A model's reasoning counts as output, and some models refuse a cap above 4,096.
MAX_OUTPUT_TOKENS = 4000
MIN_REPAIR_TOKENS = 1000
_BYTES_PER_TOKEN = 3


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    """Mistral's reasoning models send parts, of which the thoughts have no `text`."""


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None

    @property
    def text(self) -> str:
        content = self.message.content or ""
        return content if isinstance(content, str) else "".join(part.text for part in content)


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class SpecWriter(Provider):
    title = "The LLM"
    credential = "LLM_API_KEY"

    def __init__(self, context: ProviderContext) -> None:
        super().__init__(context)
        self._base_url = context.settings.get("llmBaseUrl") or ""
        self._model = context.settings.get("llmModel")
        # Most servers know only `max_tokens`, and ignore its successor.
        self._options = ["response_format", "max_tokens"]

    async def write_spec(self, request: str) -> SearchSpec:
        if not self._base_url or not self._model:
            raise ProviderFault("not_configured", "Set both LLM_BASE_URL and LLM_MODEL to use an LLM.")
        return await self._request_spec(request)

    @contextlib.asynccontextmanager
    async def acquire_request_slot(self, request: httpx.Request) -> AsyncIterator[None]:
        self.context.usage.llm_requests += 1
        yield

    async def _request_spec(self, request: str) -> SearchSpec:
        # No system message: some models' chat templates refuse one.
        messages = [{"role": "user", "content": build_spec_prompt(request)}]
        while True:
            choice, is_repair = await self._request_completion(messages), len(messages) > 1
            try:
                return parse_spec_answer(choice.text, request)
            except ValueError as error:
                problem = str(error)
            if choice.finish_reason == "length":
                message = (
                    "The LLM ran out of tokens before it had written the spec. Use one that reasons less."
                )
                raise ProviderFault("invalid_response", message)
            messages += [
                {"role": "assistant", "content": choice.text[-3000:] or "{}"},
                {"role": "user", "content": build_repair_prompt(problem)},
            ]
            if is_repair or self._count_remaining_tokens(messages) < MIN_REPAIR_TOKENS:
                raise ProviderFault("invalid_response", f"The LLM wrote no valid spec: {problem}.")

    def _count_remaining_tokens(self, messages: list[dict[str, str]]) -> int:
        """Return how many tokens the run has left for the answer to `messages`."""
        usage = self.context.usage
        prompt = sum(len(message["content"].encode(errors="replace")) for message in messages)
        return (
            MAX_TOKENS_PER_RUN - usage.llm_input_tokens - usage.llm_output_tokens - prompt // _BYTES_PER_TOKEN
        )

    async def _request_completion(self, messages: list[dict[str, str]]) -> _Choice:
        max_tokens = min(self._count_remaining_tokens(messages), MAX_OUTPUT_TOKENS)
        options = {
            name: {"type": "json_object"} if name == "response_format" else max_tokens
            for name in self._options
        }
        request = self.context.client.build_request(
            "POST",
            f"{self._base_url.removesuffix('/chat/completions')}/chat/completions",
            json={"model": self._model, "messages": messages, **options},
            headers=make_auth_header(self.context.settings.get("llmApiKey")),
        )
        try:
            body = await self.send_request(request, timeout=self.context.get_remaining_seconds())
        except ProviderFault as fault:
            if fault.kind != "rejected" or not self._options:
                raise
            self._options = _drop_rejected_options(self._options, fault.message)
            return await self._request_completion(messages)
        completion = self.parse_response(_Completion, body)
        if completion.usage:
            self.context.usage.llm_input_tokens += completion.usage.prompt_tokens
            self.context.usage.llm_output_tokens += completion.usage.completion_tokens
        return completion.choices[0]


def _drop_rejected_options(options: list[str], error_message: str) -> list[str]:
    """Return `options` without those that `error_message` names, or no options if it names none."""
    retained = [name for name in options if name not in error_message]
    if retained == options:
        return []
    # OpenAI's reasoning models take the cap only under its newer name.
    is_renamed = (
        "max_tokens" in options and "max_tokens" in error_message and "max_completion_tokens" in error_message
    )
    return [*retained, "max_completion_tokens"] if is_renamed else retained
