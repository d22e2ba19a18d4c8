"""The decorator that names the hook."""

from collections.abc import Callable
from typing import TypeVar

from wit_world.imports.events import Context, Event

from ._response import Response

Function = Callable[[Context, Event], Response | None]
_F = TypeVar("_F", bound=Function)

marked: list[Function] = []


def hook(function: _F) -> _F:
    """Makes this function the component's hook. `[]` and `None` both mean "no opinion"."""
    marked.append(function)
    return function
