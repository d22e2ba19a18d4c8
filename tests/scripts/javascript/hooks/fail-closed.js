const assert = require("assert");

process.on(process.argv[2], (error) => {
  console.log(`${process.argv[2]}: ${error.message}`);
  process.exit(2);
});
require("./lib/io")
  .readEvent()
  .then((event) => assert.ok(event.tool_input.command, "no command"));
