#!/usr/bin/env python3
"""Takes the same steps as probe.sh."""

import os
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path


def append(path):
    with open(path, "a") as file:
        file.write("+")


def spin(_):
    while True:
        pass


def recurse(operand):
    recurse(operand)


def present(value):
    if value is None:
        raise LookupError


STEPS = {
    "read": lambda path: Path(path).read_text(),
    "write": lambda path: Path(path).write_text("new"),
    "append": append,
    "remove": os.remove,
    "move": lambda paths: os.replace(*paths.split(":")),
    "mkdir": lambda path: os.makedirs(path, exist_ok=True),
    "rmdir": os.rmdir,
    "list": lambda path: ",".join(sorted(os.listdir(path))),
    "link": lambda path: os.symlink("/etc/passwd", path),
    "env": lambda name: os.environ[name],
    "token": lambda _: os.getenv("API_TOKEN", ""),
    "which": lambda name: present(shutil.which(name)),
    "run": lambda line: subprocess.check_output(line, shell=True, text=True),
    "load": lambda stem: runpy.run_path(stem + ".py")["RESULT"],
    "fill": lambda kib: Path("big").write_text("y" * int(kib) * 1024),
    "hog": lambda power: len(b"x" * 2 ** (20 + int(power))),
    "sleep": lambda seconds: time.sleep(float(seconds)),
    "spin": spin,
    "recurse": recurse,
}

for word in sys.argv[1:]:
    verb, _, operand = word.partition(":")
    if verb == "say":
        print(operand)
    elif verb == "exit":
        sys.exit(int(operand))
    elif verb == "flood":
        print(("0" * 1023 + "\n") * int(operand), end="")
    else:
        try:
            result = STEPS[verb](operand)
            print(f"ok {result if isinstance(result, str) else ''}".strip())
        except (OSError, LookupError, MemoryError, RecursionError, subprocess.SubprocessError):
            print("failed")
