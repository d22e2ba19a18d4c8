"""`os.environ`, which reports the variables that a script looks for in vain."""

import os
from typing import NoReturn

from cell import frames, host
from cell.patching import patch

_GO_BETWEENS = {"os", "posixpath", "collections.abc", "_collections_abc"}


class _Variables(dict[bytes, bytes]):
    """The store behind `os.environ`, so every kind of lookup ends here."""

    def __missing__(self, name: bytes) -> NoReturn:
        if frames.script_is_asking(_GO_BETWEENS):
            host.lacks_variable(name)
        raise KeyError(name)


_variables = _Variables()


def install() -> None:
    patch(os.environ, _data=_variables)
    patch(os.environb, _data=_variables)


def start(variables: list[tuple[str, str]]) -> None:
    _variables.clear()
    for name, value in variables:
        _variables[name.encode()] = value.encode()


def setting(name: str) -> str:
    """A variable that the layer itself consults, so that its absence is no news."""
    return os.fsdecode(_variables.get(name.encode(), b""))
