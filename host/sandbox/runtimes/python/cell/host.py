"""The host's `system` interface, in Python's terms.

A string that is not valid Unicode would trap on its way out, so all pass through `_text`.
"""

import errno
import os
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

from componentize_py_types import Err
from wit_world.imports import system

from cell.errors import os_error

type Text = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_ERRNO = {system.Error.NOT_FOUND: errno.ENOENT, system.Error.DENIED: errno.EACCES}
_reported: set[tuple[object, str]] = set()


def spawn(
    argv: Sequence[Text], env: Mapping[str, str], cwd: Text, stdin: bytes | None
) -> system.Output:
    """Runs a program to its end. With no `stdin`, it reads on from this process's."""
    variables = [(_text(name), _text(value)) for name, value in env.items()]
    command = system.Command([_text(word) for word in argv], variables, _absolute(cwd))
    try:
        return system.spawn(command, stdin)
    except Err as failure:
        code = _ERRNO[failure.value]
    raise os_error(code, os.fspath(argv[0]))


def which(name: Text) -> str | None:
    return system.which(_text(name))


def load(path: Text) -> bytes:
    """Reads a file in order to run it."""
    try:
        return system.load(_absolute(path))
    except Err as failure:
        code = _ERRNO[failure.value]
    raise os_error(code, os.fspath(path))


def compiled(source: bytes, how: str) -> bytes | None:
    return system.compiled(source, how)


def mode(path: Text) -> int | None:
    return system.mode(_absolute(path))


def misses(module: str) -> None:
    """Does not return if a real interpreter takes the script over."""
    if (misses, module) not in _reported:
        _reported.add((misses, module))
        system.misses(_text(module))


def send(request: system.Request) -> system.Response:
    try:
        return system.send(request)
    except Err as failure:
        cause = failure.value
    if cause == system.Failure.TIMED_OUT:
        raise TimeoutError("timed out")
    raise os_error(errno.ECONNREFUSED if cause == system.Failure.UNREACHABLE else errno.ENETUNREACH)


def zone_at(zone: str | None, seconds: int) -> system.ZoneTime:
    return system.zone_at(zone and _text(zone), seconds)


def lock(path: Text, exclusive: bool, waits: bool) -> bool:
    try:
        return system.lock(_absolute(path), exclusive, None if waits else 0)
    except Err as failure:
        code = _ERRNO[failure.value]
    raise os_error(code)


def unlock(path: Text) -> None:
    system.unlock(_absolute(path))


def lacks_script(path: str) -> None:
    _lacks(system.Need_Script, path)


def lacks_module(name: str) -> None:
    _lacks(system.Need_Module, name)


def lacks_variable(name: Text) -> None:
    _lacks(system.Need_Variable, name)


def lacks_feature(feature: str) -> None:
    _lacks(system.Need_Feature, feature)


def unsupported(feature: str) -> Callable[..., NoReturn]:
    """A function that reports `feature` and fails."""

    def refuse(*_args: object, **_kwargs: object) -> NoReturn:
        lacks_feature(feature)
        raise os_error(errno.ENOTSUP)

    return refuse


def _lacks(kind: Callable[[str], system.Need], what: Text) -> None:
    what = _text(what)
    if (kind, what) not in _reported:
        _reported.add((kind, what))
        system.lacks(kind(what))


def _text(value: Text) -> str:
    if type(value) is str and value.isascii():
        return value
    return os.fsencode(value).decode(errors="replace")


def _absolute(path: Text) -> str:
    path = _text(path)
    if path.startswith("/"):
        return path
    return _text(os.getcwd() if path == "." else os.path.join(os.getcwd(), path))


def names(folder: str) -> list[str]:
    """The entries of a folder in which modules are looked for."""
    return system.names(_absolute(folder or "."))
