const fs = require("fs");

async function decide() {
  try {
    await new Promise(() => process.exit(2));
  } catch {
    console.log("caught");
  } finally {
    fs.writeFileSync("after-exit.txt", "finally ran");
  }
}
decide();
console.log("went on");
