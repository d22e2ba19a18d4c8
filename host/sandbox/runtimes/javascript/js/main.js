// The command line, and the life of the process.

const native = require("./native");
const loop = require("./loop");
const process = require("./process");

/** Options whose value may be the next argument. */
const TAKES_VALUE = [
  "-e",
  "--eval",
  "-r",
  "--require",
  "--import",
  "--input-type",
  "--env-file",
  "--cwd",
].concat([
  "--loader",
  "--experimental-loader",
  "--preload",
  "--tsconfig",
  "--disable-warning",
  "-C",
  "--conditions",
]);

/**
 * Splits off the interpreter's own options. Those that tune V8 or silence warnings mean nothing here.
 * @param {string[]} args Loses the options.
 */
function parseOptions(args) {
  /** @type {{ code?: string, print?: boolean, check?: boolean, type?: string, preload: string[] }} */
  const options = { preload: [] };
  while (args[0]?.startsWith("-") && args[0] !== "-") {
    const arg = /** @type {string} */ (args.shift());
    if (arg === "--") break;
    process.execArgv.push(arg);
    const [name, ...rest] = arg.split("=");
    const prints = ["-p", "--print", "-pe"].includes(name);
    const takesNext = TAKES_VALUE.includes(name) || (prints && args[0] !== "-e");
    const value = rest.length ? rest.join("=") : takesNext ? args.shift() : undefined;
    if (value === undefined && TAKES_VALUE.includes(name)) finish(2, `node: ${name} requires an argument`, 9);

    if (prints) options.print = true;
    if (prints || name === "-e" || name === "--eval") options.code = value;
    else if (name === "-v" || name === "--version") finish(1, process.versions.bun ?? process.version, 0);
    else if (name === "-c" || name === "--check") options.check = true;
    else if (name === "--input-type") options.type = value;
    else if (name === "--cwd") process.chdir(String(value));
    else if (name === "--env-file") process.loadEnvFile(value);
    else if (name === "--test" || name === "--watch")
      finish(2, require("./errors").lack(`node ${name}`).message, 9);
    else if (/^(-r|--(require|import|preload|(experimental-)?loader))$/.test(name)) {
      // These two teach Node TypeScript, which is built in here.
      if (/^(tsx|ts-node)(\/|$)/.test(String(value))) require("./resolve").dialect.loose = true;
      else options.preload.push(String(value));
    }
  }
  return options;
}

/** @param {number} fd @param {string} line @param {number} code */
function finish(fd, line, code) {
  native.write(fd, `${line}\n`, undefined);
  native.exit(code);
}

function start() {
  const modules = require("./modules");
  const args = native.argv.slice(1);
  const { code, print, check, type, preload } = parseOptions(args);
  for (const name of preload) modules.createRequire(`${native.cwd}/`)(name);

  if (code !== undefined) {
    process.argv.push(...args);
    modules.runText(code, "[eval]", type, print);
  } else if (args.length === 0 || args[0] === "-") {
    process.argv.push(...args);
    modules.runText(native.decodeUtf8(native.read(0, undefined, undefined)), "[stdin]", type, print);
  } else {
    const script = require("./path").resolve(args[0]);
    process.argv.push(script, ...args.slice(1));
    modules.runMain(script, check);
  }
}

module.exports = function main() {
  require("./globals");
  loop.guard(start);
  do {
    loop.run();
    loop.guard(() => process.emit("beforeExit", process.exitCode ?? 0));
  } while (loop.isAlive());
  if (loop.state.awaitingMain) process.exitCode ??= 13;
  loop.guard(() => process.exit());
  // An "exit" listener threw, and a handler of uncaught exceptions let it pass.
  process.exit();
};
