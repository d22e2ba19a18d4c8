"""awk programs on which gawk and mawk agree: ASCII, small numbers, and no order of an array's."""

from random import Random
from shlex import quote

from . import Case
from ._patterns import Patterns, text

IDIOMS = [
    "!seen[$1]++",
    'NR == 2, NR == 4 { print NR ": " $0 }',
    "/a/, /b/",
    '{ printf "%.1f\\n", -(NF - 1) }',
    '{ gsub(/^[ \\t]+|[ \\t]+$/, ""); gsub(/(a|ab)(c|bx)?/, "<&>"); print }',
    '{ n[$1]++ } END { for (k in n) print k, n[k] | "sort" }',
    '{ all = all $0 "|" } END { print length(all), substr(all, 5, 40) }',
    "FNR == NR { a[$1]; next } $1 in a { print FILENAME, FNR }",
    '{ for (i = NF; i > 0; i--) printf "%s%s", $i, (i > 1 ? OFS : ORS) }',
    'BEGIN { OFS = "-" } { $1 = $1; print; $(NF + 2) = "x"; print NF, $0 }',
    "NF > 1 { NF = 2; print }",
    'BEGIN { RS = "" } { print NR, $1, NF }',
    'BEGIN { RS = "[;|]+" } { print NR, $1 }',
    '/b/ { if ((getline line) > 0) print NR, line; else print "none" }',
    'BEGIN { while ((getline line < "b.txt") > 0) n++; print n + 0, (getline line < "absent") }',
    'BEGIN { c = "echo a b; echo c"; while ((c | getline) > 0) print $1, NF; print close(c) }',
    'NR == 1 { print "first"; print system("echo second; exit 3") }',
    '{ print $1 > "out" } END { close("out"); while ((getline x < "out") > 0) n++; print n }',
    '/git/ { exit 2 } END { print "end", NR }',
    "function f(n) { return n < 2 ? n : f(n - 1) + f(n - 2) } { print f(NF % 9) }",
    "function fill(a, n,  i) { for (i = 0; i < n; i++) a[i, n] = i } { fill(t, NF); print ((1, 2) in t) }",
    "{ s = $0; while (match(s, /[a-z]+/)) { print substr(s, RSTART, RLENGTH); s = substr(s, RSTART + RLENGTH) } }",
    '{ i = 0; do { if (++i == 2) continue; if (i > 4) break; printf "%d ", i } while (i < NF); print "" }',
    '{ gsub(/"/, "\\\\\\""); gsub(/\\t/, "\\\\t"); printf "%s\\\\n", $0 }',
    'BEGIN { print ENVIRON["HOME"] != "", ARGC, v }',
    'BEGIN { CONVFMT = "%.2f"; OFMT = "%.3f"; x = 1 / 3; print x, x "", 2 ^ 10, -7 % 3, 1e3 }',
    "{ delete a[NR - 1]; a[NR] } END { for (k in a) print k; delete a; print (NR in a) }",
]
NUMBERS = "1 10 9 -3.5 007 +2 1e2 .5 3x 0 0.0 abc"


class Programs:
    def __init__(self, random: Random) -> None:
        self.random = random

    def regex(self) -> str:
        return f"/{Patterns(self.random, gnu=False).make()}/"

    def run(self) -> str:
        return f"/{Patterns(self.random, gnu=False).run()}/"

    def number(self, depth: int) -> str:
        if depth == 0:
            return (
                self.random.choice(["NR", "NF", "FNR", "n", "1", "2", "7", "0.5", "length($0)", "length"])
                + " + 0"
            )
        one, other, string = self.number(depth - 1), self.number(depth - 1), self.string(depth - 1)
        return self.random.choice(
            [
                f"{one} {self.random.choice('+-')} {other}",
                f"({one}) % 100 * 3",
                f"({one}) / {self.random.choice([2, 3, 7])}",
                f"int({one})",
                f"length({string})",
                f'index({string}, "a")',
                f"match({string}, {self.run()})",
                f"split({string}, parts{self.random.choice(['', ', ' + self.run(), ', FS'])})",
                f"({self.condition(depth - 1)})",
            ]
        )

    def string(self, depth: int) -> str:
        if depth == 0:
            return self.random.choice(["$0", "$1", "$2", "$NF", "s", "v", '"a b"', '"10"', '""', '"x\\ty"'])
        one, other, number = self.string(depth - 1), self.string(depth - 1), self.number(depth - 1)
        return self.random.choice(
            [
                f"{one} {other}",
                f"{one} ({number})",
                f"substr({one}, {self.random.randint(1, 4)}{self.random.choice(['', ', 1', ', 3', ', 0'])})",
                f"{self.random.choice(['toupper', 'tolower'])}({one})",
                f'sprintf("{self.random.choice(["%5s", "%-4s|", "%.2s"])}", substr({one}, 1, 99))',
                f'sprintf("{self.random.choice(["%d", "%03d", "%.2f", "%8.3e", "%g", "%+d%%"])}", {number} + 0.25)',
                f"({self.condition(depth - 1)} ? {one} : {other})",
            ]
        )

    def condition(self, depth: int) -> str:
        comparison = self.random.choice(["<", "<=", "==", "!=", ">", ">="])
        choices = [
            self.regex(),
            f"!{self.regex()}",
            f"{self.string(depth)} {self.random.choice(['~', '!~'])} {self.regex()}",
            f"{self.number(depth)} {comparison} {self.number(0)}",
            f'{self.string(depth)} {comparison} "b"',
            f"NF > 1 && $1 {comparison} {self.random.choice(['$2', '9'])}",
        ]
        if depth > 0:
            choices.append(
                f"{self.condition(depth - 1)} {self.random.choice(['&&', '||'])} {self.condition(0)}"
            )
        return self.random.choice(choices)

    def statement(self, depth: int) -> str:
        replacement = self.random.choice(['""', '"<&>"', '"\\\\&"', '"X"'])
        choices = [
            "print",
            f"print {self.string(2)}, {self.number(2)}",
            f'printf "%s|%s\\n", {self.string(1)}, {self.number(1)}',
            f"n {self.random.choice(['=', '+=', '-='])} ({self.number(1)}) % 50",
            f"s = substr({self.string(1)}, 1, 50)",
            f"${self.random.randrange(4)} = substr({self.string(1)}, 1, 50); print NF, $0",
            f"k = {self.random.choice(['sub', 'gsub'])}({self.run()}, {replacement}); print k, $0, NF",
            f"t = $1; gsub({self.run()}, {replacement}, t); print t",
            "n++",
        ]
        if depth > 0:
            inner = [self.statement(depth - 1) for _ in range(2)]
            choices += [
                f"if ({self.condition(1)}) {{ {inner[0]} }} else {{ {inner[1]} }}",
                f"if ({self.condition(0)})\n{self.random.choice(['next', 'exit 3', 'print'])}",
                f"for (i = 1; i <= 2; i++) {{ {inner[0]} }}",
            ]
        return self.random.choice(choices)

    def make(self) -> str:
        if self.random.random() < 0.3:
            return self.random.choice(IDIOMS)
        rules = []
        for _ in range(self.random.randint(1, 2)):
            statements = self.random.choice(["; ", "\n"]).join(self.statement(1) for _ in range(2))
            rules.append(f"{self.random.choice(['', self.condition(1)])} {{ {statements} }}")
        return "\n".join([*rules, self.random.choice(["", "END { print NR, n, s }"])])


def case(random: Random) -> Case:
    numbers = "".join(" ".join(random.sample(NUMBERS.split(), 3)) + "\n" for _ in range(4))
    files = {"a.txt": text(random).encode("ascii", "ignore").decode().replace("\r", ""), "b.txt": numbers}
    runs = []
    for _ in range(2):
        program = Programs(random).make()
        separators = ["", "", "", "-F:", "-F,", "-F'\\t'", "-F '[ =]+'", "-F'|'"]
        separator = "" if "RS = " in program else random.choice(separators)
        operands = random.choice(["a.txt", "< a.txt", "b.txt a.txt", "b.txt v=2 - < a.txt"])
        variable = random.choice(["", "-v v=5", "-v 'v=a\\tb'"])
        runs.append(f"awk {separator} {variable} {quote(program)} {operands}; echo $?")
    return Case("\n".join(runs), files)
