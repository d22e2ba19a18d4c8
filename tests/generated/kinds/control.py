"""Control flow, redirections, traps and `set -e`, nested at random."""

from random import Random

from . import Case

LEAVES = [
    "true",
    "false",
    "false",
    "echo out",
    "echo out",
    "echo err >&2",
    "(exit 3)",
    "[[ -z $v ]]",
    "((count++))",
    "v=$(false)",
]
LEAVES += [
    "v=$(echo 1; false; echo 2)",
    "local w=$(false)",
    "x=${y:-$(false)}",
    "echo $?",
    'echo "${PIPESTATUS[*]}"',
    "cat nothing",
]
LEAVES += [
    "echo $unset",
    "{ { echo $((1 / 0)); } 2> /dev/null; }",
    "f",
    "f",
    "g a",
    "v=5",
    "echo $v",
    "no-such-program",
]
LEAVES += [
    "exit 4",
    "return 5",
    "break",
    "continue",
    "break 2",
    "set +e",
    "cat < nothing",
    ": ${unset:?no}",
    "cat log",
]
REDIRECTS = [
    "2>&1",
    "2>/dev/null",
    ">/dev/null",
    ">> log",
    ">/dev/null 2>&1",
    "2>&1 >/dev/null",
    "&> log2",
    ">&2",
    "3>&1 1>&2 2>&3",
    "< log",
    "> no/file",
]
OPTIONS = [
    "set -e",
    "set -e",
    "set -u",
    "set -o pipefail",
    "set -E",
    "shopt -s inherit_errexit",
    "shopt -s lastpipe",
]
OPTIONS += [
    "trap 'echo ERR $?' ERR",
    "trap 'echo EXIT $? ${own-}' EXIT",
    "trap 'exit 0' ERR",
    "trap 'exit 7' EXIT",
    "exec 2> /dev/null",
]
WHOLE = [
    "yes | head -n 2; echo ${PIPESTATUS[*]}",
    "seq 200000 | { read -r first; echo $first; }; echo ${PIPESTATUS[*]}",
    "while :; do echo y; done | head -n 1",
    "h() { [ $1 -gt 0 ] && h $(($1 - 1)); return 0; }; h 100; echo deep",
    "export -f g; bash -c 'g exported'",
    "exec 3>&1; v=$(echo direct >&3; echo captured); exec 3>&-; echo $v",
    "exec {fd}> log2; echo $fd >&$fd; exec {fd}>&-; cat log2",
    "(h() { local own=2; trap 'echo ${own-gone}' EXIT; set -e; false; }; h)",
    "echo $(h() { local own=2; trap 'echo ${own-gone}' EXIT; exit; }; h)",
    "timeout 0.05 bash -c '(sleep 0.2; echo late) | cat' || echo $?",
    "cat <(echo a) <(echo b)",
    "(exit 6) & wait $! || echo $?",
    "(sleep 5 & kill $!; wait $!) || echo $?",
    "echo $LINENO",
    "(set -C; echo a > lock && echo b > lock) || echo held",
    "cat <<-'END'\n\t$v ${BASH_SOURCE[0]}\n\tEND",
    "h() { trap 'echo left' RETURN; echo in; }; h; trap - RETURN",
    "sh -c 'echo \"a\\tb\" $0 $1' name one",
    "bash -e -c 'false; echo on' || echo $?",
]


def node(random: Random, depth: int, leaves: list[str]) -> str:
    if depth == 0 or random.random() < 0.2:
        return random.choice(leaves)
    first, second, third = (node(random, depth - 1, leaves) for _ in range(3))
    forms = [
        f"{first}; {second}",
        f"{first}\n{second}",
        f"{{ {first}; }} && {{ {second}; }}",
        f"{{ {first}; }} || {{ {second}; }}",
        f"{random.choice(leaves)} && {random.choice(leaves)} || {random.choice(leaves)}",
        f"! {{ {first}; }}",
        f"( {first}; {second} )",
        f"{{ {first}; {second}; }} {random.choice(REDIRECTS)}",
        f"{random.choice(leaves)} {random.choice(REDIRECTS)}",
        f"{{ {first}; }} | {{ cat; {second}; }}",
        f"if {first}; then {second}; else {third}; fi",
        f"for i in 1 2; do {first}; {second}; done",
        f"for ((j{depth} = 0; j{depth} < 2; j{depth}++)); do {first}; done",
        f"while read -r _; do {first}; done <<< $'1\\n2'",
        f"case a in b) :;; a) {first} {random.choice([';;', ';&', ';;&'])} *) {second};; esac",
        f'echo "[$( {first}; {second} )]"',
        f"out=$( {first}; {second} ); echo $? $out",
    ]
    return random.choice(forms)


def case(random: Random) -> Case:
    inside = [leaf for leaf in LEAVES if leaf != "f"] + ["echo ${FUNCNAME[*]}", "local own=1"]
    lines = [
        *random.sample(OPTIONS, random.randrange(4)),
        "v=",
        "g() { echo g $1; return 1; }",
        f"f() {{ {node(random, 2, inside)}; }}",
    ]
    lines += [
        node(random, 2, LEAVES) if random.random() < 0.85 else random.choice(WHOLE)
        for _ in range(random.randint(1, 3))
    ]
    return Case("\n".join([*lines, "echo end $?"]), {"log": "start\n"})
