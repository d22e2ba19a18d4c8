"""Describes an exception: the message first, then the project's own lines, innermost first."""

import linecache
import sys
import traceback
from pathlib import Path

_SDK = Path(__file__).parent
_PROJECT = _SDK.parent
_MAX_FRAMES = 10


def keep_sources() -> None:
    """Reads the project's modules into the snapshot, since a run cannot see their files."""
    for module in list(sys.modules.values()):
        file = getattr(module, "__file__", None)
        if file and _own_name(file):
            # With no modification time, an entry is never checked against its file.
            linecache.cache[file] = (0, None, linecache.getlines(file), file)


def report(error: BaseException) -> None:
    """Prints the exception, and those that led to it."""
    seen: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in seen:
        print("after " if seen else "", _describe(link), sep="", file=sys.__stderr__, flush=True)
        seen.append(link)
        link = link.__cause__ if link.__suppress_context__ else link.__context__


def _describe(error: BaseException) -> str:
    places = [
        (frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
        text = error.msg
    lines = [f"{type(error).__name__}: {text}" if text else type(error).__name__]
    own = [(file, line) for file, line in reversed(places) if _own_name(file)]
    for file, line in own[:_MAX_FRAMES]:
        lines.append(f"  at {_own_name(file)}:{line}: {linecache.getline(file, line).strip()}")
    return "\n".join(lines)


def _own_name(file: str) -> str | None:
    """The file's path within the project, unless it belongs to a library or to the SDK."""
    path = Path(file)
    if path.is_relative_to(_PROJECT) and not path.is_relative_to(_SDK):
        return str(path.relative_to(_PROJECT))
    return None
