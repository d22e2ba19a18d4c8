"""What a hook can ask the host for."""

import json
import os
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import Any

from componentize_py_types import Err
from wit_world.imports import config as host_config
from wit_world.imports import programs, user
from wit_world.imports import raw_event as host_event

from ._json import parse_object

building = False


class _HostError(Exception):
    def __init__(self, case: Enum) -> None:
        self.reason: str = case.name.lower().replace("_", "-")
        super().__init__(self.reason)


class AskError(_HostError):
    """There is no answer. `reason` is `denied`, `unavailable` or `dismissed`."""


class RunError(_HostError):
    """A program gave no output. `reason` is `denied`, `not-found` or `failed`."""


def config(default: Any = None) -> Any:
    """The `config` value of the hook's entry, parsed, or `default` if it has none."""
    need_host()
    text = host_config.get()
    return default if text is None else json.loads(text)


def raw_event() -> dict[str, Any]:
    """The whole event, parsed, with the fields that the typed one has no name for."""
    need_host()
    return parse_object(host_event.get())


def ask_user(message: str, options: Sequence[str] = ()) -> str:
    """Asks the user, and waits. With no `options`, any text will do.

    Needs the effect `ask-user`. Raises `AskError`.
    """
    need_host()
    try:
        return user.ask(message, _strings("options", options))
    except Err as error:
        raise AskError(error.value) from None


def run(argv: Sequence[str], stdin: bytes = b"") -> programs.Output:
    """Runs a native program, with no shell, and waits. A non-zero exit is not an error.

    Needs a matching `exec` pattern. Raises `RunError`.
    """
    need_host()
    try:
        return programs.run(_strings("argv", argv), bytes(stdin))
    except Err as error:
        raise RunError(error.value) from None


def project_dir() -> Path:
    """The project's real path. With `read` and `write` grants, files below it can be opened."""
    need_host()
    return Path(os.environ["CLAUDE_PROJECT_DIR"])


def state_dir() -> Path:
    """A folder that only this hook sees, and that outlasts the call. It needs no grant."""
    need_host()
    return Path(os.environ["HOOKCELL_STATE_DIR"])


def need_host() -> None:
    """Refuses a call that top-level code makes, since the build has no host to answer it."""
    if building:
        raise RuntimeError("top-level code runs at build time; make this call inside the hook")


def _strings(name: str, values: Sequence[str]) -> list[str]:
    if isinstance(values, str) or not all(isinstance(value, str) for value in values):
        raise TypeError(f"{name} must be a list of strings")
    return list(values)
