// Node's globals. Each is loaded when it is first read, since a hook uses few.

const native = require("./native");

/** @param {object} target @param {string} names Separated by spaces. @param {(name: string) => unknown} load */
function lazy(target, names, load) {
  for (const name of names.split(" ")) {
    const set = (value) =>
      Object.defineProperty(target, name, { value, writable: true, configurable: true })[name];
    Object.defineProperty(target, name, { get: () => set(load(name)), set, configurable: true });
  }
}

const process = require("./process");
Object.assign(globalThis, { global: globalThis, process });

lazy(process, "stdin stdout stderr", (name) => require("./stdio")[name]());
lazy(globalThis, "console", () => require("./console"));
lazy(globalThis, "Buffer", () => require("./buffer").Buffer);
lazy(globalThis, "crypto", () => require("./crypto").webcrypto);
lazy(globalThis, "setTimeout setInterval setImmediate", (name) => require("./timers")[name]);
lazy(globalThis, "clearTimeout clearInterval clearImmediate", (name) => require("./timers")[name]);
lazy(globalThis, "URL URLSearchParams", (name) => require("./url")[name]);
lazy(globalThis, "TextEncoder TextDecoder", (name) => require("./text")[name]);
lazy(globalThis, "AbortController AbortSignal Event EventTarget", (name) => require("./abort")[name]);
lazy(globalThis, "structuredClone", () => require("./clone"));
lazy(globalThis, "Blob Headers Response", (name) => require("./body")[name]);
lazy(globalThis, "fetch", () => require("./http").fetch);
lazy(globalThis, "Atomics", () => require("./atomics"));
lazy(globalThis, "Intl", () => require("./locale").Intl);
lazy(
  globalThis,
  "WebAssembly Request FormData ReadableStream WritableStream TransformStream",
  (name) => {
    native.lacks("feature", name);
  },
);
if (process.versions.bun) lazy(globalThis, "Bun", () => require("./bun"));

lazy(Number.prototype, "toLocaleString", () => require("./locale").numberToLocaleString);
lazy(String.prototype, "localeCompare", () => require("./locale").localeCompare);
lazy(
  Date.prototype,
  "toLocaleString toLocaleDateString toLocaleTimeString",
  (name) => require("./locale")[name],
);

// V8 starts a stack with the error itself, and scripts log `error.stack` alone.
Error.prepareStackTrace = (error, sites) => {
  let stack = Error.prototype.toString.call(error);
  for (const site of sites) {
    const file = site.getFileName();
    if (!file || file.startsWith("node:internal/")) continue;
    const place = `${file}:${site.getLineNumber()}:${site.getColumnNumber()}`;
    const name = site.getFunctionName();
    stack += `\n    at ${name ? `${name} (${place})` : place}`;
  }
  return stack;
};
