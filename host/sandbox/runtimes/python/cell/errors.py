"""Errors that read as they do on Linux, since hooks print them."""

import errno
import functools
import os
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


class _Errno(int):
    """Equals WASI's number, as the `errno` module's constants do, and prints as Linux's."""

    def __repr__(self) -> str:
        return str(_ON_LINUX.get(self, int(self)))


def os_error(code: int, *filename: object) -> OSError:
    """The subclass of `OSError` that stands for `code`."""
    return OSError(_Errno(code), os.strerror(code), *filename)


def like_linux[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Wraps a function that takes a path to WASI, so that it fails as it would on Linux."""

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        if args and args[0] == "":  # WASI takes it for the working directory.
            raise os_error(errno.ENOENT, "")
        try:
            return function(*args, **kwargs)
        except OSError as error:
            if error.errno is not None:
                error.errno = _Errno(error.errno)
                error.args = error.errno, error.strerror
            raise

    return wrapper
