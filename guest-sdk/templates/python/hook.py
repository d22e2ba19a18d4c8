"""A hook that refuses dangerous shell commands."""

# Keep imports up here: a run has only the modules that were loaded at build time.
from hookcell_sdk import Context, Event, Response, deny, events, hook, tool_call


# After a change, add to cases.json, then run `hookcell build` and `hookcell test`.
@hook
def guard(ctx: Context, event: Event) -> Response:
    if not isinstance(event, events.Event_PreToolUse):
        return []
    call = tool_call(event)
    if call is None or call.name != "Bash":
        return []

    # Besides deny, try ask, allow, context and message. Answers combine with +.
    words = call.text("command").split()
    if "push" in words and ("--force" in words or "-f" in words):
        return deny("force push is not allowed")
    if "rm" in words and "-rf" in words:
        return deny("rm -rf is not allowed")
    return []
