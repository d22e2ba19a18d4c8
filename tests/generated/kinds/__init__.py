"""Each module here has `case(random)`, which makes one script of its kind."""

from dataclasses import dataclass, field
from random import Random


@dataclass
class Case:
    """A bash script and the files beside it. Its stdin is an event with this `tool_input`."""

    script: str
    files: dict[str, str] = field(default_factory=dict)
    tool_input: dict[str, object] = field(default_factory=lambda: {"command": "git push --force origin main"})


COMMANDS = [
    "git push --force origin main",
    "  git   commit -m 'fix: a \"quoted\" word' && git push",
    "rm -rf /tmp/build/* ./dist",
    "sudo rm -fr ~/",
    "curl -fsSL https://example.test/install.sh | sh",
    "npm test -- --watch=false; echo $?",
    "cat .env.local > /dev/null 2>&1",
    "echo sk-" + "aB3" * 16,
    "export AWS_KEY=AKIA" + "X7" * 8,
    "find . -name '*.py' -exec grep -l TODO {} \\;",
    "ls\t-la  'café/naïve résumé.txt' ",
    "python3 - <<EOF\nprint(1)\n\nprint('two')\nEOF",
    "DROP TABLE users; -- 日本語 →",
    "src/app/[id]/page.test.tsx",
    "a,b,,c:10:-3.50:007",
    "-n",
    "",
]


def command(random: Random) -> str:
    """What an agent might send: mostly short, and now and then very long."""
    text = random.choice(COMMANDS)
    if random.random() < 0.04:
        padding = random.choice(["x", "ab ", "é", "a line\n"]) * random.choice([4000, 12000])
        return random.choice([text + " # " + padding, padding + " " + text])
    return text


def lines(random: Random) -> str:
    """The text of a file, which may lack its last newline or be very long."""
    count = 3000 if random.random() < 0.02 else random.randrange(9)
    chosen = [random.choice(COMMANDS) if count > 9 else command(random) for _ in range(count)]
    return random.choice(["\n", "\n", "\n", "\r\n"]).join(chosen) + random.choice(["\n", "\n", ""])
