"""expr: arithmetic, comparisons and matching."""

from random import Random
from shlex import join

from . import Case
from ._patterns import Patterns, subject

OPERANDS = ["0", "1", "7", "-3", "007", "-0", "100", "9007199254740993", "a", "abc", "", "é1", "1.5"]
OPERATORS = ["+", "-", "*", "/", "%", "<", "<=", "=", "!=", ">=", ">", "|", "&"]


def _expression(random: Random, depth: int) -> list[str]:
    if depth == 0:
        return [random.choice(OPERANDS[:7] * 2 + OPERANDS)]
    one, other = _expression(random, depth - 1), _expression(random, random.randrange(depth))
    operation = [*one, random.choice(OPERATORS), *other]
    return random.choice(
        [
            *[operation] * 4,
            ["(", *operation, ")"],
            ["length", "+", subject(random)],
            ["substr", "+", subject(random), *one, *other],
            ["index", "+", subject(random), "bé"],
            ["+", subject(random), ":", Patterns(random, extended=False).make()],
            ["match", "+", subject(random), random.choice([".*", "\\(.*\\) ", "[a-z]*", ".*\\(a.\\)", "^a"])],
        ]
    )


def case(random: Random) -> Case:
    return Case(
        "\n".join(f"expr {join(_expression(random, random.randint(1, 2)))}; echo $?" for _ in range(6))
    )
