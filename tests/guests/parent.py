"""Helpers for a script that drives the runtimes' `system` interface itself, as the shell does."""

import io
import os

from componentize_py_types import Err
from wit_world.imports import system

__all__ = ["Err", "finish", "io", "os", "python", "start", "steps", "system"]


def start(*argv):
    return system.Child.start(system.Command(list(argv), list(os.environ.items()), os.getcwd()))


def python(code):
    return start("python3", "-c", code)


def steps(child, source=None):
    """Feeds a child from a file, and yields each step as its name and value."""
    source, answer = source or io.BytesIO(), None
    while True:
        step, answer = child.resume(answer, None), None
        name, value = type(step).__name__.removeprefix("Step_"), getattr(step, "value", None)
        yield name, value
        if name == "Exited":
            return
        if name == "WantsInput":
            answer = source.read(value)
        elif name == "WantsCopy":
            answer = source.read()
            source.seek(-len(answer), os.SEEK_CUR)


def finish(child, source=None):
    """Its stdout and its exit code."""
    seen = list(steps(child, source))
    return b"".join(value for name, value in seen if name == "Stdout").decode(), seen[-1][1]
