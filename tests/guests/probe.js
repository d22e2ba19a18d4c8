#!/usr/bin/env node
// Takes the same steps as probe.sh.

const fs = require("fs");
const { execSync } = require("child_process");

const recurse = () => 1 + recurse();

const steps = {
  read: (path) => fs.readFileSync(path, "utf8"),
  write: (path) => fs.writeFileSync(path, "new"),
  append: (path) => fs.appendFileSync(path, "+"),
  remove: (path) => fs.unlinkSync(path),
  move: (paths) => fs.renameSync(...paths.split(":")),
  mkdir: (path) => void fs.mkdirSync(path, { recursive: true }),
  rmdir: (path) => fs.rmdirSync(path),
  list: (path) => fs.readdirSync(path).sort().join(),
  link: (path) => fs.symlinkSync("/etc/passwd", path),
  env: (name) => process.env[name].toString(),
  token: () => process.env.API_TOKEN,
  which: (name) => void execSync(`command -v ${name}`),
  run: (line) => execSync(line, { encoding: "utf8", stdio: "pipe" }),
  load: (stem) => require(`${process.cwd()}/${stem}.js`),
  fill: (kib) => fs.writeFileSync("big", "y".repeat(kib * 1024)),
  hog: (power) => new Uint8Array(2 ** (20 + Number(power))).fill(1),
  sleep: (seconds) => new Promise((wake) => setTimeout(wake, seconds * 1000)),
  spin: () => { for (;;); },
  recurse,
};

(async () => {
  for (const word of process.argv.slice(2)) {
    const [verb, operand] = word.split(/:(.*)/s);
    if (verb === "say") console.log(operand);
    else if (verb === "exit") process.exit(Number(operand));
    else if (verb === "flood") process.stdout.write(`${"0".repeat(1023)}\n`.repeat(operand));
    else {
      try {
        const result = await steps[verb](operand);
        console.log(`ok ${typeof result === "string" ? result : ""}`.trim());
      } catch {
        console.log("failed");
      }
    }
  }
})();
