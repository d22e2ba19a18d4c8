"""The functions of `os` and `shutil` that find, start and signal programs."""

import errno
import os
import shutil
from collections.abc import Mapping, Sequence
from typing import NoReturn

from cell import clocks, exits, host, identity
from cell.errors import os_error
from cell.patching import patch
from cell.popen import Popen

# Without these a script would get an `AttributeError`, and might swallow it unreported.
_UNSUPPORTED = (
    *("fork", "forkpty", "getloadavg", "getpgid", "mkfifo", "openpty", "pipe", "statvfs"),
    *("posix_spawn", "posix_spawnp", "spawnl", "spawnlp", "spawnv", "spawnvp", "wait", "waitpid"),
    *("dup", "dup2"),
)


def install() -> None:
    patch(os, system=_system, execv=_exec, execve=_exec, execvp=_exec, execvpe=_exec)
    patch(os, kill=_kill, killpg=_kill)
    patch(os, **{name: host.unsupported(f"os.{name}") for name in _UNSUPPORTED})
    patch(os, setsid=lambda: None, setpgrp=lambda: None, nice=lambda _: 0)
    patch(os, WIFEXITED=lambda _: True, WIFSIGNALED=lambda _: False)
    patch(os, WEXITSTATUS=_exit_code, waitstatus_to_exitcode=_exit_code)
    patch(shutil, which=_which)


def _system(command: host.Text) -> int:
    return (Popen(command, shell=True).wait() or 0) << 8


def _exit_code(status: int) -> int:
    return status >> 8


def _exec(
    file: host.Text, args: Sequence[host.Text], env: Mapping[str, str] | None = None
) -> NoReturn:
    exits.at_once(Popen(args, executable=file, env=env).wait() or 0)


def _kill(pid: int, number: int, /) -> None:
    if pid == identity.process_id():
        if number:
            clocks.deliver(number)
    elif number or pid != os.getppid():
        host.lacks_feature("other processes")
        raise os_error(errno.ESRCH)


def _which(cmd: host.Text, mode: int = os.X_OK, path: str | None = None) -> str | None:
    """Looks only in the project's own folders on `path`, since the host decides where other programs come from."""
    name = os.fsdecode(cmd)
    folders = os.get_exec_path() if path is None else os.fsdecode(path).split(os.pathsep)
    own = [os.path.join(folder, name) for folder in folders if folder.endswith((".bin", "env/bin"))]
    for candidate in [name] if "/" in name else own:
        if os.path.isfile(candidate) and os.access(candidate, mode):
            return candidate
    return host.which(name)
