// The guard of command_guard.py, as such hooks are written for Node.

const fs = require("node:fs");

/** @type {[RegExp, string][]} */
const rules = [
  [/\bgit\s+push\b.*(--force|-f)\b.*\bmain\b/, "force push to main"],
  [/\brm\s+-(rf|fr)\s+[/~](\s|$)/, "recursive delete of everything"],
];

const event = JSON.parse(fs.readFileSync(0, "utf8"));
const broken = event.tool_name === "Bash" && rules.find(([pattern]) => pattern.test(event.tool_input.command));
if (broken) {
  console.error(broken[1]);
  process.exit(2);
}
