process.on("exit", (code) => console.log("leaving with", code));
setTimeout(() => require("./lib/absent"), 1);
