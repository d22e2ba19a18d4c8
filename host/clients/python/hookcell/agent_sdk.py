"""Guards an agent of the Claude Agent SDK. Only this module needs `claude-agent-sdk`."""

import dataclasses
import os
from typing import cast

from claude_agent_sdk import (
    ClaudeAgentOptions,
    HookContext,
    HookInput,
    HookJSONOutput,
    HookMatcher,
)
from claude_agent_sdk.types import HookEvent

from ._client import Client
from ._connection import REFUSED, RpcError
from ._types import Json

__all__ = ["guard"]

# The agent sends more events than the SDK's type names. Left out are those where a hook replaces
# what the agent does, slows its display, or must name files to watch.
_EVENTS = """
    PreToolUse PermissionRequest PermissionDenied PostToolUse PostToolUseFailure PostToolBatch
    PreSkillShellCommand UserPromptSubmit UserPromptExpansion Stop SubagentStart SubagentStop
    StopFailure Interrupt SessionStart SessionEnd Notification PreCompact PostCompact TeammateIdle
    TaskCreated TaskCompleted Elicitation ElicitationResult ConfigChange InstructionsLoaded
    CwdChanged PreModelSwitch PostModelSwitch DirectoryAdded
"""


def guard(
    host: Client, options: ClaudeAgentOptions, *, timeout: float = 3600
) -> ClaudeAgentOptions:
    """A copy of `options` with which `host` runs the hooks of the project in `options.cwd`.

    The agent then loads no settings files, since it would run their hooks natively. If the host
    fails, or takes more than `timeout` seconds, the agent refuses the action.
    """
    if options.setting_sources:
        raise ValueError(
            "with `setting_sources` the agent runs hooks itself, outside the sandbox; leave it out"
        )
    project = os.path.abspath(options.cwd or ".")

    async def answer(
        event: HookInput, _id: str | None, _: HookContext
    ) -> HookJSONOutput:
        try:
            output = await host.answer(event, project=project)
        except (OSError, RpcError) as error:
            output = _refusal(event["hook_event_name"], error)
        return cast(HookJSONOutput, output)

    matcher = HookMatcher(hooks=[answer], timeout=timeout, on_failure="block")
    hooks = dict(options.hooks or {})
    for event in cast(list[HookEvent], _EVENTS.split()):
        hooks[event] = [*hooks.get(event, []), matcher]
    return dataclasses.replace(options, hooks=hooks, setting_sources=[])


def _refusal(event: str, error: Exception) -> Json:
    """With `on_failure` alone the agent refuses too, but does not say why."""
    refused = isinstance(error, RpcError) and error.code == REFUSED
    why = str(error) if refused else f"the hooks could not run: {error}"

    def specific(**fields: object) -> Json:
        return {"hookSpecificOutput": {"hookEventName": event, **fields}}

    if event in ("PreToolUse", "PreSkillShellCommand", "PreModelSwitch"):
        return specific(permissionDecision="deny", permissionDecisionReason=why)
    if event == "PermissionRequest":
        return specific(decision={"behavior": "deny", "message": why})
    if refused or event in ("UserPromptSubmit", "UserPromptExpansion"):
        return {"decision": "block", "reason": why}
    if event == "PostToolUse":
        # A hook might have taken a secret out of the output, so the model is not asked again.
        return {"continue": False, "stopReason": why, "systemMessage": why}
    return {"systemMessage": why}
