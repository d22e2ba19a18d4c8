"""Fills a fuzz target's folder with seeds and a dictionary, made from the project's own files."""

import importlib
import json
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from random import Random

ROOT = Path(__file__).resolve().parent.parent
CORE, SANDBOX, HOST = "host/core/src", "host/sandbox/src", "host/src"
BASH = "host/sandbox/runtimes/bash/src"
# As in src/input.rs.
SEPARATOR = b"\xff"
REPEATS = ["«", "»", "«(»", "«{»", "«[»", "«a»", "« »", "«\n»"]
MAX_SEEDS = 300
MAX_SEED_BYTES = 2000
LITERAL = re.compile(r"""r#"(.*?)"#|\br"([^"]*)"|'\\?.'|"((?:[^"\\]|\\.)*)"|//[^\n]*""", re.DOTALL)

# The fields that follow a parser's name.
Seed = str | bytes | list[str]


def files(*globs: str) -> list[str]:
    paths = sorted(path for glob in globs for path in ROOT.glob(glob) if path.is_file())
    return [path.read_text(errors="replace") for path in paths]


def literals(*globs: str) -> list[str]:
    """The strings in these Rust files: a parser's keywords, and the inputs of its tests."""
    found = []
    for match in (match for text in files(*globs) for match in LITERAL.finditer(text)):
        escaped = re.sub(r"\\(.)", lambda it: {"n": "\n", "t": "\t"}.get(it[1], it[1]), match[3] or "")
        found.append(match[1] or match[2] or escaped)
    return sorted(set(found) - {""})


def generated(*kinds: str) -> list[str]:
    """The lines of the scripts that tests/generated makes."""
    sys.path.append(str(ROOT / "tests/generated"))
    makers = [importlib.import_module(f"kinds.{kind}").case for kind in kinds]
    return [line for make in makers for seed in range(80) for line in make(Random(seed)).script.split("\n")]


def arguments(program: str, *kinds: str) -> Iterator[list[str]]:
    """What those scripts pass to one program."""
    for line in generated(*kinds):
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        try:
            words = [*lexer, ";"]
            words = words[words.index(program) + 1 :]
        except ValueError:
            continue
        yield words[: next(at for at, word in enumerate(words) if word in (";", "|", "<", "<<<", ")"))]


def operands(program: str, *kinds: str) -> list[str]:
    return [word for words in arguments(program, *kinds) for word in words if len(word) > 2]


def events() -> list[str]:
    fields = json.loads(files("tests/data/events.json")[0])
    return [json.dumps({"hook_event_name": name, **fields[name]}) for name in fields]


def answers() -> list[list[str]]:
    keys = [key for key in literals(f"{CORE}/protocol/read.rs") if key.isalpha()]
    values = ["deny", True, {"behavior": "allow"}, ["a"]]
    objects = [{key: value} for key in keys for value in values]
    nested = [{"hookSpecificOutput": {"hookEventName": "PreToolUse", **one}} for one in objects]
    return [[json.dumps(one), "\0"] for one in objects + nested]


def settings() -> list[str]:
    blocks = [block for page in files("docs/*.md") for block in re.findall(r"(?s)```json\n(.*?)```", page)]
    return files("examples/*/hooks.json", "examples/*/.claude/settings.json") + blocks


def scripts(language: str) -> list[str]:
    return files(f"tests/scripts/{language}/hooks/*")


PAGE = """---
name: a
description: Use when: asked
allowed-tools: Bash(git *), Read
paths: [src/**, "*.md"]
---
# Title
See @README.md and @$1, after !`git status`.
<!-- note -->
```!
make
```
"""
WORDS = literals(f"{CORE}/select/tests.rs")


def protocol() -> dict[str, Iterable[Seed]]:
    return {
        "json": events() + literals(f"{CORE}/protocol/json.rs"),
        "event": events(),
        "answer": answers(),
        "edit": [
            [text, "make", "\0"] for text in [*settings(), '{"hooks": {"a": [], "a": []}, "hooks": {}}']
        ],
        "jsonc": [[f"// note\n{text}", "hooks", "a"] for text in settings()],
        "frontmatter": [PAGE, *literals(f"{CORE}/config/frontmatter.rs")],
        "text": [[text, "\n"] for text in ["a\x1b[31m\x1b]0;b\a ${c}", *literals(f"{CORE}/text.rs")]],
        "wildcard": [["a*b*c", "aabbcc"]],
    }


def commands() -> dict[str, Iterable[Seed]]:
    return {
        "line": WORDS + generated("control", "expansions")[::8],
        "quoted": [["a b", "it's", "$c"]],
        "plain": [[line, "/p"] for line in literals(f"{SANDBOX}/interpreter/line.rs")],
        "route": literals(f"{SANDBOX}/interpreter/route.rs"),
        "rule": [[rule, "src/a.rs"] for rule in [*WORDS, "Read(./**/*.rs)", "WebFetch(domain:*.a.test)"]],
        "matcher": [[pattern, "mcp__a__b"] for pattern in [*WORDS[::4], r"^(?!a)(\w+)__\1{2}|[^b-d]*?$"]],
        "program": [["git log * **", "git log a -b"]],
        "url": [["https://a.test:444", "https://*.test:*/a/*"]],
    }


def project() -> dict[str, Iterable[Seed]]:
    languages = ["bash", "python", "javascript"]
    hooks = "---\nhooks:\n  Stop:\n    - hooks: [{type: command, command: a}]\n---\n"
    return {
        "settings": [[text, file] for text in [*settings(), hooks] for file in "\0\1\2\3\4"],
        "output": [*answers(), ["text", "\0", "\2", "\0", "why"]],
        "code": [
            [text[:900], chr(at), "python3 -m lib.b"] for at in range(3) for text in scripts(languages[at])
        ],
        "secrets": [[text, "src/a.rs:1:b\n.env-2-c"] for text in WORDS[::4] + events()],
        "glob": ["src/**/*.{a,b}", "~/.claude/logs/", "${CLAUDE_PROJECT_DIR}/../[a-z]"],
        "repository": [
            ["gitdir: ../main/.git/worktrees/a", "../../../../project/.git"],
            ["gitdir: ../main/.git", "", "[core]\nworktree = ../../project"],
        ],
    }


def agents() -> dict[str, Iterable[Seed]]:
    languages = ["bash", "python", "javascript"]
    options = [word for word in literals(f"{HOST}/agents/claude/wrap/arguments.rs") if word.startswith("-")]
    bodies = literals(f"{HOST}/agents/translate/patch.rs")
    return {
        "arguments": [[option, '{"permissions": {"deny": ["Read(/a)"]}}', "--", "b"] for option in options],
        "words": [["-yc", "a", "--config=b", "exec"]],
        "git": literals(f"{SANDBOX}/programs/git/settings.rs"),
        "page": [[PAGE, "a 'b c'", kind] for kind in "\0\1\2\3"],
        "instructions": [PAGE],
        "patch": [f"*** Begin Patch\n{body}\n*** End Patch\n" for body in bodies],
        "write": ["a\n*** End Patch"],
        "predict": [[text[:900], chr(at)] for at in range(3) for text in scripts(languages[at])],
        "dotenv": ["export A=1\nB: 'c'"],
        "wasm": [
            b"\0asm\1\0\0\0" + b"\2\7\1\1a\1b\0\0" + b"\7\12\1\6_start\0\0",
            b"\0asm\15\0\1\0" + b"\12\6\1\0\1a\5\0" + b"\13\24\1\0\16wasi:cli/run@0\5\0\0",
        ],
    }


def shell() -> dict[str, Iterable[Seed]]:
    lines = generated("builtins", "control", "expansions", "rematch")
    expressions = [found for line in lines for found in re.findall(r"\(\((.*?)\)\)", line)]
    patterns = [found for line in lines for found in re.findall(r"\$\{\w+[#%/]+(.*?)}", line)]
    regexes = operands("grep", "grep")
    return {
        "script": lines[::4] + scripts("bash"),
        "value": ["a[$b]", "(a [1]=b 'c')", "a${b:-c}"],
        "braces": ["a{b,{c,d}}e", "{01..9..2}", "{a..e}"],
        "arithmetic": [[text, "1+y", "a[2]"] for text in expressions],
        "test": [["!", "(", "a", "=", "b", ")", "-a", "1", "-lt", "2", "-o", "-z", ""]],
        "printf": arguments("printf", "builtins", "expansions"),
        "quoting": [["\1", text] for text in ["a 'b' $c", "é\n", r"\x41\u00e9\0101\cA"]],
        "pattern": [[text, "src/é.rs", "\6"] for text in [*patterns, "+(a|[[:alpha:]/])!(b)"]],
        "regex": [[text, "git push é", "\6", "\1", "\0", chr(at % 5)] for at, text in enumerate(regexes)],
    }


def tools() -> dict[str, Iterable[Seed]]:
    dates = ["2024-02-29T12:00:00Z", "3 days ago", "@1.5", "Thu, 29 Feb 2024 1:02 pm +0100", "next week"]
    return {
        "awk": operands("awk", "awk"),
        "sed": [[text, chr(at % 4)] for at, text in enumerate(operands("sed", "sed"))],
        "find": arguments("find", "files"),
        "bc": operands("echo", "bc"),
        "expr": arguments("expr", "expr"),
        "date": [[text, "%F %_5j %^a %3N %:z"] for text in dates + operands("date", "files", "text")],
        "tr": arguments("tr", "text"),
        "cut": [["\2", "1,3-4,6-", "a\tb\tc\n"]],
        "sort": [[key, "a 1.5K\nb -2e3\n"] for key in ["1.2,2.1bf", "2n", "2h", "2g", "1V"]],
        "size": ["10KiB"],
    }


def view() -> dict[str, Iterable[Seed]]:
    """Its input names no parser, and any bytes will do."""
    return {"": [Random(seed).randbytes(seed) for seed in range(100)]}


# Each target's seeds, and the sources whose short strings make its dictionary.
TARGETS: dict[str, tuple[Callable[[], dict[str, Iterable[Seed]]], list[str]]] = {
    "protocol": (protocol, [f"{CORE}/protocol/*.rs", f"{CORE}/text.rs", f"{CORE}/config/document.rs"]),
    "commands": (commands, [f"{CORE}/bash/*", f"{CORE}/select/*", f"{SANDBOX}/interpreter/*"]),
    "shell": (shell, [f"{BASH}/shell/syntax/*", f"{BASH}/shell/arithmetic.rs", f"{BASH}/locale.rs"]),
    "tools": (tools, [f"{BASH}/tools/{part}/**/*.rs" for part in ["awk", "sed", "bc", "*/find", "*/date"]]),
    "agents": (
        agents,
        [f"{HOST}/agents/claude/*/*", f"{HOST}/agents/translate/patch.rs", f"{HOST}/predict.rs"],
    ),
    "project": (project, [f"{CORE}/config/*.rs", f"{CORE}/trust/code/*.rs", f"{CORE}/trust/redact.rs"]),
    "view": (view, []),
}


def encode(seed: Seed) -> bytes:
    if isinstance(seed, list):
        return SEPARATOR.join(map(encode, seed))
    return seed if isinstance(seed, bytes) else seed.encode()


def main(target: str, folder: Path) -> None:
    parsers, sources = TARGETS[target]
    shutil.rmtree(folder / "seeds", ignore_errors=True)
    for name in ["seeds", "corpus", "findings"]:
        (folder / name).mkdir(parents=True, exist_ok=True)
    for parser, seeds in parsers().items():
        short = sorted({seed for seed in map(encode, seeds) if len(seed) <= MAX_SEED_BYTES})
        for index, seed in enumerate(Random(0).sample(short, min(len(short), MAX_SEEDS))):
            (folder / f"seeds/{parser}{index}").write_bytes(
                (parser.encode() + SEPARATOR + seed).lstrip(SEPARATOR)
            )
    words = [SEPARATOR, *(encode(word) for word in REPEATS + literals(*sources) if len(word.encode()) <= 32)]
    lines = ("".join(f"\\x{byte:02x}" for byte in word) for word in words)
    (folder / "words").write_text("".join(f'"{line}"\n' for line in lines))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
