const { readEvent, addContext } = require("./lib/io");
const { skills } = require("../policy");

async function main() {
  const { prompt, hook_event_name: name } = await readEvent();
  const matched = Object.keys(skills).filter((skill) => new RegExp(skills[skill], "iu").test(prompt));
  if (matched.length) addContext(name, `Consider: ${matched.sort((a, b) => a.localeCompare(b)).join(", ")}`);
}

if (require.main === module) main().catch(() => process.exit(1));
module.exports = { main };
