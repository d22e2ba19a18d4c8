// A small Linux machine, whatever the host is.

const native = require("./native");
const { env } = require("./process");

const homedir = () => env.HOME ?? "/";

module.exports = require("./errors").withMissing(
  {
    EOL: "\n",
    devNull: "/dev/null",
    constants: {
      signals: { SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGABRT: 6, SIGKILL: 9, SIGPIPE: 13, SIGTERM: 15 },
    },
    homedir,
    tmpdir: () => (native.env.TMPDIR || native.env.TMP || native.env.TEMP || "/tmp").replace(/(.)\/$/, "$1"),
    userInfo: () => ({
      uid: 1000,
      gid: 1000,
      username: env.USER ?? "user",
      homedir: homedir(),
      shell: "/bin/bash",
    }),
    hostname: () => native.env.HOSTNAME ?? "localhost",
    platform: () => "linux",
    type: () => "Linux",
    arch: () => "x64",
    machine: () => "x86_64",
    release: () => "6.0.0",
    version: () => "WASI",
    endianness: () => "LE",
    availableParallelism: () => 1,
    cpus: () => [{ model: "wasm32", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
    loadavg: () => [0, 0, 0],
    totalmem: () => 2 ** 32,
    freemem: () => 2 ** 31,
    uptime: () => performance.now() / 1e3,
    networkInterfaces: () => ({}),
  },
  "os",
  "getPriority setPriority",
);
