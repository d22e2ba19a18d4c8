// Guards an agent of the Claude Agent SDK.

import { resolve } from "node:path";

import { REFUSED, RpcError } from "./connection.js";

/** @import { HookCallbackMatcher, HookEvent, HookJSONOutput } from "@anthropic-ai/claude-agent-sdk" */

/**
 * Left out are the events where a hook replaces what the agent does, slows its display, or must name
 * files to watch.
 * @type {HookEvent[]}
 */
const EVENTS = [
  "PreToolUse", "PermissionRequest", "PermissionDenied", "PostToolUse", "PostToolUseFailure", "PostToolBatch",
  "PreSkillShellCommand", "UserPromptSubmit", "UserPromptExpansion", "Stop", "SubagentStart", "SubagentStop",
  "StopFailure", "Interrupt", "SessionStart", "SessionEnd", "Notification", "PreCompact", "PostCompact",
  "TeammateIdle", "TaskCreated", "TaskCompleted", "Elicitation", "ElicitationResult", "ConfigChange",
  "InstructionsLoaded", "CwdChanged", "PreModelSwitch", "PostModelSwitch", "DirectoryAdded",
];

/** @type {typeof import("./agent-sdk.js").guard} */
export function guard(host, options, { timeout = 3600 } = {}) {
  if (options.settingSources?.length) {
    throw new TypeError("with `settingSources` the agent runs hooks itself, outside the sandbox; leave it out");
  }
  const project = resolve(options.cwd ?? ".");
  /** @type {HookCallbackMatcher} */
  const matcher = {
    hooks: [
      (event, _id, { signal }) =>
        host.answer(event, { project, signal }).catch((error) => refusal(event.hook_event_name, error)),
    ],
    timeout,
    onFailure: "block",
  };
  const hooks = { ...options.hooks };
  for (const event of EVENTS) hooks[event] = [...(hooks[event] ?? []), matcher];
  return { ...options, hooks, settingSources: [] };
}

/**
 * With `onFailure` alone the agent refuses too, but does not say why.
 * @param {HookEvent} event
 * @param {Error} error
 * @returns {HookJSONOutput}
 */
function refusal(event, error) {
  const refused = error instanceof RpcError && error.code === REFUSED;
  const why = refused ? error.message : `the hooks could not run: ${error.message}`;
  if (event === "PreToolUse" || event === "PreSkillShellCommand" || event === "PreModelSwitch") {
    return { hookSpecificOutput: { hookEventName: event, permissionDecision: "deny", permissionDecisionReason: why } };
  }
  if (event === "PermissionRequest") {
    return { hookSpecificOutput: { hookEventName: event, decision: { behavior: "deny", message: why } } };
  }
  if (refused || event === "UserPromptSubmit" || event === "UserPromptExpansion") {
    return { decision: "block", reason: why };
  }
  // A hook might have taken a secret out of the output, so the model is not asked again.
  if (event === "PostToolUse") return { continue: false, stopReason: why, systemMessage: why };
  return { systemMessage: why };
}
