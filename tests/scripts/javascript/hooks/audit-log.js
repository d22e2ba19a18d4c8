const fs = require("fs");
const path = require("path");
const crypto = require("crypto");

let input = "";
const giveUp = setTimeout(() => process.exit(1), 3000);
process.stdin.setEncoding("utf8");
process.stdin.on("data", (chunk) => (input += chunk));
process.stdin.on("end", () => {
  clearTimeout(giveUp);
  const { tool_name: tool, tool_input: details } = JSON.parse(input);
  const log = path.join(process.env.CLAUDE_PROJECT_DIR, "logs", "tools", "audit.jsonl");
  const digest = crypto.createHash("sha256").update(JSON.stringify(details)).digest("hex").slice(0, 12);
  fs.mkdirSync(path.dirname(log), { recursive: true });
  fs.appendFileSync(log, `${JSON.stringify({ tool, digest, details })}\n`);
  console.log(
    "%d entries, %d bytes",
    fs.readFileSync(log, "utf8").trim().split("\n").length,
    fs.statSync(log).size,
  );
});
