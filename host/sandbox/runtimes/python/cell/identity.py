"""Who and where a script is told that it is: an ordinary user's process on Linux."""

import functools
import os
import platform
import random
import sys
import sysconfig
import uuid

from cell import environment
from cell.patching import patch

USER_ID = 1000
HOST_NAME = "localhost"
EXECUTABLE = "/usr/bin/python3"

# Scripts key their state on the parent, which is the same agent from one call to the next.
_PARENT_ID = 1000


def install() -> None:
    patch(sys, executable=EXECUTABLE, _base_executable=EXECUTABLE)
    patch(sys, prefix="/usr", exec_prefix="/usr", base_prefix="/usr", base_exec_prefix="/usr")
    sysconfig.get_config_vars()  # Its data is filed under the true platform.
    patch(sys, platform="linux")
    uname = os.uname_result(("Linux", HOST_NAME, "6.0.0", "#1", "wasm32"))
    patch(os, uname=lambda: uname, getlogin=user_name, getppid=lambda: _PARENT_ID)
    patch(os, getpid=process_id, getpgrp=process_id, getgroups=lambda: [USER_ID])
    patch(os, **dict.fromkeys(("getuid", "geteuid", "getgid", "getegid"), lambda: USER_ID))
    patch(os, cpu_count=lambda: 1, process_cpu_count=lambda: 1)
    patch(uuid, _GETTERS=[])  # They run programs to find a hardware address.
    patch(platform, _uname_cache=None, libc_ver=lambda *_args, **_kwargs: ("", ""))


@functools.cache
def process_id() -> int:
    """Differs from run to run, because scripts name temporary files after it."""
    return random.SystemRandom().randrange(_PARENT_ID + 1, 1 << 22)


def user_name() -> str:
    return environment.setting("USER") or environment.setting("LOGNAME") or "user"
