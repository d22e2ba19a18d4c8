const { execSync, execFileSync, spawnSync } = require("child_process");

const { file_path: file } = JSON.parse(require("fs").readFileSync(process.stdin.fd, "utf8")).tool_input;
console.log(execSync(`cat "${file}" | wc -l`, { encoding: "utf8" }).trim(), "lines");
try {
  const found = execFileSync("grep", ["-n", "DEBUG", file], { stdio: ["ignore", "pipe", "ignore"] });
  const reason = spawnSync("tr", ["a-z", "A-Z"], { input: found }).stdout.toString();
  console.log(JSON.stringify({ decision: "block", reason }));
} catch (error) {
  console.log("grep gave", error.status);
}
