"""sed: substitutions, addresses, the hold space, and edits in place."""

from random import Random
from shlex import quote

from . import Case
from ._patterns import Patterns, text

REPLACEMENTS = [
    "",
    "X",
    "<&>",
    "\\&",
    "\\n",
    "\\t&\\\\",
    "é",
    "\\U&\\E!",
    "\\u&",
    "\\L\\u&",
    "\\x41",
    "a\\/b",
]
SIMPLE = [*"pppddgGhHxnNPzl=F", "l 12", "q", "q5", "Q", "y/abé/É\\nx/", "w /dev/stdout", "w out", "W out"]
TEXTS = [
    "a added",
    "i\\\n  kept\\\nmore",
    "c changed\\tline",
    "a\\  spaced",
    "r b.txt",
    "R b.txt",
    "r absent",
]
IDIOMS = [
    "s/^[[:space:]]*//; s/[[:space:]]*$//",
    ":a;N;$!ba;s/\\n/\\\\n/g",
    's/\\\\/\\\\\\\\/g; s/"/\\\\"/g',
    "$!N;/^a/P;D",
    "1!G;h;$!d",
    "/a/{n;d}",
    ":x;s/ab/b/;tx",
    "s/a/b/;T;s/$/!/",
    "/./,$!d",
    "0,/a/s//X/",
    "s/ *//g",
    "s|/|\\||g",
    "s/[/\\n]/_/2g",
    "$a\\",
    "H;$!d;x;s/^a/X/Mg",
    "s/a/b",
    "/a/{p",
    "bnowhere",
    "s/a/\\1/",
]


def _substitution(random: Random, patterns: Patterns) -> str:
    pattern = patterns.make()
    has_group = ("(" if patterns.extended else "\\(") in pattern
    replacement = random.choice(
        ["[\\1]", "\\1", "\\2-\\1"] if has_group and random.random() < 0.7 else REPLACEMENTS
    )
    return f"s/{pattern}/{replacement}/{random.choice(['', '', 'g', 'g', 'g', '2', '2g', 'p', 'gI', 'gp'])}"


def _address(random: Random, patterns: Patterns) -> str:
    def one() -> str:
        return random.choice(["1", "2", "3", "5", "$", "2~3", "/a/", "/B/I", "/^$/", f"/{patterns.make()}/"])

    address = random.choice(
        [one(), one(), f"{one()},{one()}", f"{one()},{random.choice(['+1', '+0', '~2'])}"]
    )
    return address + random.choice(["", "", "", "!", " ! "])


def _command(random: Random, patterns: Patterns) -> str:
    roll = random.random()
    address = _address(random, patterns) if random.random() < 0.5 else ""
    if roll < 0.45:
        return address + _substitution(random, patterns)
    if roll < 0.55:
        return f"{address}{{\n{_command(random, patterns)}\n{_command(random, patterns)}\n}}"
    return address + random.choice(SIMPLE + TEXTS)


def _run(random: Random) -> str:
    patterns = Patterns(random, extended=random.random() < 0.6)
    pieces = [_command(random, patterns) for _ in range(random.choice([1, 1, 2, 3]))]
    if random.random() < 0.15:
        pieces = [random.choice(IDIOMS)]
    script = random.choice([quote("\n".join(pieces)), " ".join(f"-e {quote(piece)}" for piece in pieces)])
    options = "-E " * patterns.extended + random.choice(["", "", "", "-n", "-n", "-s"])
    sed = f"sed {options} {script}"
    return random.choice(
        [
            f"{sed} a.txt",
            f"cat a.txt | {sed}",
            f"{sed} a.txt empty b.txt",
            f"{sed} absent - b.txt < a.txt",
            f"cp a.txt c; cp b.txt d; {sed} {random.choice(['-i', '-i.bak'])} c d; echo $?; cat c* d*",
            f"sed -z {options} {script} a.txt" if "Mg" not in script else f"{sed} b.txt",
            f"LC_ALL=C {sed} a.txt" if "\\u" not in script.lower() else f"{sed} b.txt",
        ]
    )


def case(random: Random) -> Case:
    files = {"a.txt": text(random), "b.txt": text(random)[:200], "empty": ""}
    runs = [f"{_run(random)}; echo $?; cat out 2>/dev/null; rm -f out" for _ in range(2)]
    return Case("\n".join(runs), files)
