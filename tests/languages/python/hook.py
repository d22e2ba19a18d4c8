"""Does what the tool's input says, and denies with the result. ../capabilities.rs lists the verbs."""

import os
from pathlib import Path

from hookcell_sdk import (
    Context,
    Event,
    Response,
    RunError,
    deny,
    hook,
    http,
    run,
    state_dir,
    tool_call,
)


@hook
def probe(ctx: Context, event: Event) -> Response:
    call = tool_call(event)
    assert call
    try:
        result = perform(call.text("verb"), call.text("target"), call.text("text"))
        return deny(f"ok:{result}")
    except (KeyError, OSError, RunError, ValueError) as error:
        return deny(f"failed:{error}")


def perform(verb: str, target: str, text: str) -> str:
    path = state_dir() / target if verb in ("keep", "recall") else Path(target)
    match verb:
        case "read" | "recall":
            return path.read_text(encoding="utf-8")
        case "write" | "keep":
            path.write_text(text, encoding="utf-8")
            return ""
        case "env":
            return os.environ[target]
        case "get":
            return describe(http.get(target))
        case "post":
            return describe(http.post_json(target, text))
        case "run":
            return run([target], text.encode()).stdout.decode()
    raise NotImplementedError(verb)


def describe(reply: http.Reply) -> str:
    header = dict(reply.headers)["x-probe"]
    return f"{reply.status} {header.decode()} {reply.body.decode()}"
