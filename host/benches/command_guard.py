"""The example command guard as a Python hook, for the benchmark to compare against."""

import json
import shlex
import sys

PROTECTED = ("main", "master")
WRAPPERS = ("sudo", "env", "nohup", "time", "command", "exec")


def commands(line: str) -> list[list[str]]:
    lexer = shlex.shlex(line.replace("\n", ";"), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    found: list[list[str]] = [[]]
    for token in lexer:
        if token and not token.strip(";&|()"):
            found.append([])
        elif found[-1] or not (token in WRAPPERS or "=" in token):
            found[-1].append(token)
    return [words for words in found if words]


def has_flag(args: list[str], long: str, short: str) -> bool:
    return any(
        arg.startswith(long) or (arg[:1] == "-" and arg[:2] != "--" and short in arg)
        for arg in args
    )


def judge(words: list[str]) -> str | None:
    program, args = words[0].rsplit("/", 1)[-1], words[1:]
    operands = [arg for arg in args if not arg.startswith("-")]
    if program == "rm" and has_flag(args, "--recursive", "r"):
        for path in operands:
            if path.rstrip("/*") in ("", "~", "$HOME"):
                return f"recursive delete of {path}"
    if program == "git" and operands[:1] == ["push"]:
        for refspec in operands[2:]:
            branch = refspec.lstrip("+").rsplit(":", 1)[-1]
            forced = refspec.startswith("+") or has_flag(args, "--force", "f")
            if forced and branch in PROTECTED:
                return f"force push to {branch}"
    return None


def main() -> int:
    for words in commands(json.load(sys.stdin)["tool_input"]["command"]):
        if reason := judge(words):
            print(reason, file=sys.stderr)
            return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
