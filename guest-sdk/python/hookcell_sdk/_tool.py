"""The tool call that an event is about."""

from dataclasses import dataclass
from typing import Any

from wit_world.imports import events

from ._json import parse_object


@dataclass(frozen=True, kw_only=True)
class Call:
    """A call of one tool."""

    name: str
    """Such as `Bash`, `Edit` or `mcp__server__tool`."""
    input: dict[str, Any]
    """The tool's input, which is empty if the agent sent anything but an object."""

    def text(self, field: str) -> str:
        """One field of the input, or `""` if it is missing or not a string."""
        value = self.input.get(field)
        return value if isinstance(value, str) else ""


def tool_call(event: events.Event) -> Call | None:
    """The call with its input parsed, for the events that are about one."""
    call = getattr(event.value, "call", None)
    if not isinstance(call, events.ToolCall):
        return None
    return Call(name=call.tool_name, input=parse_object(call.tool_input))
