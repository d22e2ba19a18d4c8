"""grep, on pipes, files and trees."""

from random import Random
from shlex import quote

from . import Case
from ._patterns import MARKS, WORDS, Patterns, text

PERL = [
    r"(?<![A-Z])AKIA[A-Z0-9]{16}",
    r"git\s+\K\w+",
    r"(?i)drop\s+table",
    r"\d+(?!\d)",
    r"^git\W+[\S]+",
    r"(?<=a)b+?",
    r"^(?!git).*?\s",
    r"[^\x00-\x7F]+",
    r"(\w)\1",
    r"\p{L}{2,}",
    r"(?<=a+)b",
    r"\bx*",
    r"(?s)a.*?b$",
]
OUTPUTS = [
    "",
    "",
    "",
    "-o",
    "-o",
    "-on",
    "-ob",
    "-c",
    "-q",
    "-l",
    "-L",
    "-n",
    "-Hn",
    "-h",
    "-lZ",
    "-b",
    "-cH",
]
EXTRAS = ["-i", "-i", "-v", "-v", "-x", "-m1", "--max-count 2", "-m0", "-s", "--color=never", "--label=in"]
CONTEXTS = ["-A1", "-B2", "-C 1", "-1", "-A0", "-A2 --no-group-separator", "-B1 --group-separator=="]
FILTERS = [
    "",
    "--include='*.py'",
    "--exclude='*.txt'",
    "--exclude-dir=sub",
    "--include='[ab]*' --exclude=b.py",
]


def _patterns(random: Random) -> str:
    roll = random.random()
    if roll < 0.12:
        return f"-P {random.choice(['', '', '-w'])} {quote(random.choice(PERL))}"
    if roll < 0.27:
        words = [random.choice([*WORDS, *MARKS, "a b", ""]) for _ in range(random.randint(1, 3))]
        return "-F " + " ".join(f"-e {quote(word)}" for word in words)
    if roll < 0.32:
        return random.choice(["-f words", "-Ff words", "-wFf words", "-f /dev/null", "-f absent"])
    if roll < 0.38:
        return f"-wE {quote(random.choice([*WORDS[:-1], '[a-c]+', 'a|ab', '[0-9]+', 'a.']))}"
    maker = Patterns(random, extended=roll < 0.8)
    patterns = [maker.make() for _ in range(random.choice([1, 1, 1, 2]))]
    if any("\\1" in pattern for pattern in patterns):
        patterns = patterns[:1]
    return "-E " * maker.extended + " ".join(f"-e {quote(pattern)}" for pattern in patterns)


def _command(random: Random) -> str:
    output = random.choice(OUTPUTS)
    extras = random.sample(EXTRAS, random.choice([0, 0, 1, 1, 2]))
    patterns = _patterns(random)
    if "-w" in patterns and "-x" in extras:
        extras.remove("-x")
    grep = f"{random.choice(['', '', '', '', '', 'LC_ALL=C '])}grep {output} {' '.join(extras)} {patterns}"
    return random.choice(
        [
            f"{grep} a.txt",
            f"{grep} < a.txt",
            f"cat a.txt | {grep}",
            f"{grep} a.txt src/b.py",
            f"{grep} {random.choice(CONTEXTS)} a.txt",
            f"{grep} {random.choice(CONTEXTS)} - src/b.py < a.txt",
            f"{grep} absent a.txt src",
            f"{grep} -r {random.choice(FILTERS)} {random.choice(['src', 'src/', './src a.txt'])} | tr '\\0' '\\n' | sort",
            f"tr '\\n' '\\0' < a.txt | {grep} -z",
            f"{grep} {random.choice(['', '-a', '-I'])} binary a.txt",
            f"printf 'a\\377b ab\\nabc\\n\\351 x\\n' | {grep} {random.choice(['', '-a'])}",
            "{ grep -m1 a; echo then; cat; } < a.txt",
        ]
    )


def case(random: Random) -> Case:
    files = {name: text(random) for name in ["a.txt", "src/b.py", "src/sub/c.py", "src/sub/d.txt"]}
    files["binary"] = "abc\0git a\nb\0\n"
    files["words"] = "\n".join(random.sample(WORDS[:-1], 3)) + random.choice(["\n", ""])
    return Case("\n".join(f"{_command(random)}; echo $?" for _ in range(3)), files)
