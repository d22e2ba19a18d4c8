"""jq filters on the event and on a transcript. They keep to what jq 1.6 and 1.7 agree on."""

import json
from random import Random
from shlex import quote

from . import Case, command
from .text import line_of, one, some

FIELDS = ["command", "file_path", "edits", "options", "options.force", "count"]
PATHS = [".tool_name", ".missing.a", ".tool_input", *(f".tool_input.{field}" for field in FIELDS)]
DEFAULTS = ["empty", '""', '"none"', '"a // b"', '"é"', "false", "0", "[]", "{}", "null", *PATHS]
ON_TEXT = r"""
length
ascii_downcase
split(" ") | first
test("rm\\s+-[rf]+")
test("^GIT"; "i")
.[0:12]
@sh
@base64 | @base64d
@json
gsub("\\s+"; " ")
sub("^ +"; "")
ltrimstr("git ")
startswith("git")
explode | add
[scan("[a-z]+")] | unique
capture("(?<verb>\\w+) (?<rest>.*)")
contains("push")
"[\(.)]"
{reason: .}
[.] | @tsv
[match("\\p{L}+"; "g").string] | join(",")
utf8bytelength
tojson | fromjson
try tonumber catch "no"
. + $word
"""
ON_EVENT = r"""
.tool_input | keys
.tool_input | to_entries | map(.key)
[.tool_input | paths] | length
.tool_input.edits[]?.new
.tool_input | del(.command)
.tool_input.count * 1.5 | floor
.tool_input | has("x")
.tool_input | with_entries(select(.value | type == "string"))
.tool_input | [.. | numbers]
.missing[0:5]
.tool_input.options += {a: [1, {}]} | .tool_input.options
env.MODE, $ENV.MODE
.tool_name | error
.tool_name.a
.tool_input.count * 86400 | todate, strftime("%a %e %b %H:%M"), (gmtime | mktime)
reduce range(5) as $i (0; . + $i)
"2024-03-05T10:00:00Z" | fromdate
1719792000 | strflocaltime("%F %T")
"x" | halt_error(3)
.tool_input.count | sqrt
if .tool_name == "Bash" then "yes" else empty end
{decision: "block", reason: $word}
.[
"""
ON_LOG = r"""
-r .type
-c 'select(.type == "user") | .n'
-s 'map(.n) | add'
-sc 'group_by(.type) | map(length)'
-rn '[inputs.text] | last'
-R length
-Rs 'split("\n") | length'
-sr 'sort_by(-.n)[0].text'
-c --stream .
"""


def call(random: Random) -> str:
    options = some(random, "-r|-r|-c|-S|-j|--tab" if random.random() < 0.3 else "-r|-r|-r|-c")
    if "--tab" in options:
        options = options.replace("-c", "")
    field = " // ".join([random.choice(PATHS), *random.choices(DEFAULTS, k=random.randrange(3))])
    text = f".tool_input.command | {line_of(random, ON_TEXT)}"
    return random.choice(
        [
            f'jq {options} {quote(field)} <<< "$event"',
            f'echo "$event" | jq {options} {some(random, "-e")} {quote(field)}',
            f'echo "$event$event" | jq {options} {quote(field)}',
            f'jq {options} --arg word "a b" {quote(text)} <<< "$event"',
            f'MODE=x TZ=Asia/Tokyo jq {options} --arg word é {quote(line_of(random, ON_EVENT))} <<< "$event"',
            f"jq {line_of(random, ON_LOG)} {one(random, 't.jsonl|t.jsonl|< t.jsonl|<(tail -n 2 t.jsonl)')}",
            f"jq {one(random, '-f f.jq t.jsonl|. missing|. /dev/null|--no-such-option|-n --argjson a x 1')}",
            f"echo {quote(one(random, '|{|nonsense|[1]|null'))} | jq -r .a || echo failed",
        ]
    )


def case(random: Random) -> Case:
    tool_input: dict[str, object] = {"command": command(random), "count": random.randrange(30000)}
    extras = {"file_path": "src/é.py", "edits": [{"new": "a\tb"}, {"new": None}], "options": {"force": False}}
    tool_input.update({key: value for key, value in extras.items() if random.random() < 0.5})
    count = 3000 if random.random() < 0.03 else random.randrange(1, 6)
    rows = [
        {"type": one(random, "user|assistant"), "n": n, "text": command(random)[:200]} for n in range(count)
    ]
    files = {"t.jsonl": "".join(json.dumps(row) + "\n" for row in rows), "f.jq": "# a comment\n.n + 1\n"}
    calls = "".join(f'{call(random)}\necho "=$?"\n' for _ in range(3))
    return Case(f"event=$(cat)\n{calls}", files, tool_input)
