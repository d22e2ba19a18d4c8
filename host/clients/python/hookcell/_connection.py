"""JSON-RPC on the host's stdin and stdout, with any number of calls in flight."""

import asyncio
import itertools
import json
from collections.abc import Callable
from typing import Any, NamedTuple

from ._types import Background, Json, Progress

OnProgress = Callable[[Progress], object]
OnBackground = Callable[[Background], object]

REFUSED = -32001
"""The code of a refusal that a hook's JSON cannot express."""


class RpcError(Exception):
    """The host answered with an error."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Call(NamedTuple):
    result: asyncio.Future[Any]
    on_progress: OnProgress | None


class Connection:
    def __init__(
        self, host: asyncio.subprocess.Process, on_background: OnBackground | None
    ) -> None:
        assert host.stdin and host.stdout
        self._host = host
        self._stdin = host.stdin
        self._on_background = on_background
        self._ids = itertools.count(1)
        self._calls: dict[int, Call] = {}
        self._loop = asyncio.get_running_loop()
        self._reading = self._loop.create_task(self._read(host.stdout))

    async def call(
        self, method: str, params: Json, on_progress: OnProgress | None = None
    ) -> Any:
        if self._reading.done() or self._stdin.is_closing():
            raise ConnectionError("hookcell has exited")
        id, result = next(self._ids), self._loop.create_future()
        if on_progress:
            params = {**params, "progress": True}
        self._send({"id": id, "method": method, "params": params})
        self._calls[id] = Call(result, on_progress)
        try:
            return await result
        except asyncio.CancelledError:
            self._send({"method": "cancel", "params": {"id": id}})
            raise
        finally:
            del self._calls[id]

    async def close(self) -> None:
        self._stdin.close()
        await self._reading
        await self._host.wait()

    def _send(self, message: Json) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, allow_nan=False) + "\n"
        self._stdin.write(line.encode())

    async def _read(self, stdout: asyncio.StreamReader) -> None:
        try:
            async for line in stdout:
                try:
                    self._receive(json.loads(line))
                except ValueError:
                    self._fail_all(ConnectionError("hookcell's answer is not JSON"))
        finally:
            self._fail_all(ConnectionError("hookcell has exited"))

    def _receive(self, message: Json) -> None:
        # The loop calls the listeners, so that one which raises does not end the reading.
        match message:
            case {"method": "progress", "params": params}:
                if (call := self._calls.get(params["id"])) and call.on_progress:
                    self._loop.call_soon(call.on_progress, params)
            case {"method": "background", "params": params} if self._on_background:
                self._loop.call_soon(self._on_background, params)
            case {"id": None, "error": error}:
                # The host could not read a request, so any call may be the one that was lost.
                self._fail_all(RpcError(error["code"], error["message"]))
            case {"id": id} if (call := self._calls.get(id)) and not call.result.done():
                if error := message.get("error"):
                    call.result.set_exception(RpcError(error["code"], error["message"]))
                else:
                    call.result.set_result(message["result"])

    def _fail_all(self, error: Exception) -> None:
        for call in self._calls.values():
            if not call.result.done():
                call.result.set_exception(error)
