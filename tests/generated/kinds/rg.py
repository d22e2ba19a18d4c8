"""rg, on pipes and files."""

from random import Random
from shlex import quote

from . import Case
from ._patterns import GUARDS, WORDS, text

PATTERNS = [pattern for pattern in GUARDS if "\\>" not in pattern and '\\"' not in pattern]
OUTPUTS = [
    "",
    "",
    "-n",
    "-q",
    "-c",
    "-l",
    "-o",
    "-on",
    "-v",
    "-vc",
    "-H",
    "-m1",
    "-A1",
    "-nC1",
    "--color never",
]


def _command(random: Random) -> str:
    word = random.choice(WORDS[:-1])
    pattern = random.choice(
        [quote(random.choice(PATTERNS)), f"-w {word}", f"-x {word}", f"-F -e {word} -e '['", "'a|ab'"]
    )
    rg = f"rg {random.choice(OUTPUTS)} {random.choice(['', '', '-i'])} {pattern}"
    return random.choice([f"{rg} a.txt", f"cat a.txt | {rg}", f"{rg} a.txt b.txt | sort", f"{rg} absent"])


def case(random: Random) -> Case:
    files = {"a.txt": text(random), "b.txt": text(random)}
    return Case("\n".join(f"{_command(random)}; echo $?" for _ in range(4)), files)
