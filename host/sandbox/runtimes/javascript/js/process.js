const native = require("./native");
const loop = require("./loop");
const EventEmitter = require("./events");

const program = native.argv[0].slice(native.argv[0].lastIndexOf("/") + 1);
const execPath = program === "bun" ? "/usr/bin/bun" : "/usr/bin/node";
const startedAt = performance.now();
let exiting = false;

/** @param {Record<string, string>} variables @param {string | symbol} name */
function isSet(variables, name) {
  if (name in variables) return true;
  if (typeof name === "string") native.lacks("variable", name);
  return false;
}

/** @param {[number, number]} [since] */
function hrtime([seconds, nanoseconds] = [0, 0]) {
  const elapsed = Math.round(performance.now() * 1e6) - seconds * 1e9 - nanoseconds;
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}
hrtime.bigint = () => BigInt(Math.round(performance.now() * 1e6));

/** @param {number | string} [code] @returns {never} */
function exit(code) {
  if (code != null) process.exitCode = code;
  const status = process.exitCode ?? 0;
  if (!Number.isInteger(typeof status === "string" && status ? Number(status) : status)) {
    process.exitCode = undefined;
    require("./errors").expect(false, "code", "of type number", status);
  }
  if (!exiting) {
    exiting = true;
    process.emit("exit", Number(status));
  }
  return native.exit(Number(process.exitCode ?? 0) & 255);
}

const process = Object.assign(new EventEmitter(), {
  title: program,
  argv0: program,
  execPath,
  argv: [execPath],
  /** @type {string[]} */
  execArgv: [],
  version: "v20.20.2",
  /** @type {Record<string, string | undefined>} */
  versions: program === "bun" ? { node: "20.20.2", bun: "1.2.0" } : { node: "20.20.2" },
  release: { name: "node" },
  platform: "linux",
  arch: "x64",
  // Scripts name temporary files by their own id, and keep state by their parent's.
  pid: 2 + Math.floor(Math.random() * 4e6),
  ppid: 1,
  /** @type {number | string | undefined} */
  exitCode: undefined,
  env: new Proxy(native.env, {
    get: (variables, name) => (isSet(variables, name) ? Reflect.get(variables, name) : undefined),
    set: (variables, name, value) => Reflect.set(variables, name, String(value)),
    has: isSet,
  }),
  exit,
  abort: () => native.exit(134),
  hrtime,
  cwd: () => native.cwd,
  /** @param {string} directory */
  chdir(directory) {
    const { DIRECTORY, realPath } = require("./resolve");
    const target = require("./path").resolve(directory);
    const type = native.typeOf(target);
    if (type === DIRECTORY) native.cwd = realPath(target);
    else throw require("./errors").systemError(type ? "ENOTDIR" : "ENOENT", "chdir", native.cwd, directory);
  },
  /** @param {Function} callback @param {unknown[]} args */
  nextTick: (callback, ...args) => loop.nextTick(() => callback(...args)),
  /** No other process can be seen from here. @param {number} pid @param {string | number} signal */
  kill(pid, signal = "SIGTERM") {
    const { coded, lack } = require("./errors");
    if (pid !== process.pid) {
      lack("access to other processes");
      throw coded("ESRCH", "kill ESRCH");
    }
    if (signal === 0) return true;
    if (process.listenerCount(signal)) loop.complete(() => process.emit(signal, signal));
    else native.exit(128 + (require("./os").constants.signals[signal] ?? signal));
    return true;
  },
  uptime: () => (performance.now() - startedAt) / 1e3,
  memoryUsage: () => ({ rss: 0, heapTotal: 0, heapUsed: 0, external: 0, arrayBuffers: 0 }),
  cpuUsage: () => ({ user: Math.round((performance.now() - startedAt) * 1e3), system: 0 }),
  umask: () => 0o022,
  getuid: () => 1000,
  geteuid: () => 1000,
  getgid: () => 1000,
  getegid: () => 1000,
  emitWarning: (warning) =>
    void native.write(2, `(node) Warning: ${warning?.message ?? warning}\n`, undefined),
  getBuiltinModule: (name) => {
    const { Module, createRequire } = require("./modules");
    return Module.isBuiltin(name) ? createRequire("/")(name) : undefined;
  },
  loadEnvFile(file = ".env") {
    const variables = require("./util").parseEnv(require("./fs").readFileSync(file, "utf8"));
    for (const [name, value] of Object.entries(variables)) native.env[name] ??= value;
  },
  [Symbol.toStringTag]: "process",
});

module.exports = process;
