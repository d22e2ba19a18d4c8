#!/usr/bin/env node
const fs = require("fs");

const RULES = [
  [/\brm\s+(-\w*r\w*f|-\w*f\w*r)\b.*\s[/~](\s|$)/i, "recursive delete of a root"],
  [/\bgit\s+push\b(?!.*--force-with-lease).*\s(--force|-f)\b/, "force push"],
  [/\b(?<tool>curl|wget)\b[^|]*\|\s*(ba)?sh\b/, "download piped to a shell"],
];

try {
  const { tool_input: input } = JSON.parse(fs.readFileSync(0, "utf8"));
  const broken = RULES.find(([pattern]) => pattern.test(input?.command ?? ""));
  if (broken) {
    console.error(`Blocked: ${broken[1]}`);
    process.exit(2);
  }
} catch {
  console.log("unreadable event");
  process.exit(0);
}
