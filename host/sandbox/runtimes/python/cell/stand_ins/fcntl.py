"""File locks, which WASI lacks, on the host's. A lock is on the whole file.

Closing a file object tells nobody, so its lock lasts until the next is taken or the script ends.
"""

import errno
import os
from typing import NoReturn, Protocol

from cell import files, host
from cell.errors import os_error

LOCK_SH, LOCK_EX, LOCK_NB, LOCK_UN = 1, 2, 4, 8
F_GETFD, F_SETFD, F_GETFL, F_SETFL = 1, 2, 3, 4
FD_CLOEXEC = 1


_locked: set[int] = set()


class _File(Protocol):
    def fileno(self) -> int: ...


def flock(fd: int | _File, operation: int, /) -> None:
    descriptor = _check_open(fd)
    for other in list(_locked):
        if (reference := files.paths[other][1]) and getattr(reference(), "closed", True):
            _release(other)
    if descriptor not in files.paths:
        host.lacks_feature("a lock on a file that was not opened by its path")
        raise os_error(errno.ENOTSUP)
    path, reference = files.paths[descriptor]
    if operation & LOCK_UN:
        # Natively, too, a script means to have written by now, and usually gets away with it.
        if reference and (file := reference()):
            file.flush()
        _release(descriptor)
    elif host.lock(path, bool(operation & LOCK_EX), not operation & LOCK_NB):
        _locked.add(descriptor)
    else:
        raise os_error(errno.EAGAIN)


def lockf(fd: int | _File, cmd: int, len: int = 0, start: int = 0, whence: int = 0, /) -> None:
    flock(fd, cmd)


def fcntl(fd: int | _File, cmd: int, arg: object = 0, /) -> int:
    """No flag is ever set. Input is all there from the start, so none need be."""
    _check_open(fd)
    return 0


def ioctl(fd: int | _File, *_args: object) -> NoReturn:
    raise os_error(errno.ENOTTY)


def _check_open(file: int | _File) -> int:
    descriptor = file if isinstance(file, int) else file.fileno()
    os.fstat(descriptor)
    return descriptor


def _release(descriptor: int) -> None:
    if descriptor in _locked:
        _locked.remove(descriptor)
        host.unlock(files.paths[descriptor][0])


files.on_release.append(_release)
