"""`read`, `printf`, `test`, `declare` and the other builtins."""

from random import Random

from . import Case, command, lines
from ._words import FILES, PRELUDE

VALUES = [
    '"$c"',
    '"$s"',
    "$n",
    "$z",
    '""',
    "x",
    "0x1f",
    "010",
    "'\"A'",
    "2.675",
    "12.35",
    "1e3",
    "' 5'",
    "5x",
    r"'a\tb\0101\c'",
    "é",
]
OPERANDS = [
    '"$e"',
    '"$s"',
    "$n",
    "$z",
    "$e",
    "a.txt",
    "src",
    "nothing",
    '"$c"',
    "=",
    "!",
    "-n",
    "' 7 '",
    "src/",
    "a.txt/",
]


def reading(random: Random) -> str:
    separators = random.choice(["", "", "IFS= ", "IFS=, ", "IFS=': ' ", "IFS=$'\\t' ", "IFS=/ "])
    options = " ".join(
        random.sample(["-r", "-r", "-d ''", "-d ,", "-n 5", "-N 9", "-t 5"], random.randint(0, 2))
    )
    names, shown = random.choice(
        [("x", '"$x"'), ("x y w", '"$x" "$y" "$w"'), ("-a b", '"${b[@]}"'), ("", '"$REPLY"')]
    )
    read, source = (
        f"{separators}read {options} {names}",
        random.choice(["< lines", '<<< "$c"', "< <(cat lines)"]),
    )
    mapfile = " ".join(random.sample(["-t", "-n 2", "-s 1", "-d ' '", "-O 3"], random.randint(0, 2)))
    forms = [
        f"{read} {source}; show $? {shown}",
        f"i=0; while {read} && ((i++ < 40)); do show {shown}; done {source}; show {shown}",
        f"{{ {read}; show {shown}; wc -c; }} {source}",
        f'mapfile {mapfile} b {source}; show "${{!b[@]}}" "${{b[@]}}"',
    ]
    return random.choice(forms)


def printing(random: Random) -> str:
    def conversion() -> str:
        shape = random.choice(["", "", "-8", "05", ".2", "+", "10.3", "#"])
        return "%" + random.choice([shape + letter for letter in "ssddxofegc"] + ["q", "b", "%"])

    form = "".join(
        random.choice([conversion(), conversion(), "|", r"\n", r"\x41\101", r"\q"]) for _ in range(3)
    )
    values = " ".join(random.choices(VALUES, k=random.randrange(4)))
    option = random.choice(["", "-n", "-e", "-ne", "-E", "--", "-x"])
    return random.choice(
        [
            f"printf '{form}' {values}",
            f"printf -v v -- '{form}' {values}; show \"$v\"",
            f"echo {option} {values}",
        ]
    )


def testing(random: Random) -> str:
    def term() -> str:
        unary = f"-{random.choice('nzefdsxLv')} {random.choice(OPERANDS)}"
        binary = random.choice(["=", "!=", "-eq", "-lt", "-ge", "-ef"]).join(
            [f"{random.choice(OPERANDS)} ", f" {random.choice(OPERANDS)}"]
        )
        return random.choice([unary, unary, binary, binary, f"! {unary}", random.choice(OPERANDS)])

    plain = f"-{random.choice('nzefdv')} {random.choice(['$e', '$s', 'src', 'a.txt', 'm[two]', 'a[9]'])}"
    compared = f"{random.choice(['$n', '$e', 'n', '$s', '$z'])} {random.choice(['-gt', '-ne', '<', '==', '!='])} {random.choice(['3', '$n', 'a*'])}"
    forms = [f"[ {term()} ]", f"test {term()} {random.choice(['-a', '-o'])} {term()}", rf"[ \( {term()} \) ]"]
    return random.choice(forms + [f"[[ {plain} {random.choice(['&&', '||'])} ! ( {compared} ) ]]"])


def declaring(random: Random) -> str:
    name = random.choice(["v", "v", "s", "n"])
    steps = [
        f"{random.choice(['local', 'declare', 'export', 'readonly', 'declare -i', 'local -u', 'declare -l', 'local -r', 'declare -x'])} {name}={random.choice(['$p', '1+2', 'Ab', '$(false)'])}",
        f"local {name}",
        f"unset {name}",
        f"{name}+=1",
        f"export -n {name}",
        f"{name}=temporary inner",
        "inner",
        f"local -n alias={name}; alias=through",
        "local -a b=($s \"$s\" [7]=x y); unset 'b[1]'; b[-1]+=z; declare -p b",
        'm[$k]+=x; m["new key"]=5; unset "m[one]"; ((m[count]++)); declare -p m',
        'local -A seen=(); for w in $p $s $s "$n"; do seen[$w]=$((${seen[$w]:-0} + 1)); done; show "${!seen[@]}" "${seen[@]}"',
        f"printenv {name}",
        f"bash -c 'echo \"${{{name}-unset}}\"'",
    ]
    body = "".join(f'  {step}\n  show $? "${{{name}-unset}}"\n' for step in random.choices(steps, k=3))
    return f'inner() {{ show "${{{name}-unset}}"; {name}=4; }}\nf() {{\n{body}}}\nf\nshow "${{{name}-unset}}"'


def others(random: Random) -> str:
    arguments = " ".join(
        random.choices(["-a", "-b", "-bx", "-ab", "-z", "--", "file", "-ac"], k=random.randrange(5))
    )
    folder = random.choice(["src", "src/deep/..", "nothing", "a.txt", "./src/../src/deep", '""', "-P src"])
    name = random.choice(["show", "cd", "if", "grep", "no-such-program", "./a.txt"])
    forms = [
        f'set -- {arguments}; while getopts {random.choice(["ab:c", ":ab:c"])} o; do show "$o" "${{OPTARG-}}"; done; shift $((OPTIND - 1)); show "$@"',
        f'top=$PWD; cd {folder}; show $? "${{PWD#"$top"}}" *; cd "$top"',
        "pushd src >/dev/null; show *; popd >/dev/null; show $? *.txt; popd",
        f"{random.choice(['command -v', 'type -t', 'type -p', 'hash', 'which', 'declare -F'])} {name}",
        f'set -- a b c; shift {random.randrange(5)}; show $? "$@"',
        'eval "v=$n; show \\$v"',
        """eval "$(printf 'v=%q' "$c")"; show "$v\"""",
        "let v=n*2 'w = v - 14'; show $? $v $w",
        f'echo \'show "$@" "${{BASH_SOURCE[0]}}"; return 3\' > lib.sh; {random.choice(["source", "."])} ./lib.sh {arguments}',
        "shopt -q nullglob; echo $?; shopt -p dotglob; set -eu; echo $-; set +eu",
    ]
    return random.choice(forms)


def case(random: Random) -> Case:
    makers = random.choices([reading, printing, testing, declaring, others], k=random.randint(1, 3))
    script = "".join(f'{make(random)}\necho " $?"\n' for make in makers)
    return Case(PRELUDE + script, {**FILES, "command": command(random), "lines": lines(random)})
