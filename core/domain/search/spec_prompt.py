"""The prompt with which an LLM or an agent writes a spec, and the validation of its answer."""

import json
import re

import jsonschema
from pydantic import ValidationError

from protocol.search import SearchSpec

_INSTRUCTIONS = """\
You turn a person's request for software into a search spec. Reply with one json object and nothing else:
{"mustHave":[F],"niceToHave":[F],"exclusions":[F],"language":null,"license":null,"maintained":false,"alternativeTo":null,
"queries":{"repository":[],"code":[],"topic":[],"issue":[],"web":[]}}
F is {"feature":"short name","aliases":["..."],"components":{"part":["..."]}}.
- mustHave: first the kind of project, then each capability that the request requires. Add none of your own. \
Leave out praise such as "fast" or "good".
- niceToHave: wishes. exclusions: what the project must not have or use.
- aliases: 2 to 6 short phrases that a README would use for exactly this feature, in English and in the \
request's language. They are matched as text, so never give a broader term.
- components: only for a feature that combines ideas which must all hold in one sentence, each with its aliases. \
Otherwise {}.
- language: the programming language only if the request names one, else null.
- license (an SPDX id), maintained, alternativeTo (a product to replace): only if the request asks for them. They are \
no features.
- queries: plain words, with no qualifiers or operators. repository: 3 queries of 2 to 4 words, at least two in \
English. code: 1 or 2 identifiers. topic: 1 GitHub topic. issue: 1 query of 2 to 4 words. web: 1 sentence."""


def build_spec_prompt(request: str) -> str:
    return f"{_INSTRUCTIONS}\n\nThe request:\n{request}"


def build_repair_prompt(problem: str) -> str:
    return f"That is not valid: {problem}. Reply with the whole json object."


def parse_spec_answer(answer: str, request: str) -> SearchSpec:
    """Validate `answer` as the spec of `request`. Raise ValueError with a message that its writer can act on."""
    answer = answer.rpartition("</think>")[2]
    try:
        document = json.loads(answer[answer.find("{") : answer.rfind("}") + 1])
    except ValueError, RecursionError:
        raise ValueError("the reply is not a JSON object") from None
    validator = jsonschema.Draft202012Validator(SearchSpec.model_json_schema())
    if error := jsonschema.exceptions.best_match(validator.iter_errors(document)):
        raise ValueError(ascii(f"{error.json_path[:80]}: {error.message[-160:]}")[1:-1])
    try:
        spec = SearchSpec.model_validate(document)
    except ValidationError as invalid:
        raise ValueError(invalid.errors()[0]["msg"]) from None
    if spec.language and not re.search(
        rf"(?<![a-z]){re.escape(spec.language.lower())}(?:lang)?(?![a-z])", request.lower()
    ):
        spec.language = None
    if spec.alternative_to and spec.must_have and spec.alternative_to.lower() not in request.lower():
        spec.alternative_to = None
    return spec
