import { readFileSync } from "node:fs";
import path from "node:path";

const chunks = [];
for await (const chunk of process.stdin) chunks.push(chunk);
const event = JSON.parse(Buffer.concat(chunks).toString("utf8"));

const { protect } = JSON.parse(readFileSync(new URL("../policy.json", import.meta.url), "utf8"));
const file = path.relative(event.cwd, path.resolve(event.cwd, event.tool_input.file_path));
if (file.startsWith("..") || protect.includes(path.basename(file))) {
  const hookSpecificOutput = {
    hookEventName: "PreToolUse",
    permissionDecision: "deny",
    permissionDecisionReason: `${file} is protected`,
  };
  process.stdout.write(JSON.stringify({ hookSpecificOutput }), () => process.exit(0));
}
