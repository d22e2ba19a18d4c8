// The part of Bun's own API that hooks use.

const native = require("./native");
const fs = require("./fs");
const process = require("./process");
const { Blob, buffer } = require("./body");

class BunFile extends Blob {
  /** @param {any} name A path, a URL or a descriptor. */
  constructor(name) {
    super({
      *[Symbol.iterator]() {
        yield fs.readFileSync(name);
      },
    });
    this.name = name;
  }

  get #stats() {
    return typeof this.name === "number"
      ? fs.fstatSync(this.name)
      : fs.statSync(this.name, { throwIfNoEntry: false });
  }

  get size() {
    return this.#stats?.size ?? 0;
  }
  get lastModified() {
    return Math.floor(this.#stats?.mtimeMs ?? 0);
  }
  async exists() {
    return this.#stats?.isDirectory() === false;
  }
  write(data) {
    return write(this, data);
  }
  delete() {
    return fs.promises.unlink(this.name);
  }
}

/** @param {any} target @param {any} data */
async function write(target, data) {
  const name = target instanceof BunFile ? target.name : target;
  // Text is written before the first `await`, as scripts do not always wait for it.
  const bytes = typeof data === "string" ? native.encodeUtf8(data) : await buffer(data);
  if (typeof name === "string") fs.mkdirSync(require("./path").dirname(name), { recursive: true });
  fs.writeFileSync(name, bytes);
  return bytes.length;
}

/** @param {any} command Arguments, or options that have them as `cmd`. @param {any} options */
function spawnSync(command, options = Array.isArray(command) ? {} : command) {
  const [file, ...args] = options.cmd ?? command;
  const { cwd, env, stdin = "ignore", stdout = "pipe", stderr = "pipe" } = options;
  const input = ArrayBuffer.isView(stdin) ? stdin : undefined;
  const stdio = [input ? "pipe" : stdin, stdout, stderr];
  const result = require("./child_process").spawnSync(file, args, { cwd, env, input, stdio });
  if (result.error) throw result.error;
  return {
    pid: result.pid,
    exitCode: result.status,
    success: result.status === 0,
    stdout: result.stdout,
    stderr: result.stderr,
  };
}

/** Runs to its end at once, so its input cannot be a pipe. @param {any} command @param {any} options */
function spawn(command, options = Array.isArray(command) ? {} : command) {
  if (options.stdin === "pipe") throw require("./errors").lack("a pipe into Bun.spawn");
  const { pid, exitCode, stdout, stderr } = spawnSync(command, { stderr: "inherit", ...options });
  const output = { stdout: new Blob([stdout]), stderr: new Blob([stderr]) };
  return { pid, exitCode, exited: Promise.resolve(exitCode), ...output, kill() {}, ref() {}, unref() {} };
}

module.exports = require("./errors").withMissing(
  {
    version: process.versions.bun,
    argv: process.argv,
    env: process.env,
    main: require("./modules").main.file,
    stdin: new BunFile(0),
    stdout: new BunFile(1),
    stderr: new BunFile(2),
    file: (name) => new BunFile(name),
    write,
    $: (parts, ...values) => require("./bun_shell")(parts, ...values),
    spawn,
    spawnSync,
    which: (name) => native.which(name) ?? null,
    sleep: (ms) => require("./timers").promises.setTimeout(ms),
    sleepSync: native.sleep,
    nanoseconds: () => Math.round(process.uptime() * 1e9),
    readableStreamToText: require("./body").consumers.text,
    readableStreamToJSON: require("./body").consumers.json,
  },
  "Bun",
  "CryptoHasher Glob connect hash listen serve",
);
