"""A group database that holds only the user's own group."""

from typing import NamedTuple

from cell import identity


class struct_group(NamedTuple):
    gr_name: str
    gr_passwd: str
    gr_gid: int
    gr_mem: list[str]


def getgrgid(id: int) -> struct_group:
    if id != identity.USER_ID:
        raise KeyError(f"getgrgid(): gid not found: {id}")
    return struct_group(identity.user_name(), "x", id, [])


def getgrnam(name: str) -> struct_group:
    if name != identity.user_name():
        raise KeyError(f"getgrnam(): name not found: {name!r}")
    return getgrgid(identity.USER_ID)


def getgrall() -> list[struct_group]:
    return [getgrgid(identity.USER_ID)]
