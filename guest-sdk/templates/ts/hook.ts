// sdk/hookcell.d.ts has the rest: ask, allow, context, updateInput, config, readText, run and more.
// Import your own files by their full names, such as "./rules.ts".
import { type Answer, deny, hook, toolCall } from "#hookcell";

export const handler = hook((_ctx, event) => {
  // hooks.json chooses the events that arrive here, and wit/events.wit describes them.
  if (event.tag !== "pre-tool-use") return;
  const call = toolCall(event);
  if (call?.toolName !== "Bash" || typeof call.input.command !== "string") return;
  return judge(call.input.command);
});

// An answer is an action, an array of them, or nothing for no opinion.
function judge(command: string): Answer {
  const words = new Set(command.split(/\s+/));
  if (words.has("push") && (words.has("--force") || words.has("-f"))) {
    return deny("force push is not allowed");
  }
  if (words.has("rm") && words.has("-rf")) {
    return deny("rm -rf is not allowed");
  }
}
