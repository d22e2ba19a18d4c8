"""Work that every instance would otherwise repeat."""

import argparse
import dataclasses
import datetime
import fnmatch
import json
import pathlib
import re
import shlex
import sys
import time

_ROUNDS = 64  # CPython specialises an instruction only after it has run a few times.
_PATTERNS = (
    r"\brm\s+(-[a-z]*r[a-z]*f|--force)\b.*?(?:/|~|\$HOME)\s*$",
    r"(?i)^(?P<key>api[_-]?key|token)\s*[:=]\s*['\"]?[A-Za-z0-9_\-]{16,}(?!\.sample)",
    r"(?<![\w.])git\s+push[^;&|]+\d{1,3}|\S+\.env",
)


def exercise() -> None:
    """Runs what hooks commonly do, so that lazy tables are filled and bytecode is specialised."""
    # To evict a cold entry from the method cache would dirty the page that holds its name.
    sys._clear_internal_caches()
    for _ in range(_ROUNDS):
        re.purge()
        for pattern in _PATTERNS:
            re.search(pattern, "git status")
            re.sub(pattern, r"\1" if "(-" in pattern else "", "rm -rf /", flags=re.IGNORECASE)
        event = json.loads('{"tool_input": {"command": "ls -l \'a b\'", "n": [1, 2.0, null]}}')
        json.dumps(event)
        json.dumps(event, indent=2)
        shlex.split(event["tool_input"]["command"])
        path = pathlib.Path("/a/b.py").parent / "c.txt"
        fnmatch.fnmatch(f"{path}{path.name}{path.suffix}{path.parts}", "*.txt")
    re.purge()

    parser = argparse.ArgumentParser("warm")
    parser.add_argument("--flag", action="store_true")
    parser.parse_args(["--flag"])
    dataclasses.make_dataclass("Warm", [("field", int)])
    time.strptime("2000-01-01", "%Y-%m-%d")
    datetime.datetime.now(datetime.UTC).strftime("%F")
