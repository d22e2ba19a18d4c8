const fs = require("fs");

fs.cpSync("docs", "backup/docs", { recursive: true });
fs.rmSync("backup/docs/testing.md", { force: true });
fs.readFile("docs/testing.md", (error, data) => {
  if (error) throw error;
  const fd = fs.openSync("docs/testing.md", "r");
  const tail = Buffer.alloc(8);
  fs.readSync(fd, tail, 0, tail.length, fs.fstatSync(fd).size - tail.length);
  fs.writeFile("backup/testing.b64", data.toString("base64"), () => {
    console.log(fs.readdirSync("backup", { recursive: true }).sort(), tail);
  });
});
