"""What scripts expect of files and WASI lacks: device names, permission bits and owners."""

import builtins
import errno
import io
import os
import posix
import shutil
import stat
import tempfile
import weakref
from collections.abc import Callable
from typing import IO, Any, NoReturn

from cell import appending, environment, host, identity
from cell.errors import like_linux, os_error
from cell.patching import patch

_DEVICES = {
    path: descriptor
    for descriptor, name in enumerate(("stdin", "stdout", "stderr"))
    for path in (f"/dev/{name}", f"/dev/fd/{descriptor}", f"/proc/self/fd/{descriptor}")
}
_FALLIBLE = (
    *("chdir", "link", "listdir", "mkdir", "readlink", "remove", "rename", "replace"),
    *("rmdir", "scandir", "symlink", "unlink", "utime"),
)
_STAT_TIMES = [f"st_{kind}time{unit}" for kind in "amc" for unit in ("", "_ns")]

_wasi_open = io.open

written: weakref.WeakSet[IO[Any]] = weakref.WeakSet()
"""Files open for writing. The interpreter is never finalised, so nothing else flushes them."""

paths: dict[int, tuple[str, weakref.ref[IO[Any]] | None]] = {}
"""The absolute path of each descriptor, with its file object if it has one."""

on_release: list[Callable[[int], None]] = []
"""Each is told of a descriptor that `os.close` has closed, or whose number is in use again."""


def install() -> None:
    patch(builtins, open=_open)
    patch(io, open=_open)
    patch(os, **{name: like_linux(getattr(os, name)) for name in _FALLIBLE})
    patch(os, open=_open_descriptor, close=_close)
    patch(os, stat=_stat, lstat=_lstat, fstat=_fstat, access=_access)
    patch(os, chmod=_leave_as_is, chown=_leave_as_is, fchmod=_leave_as_is, umask=lambda _: 0o022)
    patch(os, get_terminal_size=_not_a_terminal, set_blocking=_leave_as_is)
    patch(tempfile, _get_default_tempdir=_temporary_folder, tempdir=None)
    patch(shutil, disk_usage=host.unsupported("disk usage"))
    os.supports_follow_symlinks.add(os.stat)


@like_linux
def _open(file: int | host.Text, mode: str = "r", *args: Any, **kwargs: Any) -> IO[Any]:
    if not isinstance(file, int) and (device := _DEVICES.get(os.fsdecode(file))) is not None:
        file, mode, kwargs["closefd"] = device, mode.replace("a", "w"), False
    if "a" in mode and "+" in mode and not isinstance(file, int):
        opened = appending.open_for_update(file, mode, *args, **kwargs)
    else:
        opened = _wasi_open(file, mode, *args, **kwargs)
    if opened.writable():
        written.add(opened)
    if not isinstance(file, int):
        _note(opened.fileno(), file)
    if known := paths.get(opened.fileno()):
        paths[opened.fileno()] = known[0], weakref.ref(opened)
    return opened


def _note(descriptor: int, path: host.Text | None) -> None:
    for listener in on_release:
        listener(descriptor)
    paths.pop(descriptor, None)
    if path is not None:
        paths[descriptor] = os.path.abspath(os.fsdecode(path)), None


@like_linux
def _open_descriptor(
    path: host.Text, flags: int, mode: int = 0o777, *, dir_fd: int | None = None
) -> int:
    descriptor = posix.open(path, flags, mode, dir_fd=dir_fd)
    _note(descriptor, path if dir_fd is None else None)
    return descriptor


def _close(descriptor: int, /) -> None:
    posix.close(descriptor)
    _note(descriptor, None)


@like_linux
def _stat(
    path: int | host.Text, *, dir_fd: int | None = None, follow_symlinks: bool = True
) -> os.stat_result:
    if isinstance(path, int):
        return _fstat(path)
    if path in _DEVICES:
        return _fstat(_DEVICES[os.fsdecode(path)])
    found = posix.stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks)
    if stat.S_ISLNK(found.st_mode):
        return _with_mode(found, 0o777)
    bits = host.mode(path) if dir_fd is None else None
    return _with_mode(found, 0o644 if bits is None else stat.S_IMODE(bits))


def _lstat(path: host.Text, *, dir_fd: int | None = None) -> os.stat_result:
    return _stat(path, dir_fd=dir_fd, follow_symlinks=False)


def _fstat(descriptor: int) -> os.stat_result:
    found = posix.fstat(descriptor)
    return _with_mode(found, 0o644 if found.st_mode else stat.S_IFIFO | 0o600)


def _with_mode(found: os.stat_result, bits: int) -> os.stat_result:
    fields = (found.st_mode | bits, *found[1:4], identity.USER_ID, identity.USER_ID, *found[6:])
    extras = {name: getattr(found, name) for name in _STAT_TIMES}
    extras.update(st_blksize=4096, st_blocks=-(-found.st_size // 512))
    return os.stat_result(fields, extras)


def _access(path: host.Text, mode: int, **_options: object) -> bool:
    try:
        owner_may = _stat(path).st_mode >> 6
    except OSError:
        return False
    return owner_may & mode == mode


def _leave_as_is(path: int | host.Text, *_args: object, **_options: object) -> None:
    """Changes nothing, but fails as the real call would if there is no such file."""
    _stat(path)


def _not_a_terminal(_descriptor: int = 1, /) -> NoReturn:
    raise os_error(errno.ENOTTY)


def _temporary_folder() -> str:
    """As `tempfile` would choose, without the file that it writes to test the folder."""
    for name in ("TMPDIR", "TEMP", "TMP"):
        if (folder := environment.setting(name)) and os.path.isdir(folder):
            return os.path.abspath(folder)
    return "/tmp"
