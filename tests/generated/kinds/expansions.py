"""Quoting, splitting, globs, arithmetic and `${…}`."""

import re
from random import Random

from . import Case, command
from ._words import EXTENDED, FILES, PRELUDE, expansion, number, pattern, word

SETTINGS = ["IFS=:", "IFS=", "IFS=', '", "IFS=$'\\n'", "IFS=/", "unset IFS", "set -f", "set -u", "LC_ALL=C"]
SETTINGS += [f"shopt -s {name}" for name in ("nullglob", "dotglob", "nocasematch", "nocaseglob", "globstar")]
PLAIN_LISTS = [
    'show "${a[*]}" "$*"',
    'show "${a[@]}" x"$@"y',
    "show ${a[@]} $*",
    'v=$* w="${a[*]}" u=${a[@]}; show "$v" "$w" "$u"',
]
PLAIN_LISTS += ['show "${a[*]/o/0}" "${a[@]:1:2}"', 'v="${*:2}"; show "$v" "${!m[*]}"']
ARGUMENTS = ["", "first", "'a b' '' c", '"$c" x', "'' ''"]


def statement(random: Random, is_short: bool) -> str:
    forms = [
        f"show {word(random)} {word(random)}",
        f"show {word(random)}",
        f'v={word(random)}; show "$v" ${{#v}}',
        f'b=({word(random)} {word(random)}); b+=({word(random)}); show "${{b[@]}}"',
        f"cat <<END\n{expansion(random)} \\$ \\\" '{expansion(random)}'\nEND",
        f"cat <<< {word(random)}",
        f"[[ {random.choice(['$c', '$p', '$s'])} == *{pattern(random, is_short)}* ]]; echo $?",
        f"case {random.choice(['$c', '$p', '$e'])} in {pattern(random)}*|*{pattern(random)}) echo one;; *) echo other;; esac",
        f"(({number(random)})); echo $? $n",
        'v="${c#"${c%%[![:space:]]*}"}"; v="${v%"${v##*[![:space:]]}"}"; show "$v" ${#v}',
        f'show "${{{random.choice("cps")}{random.choice(["//", "/", "#", "##", "%", "%%"])}{random.choice(EXTENDED)}}}"'
        * is_short,
    ]
    return random.choice(forms)


def case(random: Random) -> Case:
    # Real bash takes minutes to trim and replace in a long string.
    text = command(random)[-2500:] if random.random() < 0.5 else command(random)[:2500]
    lines = [
        "shopt -s extglob",
        f"set -- {random.choice(ARGUMENTS)}",
        *random.sample(SETTINGS, random.choice([0, 0, 1, 2])),
    ]
    # With another `IFS`, bash joins only the plainest lists by a rule.
    has_ifs, count = any(line.startswith("IFS") for line in lines), len(lines) + random.randint(1, 4)
    while len(lines) < count:
        line = statement(random, len(text) < 200)
        has_list = re.search(r"\$[@*]|[{\[][@*]", line)
        if has_list and has_ifs:
            line = random.choice(PLAIN_LISTS)
        if not (has_list and line.startswith("cat <<END") and re.search(r"a\[[@*]|[${][@*]", line)):
            lines.append(line)
    return Case(PRELUDE + "\n".join(lines), {**FILES, "command": text})
