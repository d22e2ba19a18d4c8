"""A client of `hookcell serve`, for Python 3.11 or later. It needs only the standard library.

python3 examples/clients/client.py hookcell . --settings examples/clients/hooks.json
"""

import asyncio
import contextlib
import itertools
import json
import os
import sys
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any, Self

Json = dict[str, Any]
Listener = Callable[[Json], None]

CANCELLED = -32800


class RpcError(Exception):
    """The host answered with an error."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Call:
    """A request in flight. If `result` raises, no hook has approved: block a guarded action."""

    id: int
    result: asyncio.Future[Json]
    on_progress: Listener | None


class Client:
    """JSON-RPC on the host's stdin and stdout. Any number of calls may be in flight."""

    @classmethod
    @contextlib.asynccontextmanager
    async def start(
        cls, hookcell: str, *flags: str, on_background: Listener | None = None
    ) -> AsyncIterator[Self]:
        """Runs the host. Leaving the block waits for its calls and background hooks."""
        pipe = asyncio.subprocess.PIPE
        # A report can be as long as its event, far beyond asyncio's usual limit on a line.
        host = await asyncio.create_subprocess_exec(
            hookcell, "serve", *flags, stdin=pipe, stdout=pipe, limit=sys.maxsize
        )
        assert host.stdin and host.stdout
        client = cls(host.stdout, host.stdin, on_background)
        try:
            yield client
        finally:
            host.stdin.close()
            await client._reading
            await host.wait()

    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        on_background: Listener | None = None,
    ) -> None:
        self._writer = writer
        self._on_background = on_background
        self._ids = itertools.count(1)
        self._calls: dict[int, Call] = {}
        self._reading = asyncio.create_task(self._read(reader))

    def dispatch(self, event: Json, on_progress: Listener | None = None) -> Call:
        """Runs an event's hooks. The result is the report of `hookcell run --json`."""
        params = {"event": event, "progress": on_progress is not None}
        return self.request("dispatch", params, on_progress)

    def cancel(self, call: Call) -> None:
        """Ends a call with the error `CANCELLED`, unless it has been answered."""
        self._send({"method": "cancel", "params": {"id": call.id}})

    def request(
        self, method: str, params: Json, on_progress: Listener | None = None
    ) -> Call:
        if self._reading.done() or self._writer.is_closing():
            raise ConnectionError("hookcell has exited")
        result = asyncio.get_running_loop().create_future()
        call = Call(next(self._ids), result, on_progress)
        self._send({"id": call.id, "method": method, "params": params})
        self._calls[call.id] = call
        return call

    def _send(self, message: Json) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, allow_nan=False) + "\n"
        self._writer.write(line.encode())

    async def _read(self, reader: asyncio.StreamReader) -> None:
        try:
            async for line in reader:
                if line.endswith(b"\n"):
                    self._receive(json.loads(line))
        finally:
            for call in self._calls.values():
                if not call.result.done():
                    call.result.set_exception(ConnectionError("hookcell has exited"))

    def _receive(self, message: Json) -> None:
        match message:
            case {"method": "progress", "params": params}:
                if (call := self._calls.get(params["id"])) and call.on_progress:
                    call.on_progress(params)
            case {"method": "background", "params": params}:
                if self._on_background:
                    self._on_background(params)
            case {"id": None, "error": error}:
                # The host could not read a request, so any call may be the one that was lost.
                for id in list(self._calls):
                    self._receive({"id": id, "error": error})
            case {"id": id}:
                call = self._calls.pop(id, None)
                if not call or call.result.done():
                    return
                if error := message.get("error"):
                    call.result.set_exception(RpcError(error["code"], error["message"]))
                else:
                    call.result.set_result(message["result"])


def show_progress(label: str, progress: Json) -> None:
    if hook := progress.get("started"):
        print(f"{label}: started {hook['status_message'] or hook['id']}")
    elif hook := progress.get("finished"):
        print(f"{label}: finished with {hook['status']}")


def show_background(result: Json) -> None:
    for text in result["additional_context"] + result["system_messages"]:
        print(f"background {result['event']}: {text}")
    if result["rewake"]:
        print(f"background {result['event']}: wake the model with {result['rewake']}")


async def main(hookcell: str, project: str, *flags: str) -> None:
    project = os.path.abspath(project)

    def event(name: str, **fields: object) -> Json:
        common = {"session_id": "example", "transcript_path": "", "cwd": project}
        return {"hook_event_name": name, **common, **fields}

    def bash(name: str, command: str, **fields: object) -> Json:
        return event(name, tool_name="Bash", tool_input={"command": command}, **fields)

    async with Client.start(
        hookcell, "--project", project, *flags, on_background=show_background
    ) as client:

        async def ask(command: str) -> None:
            call = client.dispatch(
                bash("PreToolUse", command),
                lambda progress: show_progress(command, progress),
            )
            report = await call.result
            reason = f" ({report['reason']})" if report["reason"] else ""
            print(f"{command}: decision {report['decision']}{reason}")

        # Two events at once.
        await asyncio.gather(ask("git push --force"), ask("git status"))

        # A call that is cancelled as soon as a hook starts.
        def interrupt(progress: Json) -> None:
            if "started" in progress:
                show_progress("stop", progress)
                client.cancel(stop)

        stop = client.dispatch(event("Stop", stop_hook_active=False), interrupt)
        try:
            print(f"stop: decision {(await stop.result)['decision']}")
        except RpcError as error:
            if error.code != CANCELLED:
                raise
            print("stop: cancelled")

        # Background hooks report after their event has been answered.
        done = bash("PostToolUse", "git status", tool_response={"stdout": ""})
        await client.dispatch(done).result


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit("usage: client.py HOOKCELL PROJECT [SERVE FLAG...]")
    try:
        asyncio.run(main(*sys.argv[1:]))
    except (OSError, RpcError) as failure:
        sys.exit(f"error: {failure}")
