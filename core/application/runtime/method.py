"""The `@method` decorator. The schema, the reference and the clients derive from its declarations."""

import annotationlib
import enum
import functools
import importlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Concatenate

from pydantic import ValidationError

from core.application.runtime.context import RequestContext
from core.application.runtime.method_index import METHOD_MODULES
from protocol.base import Params, WireModel
from protocol.errors import INVALID_PARAMS, WorkbenchError

type Handler[P, R] = Callable[Concatenate[RequestContext, P, ...], R | Awaitable[R]]


class Order(enum.Enum):
    """How a request queues behind the earlier requests of its connection for the same project."""

    READ = "Waits for earlier changes."
    CHANGE = "Waits for earlier reads and changes, and later requests wait for it."
    SLOW_CHANGE = "A change that may take minutes. It blocks only requests for its own checkout."
    LONG = "Waits for earlier changes, and blocks no other request."
    STREAM = "Runs in order with other stream requests, and waits only briefly for a slow change."
    STOP = "Like a change, but waits at most five seconds for any one request."


@dataclass(frozen=True)
class Method[P: Params, R: WireModel]:
    """A declared protocol method.

    `needs_idle` implies `needs_trust`, and keeps the workspace locked for the duration of a change.
    """

    name: str
    handler: Handler[P, R]
    params: type[P]
    result: type[R]
    order: Order
    needs_trust: bool
    needs_idle: bool
    service_names: tuple[str, ...]

    async def call_handler(self, context: RequestContext, params: P, services: object) -> R:
        """Call the handler with the attributes of `services` that its further parameters name."""
        result = self.handler(context, params, *(getattr(services, name) for name in self.service_names))
        return await result if isinstance(result, Awaitable) else result

    @property
    def description(self) -> str:
        """The handler's docstring on one line."""
        return " ".join((self.handler.__doc__ or "").split())

    def parse_params(self, raw_params: object) -> P:
        """Validate `raw_params` against the params model, or raise INVALID_REQUEST."""
        try:
            return self.params.model_validate(raw_params, by_name=False)
        except ValidationError as error:
            raise make_invalid_params_error(self.name, error) from None


def make_invalid_params_error(subject: str, error: ValidationError) -> WorkbenchError:
    """Return an INVALID_REQUEST error that lists the first five problems in the params of `subject`."""
    first_problems = error.errors(include_url=False, include_input=False)[:5]
    problems = "; ".join(
        f"{'.'.join(map(str, problem['loc']))[:80] or 'params'}: {problem['msg'][:200]}"
        for problem in first_problems
    )
    return WorkbenchError(
        "INVALID_REQUEST",
        f"Invalid params for {subject}. {problems}.",
        reason="invalid_params",
        details={"causes": [problem["msg"][:200] for problem in first_problems]},
        rpc_code=INVALID_PARAMS,
    )


DECLARED_METHODS: dict[str, Method[Any, Any]] = {}


def method[P: Params, R: WireModel](
    name: str, order: Order = Order.READ, *, needs_trust: bool = False, needs_idle: bool = False
) -> Callable[[Handler[P, R]], Method[P, R]]:
    """Declare the decorated `handler(context, params, *services)` as the method `name`.

    Its annotations give the models, and its docstring the reference text. Each further parameter receives the
    service of that name from the composition root.
    """

    def declare_method(handler: Handler[P, R]) -> Method[P, R]:
        annotations: dict[str, Any] = annotationlib.get_annotations(
            handler, format=annotationlib.Format.FORWARDREF
        )
        _, (_, params), *services, (_, result) = annotations.items()
        service_names = tuple(service_name for service_name, _ in services)
        DECLARED_METHODS[name] = Method(
            name, handler, params, result, order, needs_trust or needs_idle, needs_idle, service_names
        )
        return DECLARED_METHODS[name]

    return declare_method


@functools.cache
def find_method(name: str) -> Method[Any, Any]:
    """Return the method `name`, importing its module on first use, or raise METHOD_NOT_FOUND."""
    if name not in METHOD_MODULES:
        raise WorkbenchError(
            "METHOD_NOT_FOUND", f"There is no method {name[:80]!a}. The reply to `initialize` lists them."
        )
    importlib.import_module(f"core.application.{METHOD_MODULES[name]}")
    return DECLARED_METHODS[name]
