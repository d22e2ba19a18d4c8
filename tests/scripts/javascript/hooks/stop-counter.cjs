const fs = require("node:fs");

const event = JSON.parse(fs.readFileSync("/dev/stdin"));
const file = `${event.cwd}/stops.json`;
let state = { stops: 0 };
try {
  state = JSON.parse(fs.readFileSync(file, "utf8"));
} catch (error) {
  if (error.code !== "ENOENT") throw error;
}

const lock = fs.openSync(`${file}.lock`, "wx");
process.on("exit", () => {
  fs.closeSync(lock);
  fs.unlinkSync(`${file}.lock`);
});
fs.writeFileSync(`${file}.tmp`, JSON.stringify({ stops: ++state.stops }, null, 2));
fs.renameSync(`${file}.tmp`, file);
if (state.stops < 2) {
  console.error("Run the tests first");
  process.exitCode = 2;
}
