const { createReadStream, createWriteStream } = require("fs");
const readline = require("readline");

readline.createInterface({ input: process.stdin }).once("line", async (line) => {
  const input = createReadStream(JSON.parse(line).transcript_path);
  const tools = new Map();
  for await (const entry of readline.createInterface({ input, crlfDelay: Infinity })) {
    const { tool } = JSON.parse(entry);
    if (tool) tools.set(tool, (tools.get(tool) ?? 0) + 1);
  }
  const summary = createWriteStream("summary.txt", { flags: "a" });
  for (const [tool, count] of tools) summary.write(`${tool}\t${count}\n`);
  summary.end(() => console.log(tools));
});
