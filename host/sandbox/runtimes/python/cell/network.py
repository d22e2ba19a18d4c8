"""Sockets that carry HTTP, which the host sends to granted origins. Anything else is reported."""

import errno
import http.client
import io
import socket
from typing import Any, NoReturn, Self

from wit_world.imports.system import Request

from cell import frames, host, identity
from cell.errors import os_error
from cell.patching import patch

_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0", "", None)
_EAI_AGAIN = -3


class _Socket:
    """Gathers what `http.client` sends, and has the host make that request when it reads."""

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        self.scheme = "http"
        self._timeout: float | None = None
        self._peer = ""
        self._sent = io.BytesIO()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def settimeout(self, timeout: float | None, /) -> None:
        self._timeout = timeout

    def gettimeout(self) -> float | None:
        return self._timeout

    def connect(self, address: object, /) -> None:
        if not (isinstance(address, tuple) and frames.is_within("http.client")):
            raise _failure(address)
        name, port = address[:2]
        self._peer = f"[{name}]:{port}" if ":" in name else f"{name}:{port}"

    def sendall(self, data: bytes, _flags: int = 0, /) -> None:
        if not self._peer:
            self._fail()
        self._sent.write(data)

    def makefile(self, *_args: object, **_kwargs: object) -> io.BufferedReader:
        sent, self._sent = io.BytesIO(self._sent.getvalue()), io.BytesIO()
        method, target, _ = sent.readline().decode("latin-1").split(" ")
        headers = http.client.parse_headers(sent)
        body = _unchunked(sent) if "transfer-encoding" in headers else sent.read()
        timeout = None if self._timeout is None else min(int(self._timeout * 1000), 1 << 31)
        url = f"{self.scheme}://{self._peer}{target}"
        reply = host.send(Request(method, url, headers.items(), body, timeout))
        lines = [f"HTTP/1.1 {reply.status} {reply.reason}", *map(": ".join, reply.headers), "", ""]
        return io.BufferedReader(io.BytesIO("\r\n".join(lines).encode() + reply.body))

    def connect_ex(self, address: object, /) -> int | None:
        return _failure(address).errno

    def _fail(self, *_args: object) -> NoReturn:
        host.lacks_feature("sockets")
        raise os_error(errno.ENETUNREACH)

    def _ignore(self, *_args: object) -> None:
        pass

    accept = bind = listen = recv = recvfrom = send = sendto = _fail
    close = setblocking = setsockopt = shutdown = _ignore


def install() -> None:
    patch(socket, socket=_Socket, socketpair=host.unsupported("sockets"), AF_UNIX=3)
    patch(socket, getaddrinfo=_addresses, gethostbyname=_resolve)
    patch(socket, gethostbyaddr=_no_name, gethostbyname_ex=_no_name, getnameinfo=_no_name)
    patch(socket, gethostname=lambda: identity.HOST_NAME)
    patch(socket, getfqdn=lambda name="": name or identity.HOST_NAME)


def _unchunked(sent: io.BytesIO) -> bytes:
    sizes = iter(lambda: int(sent.readline(), 16), 0)
    return b"".join(sent.read(size + 2)[:size] for size in sizes)


def _failure(address: object) -> OSError:
    host.lacks_feature("sockets")
    if not isinstance(address, tuple):
        return os_error(errno.ENOENT)  # A path, for a Unix socket.
    return os_error(errno.ECONNREFUSED if address[0] in _LOOPBACK else errno.ENETUNREACH)


def _no_name(*_args: object) -> NoReturn:
    host.lacks_feature("sockets")
    raise socket.gaierror(_EAI_AGAIN, "Temporary failure in name resolution")


def _resolve(name: str | None) -> str:
    return "127.0.0.1" if name in _LOOPBACK else _no_name()


def _addresses(host: str | None, port: object, *_args: object, **_kwargs: object) -> list[Any]:
    name = host if frames.is_within("http.client") else _resolve(host)
    return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (name, port))]
