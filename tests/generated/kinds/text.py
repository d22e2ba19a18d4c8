"""Pipelines of the utilities for text, bytes and time."""

from collections.abc import Callable
from random import Random
from shlex import quote

from . import Case, lines

WORDS = r"""
a b B ab Ab foo foo 0 1 2 10 -1 -0 1.5 .5 1.50 007 2K 1M 3k 1e3 v1.10.2 v1.9 1.0~rc1 a.tar.gz a1.txt a10.txt
.env . x:y é $A ${B} $1 x\ it's
"""
SETS = r"""
a-z A-Z [:upper:] [:lower:] [:space:] [:alnum:]_- [:digit:] [:punct:] \n \r\n \0 abc [a-c] -. é / \\ \t\040
"""
FORMATS = r"""
%F %T %s %Y-%m-%dT%H:%M:%SZ %Y%m%d_%H%M%S %a,%e.%b %A%B %j%U%W%V%G%g %u%w%C%y %I%l%k%p%P %z%:z%Z %-d/%-m
%_H%^a %3N%N %c %D%R%r%x%X %%%n%t %5d%q
"""
DATES = r"""
@0
@1700000000
@1719792000.123456
@-86400
2024-02-29
2024-01-31 23:59:59
2023/7/4 8:05
2024-06-01T12:00:00Z
2024-06-01T12:00:00.250Z
2024-12-30T01:02:03+05:30
2021-01-03 10:00:00 -0800
Tue Mar 5 10:00:00 UTC 2024
Tue, 05 Mar 2024 10:00:00 +0100
Jan 5, 2024
31 January 2024
2024-03-09 12:00
2024-01-31 10:00 UTC
20240131
2023-02-29
2024-01-01 25:00
null
"""
SHIFTS = ["+1 day", "3 days ago", "-2 hours", "next month", "last year", "90 min", "1 week ago", "yesterday"]
ZONES = ["UTC", "America/New_York", "Asia/Kolkata", "Europe/Berlin"]


def table(random: Random) -> str:
    """Rows of a few short fields, many of them alike."""
    gap = random.choice([" ", " ", "  ", "\t", ":", ","])
    count = 9000 if random.random() < 0.02 else random.randrange(12)
    rows = [gap.join(random.choices(WORDS.split(), k=random.randrange(4))) for _ in range(count)]
    return "".join(random.choice(["", "", "", " "]) + row + "\n" for row in rows) + random.choice(
        ["", "", "z"]
    )


def some(random: Random, options: str) -> str:
    """A few of the options that `|` divides."""
    return " ".join(option for option in options.split("|") if random.random() < 0.25)


def one(random: Random, options: str) -> str:
    return random.choice(options.split("|"))


def line_of(random: Random, lines: str) -> str:
    return random.choice(lines.strip().splitlines())


def operands(random: Random) -> str:
    return one(random, "||||a|b|a b|- b|a missing b|empty|/dev/null")


def ends(random: Random) -> str:
    count = f"{one(random, '|||+|-')}{one(random, '0|1|2|3|7|100|5000|1K|70000')}"
    if random.random() < 0.2:
        return f"{one(random, 'head|tail')} -{random.randrange(1, 12)} {one(random, '|a')}"
    option = one(random, "-n |-n|-c |--lines=")
    return f"{one(random, 'head|tail')} {option}{count} {one(random, '|||-q|-v|-z')} {operands(random)}"


def tr(random: Random) -> str:
    first, second = (quote(random.choice(SETS.split())) for _ in range(2))
    target = quote(one(random, r"_|\n| |xy|[x*]|A-C[y*2]z"))
    forms = [f"-d -- {first}", f"-cd -- {first}", f"-s -- {first}", f"-ds -- {first} {second}"]
    forms += [f"{some(random, '-c|-s|-t')} -- {first} {target}"] * 3
    return "tr " + random.choice(
        [*forms, "'[:upper:]' '[:lower:]'", "'[:upper:] _' '[:lower:]-'", "a-z A-Z", "z-a x", "a"]
    )


def cut(random: Random) -> str:
    places = one(random, "1|2|2-|-2|1,3|3,1-2|2-3,5-|1-80|2,2|0|3-1")
    if random.random() < 0.3:
        return f"cut -c{places} {some(random, '--complement')} {operands(random)}"
    options = some(random, "-s|--complement|--output-delimiter=' - '")
    separator = one(random, "-d' '|-d:|-d ,|-d/|")
    return f"cut {separator} -f{places} {options} {operands(random)}"


def sort(random: Random) -> str:
    keys = [
        f"-k{one(random, '1|2|3|1.2|2.2b')}{one(random, '|,1|,2|,2.1|,3')}{one(random, '||n|r|nr|V|f|b|h')}"
        for _ in range(random.choice([0, 0, 1, 1, 2]))
    ]
    options = f"{one(random, '||-n|-h|-V|-d')} {some(random, '-r|-u|-f|-s|-b')} {one(random, '||-t:|-t,')}"
    return f"sort {options} {' '.join(keys)} {one(random, '|' * 9 + '-c|-z|a b|missing|-o out; cat out')}"


def dump(random: Random) -> str:
    damage = one(random, "cat|tr -d =|head -c 7|cat - a|tr A =")
    kind = one(random, "|-c|-tx1|-tu4|-td2|-x|-b|-tu1|-tx8|-i")
    return random.choice(
        [
            f"od {kind} {some(random, '-An|-v|-N21|-Ax')}",
            f"xxd {some(random, '-p|-u|-l 21|-c 7')}",
            "xxd -p | xxd -r -p",
            f"base64 {one(random, '|-w0|-w 10|-D')}",
            f"base64 | {damage} | base64 -d {some(random, '-i')}",
            f"{one(random, 'md5sum|sha1sum|sha256sum|sha512sum -b|shasum -a 256')} {operands(random)}",
            f"cksum {one(random, '|a b')}",
            "shasum a",
            f"head -c {random.randrange(60)} | iconv -f UTF-8 -t utf8 {some(random, '-c')}",
        ]
    )


def compare(random: Random) -> str:
    edit = one(random, "cat|tail -n +3|head -n -2|tr 37 xy|cat - folder/c|head -c -1")
    return random.choice(
        [
            f"comm {some(random, '-1|-2|-3')} {one(random, '- b|<(sort a) <(sort b)')}",
            f"cmp {some(random, '-s')} - {one(random, 'a|b|empty|missing')}",
            f"diff -q {some(random, '-s')} - {one(random, 'a|b|missing')}",
            "diff -u - a >/dev/null",
            f"diff <(seq 25) <(seq 25 | {edit})",
        ]
    )


def xargs(random: Random) -> str:
    options = one(random, r"||-n1|-n 3|-L2|-I{}|-0|-d '\n'|-r|-d: -n2|-I{} -r")
    command = one(random, "|echo {}.x|printf '[%s]' {}|false|basename -a --")
    return f"head -n 40 | head -c 9000 | iconv -c -f utf8 -t utf8 | tr -d '\\0' | xargs {options} {command}"


def other(random: Random) -> str:
    joint = one(random, r"|-d,|-d '\n'|-d ''|-d ':\t\0'")
    return random.choice(
        [
            f"cat {some(random, '-n|-b|-s|-E|-T|-v|-A')} {operands(random)}",
            f"wc {some(random, '-l|-w|-c|-m')} {operands(random)} {one(random, '|||folder')}",
            f"wc {some(random, '-l|-w|-c')} < a",
            "LC_ALL=C wc -wmL",
            f"uniq {some(random, '-c|-d|-u|-i|-f1|-s 2|-w3')}",
            f"sort | uniq -c | sort {one(random, '-rn|-g|-k1,1nr -k2')}",
            f"tac {operands(random)}",
            f"rev {one(random, 'a|a b')}",
            f"paste {some(random, '-s')} {joint} {one(random, '|- -|a b|- b -')}",
            f"nl {some(random, '-ba|-w2|-s:|-nrz|-v0')} {operands(random)}",
            f"fold -w {random.randrange(1, 30)} {some(random, '-s|-b')}",
            f"expand {some(random, '-t 4')}",
            f"tee {some(random, '-a')} out missing/x ; cat out",
            f"A=1 B='x y' envsubst {one(random, '||' + quote('$A'))}",
            f"head -n 50 | tr -cd ' -~\\n' | cut -c -60 | column -t {one(random, '|-s:|-s, -o /')}",
            "shuf | sort",
        ]
    )


def date(random: Random) -> str:
    text = line_of(random, DATES)
    if text[0] != "@" and text not in ("null", "20240131") and random.random() < 0.5:
        text += " " + random.choice(SHIFTS)
    shown = one(random, "|-I|-Iseconds|-R|--rfc-3339=ns|-v-1d|-j")
    if random.random() < 0.7:
        shown = quote("+" + " ".join(random.choices(FORMATS.split(), k=2)))
    return f"TZ={random.choice(ZONES)} date {some(random, '-u')} -d {quote(text)} {shown}"


def source(random: Random) -> str:
    """A command that reads nothing."""
    bounds = one(random, "5|0|3 12|10 -3 1|-2 2|08 11|1 0 3|''|20000")
    return random.choice(
        [
            f"seq {one(random, '||-w|-s,|-s -1|-f %03g|-f x%.1fy')} {bounds}",
            f"seq {one(random, '0 0.1 1|1 .5 3.25|0.10 0.05 0.3|2.5')}",
            f"yes {one(random, '|a b')} | head -n {one(random, '3|90000')}",
            f"numfmt --to={one(random, 'si|iec|iec-i')} {int(10 ** random.uniform(0, 13))} 1023 10239 999999",
            f"env -i A=1 B=2 A=3 {one(random, '|env -u A|printenv B C|env -0|nice -n 5 env|nohup env')}",
            f"timeout {one(random, '5 true|5 false|0.01 sleep 5|-s KILL --foreground .01 sleep 5|x true')}",
            f"sleep {one(random, '0|0.001s|x')}",
        ]
    )


STAGES: list[Callable[[Random], str]] = [ends, ends, tr, cut, sort, sort, dump, compare, xargs, other, other]


def case(random: Random) -> Case:
    script = []
    for _ in range(4):
        stage = random.choice([*STAGES, date, date, source])(random)
        script.append(random.choice([f"cat a | {{ {stage}; }}", f"{{ {stage}; }} < a"]))
        script.append('echo "=$?"')
    a, b = (random.choice([table, table, lines])(random) for _ in range(2))
    return Case("\n".join(script), {"a": a, "b": b, "empty": "", "folder/c": "z\n"})
