"""asyncio without sockets, which its own loop needs even to wake itself."""

import asyncio
import time
from typing import Any

from cell import host, threads
from cell.patching import patch
from cell.popen import Popen


class _Selector:
    """With no descriptors to watch, all that a loop can wait for is a thread or the time."""

    def select(self, timeout: float | None) -> list[object]:
        if timeout != 0 and not threads.run_next(timers=timeout is None):
            if timeout is None:
                host.lacks_feature("asynchronous input and output")
                raise RuntimeError("nothing can wake the event loop")
            time.sleep(timeout)
        return []


class _Loop(asyncio.BaseEventLoop):
    _selector = _Selector()

    def _process_events(self, _events: list[object]) -> None:
        """There never are any."""

    def _write_to_self(self) -> None:
        """The loop is never asleep while other code runs."""


class _Process:
    """`asyncio.subprocess.Process`, for a child that is given all its input at once."""

    def __init__(self, child: Popen) -> None:
        self._child = child
        self.pid, self.kill, self.terminate = child.pid, child.kill, child.terminate

    @property
    def returncode(self) -> int | None:
        return self._child.returncode

    def __getattr__(self, name: str) -> Any:
        if name in ("stdin", "stdout", "stderr"):
            host.lacks_feature("asynchronous input and output")
        raise AttributeError(name)

    async def communicate(self, input: bytes | None = None) -> tuple[Any, Any]:
        return self._child.communicate(input)

    async def wait(self) -> int | None:
        return self._child.wait()


def install() -> None:
    patch(type(asyncio.events._get_event_loop_policy()), _loop_factory=_Loop)
    for module in (asyncio, asyncio.subprocess):
        patch(module, create_subprocess_exec=_exec, create_subprocess_shell=_shell)


async def _exec(*argv: host.Text, **options: Any) -> _Process:
    return _Process(Popen(argv, **options))


async def _shell(cmd: str, **options: Any) -> _Process:
    return _Process(Popen(cmd, shell=True, **options))
