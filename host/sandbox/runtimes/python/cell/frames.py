"""Tells the script's code from the standard library's and from this layer's."""

import os
import sys
import types
from collections.abc import Container

# Where componentize-py mounted each while it built the snapshot.
LIBRARY = (os.path.dirname(types.__file__) + "/", "<frozen ")
LAYER = os.path.dirname(os.path.dirname(__file__)) + "/"


def script_is_asking(go_betweens: Container[str]) -> bool:
    """Whether the script made this call, directly or through the named modules."""
    frame = sys._getframe().f_back
    while frame:
        file = frame.f_code.co_filename
        if not file.startswith(LAYER) and frame.f_globals.get("__name__") not in go_betweens:
            return not file.startswith(LIBRARY)
        frame = frame.f_back
    return True


def hide_ours(error: BaseException) -> None:
    """Takes the frames that `python3` would not have out of an exception and its causes."""
    seen = set()
    chain: list[BaseException | None] = [error]
    while chain:
        if (link := chain.pop()) is not None and id(link) not in seen:
            seen.add(id(link))
            link.__traceback__ = _without_ours(link.__traceback__)
            chain += link.__cause__, link.__context__


def _without_ours(entry: types.TracebackType | None) -> types.TracebackType | None:
    kept = []
    while entry:
        if not entry.tb_frame.f_code.co_filename.startswith((LAYER, "<frozen importlib")):
            kept.append(entry)
        entry = entry.tb_next
    for outer in reversed(kept):
        outer.tb_next, entry = entry, outer
    return entry


def is_within(module: str) -> bool:
    """Whether code of this module is among the callers."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__name__") != module:
        frame = frame.f_back
    return frame is not None
