"""HTTP requests, for a hook with the `net` capability: `from hookcell_sdk import http`.

The build needs the import of `wasi:http` in wit/python.wit.
"""

import json
import re
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from componentize_py_types import Err, Ok

from ._host import need_host
from ._response import checked_text

try:
    from wit_world.imports import outgoing_handler, streams, types
except ImportError:
    raise ImportError(
        "hookcell_sdk.http needs `wasi:http`; uncomment its import in wit/python.wit"
    ) from None

__all__ = ["HttpError", "Reply", "get", "post_json", "request"]

_URL = re.compile(r"(\w+)://([^/?#]+)/?([^#]*)")
_CHUNK = 1 << 16


@dataclass(frozen=True, kw_only=True)
class Reply:
    """A whole response. Redirects are not followed, and no status is an error."""

    status: int
    headers: list[tuple[str, bytes]]
    """The names are in lower case."""
    body: bytes


class HttpError(OSError):
    """There is no response.

    `reason` is WASI's word for the cause, such as `http-request-denied`, `connection-refused`
    or `invalid-syntax`.
    """

    def __init__(self, what: str, reason: str) -> None:
        self.reason = reason
        super().__init__(f"{what}: {reason}")


def get(url: str) -> Reply:
    """Fetches a URL. Raises `HttpError`."""
    return request("GET", url)


def post_json(url: str, body: object) -> Reply:
    """Posts JSON to a URL. Raises `HttpError`."""
    text = json.dumps(body, allow_nan=False)
    return request("POST", url, {"content-type": "application/json"}, text.encode())


def request(
    method: str, url: str, headers: Mapping[str, str] | None = None, body: bytes = b""
) -> Reply:
    """Sends any request, and waits for the response. Raises `HttpError`."""
    need_host()
    parts = _URL.match(checked_text(url))
    if not parts:
        raise ValueError(f'expected a URL such as "https://example.com/", not {url!r}')
    scheme, authority, path = parts.groups()
    fields = [
        (checked_text(name), checked_text(value).encode())
        for name, value in (headers or {}).items()
    ]
    content = memoryview(body).cast("B")
    try:
        outgoing = types.OutgoingRequest(types.Fields.from_list(fields))
        outgoing.set_method(types.Method_Other(checked_text(method)))
        outgoing.set_scheme(types.Scheme_Other(scheme))
        outgoing.set_authority(authority)
        outgoing.set_path_with_query(f"/{path}")
        with _send(outgoing, content) as response:
            return _read(response)
    except Err as error:
        # The rest of a URL may hold a secret.
        what = f"cannot {method} {scheme}://{authority.rpartition('@')[2]}"
        raise HttpError(what, _reason(error.value)) from None


def _send(outgoing: types.OutgoingRequest, content: memoryview) -> types.IncomingResponse:
    body = outgoing.body()
    with outgoing_handler.handle(outgoing, None) as pending:
        # A body that is dropped unfinished fails the request, and the response says why.
        with suppress(Err):
            _write(body, content)
        with pending.subscribe() as ready:
            ready.block()
        result = pending.get()
    assert isinstance(result, Ok), "the response is ready, and nothing else has taken it"
    if isinstance(result.value, Err):
        raise result.value
    return result.value.value


def _write(body: types.OutgoingBody, content: memoryview) -> None:
    with ExitStack() as unfinished, unfinished.enter_context(body).write() as stream:
        while content:
            room = stream.check_write()
            stream.write(bytes(content[:room]))
            stream.blocking_flush()
            content = content[room:]
        unfinished.pop_all()
    types.OutgoingBody.finish(body, None)


def _read(response: types.IncomingResponse) -> Reply:
    content = bytearray()
    with response.headers() as headers, response.consume() as body, body.stream() as stream:
        try:
            while True:
                content += stream.blocking_read(_CHUNK)
        except Err as error:
            if not isinstance(error.value, streams.StreamError_Closed):
                raise
        return Reply(status=response.status(), headers=headers.entries(), body=bytes(content))


def _reason(case: object) -> str:
    """`ErrorCode_HttpRequestDenied` as `http-request-denied`. A setter's error has no case."""
    words = re.findall("[A-Z][a-z]*", type(case).__name__.partition("_")[2])
    return "-".join(words).lower() or "invalid-syntax"
