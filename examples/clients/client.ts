// Sends events to `hookcell serve`, with the package from npm's tarballs. Node 22.18 runs this as it
// is; for an older one, strip the types first.
//
//     node client.ts --settings hooks.json

import { type Background, type Client, type HookEvent, type Progress, serve } from "hookcell";

function event(name: string, fields: object = {}): HookEvent {
  return { hook_event_name: name, session_id: "example", cwd: process.cwd(), ...fields };
}

function bash(name: string, command: string): HookEvent {
  return event(name, { tool_name: "Bash", tool_input: { command } });
}

function showProgress(label: string, progress: Progress): void {
  if ("started" in progress) console.log(`${label}: started ${progress.started.status_message}`);
  else console.log(`${label}: finished with ${progress.finished.status}`);
}

function showBackground(result: Background): void {
  console.log(`background ${result.event}:`, ...result.system_messages);
}

async function ask(host: Client, command: string): Promise<void> {
  const onProgress = (progress: Progress) => showProgress(command, progress);
  const { decision, reason } = await host.dispatch(bash("PreToolUse", command), { onProgress });
  console.log(`${command}: decision ${decision}${reason ? ` (${reason})` : ""}`);
}

async function main(): Promise<void> {
  const host = serve({ flags: process.argv.slice(2), onBackground: showBackground });
  try {
    // Two events at once.
    await Promise.all([ask(host, "git push --force"), ask(host, "git status")]);

    // A call that is cancelled as soon as a hook starts.
    const stop = new AbortController();
    const interrupt = (progress: Progress) => {
      showProgress("stop", progress);
      stop.abort();
    };
    await host.dispatch(event("Stop"), { signal: stop.signal, onProgress: interrupt }).catch((error: unknown) => {
      if (!stop.signal.aborted) throw error;
      console.log("stop: cancelled");
    });

    // Background hooks report after their event has been answered.
    await host.dispatch(bash("PostToolUse", "git status"));
  } finally {
    await host.close();
  }
}

main().catch((error: Error) => {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
});
