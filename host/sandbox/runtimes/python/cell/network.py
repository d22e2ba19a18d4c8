"""The network of a machine that is offline, and a report to say why."""

import errno
import socket
from typing import Any, NoReturn, Self

from cell import host, identity
from cell.errors import os_error
from cell.patching import patch

_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0", "", None)
_EAI_AGAIN = -3


class _Socket:
    """Can be set up and closed. Any attempt to reach something with it fails."""

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        self._timeout: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def settimeout(self, timeout: float | None, /) -> None:
        self._timeout = timeout

    def gettimeout(self) -> float | None:
        return self._timeout

    def connect(self, address: object, /) -> NoReturn:
        raise _failure(address)

    def connect_ex(self, address: object, /) -> int | None:
        return _failure(address).errno

    def _fail(self, *_args: object) -> NoReturn:
        host.lacks_feature("the network")
        raise os_error(errno.ENETUNREACH)

    def _ignore(self, *_args: object) -> None:
        pass

    accept = bind = listen = recv = recvfrom = send = sendall = sendto = _fail
    close = setblocking = setsockopt = shutdown = _ignore


def install() -> None:
    patch(socket, socket=_Socket, socketpair=host.unsupported("the network"), AF_UNIX=3)
    patch(socket, getaddrinfo=_addresses, gethostbyname=_resolve)
    patch(socket, gethostbyaddr=_no_name, gethostbyname_ex=_no_name, getnameinfo=_no_name)
    patch(socket, gethostname=lambda: identity.HOST_NAME)
    patch(socket, getfqdn=lambda name="": name or identity.HOST_NAME)


def _failure(address: object) -> OSError:
    host.lacks_feature("the network")
    if not isinstance(address, tuple):
        return os_error(errno.ENOENT)  # A path, for a Unix socket.
    return os_error(errno.ECONNREFUSED if address[0] in _LOOPBACK else errno.ENETUNREACH)


def _no_name(*_args: object) -> NoReturn:
    host.lacks_feature("the network")
    raise socket.gaierror(_EAI_AGAIN, "Temporary failure in name resolution")


def _resolve(name: str | None) -> str:
    return "127.0.0.1" if name in _LOOPBACK else _no_name()


def _addresses(host: str | None, port: object, *_args: object, **_kwargs: object) -> list[Any]:
    return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (_resolve(host), port))]
