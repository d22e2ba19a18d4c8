"""A hook's answer."""

import json
from collections.abc import Mapping
from typing import TypeAlias

from wit_world.imports import actions

Response: TypeAlias = list[actions.Action]
"""Any action may join in, as in `deny("why") + [actions.Action_Interrupt()]`."""


def deny(reason: str) -> Response:
    """Refuses: denies the call, rejects the prompt, keeps the agent from stopping."""
    return [actions.Action_Deny(checked_text(reason))]


def ask(reason: str) -> Response:
    """Has the user confirm."""
    return [actions.Action_Ask(checked_text(reason))]


def allow(reason: str | None = None) -> Response:
    """Skips the permission prompt. Needs the effect `allow`."""
    return [actions.Action_Allow(None if reason is None else checked_text(reason))]


def context(text: str) -> Response:
    """Tells the model something."""
    return [actions.Action_AddContext(checked_text(text))]


def message(text: str) -> Response:
    """Tells the user something."""
    return [actions.Action_SystemMessage(checked_text(text))]


def update_input(tool_input: Mapping[str, object]) -> Response:
    """Replaces the tool's whole input. Needs the effect `rewrite-input`."""
    return [actions.Action_UpdateInput(json.dumps(dict(tool_input), allow_nan=False))]


def update_output(output: object) -> Response:
    """Replaces what the tool returned with any JSON value. Needs the effect `rewrite-output`."""
    return [actions.Action_UpdateToolOutput(json.dumps(output, allow_nan=False))]


def checked_text(value: object) -> str:
    """Checks here, where a mistake still has a line, what would otherwise trap on the way out."""
    if not isinstance(value, str):
        raise TypeError(f"expected a str, not {type(value).__name__}")
    # A WIT string cannot hold half a surrogate pair, which a quoted input might.
    return value.encode(errors="replace").decode()
