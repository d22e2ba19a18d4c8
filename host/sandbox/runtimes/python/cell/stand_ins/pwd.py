"""A user database of one, made from the environment."""

from typing import NamedTuple

from cell import environment, identity


class struct_passwd(NamedTuple):
    pw_name: str
    pw_passwd: str
    pw_uid: int
    pw_gid: int
    pw_gecos: str
    pw_dir: str
    pw_shell: str


def getpwuid(uid: int, /) -> struct_passwd:
    if uid != identity.USER_ID:
        raise KeyError(f"getpwuid(): uid not found: {uid}")
    home = environment.setting("HOME") or "/"
    return struct_passwd(identity.user_name(), "x", uid, uid, "", home, "/bin/sh")


def getpwnam(name: str, /) -> struct_passwd:
    if name != identity.user_name():
        raise KeyError(f"getpwnam(): name not found: {name!r}")
    return getpwuid(identity.USER_ID)


def getpwall() -> list[struct_passwd]:
    return [getpwuid(identity.USER_ID)]
