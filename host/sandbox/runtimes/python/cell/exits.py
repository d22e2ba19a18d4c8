"""The ways in which a script ends, and the exit code of each."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable
from types import CodeType
from typing import NoReturn

from cell import frames
from cell.patching import patch

_TOOL = 4  # An identifier that `sys.monitoring` reserves for nobody.


class Halt(BaseException):
    """Unwinds a script that must run no further. WASI's own exit would lose the code."""

    def __init__(self, code: int) -> None:
        self.code = code & 0xFF


_halts: list[Halt] = []
"""Keeps the script's frames alive, so that the finalisers of their variables never run."""


def install() -> None:
    patch(os, _exit=at_once, abort=lambda: at_once(128 + signal.SIGABRT))


def at_once(status: int) -> NoReturn:
    """`os._exit`. Each `except` and `finally` on the way out is cut short as it starts."""

    def cut_short(code: CodeType, _offset: int) -> None:
        if not code.co_filename.startswith(frames.LAYER):
            raise Halt(status)

    # Finalisers are cut short too, and would say so.
    sys.unraisablehook = lambda _: None
    sys.monitoring.use_tool_id(_TOOL, "exit")
    sys.monitoring.register_callback(_TOOL, sys.monitoring.events.INSTRUCTION, cut_short)
    sys.monitoring.set_events(_TOOL, sys.monitoring.events.INSTRUCTION)
    raise Halt(status)


def caught(halt: Halt) -> int:
    """Lets code run again, and returns the exit code."""
    _halts.append(halt)
    sys.monitoring.set_events(_TOOL, 0)
    return halt.code


def code_of(action: Callable[[], object]) -> int:
    """Runs `action` as the interpreter runs a program, with the same words for a failure."""
    try:
        action()
    except Halt:
        raise
    except SystemExit as request:
        return _requested(request.code)
    except BaseException as error:  # noqa: BLE001
        return _uncaught(error)
    return 0


def _requested(code: object) -> int:
    if code is None:
        return 0
    if isinstance(code, int):
        return code & 0xFF
    with contextlib.suppress(Exception):  # The script may have closed the stream.
        sys.stderr.write(f"{code!s}\n")
    return 1


def _uncaught(error: BaseException) -> int:
    frames.hide_ours(error)
    try:
        sys.excepthook(type(error), error, error.__traceback__)
    except SystemExit as request:
        return _requested(request.code)
    except Exception as failure:  # noqa: BLE001
        frames.hide_ours(failure)
        sys.__excepthook__(type(failure), failure, failure.__traceback__)
    return 128 + signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1
