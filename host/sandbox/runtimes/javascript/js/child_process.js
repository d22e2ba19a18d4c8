// Other programs. The host runs each to its end, so even `spawn` gives all of its output at once.

const native = require("./native");
const loop = require("./loop");
const path = require("./path");
const process = require("./process");
const EventEmitter = require("./events");
const { Buffer, bytesOf, present } = require("./buffer");
const { systemError, withMissing } = require("./errors");

/** @typedef {{ argv: string[], line: string, options: any, stdio: any[], callback?: Function }} Call */

/** Sorts out `(file, args?, options?, callback?)`. @param {string} file @param {any[]} rest @returns {Call} */
function parse(file, rest, defaults = {}) {
  require("./errors").expect(typeof file === "string", "file", "of type string", file);
  const words = [file, ...(rest.find(Array.isArray) ?? []).map(String)];
  const given = rest.find((each) => each && typeof each === "object" && !Array.isArray(each));
  const options = { ...defaults, ...given };
  const line = words.join(" ");
  const shell = options.shell || /** @type {any} */ (defaults).shell;
  const stdio = [0, 1, 2].map((fd) => {
    const setting = (Array.isArray(options.stdio) ? options.stdio[fd] : options.stdio) ?? "pipe";
    return setting === "inherit" ? fd : (setting.fd ?? setting);
  });
  const argv = shell ? [shell === true ? "sh" : shell, "-c", line] : words;
  return { argv, line, options, stdio, callback: rest.find((each) => typeof each === "function") };
}

/**
 * Runs a call, and sends on the output that is not piped.
 * @param {Call} call
 * @param {Uint8Array | undefined} input
 * @param {string} syscall
 * @returns {{ status: number | null, output: (Uint8Array | null)[], error?: any }}
 */
function run({ argv, options, stdio }, input, syscall) {
  const env = Object.entries(options.env ?? native.env).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, String(value)]],
  );
  const cwd = path.resolve(
    options.cwd?.href ? require("./url").fileURLToPath(options.cwd) : options.cwd || ".",
  );
  const stdin =
    input ??
    (stdio[0] === 0 ? undefined : typeof stdio[0] === "number" ? require("./fs").readFileSync(stdio[0]) : "");
  let result;
  try {
    if (cwd !== native.cwd) native.stat(cwd);
    const deadline = Date.now() + (options.timeout || Infinity);
    result = native.spawn(argv, env, cwd, stdin);
    if (Date.now() > deadline) native.lacks("feature", "stopping a child at its `timeout`");
  } catch (cause) {
    const { errno, code } = systemError(cause.errno, syscall);
    const details = {
      errno,
      code,
      syscall: `${syscall} ${argv[0]}`,
      path: argv[0],
      spawnargs: argv.slice(1),
    };
    return {
      status: null,
      output: [null, null],
      error: Object.assign(new Error(`${details.syscall} ${code}`), details),
    };
  }
  const [status, ...streams] = result;
  const output = streams.map((bytes, index) => {
    const target = stdio[index + 1];
    if (typeof target === "number") require("./fs").writeSync(target, bytes);
    return target === "pipe" ? bytes : null;
  });
  return { status, output };
}

let lastPid = process.pid;

/** @param {Call} call */
function runSync(call) {
  const { input, encoding } = call.options;
  const { status, output, error } = run(call, input == null ? undefined : bytesOf(input), "spawnSync");
  const [stdout, stderr] = output.map((bytes) => bytes && present(bytes, encoding));
  if (error) return { error, status, signal: null, output: null, pid: 0, stdout, stderr };
  return { status, signal: null, output: [null, stdout, stderr], pid: ++lastPid, stdout, stderr };
}

/** @param {Call} call */
function outputOrThrow(call) {
  const { error, ...result } = runSync(call);
  if (!call.options.stdio && result.stderr?.length) process["stderr"].write(result.stderr);
  if (result.status === 0) return result.stdout;
  const detail = result.stderr?.length ? `\n${result.stderr}` : "";
  throw Object.assign(error ?? new Error(`Command failed: ${call.line}${detail}`), result);
}

class ChildProcess extends EventEmitter {
  pid = ++lastPid;
  /** @type {number | null} */
  exitCode = null;
  /** @type {string | null} */
  signalCode = null;
  killed = false;
  #call;
  #started = false;
  /** @type {Uint8Array[]} */
  #input = [];

  /** @param {Call} call */
  constructor(call) {
    super();
    const { Readable, Writable } = require("./stream");
    this.#call = call;
    this.spawnargs = call.argv;
    const write = (chunk, _, done) => {
      this.#input.push(chunk);
      done();
    };
    this.stdin = call.stdio[0] === "pipe" ? new Writable({ write }) : null;
    this.stdout = call.stdio[1] === "pipe" ? new Readable() : null;
    this.stderr = call.stdio[2] === "pipe" ? new Readable() : null;
    this.stdio = [this.stdin, this.stdout, this.stderr];
    // It gets all of its input at the start, so it waits while the script might yet write more.
    loop.whenIdle(() => this.#run());
    // A script that lets go of a child often exits in the same breath.
    if (call.options.detached) process.once("exit", () => this.#run());
  }

  #run() {
    if (this.#started) return;
    this.#started = true;
    const { status, output, error } = this.killed
      ? { status: null, output: [null, null], error: undefined }
      : run(this.#call, this.stdin ? Buffer.concat(this.#input) : undefined, "spawn");
    this.emit(error ? "error" : "spawn", error);
    for (const [index, stream] of [this.stdout, this.stderr].entries()) {
      if (output[index]) stream?.push(output[index]);
      stream?.push(null);
    }
    loop.complete(() => {
      this.exitCode = error ? error.errno : status;
      for (const event of error ? ["close"] : ["exit", "close"])
        this.emit(event, this.exitCode, this.signalCode);
    });
  }

  /** Only one that has not started can be stopped. */
  kill(signal = "SIGTERM") {
    if (!this.#started) [this.killed, this.signalCode] = [true, signal];
    return this.killed;
  }

  ref() {}
  unref() {}
}

/** @param {Call} call */
function collect(call) {
  const child = new ChildProcess({ ...call, stdio: ["pipe", "pipe", "pipe"] });
  const chunks = [child.stdout, child.stderr].map((stream) => {
    const parts = [];
    stream?.on("data", (chunk) => parts.push(Buffer.from(chunk)));
    return parts;
  });
  let failure;
  child.on("error", (error) => (failure = error));
  return child.on("close", (code, signal) => {
    const [stdout, stderr] = chunks.map((parts) => present(Buffer.concat(parts), call.options.encoding));
    if (code !== 0)
      failure ??= Object.assign(new Error(`Command failed: ${call.line}\n${stderr}`), {
        code,
        killed: child.killed,
        signal,
      });
    call.callback?.(failure ? Object.assign(failure, { cmd: call.line }) : null, stdout, stderr);
  });
}

const exec = (line, ...rest) => collect(parse(line, rest, { shell: true, encoding: "utf8" }));
const execFile = (file, ...rest) => collect(parse(file, rest, { encoding: "utf8" }));

for (const start of [exec, execFile]) {
  start[Symbol.for("nodejs.util.promisify.custom")] = (file, ...rest) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    const done = (error, stdout, stderr) =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr });
    return Object.assign(promise, { child: start(file, ...rest, done) });
  };
}

module.exports = withMissing(
  {
    ChildProcess,
    exec,
    execFile,
    execSync: (line, options) => outputOrThrow(parse(line, [options], { shell: true })),
    execFileSync: (file, ...rest) => outputOrThrow(parse(file, rest)),
    spawn: (file, ...rest) => new ChildProcess(parse(file, rest)),
    spawnSync: (file, ...rest) => runSync(parse(file, rest)),
  },
  "child_process",
  "fork",
);
