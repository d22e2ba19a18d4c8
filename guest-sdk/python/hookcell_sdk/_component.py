"""The component's export, and the module to name to componentize-py.

It is imported once, at build time, and every call starts from a snapshot of the result.
componentize-py renews `os.environ` and the seed of `random` for each call.
"""

import importlib
import os
import sys
from typing import get_args

from wit_world import exports
from wit_world.imports import actions, events

from . import _hook, _host, _report
from ._response import Response

# A run has no library to import from, and the standard library imports these on first use.
_LAZY_MODULES = ("_strptime", "copy", "heapq", "string", "unicodedata", "warnings")
_ENCODINGS = (
    *("ascii", "cp437", "cp1252", "latin_1", "idna", "punycode"),
    *("raw_unicode_escape", "unicode_escape", "utf_8_sig"),
    *("utf_16", "utf_16_be", "utf_16_le", "utf_32", "utf_32_be", "utf_32_le"),
)


def _load() -> _hook.Function:
    sys.excepthook = lambda _type, error, _traceback: _report.report(error)
    for name in (*_LAZY_MODULES, *(f"encodings.{name}" for name in _ENCODINGS)):
        importlib.import_module(name)
    _host.building = True
    importlib.import_module("hook")
    _host.building = False
    _report.keep_sources()
    if len(_hook.marked) != 1:
        raise RuntimeError(f"hook.py must mark one function with @hook, not {len(_hook.marked)}")
    return _hook.marked[0]


def _checked(answer: Response | None) -> Response:
    if answer is None:
        return []
    if isinstance(answer, list) and all(type(part) in _ACTIONS for part in answer):
        return answer
    raise TypeError(f'the hook returned {answer!r}, not actions like deny("a") + message("b")')


_ACTIONS = get_args(actions.Action)
_function = _load()


class Handler(exports.Handler):
    """componentize-py finds the implementation of the interface by this name."""

    def handle(self, context: events.Context, event: events.Event) -> Response:
        try:
            return _checked(_function(context, event))
        except BaseException as error:  # noqa: BLE001
            # Only a trap counts as a failure. An exit would read as a denial or a pass.
            try:
                _report.report(error)
                if isinstance(error, ModuleNotFoundError):
                    print("Import it at the top of the file, to build it in.", file=sys.stderr)
            finally:
                os.abort()
