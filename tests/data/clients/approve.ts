// Reviews and approves the project's one hook, and prints each step's result.

import { writeFileSync } from "node:fs";

import { RpcError, serve } from "hookcell";

async function show(step: string, call: Promise<unknown>): Promise<void> {
  const result = await call.catch((error: Error) => (error instanceof RpcError ? `error ${error.code}` : error.message));
  console.log(`${step}: ${result}`);
}

const terms = { native: true };
let host = serve();
await show("no terms", host.review({ jailed: false, allow: [] }));
const reviews = await host.review(terms);
await show("no approvals", host.approve(terms, reviews));
await host.close();

host = serve({ approvals: true });
writeFileSync("hook.sh", "touch approved\n");
await show("changed", host.approve(terms, reviews));
await show("reviewed", host.approve(terms, await host.review(terms)));
await host.answer({ hook_event_name: "Stop" });
await host.close();
