"""The utilities for files and folders, on a small tree that the script makes."""

from random import Random

from . import Case
from .text import line_of, one, some

TREE = """\
cd "$(mktemp -d)" && top=$(pwd -P) || exit
trap 'rm -rf "$top"' EXIT
mkdir -p src/app/deep node_modules/x empty .git
echo one > a.txt; seq 500 > src/b.py; echo two > 'src/with space.TXT'; : > src/app/c.py; echo x > .env
echo y > node_modules/x/i.js; echo z > src/app/deep/a.txt
touch -d '2020-01-02 03:04:05.5 UTC' a.txt; touch -d '3 days ago' src/b.py; touch -d '-90 min' .env
touch -t 202101011200 src/app/c.py; touch -r a.txt 'src/with space.TXT'
touch -d '1 hour ago' node_modules/x/i.js src/app/deep/a.txt
ln -s a.txt link; ln -s src/app folder-link; ln -s nowhere dangling
"""
SHOW = r"find . -type d -printf '%p/\n' -o -printf '%p %y %s %l\n' | sort"
FILES = "a.txt|src/b.py|'src/with space.TXT'|.env|link|dangling|missing|''|./src/../a.txt|a.txt/"
FOLDERS = "src|src/|src/app|folder-link|.git"
TESTS = r"""
-name '*.py'
-iname '*.txt'
-name '.*'
-name '[a-c].*'
-path '*/app/*'
-not -path './src*'
-type f
-type d
-type l
-type f,l
-empty
-type f -size +1k
-type f -size -2
-size 4c
-type f -mtime +2
-type f -mtime -1
-type f -mtime 3
-type f -mmin -70
-type f -mmin +70
-type f -newer src/b.py
-type f -newermt 2020-06-01
! -name a.txt
-regex '.*/[ab]+.p?y'
-regextype posix-extended -iregex '.*(t.t){1,2}'
"""
ACTIONS = r"""
-print
-print0
-mindepth 1 -printf '%f %h %P %d %y\n'
-type f -printf '%5s %-12f.\n'
-exec echo x{} \;
-exec printf '%s\n' {} +
-exec test -s {} \; -print
-name a.txt -type f ! -path '*p*' -printf '%T@ %TY %T+\n'
"""


def path(random: Random) -> str:
    return one(random, random.choice([FILES, FOLDERS]))


def find(random: Random) -> str:
    def test() -> str:
        return line_of(random, TESTS)

    shape = random.choice(
        [test(), f"{test()} {test()}", rf"\( {test()} -o {test()} \)", f"{test()} -o {test()}"]
    )
    start = one(
        random, ".|.|.|src|src/|./src empty|missing src|-L .|folder-link|-H folder-link|a.txt|''|-E ."
    )
    depth = some(random, "-maxdepth 2|-mindepth 1")
    if random.random() < 0.15:
        return f"find {one(random, '.|src')} {depth} {shape} -delete"
    action = random.choice(["", line_of(random, ACTIONS)])
    prune = one(random, "|||-name node_modules -prune -o|-path ./src/app -prune -o")
    return f"find {start} {depth} {prune} {shape} {action} | tr '\\0' '\\n' | sort"


def query(random: Random) -> str:
    name = one(random, f"{FILES}|{FOLDERS}|folder-link/../b.py|missing/x|new/|src/app/.|dangling/|link/..")
    text = one(random, "/|//|a|a/|/a|a/b.txt|a//b//|''|.txt|/a/b/../c.tar.gz|.")
    return random.choice(
        [
            f"realpath {one(random, '||-e|-m|-q|-sm|--relative-to=src|-m --relative-to=.')} {name}",
            f"readlink {one(random, '|-f|-f|-e|-m|-fn')} {name}",
            f"basename {one(random, '||-a|-s .txt')} {text} {one(random, '|.txt|a')}",
            f"dirname {text} {name}",
            f"ls {some(random, '-1|-a|-A|-d|-r|-p|-R|-F')} {one(random, '|' + name)} {one(random, '||src')}",
            f"ls {one(random, '-t|-tr|-S')} a.txt src/*.* .env",
            f"stat {some(random, '-L')} -c '%n %F' {name}",
            f"stat {one(random, '-c %s|--format=%Y|--printf=%y|-c%a|-f%z')} {one(random, 'a.txt|missing')}",
            "stat -f %m a.txt >/dev/null || date -u -r a.txt",
            f"mktemp {some(random, '-d|-u')} {one(random, '-t x|x.XX|missing/XXX')} >/dev/null",
            f'x=$(mktemp {one(random, "-p . |-d ")}x.XXXX{one(random, "|.json")}); echo ${{#x}}; rm -r "$x"',
            f"flock {some(random, '-n|-s|-w 1')} lock {one(random, 'echo held|false|-c true')}",
            "(flock -n 9 && echo held; flock -u 9) 9>lock",
            f"(flock {some(random, '-s')} 9; flock -n {some(random, '-s|-E 7')} lock true) 9>lock",
        ]
    )


def change(random: Random) -> str:
    source = path(random)
    target = one(random, "new|new|new/|empty|empty/|node_modules/x/i.js|missing/new|link|folder-link")
    return random.choice(
        [
            f"cp {some(random, '-r|-p|-f|-n|-a')} {source} {one(random, '||src/app/c.py')} {target}",
            f"cp {one(random, '-r src/. empty|-v a.txt new|-rT src empty|-t empty a.txt|/dev/null a.txt')}",
            f"mv {some(random, '-f|-n|-v')} {source} {one(random, '||src/app/c.py')} {target}",
            f"ln -s {some(random, '-f|-n|-v')} {one(random, 'a.txt|nowhere|src')} {target}",
            f"rm {some(random, '-r|-f|-rf|-d')} {source} {one(random, '||.|./|src/..|empty')}",
            f"mkdir {some(random, '-p|-v')} {one(random, 'x/y/z|x/../y|x/|a.txt/x|' + source)}",
            f"rmdir {some(random, '-p|--ignore-fail-on-non-empty')} {source}",
            f"touch {some(random, '-c')} {one(random, FILES + '|missing/x')}",
            f"truncate -s {one(random, '0|2|1K')} {one(random, FILES)}",
            f"chmod {one(random, '644|go-x|u+rw,go-w')} {source}",
            f"unlink {source}",
        ]
    )


def case(random: Random) -> Case:
    commands = [random.choice([find, query])(random) for _ in range(3)] + [change(random)]
    body = "".join(f'{command}\necho "=$?"\n' for command in commands)
    return Case(f'{TREE}out=$(\n{body})\necho "${{out//"$top"/TOP}}"\n{SHOW}')
