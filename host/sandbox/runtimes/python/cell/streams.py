"""The standard streams, buffered as they are on a pipe."""

import io
import os
import sys

from cell.patching import patch

_BUFFER_SIZE = 8192


def install() -> None:
    stdin = _text(io.BufferedReader(_raw(0, "r", "<stdin>"), _BUFFER_SIZE), "r")
    stdout = _text(io.BufferedWriter(_raw(1, "w", "<stdout>"), _BUFFER_SIZE), "w")
    stderr = _text(io.BufferedWriter(_raw(2, "w", "<stderr>"), _BUFFER_SIZE), "w")
    stderr.reconfigure(errors="backslashreplace", line_buffering=True)
    patch(sys, stdin=stdin, stdout=stdout, stderr=stderr)
    patch(sys, __stdin__=stdin, __stdout__=stdout, __stderr__=stderr)


def unbuffer() -> None:
    """Does what `-u` asks."""
    for name, raw in (("stdout", _raw(1, "w", "<stdout>")), ("stderr", _raw(2, "w", "<stderr>"))):
        stream = _text(raw, "w")
        stream.reconfigure(errors=getattr(sys, name).errors, write_through=True)
        patch(sys, **{name: stream, f"__{name}__": stream})


def write_all(descriptor: int, data: bytes) -> None:
    """Writes past Python's buffers, as another process would."""
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def _raw(descriptor: int, mode: str, name: str) -> io.FileIO:
    raw = io.FileIO(descriptor, mode, closefd=False)
    raw.name = name
    return raw


def _text(binary: io.FileIO | io.BufferedReader | io.BufferedWriter, mode: str) -> io.TextIOWrapper:
    stream = io.TextIOWrapper(binary, "utf-8", "surrogateescape", newline="\n")
    patch(stream, mode=mode)
    return stream
