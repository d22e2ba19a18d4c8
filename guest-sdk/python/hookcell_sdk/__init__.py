"""Write hookcell hooks in Python.

A hook is one function in `hook.py`:

    from hookcell_sdk import Context, Event, Response, deny, hook, tool_call

    @hook
    def guard(ctx: Context, event: Event) -> Response:
        call = tool_call(event)
        if call and call.text("file_path").endswith(".lock"):
            return deny("lock files are generated")
        return []

It answers with a list of actions, so answers combine with `+`. The modules `events` and
`actions` are generated from the WIT contract by `hookcell build`.
For requests, see `hookcell_sdk.http`.
"""

from wit_world.imports import actions, events
from wit_world.imports.events import Context, Event
from wit_world.imports.programs import Output

from ._hook import hook
from ._host import AskError, RunError, ask_user, config, project_dir, raw_event, run, state_dir
from ._response import Response, allow, ask, context, deny, message, update_input, update_output
from ._tool import Call, tool_call

__all__ = [
    "AskError",
    "Call",
    "Context",
    "Event",
    "Output",
    "Response",
    "RunError",
    "actions",
    "allow",
    "ask",
    "ask_user",
    "config",
    "context",
    "deny",
    "events",
    "hook",
    "message",
    "project_dir",
    "raw_event",
    "run",
    "state_dir",
    "tool_call",
    "update_input",
    "update_output",
]
