const { exec, spawn } = require("node:child_process");
const { promisify } = require("node:util");

const guard = spawn(process.execPath, [`${__dirname}/block-commands.js`]);
let complaint = "";
process.stdin.pipe(guard.stdin);
guard.stderr.on("data", (chunk) => (complaint += chunk));
guard.on("close", async (code) => {
  const env = { ...process.env, VERDICT: complaint.trim() || "fine" };
  const { stdout } = await promisify(exec)('echo "verdict: $VERDICT"', { env });
  process.stdout.write(stdout);
  process.exit(code);
});
