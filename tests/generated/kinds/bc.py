"""bc, as a calculator."""

from random import Random

from . import Case

NUMBERS = ["1", "3", "7", "100", "0.5", ".25", "2.50", "1024", "99.999", "0.001", "12345678901234567890"]


def _expression(random: Random, depth: int) -> str:
    if depth == 0:
        return random.choice([*NUMBERS, "0", "0.00", "x", "-2", "-1.5"])
    one, other = _expression(random, depth - 1), _expression(random, random.randrange(depth))
    return random.choice(
        [
            f"{one} {random.choice('+-*')} {other}",
            f"({one} {random.choice('+-*')} {other})",
            f"{one} {random.choice('//%')} {random.choice(NUMBERS)}",
            f"({random.choice([*NUMBERS, '-2', '-1.5'])}^{random.choice([0, 2, 5, -1, -3])})",
            f"({one} {random.choice(['<', '<=', '==', '!=', '>', '>=', '&&', '||'])} {other})",
        ]
    )


def case(random: Random) -> Case:
    lines = []
    for _ in range(6):
        start = random.choice(["", "", "scale=2; ", "scale = 5;", f"x = {_expression(random, 1)}; "])
        lines.append(
            f"echo '{start}{_expression(random, random.randint(1, 3))}' | bc {random.choice(['', '-l'])}"
        )
    return Case("\n".join(lines))
