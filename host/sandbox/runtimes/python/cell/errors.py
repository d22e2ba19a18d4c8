"""Errors that read as they do on Linux, since hooks print them."""

import errno
import functools
import os
import sys
from collections.abc import Callable

_ON_LINUX = {
    errno.EPERM: 1,
    errno.ENOENT: 2,
    errno.ESRCH: 3,
    errno.EBADF: 9,
    errno.EAGAIN: 11,
    errno.EACCES: 13,
    errno.EEXIST: 17,
    errno.EXDEV: 18,
    errno.ENOTDIR: 20,
    errno.EISDIR: 21,
    errno.EINVAL: 22,
    errno.ENOTTY: 25,
    errno.ENOSPC: 28,
    errno.EROFS: 30,
    errno.ENAMETOOLONG: 36,
    errno.ENOTEMPTY: 39,
    errno.ELOOP: 40,
    errno.ENOTSUP: 95,
    errno.ENETUNREACH: 101,
    errno.ECONNREFUSED: 111,
}


class _Constant(int):
    """A constant of the `errno` module, which this tells from a number that a script has spelled out."""


class _Errno(_Constant):
    """Equals the `errno` module's constant, which is WASI's number. As a plain number, it is Linux's."""

    def __repr__(self) -> str:
        return str(self._on_linux())

    def __eq__(self, other: object) -> bool:
        return self._on_linux() == other if type(other) is int else int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = int.__hash__

    def _on_linux(self) -> int:
        return _ON_LINUX.get(int(self), int(self))


# pathlib copies the constants as it is imported.
assert "pathlib" not in sys.modules
vars(errno).update(
    {name: _Constant(code) for name, code in vars(errno).items() if type(code) is int}
)
errno.errorcode = {_Constant(code): name for code, name in errno.errorcode.items()}


def os_error(code: int, *filename: object) -> OSError:
    """The subclass of `OSError` that stands for `code`."""
    return _renumbered(OSError(int(code), os.strerror(code), *filename))


def _renumbered(error: OSError) -> OSError:
    if error.errno is not None:
        error.errno = _Errno(error.errno)
        error.args = error.errno, error.strerror
    return error


def like_linux[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Wraps a function that takes a path to WASI, so that it fails as it would on Linux."""

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        if args and args[0] == "":  # WASI takes it for the working directory.
            raise os_error(errno.ENOENT, "")
        try:
            return function(*args, **kwargs)
        except OSError as error:
            _renumbered(error)
            raise

    return wrapper
