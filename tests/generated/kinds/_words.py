"""Shell words, patterns and expressions over the variables that `PRELUDE` sets."""

from random import Random

PRELUDE = """\
show() { printf '%s:' "$#"; printf '<%.200s>' "$@"; echo; }
IFS= read -r -d '' c < command
e= n=7 z=-3 s='a  b' p='src/app/page.test.tsx' g='*.txt' k=two r=p
a=(one 'two words' '' '*' é) none=() sparse=([2]=x [5]=y)
declare -A m=([one]=1 [two]='2 2' ['a b']=3 [rm]=4)
"""
FILES = {
    "a.txt": "1\n",
    "b c.txt": "",
    ".hidden": "h",
    "src/x.py": "x\n",
    "src/deep/y.py": "y",
    "B.TXT": "b\n",
}

OPERATORS = "+ - * / % + - < <= > >= == != && || & | ^ << >> ,"
SCALARS = [
    "c",
    "c",
    "c",
    "e",
    "n",
    "s",
    "p",
    "g",
    "u",
    "1",
    "2",
    "a[1]",
    "a[-1]",
    "s[-1]",
    "a[n]",
    "m[two]",
    "m[$k]",
    "a",
    "!r",
]
LISTS = ["@", "*", "a[@]", "a[*]", "none[@]", "sparse[@]", "m[@]"]
PIECES = [
    "*",
    "*",
    "?",
    "git",
    "rm",
    " ",
    "/",
    ".",
    "-",
    "a",
    "e",
    "é",
    "[a-m]",
    "[!a-z]",
    "[[:space:]]",
    "[![:space:]]",
]
PIECES += [
    "[[:upper:][:digit:]]",
    "[]x]",
    "[.-/]",
    r"\*",
    "'*'",
    '"$s"',
    "$g",
    '"$g"',
    r"$'\n'",
    '"."',
    "push",
]
EXTENDED = ["+([[:space:]])", "*( )", "@(git|rm)", "?(-)", "+([a-z])", "*(a|b|e)", "!(*.tsx)"]
TEXTS = [
    "x",
    "'a b'",
    "'{a}'",
    '"a  b"',
    "a b",
    "",
    '""',
    "$s",
    '"$s"',
    "~",
    "~/x",
    r"\$",
    "$n$n",
    "*.txt",
    '"$@"',
    "${e:-d}",
    "&",
    r"\&",
]


def pattern(random: Random, extended: bool = False) -> str:
    pieces = random.choices(PIECES + EXTENDED * extended, k=random.randint(1, 3))
    return "".join(r"\ " if piece == " " else piece for piece in pieces)


def number(random: Random, depth: int = 2) -> str:
    if depth == 0 or random.random() < 0.25:
        return random.choice(
            [
                "0",
                "1",
                "2",
                "10",
                "n",
                "$n",
                "z",
                "u",
                "${#c}",
                "0x1f",
                "010",
                "2#101",
                "m[one]",
                "${#a[@]}",
                "e",
            ]
        )
    left, right = number(random, depth - 1), number(random, depth - 1)
    operator = random.choice(OPERATORS.split())
    forms = [f"{left} {operator} {right}"] * 6 + [
        f"({left}{operator}{right})",
        f"{left} ? {right} : 5",
        f"!{left}",
    ]
    return random.choice(
        forms + [f"- {left}", f"(n += {left})", "n++", "--n", f"({left}) ** 2", f"(u = {right})", "08"]
    )


def operation(random: Random) -> str:
    text, glob = random.choice(TEXTS), pattern(random)
    forms = [
        random.choice([":-", "-", ":+", "+"]) + text,
        random.choice(["#", "##", "%", "%%"]) + glob,
        random.choice(["/", "//", "/#", "/%"])
        + glob.replace("/", r"\/").replace(r"[.-\/]", "x")
        + "/"
        + text,
        ":"
        + random.choice(["0", "1", "3", " -2", "n", "$n-5", "(-20)"])
        + random.choice(["", ":0", ":2", ":n", ":-1"]),
        random.choice(["^", "^^", ",", ",,", "^^[a-g]", "@Q", "@U", "@L", "@u"]),
        "",
    ]
    return random.choice(forms)


def expansion(random: Random) -> str:
    name = random.choice(SCALARS + LISTS)
    change = operation(random)
    if name == "m[@]" and change[:2] not in (":-", ":+") and change.startswith(":"):
        change = ""
    if name in LISTS and change.endswith(":-1"):
        change = ":1"
    others = [
        "${#" + name.lstrip("!") + "}",
        "${!a[@]}",
        "${!m[@]}",
        "${!sparse[*]}",
        "$@",
        "$*",
        "$#",
        "$?",
        "${u:=set}",
    ]
    others += [
        f"$(({number(random)}))",
        "$(echo $s)",
        '$(printf "%s\\n\\n" "$c")',
        "`echo \\$n`",
        "$(<a.txt)",
        "$(exit 3)",
    ]
    return "${" + name + change + "}" if random.random() < 0.7 else random.choice(others)


def word(random: Random) -> str:
    literals = [
        "x",
        "''",
        '""',
        "'$n'",
        r"\ ",
        r"$'a\tb\x41\101'",
        "{a,b}",
        "{1..3}",
        "{08..11..2}",
        "{x}",
        "{,}",
        "{a,{b,c}d}",
        "~",
    ]
    literals += [
        "*.txt",
        "src/*",
        "*/*.py",
        ".*",
        "[ab]*",
        "nothing*",
        "*/",
        "=",
        "a=~/b",
        "$.",
        r'"\a\$\\"',
        "src/**/*.py",
        "#",
    ]
    makers = [lambda: expansion(random), lambda: f'"{expansion(random)}"', lambda: random.choice(literals)]
    pieces = [random.choice(makers)() for _ in range(random.choice([1, 1, 1, 2, 3]))]
    lists = [piece for piece in pieces if "@" in piece or "*" in piece and "${" in piece]
    pieces = (
        [
            lists[0],
            *(piece for piece in pieces if "$" not in piece and "`" not in piece and piece != lists[0]),
        ]
        if lists
        else pieces
    )
    # Only `~` alone is a home, and `#` first is a comment.
    return "".join(piece + "/" * (piece == "~" and len(pieces) > 1) for piece in pieces).replace(
        "#", "x#", pieces[0] == "#"
    )
