exports.readEvent = () =>
  new Promise((resolve, reject) => {
    let text = "";
    process.stdin.on("readable", () => {
      for (let chunk; (chunk = process.stdin.read()) !== null;) text += chunk;
    });
    process.stdin.once("end", () => resolve(JSON.parse(text))).once("error", reject);
  });

exports.addContext = (hookEventName, additionalContext) =>
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName, additionalContext } }));

if (require.main === module) throw new Error("not a hook");
