"""File locks, which WASI lacks. Every lock is granted at once and excludes nobody."""

import errno
import os
from typing import NoReturn, Protocol

from cell.errors import os_error

LOCK_SH, LOCK_EX, LOCK_NB, LOCK_UN = 1, 2, 4, 8
F_GETFD, F_SETFD, F_GETFL, F_SETFL = 1, 2, 3, 4
FD_CLOEXEC = 1


class _File(Protocol):
    def fileno(self) -> int: ...


def flock(fd: int | _File, operation: int, /) -> None:
    _check_open(fd)


def lockf(fd: int | _File, cmd: int, len: int = 0, start: int = 0, whence: int = 0, /) -> None:
    _check_open(fd)


def fcntl(fd: int | _File, cmd: int, arg: object = 0, /) -> int:
    """No flag is ever set. Input is all there from the start, so none need be."""
    _check_open(fd)
    return 0


def ioctl(fd: int | _File, *_args: object) -> NoReturn:
    raise os_error(errno.ENOTTY)


def _check_open(file: int | _File) -> None:
    os.fstat(file if isinstance(file, int) else file.fileno())
