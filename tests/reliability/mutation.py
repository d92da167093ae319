"""A seeded mutator of text, for fuzz tests whose samples are too large for Hypothesis to cover quickly."""

import random
import re

from tests.support.scale import SCALE

_TOKEN = re.compile(r"""\w+|"[^"\n]*"|'[^'\n]*'|\s+|.""")
_INSERTS = [
    *"\"'`\\\n\r\t\0 #$%&*,-./:;<=>?@[]{}()|é²٣İ\u2028\ufeff",
    *(
        "",
        '""',
        "[]",
        "{}",
        "[[]]",
        "null",
        "true",
        "false",
        "0",
        "-1",
        "1e999",
        "nan",
        "0x",
        "1/0",
        "9" * 5000,
    ),
    *("//", "/*", "*/", "\r\n", '"\\ud800"', "\\u0000", " || true", "<<", "? [a]", "!!binary ", "---\n"),
]
# Enough for a quadratic regular expression to show, and for a recursive parser to overflow its stack.
_REPEAT_COUNT = 1500


def iterate_mutations(sample, count):
    """Yield `count * SCALE` versions of `sample`, each with up to three tokens replaced, added or repeated."""
    rng, original_tokens = random.Random(sample), _TOKEN.findall(sample)
    for _ in range(count * SCALE):
        tokens = list(original_tokens)
        for _ in range(rng.randint(1, 3)):
            index = rng.randrange(len(tokens))
            replacements = [
                rng.choice(_INSERTS),
                rng.choice(_INSERTS) + tokens[index],
                rng.choice(original_tokens),
                tokens[index][:1] + rng.choice(_INSERTS) + tokens[index][1:],
                "".join(original_tokens[index : index + rng.randint(1, 3)]).replace("\n", " ")
                * _REPEAT_COUNT,
            ]
            tokens[index] = rng.choices(replacements, [8, 4, 4, 4, 1])[0]
        yield "".join(tokens)
