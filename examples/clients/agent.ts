// An agent of the Claude Agent SDK, whose project's hooks run in hookcell's sandbox.
//
//     node agent.ts 'fix the test'

import { query } from "@anthropic-ai/claude-agent-sdk";
import { serve } from "hookcell";
import { guard } from "hookcell/agent-sdk";

const host = serve();
try {
  const options = guard(host, { allowedTools: ["Bash"] });
  for await (const message of query({ prompt: process.argv[2], options })) {
    if (message.type === "result") console.log(message.subtype === "success" ? message.result : message.errors);
  }
} finally {
  await host.close();
}
