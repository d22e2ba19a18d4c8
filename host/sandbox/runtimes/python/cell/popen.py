"""`subprocess.Popen` on a host that runs each program to its end.

A child runs when it is started or, if its input is a pipe, when all the input is there.
The rest of `subprocess`, and `os.popen`, are written in terms of this class.
"""

import contextlib
import errno
import io
import os
import subprocess
import time
from collections.abc import Buffer, Callable, Mapping, Sequence
from subprocess import DEVNULL, PIPE, STDOUT
from types import GenericAlias
from typing import IO, Any, Self

from cell import host, identity, streams
from cell.errors import os_error
from cell.patching import patch

type Redirect = int | IO[Any] | None

_waiting: list[Popen] = []


class _Input(io.BytesIO):
    """The pipe to a child, which starts the child when it is closed."""

    def __init__(self, on_close: Callable[[bytes], None]) -> None:
        super().__init__()
        self._on_close = on_close

    def close(self) -> None:
        if not self.closed:
            data = self.getvalue()
            super().close()
            self._on_close(data)


class _Output(io.RawIOBase):
    """The pipe from a child, which starts the child when it is read."""

    def __init__(self, on_read: Callable[[], object]) -> None:
        self._on_read = on_read
        self.data = io.BytesIO()

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        host.lacks_feature("the descriptor of a pipe")
        return super().fileno()

    def readinto(self, buffer: Buffer, /) -> int:
        self._on_read()
        return self.data.readinto(buffer)


class Popen:
    """Takes the arguments of the real class, and ignores those about sessions and descriptors."""

    def __init__(
        self,
        args: host.Text | Sequence[host.Text],
        bufsize: int = -1,
        executable: host.Text | None = None,
        stdin: Redirect = None,
        stdout: Redirect = None,
        stderr: Redirect = None,
        *,
        shell: bool = False,
        cwd: host.Text | None = None,
        env: Mapping[str, str] | None = None,
        universal_newlines: bool | None = None,
        text: bool | None = None,
        encoding: str | None = None,
        errors: str | None = None,
        **_ignored: object,
    ) -> None:
        if cwd is not None and not os.path.isdir(cwd):
            raise os_error(errno.ENOTDIR if os.path.exists(cwd) else errno.ENOENT, cwd)
        self.args = args
        self.pid = identity.process_id() + 1
        self.returncode: int | None = None
        self.encoding, self.errors = encoding, errors
        self.text_mode = bool(text or universal_newlines or encoding or errors)
        self._argv = _argv(args, executable, shell=shell)
        self._env = dict(os.environ if env is None else env)
        self._cwd = os.path.abspath("." if cwd is None else cwd)
        self._seconds = 0.0

        self._targets = [
            _Output(self._need_output) if target == PIPE else _descriptor(target, inherited)
            for inherited, target in ((1, stdout), (2, stderr))
        ]
        self.stdout, self.stderr = (
            self._wrap(io.BufferedReader(target)) if isinstance(target, _Output) else None
            for target in self._targets
        )
        self.stdin = self._wrap(_Input(self._run)) if stdin == PIPE else None
        _waiting.append(self)
        if not self.stdin:
            self._run(_read_all(stdin))

    def __class_getitem__(cls, item: object) -> GenericAlias:
        return GenericAlias(cls, item)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.wait()
        for pipe in filter(None, (self.stdout, self.stderr)):
            pipe.close()

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        if self.stdin and input:
            self.stdin.write(input)
        self.wait(timeout)
        stdout, stderr = (
            pipe.read() if pipe and not pipe.closed else None for pipe in (self.stdout, self.stderr)
        )
        return stdout, stderr

    def wait(self, timeout: float | None = None) -> int | None:
        """The child cannot be stopped early, so a timeout is found out after the fact."""
        if self.stdin:
            self.stdin.close()
        seconds, self._seconds = self._seconds, 0.0
        if timeout is not None and seconds > timeout:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def poll(self) -> int | None:
        return self.returncode

    def send_signal(self, number: int) -> None:
        if self in _waiting:
            _waiting.remove(self)
            self.returncode = -number

    def terminate(self) -> None:
        self.send_signal(15)

    def kill(self) -> None:
        self.send_signal(9)

    def _wrap(self, pipe: io.BytesIO | io.BufferedReader[_Output]) -> IO[Any]:
        return io.TextIOWrapper(pipe, self.encoding, self.errors) if self.text_mode else pipe

    def _need_output(self) -> None:
        if self in _waiting:
            host.lacks_feature("a conversation with a running program")
            self.wait()

    def _run(self, stdin: bytes | None) -> None:
        if self not in _waiting:
            return
        _waiting.remove(self)
        started = time.monotonic()
        output = host.spawn(self._argv, self._env, self._cwd, stdin)
        self._seconds, self.returncode = time.monotonic() - started, output.code

        stdout, stderr = self._targets
        if stderr == STDOUT:
            _deliver(stdout, output.stdout + output.stderr)
        else:
            _deliver(stdout, output.stdout)
            _deliver(stderr, output.stderr)


def install() -> None:
    patch(subprocess, Popen=Popen)


def finish() -> None:
    """Runs the children whose input ends only because this process does."""
    while _waiting:
        with contextlib.suppress(OSError):  # The host has reported it.
            _waiting[0].wait()


def _argv(
    args: host.Text | Sequence[host.Text], executable: host.Text | None, *, shell: bool
) -> list[host.Text]:
    words = [args] if isinstance(args, str | bytes | os.PathLike) else list(args)
    if shell:
        words = ["sh", "-c", *words]
    return [os.fspath(word) for word in (executable or words[0], *words[1:])]


def _descriptor(target: Redirect, inherited: int) -> int:
    if target is None:
        return inherited
    return target if isinstance(target, int) else target.fileno()


def _read_all(source: Redirect) -> bytes | None:
    """A child's whole input, or `None` if it shares this process's."""
    if source == DEVNULL:
        return b""
    pipe = getattr(source, "buffer", source)
    if isinstance(pipe, io.BufferedReader) and isinstance(pipe.raw, _Output):
        return pipe.read()
    descriptor = _descriptor(source, 0)
    return io.FileIO(descriptor, closefd=False).readall() if descriptor else None


def _deliver(target: _Output | int, data: bytes) -> None:
    if isinstance(target, _Output):
        target.data = io.BytesIO(data)
    elif target != DEVNULL:
        streams.write_all(target, data)
