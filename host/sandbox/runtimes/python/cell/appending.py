"""Files opened with `a+`, the usual mode for state that is locked, read and rewritten.

WASI's C library holds the position of such a file at its end, even for reading.
"""

import io
import os
from collections.abc import Buffer, Callable
from typing import IO, Any

from cell import host
from cell.patching import patch


class _Appender(io.FileIO):
    def write(self, data: Buffer, /) -> int:
        self.seek(0, os.SEEK_END)
        return super().write(data)


def open_for_update(
    file: host.Text,
    mode: str,
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: Callable[[str, int], int] | None = None,
) -> IO[Any]:
    """`open`, with the appending done here and not by a flag."""
    open_path = opener or os.open
    raw = _Appender(file, "a+", closefd, lambda path, flags: open_path(path, flags & ~os.O_APPEND))
    if "b" in mode:
        return io.BufferedRandom(raw) if buffering else raw
    text = io.TextIOWrapper(io.BufferedRandom(raw), encoding, errors, newline, buffering == 1)
    patch(text, mode=mode)
    return text
