// Loads code, and runs what is CommonJS. What is not goes to esm.js.

const native = require("./native");
const path = require("./path");
const { dialect, packageType, read, resolve, resolveMain } = require("./resolve");

/** The built-in modules that are not simply the file of their name. */
const PARTS = {
  "assert/strict": () => require("./assert").strict,
  events: () => require("./events").EventEmitter,
  "fs/promises": () => require("./fs").promises,
  http: () => require("./http").http,
  https: () => require("./http").https,
  module: () => Module,
  net: () => require("./network").net,
  "path/posix": () => path,
  "path/win32": () => require("./path_win32"),
  perf_hooks: () => ({ performance }),
  querystring: () => require("./url").querystring,
  "readline/promises": () => require("./readline").promises,
  "stream/consumers": () => require("./body").consumers,
  "stream/promises": () => require("./stream").promises,
  string_decoder: () => ({ StringDecoder: require("./text").StringDecoder }),
  "timers/promises": () => require("./timers").promises,
  tty: () => ({ isatty: () => false }),
  "util/types": () => require("./util").types,
};

/** @param {string} name */
const builtin = (name) => (PARTS[name] ? PARTS[name]() : require(`./${name}`));

/** @type {Record<string, Module>} */
const cache = Object.create(null);
/** @type {{ file?: string, module?: Module }} */
const main = {};

class Module {
  /** @type {any} */
  exports = {};
  loaded = false;

  /** @param {string} filename @param {Module | null} parent */
  constructor(filename, parent) {
    this.id = filename === main.file ? "." : filename;
    this.filename = filename;
    this.path = path.dirname(filename);
    this.parent = parent;
    if (filename === main.file) main.module = this;
    this.require = requireFor(this);
  }

  static Module = this;
  static builtinModules = native.builtinModules;
  static createRequire = createRequire;
  static isBuiltin = (name) => native.builtinModules.includes(name.replace(/^node:/, ""));
}

/** @param {Module} parent */
function requireFor(parent) {
  /** @param {string} specifier @param {{ paths?: string[] }} [options] */
  function locate(specifier, options) {
    if (typeof specifier !== "string") require("./errors").expect(false, "id", "of type string", specifier);
    return resolve(
      specifier,
      options?.paths ? path.resolve(options.paths[0], "_") : parent.filename,
      "require",
    );
  }
  /** @param {string} specifier */
  function load(specifier) {
    const file = locate(specifier);
    if (file.startsWith("node:")) return builtin(file.slice(5));
    return (commonJs(file, parent) ?? require("./esm").requireSync(file)).exports;
  }
  const resolveName = (specifier, options) =>
    Module.isBuiltin(specifier) ? specifier : locate(specifier, options);
  return Object.assign(load, { cache, main: main.module, resolve: resolveName });
}

/** @param {unknown} location A file or a folder ending in a slash, as a path or a URL. */
function createRequire(location) {
  const text = String(location);
  const file = text.startsWith("file:") ? require("./file_url").toPath(text) : text;
  return (cache[file] ?? new Module(file.endsWith("/") ? `${file}noop.js` : file, null)).require;
}

/** Sources that turned out to be ES modules, kept so that no file is loaded twice. @type {Map<string, string>} */
const esSources = new Map();

/** The files that may have made code from a string, which the engine does not trace back. @type {Set<string>} */
const evaluators = new Set();

/** Makes source fit for the engine. @param {string} text @param {string} file @param {boolean} typed */
function prepare(text, file, typed) {
  if (text.includes("RegExp.$") || text.includes("RegExp.lastMatch")) require("./regexp_statics");
  const evaluates = ["Function(", "eval(", "eval)("].some((call) => text.includes(call));
  if (evaluates && text.includes("import")) evaluators.add(file);
  const source = text.startsWith("#!") ? `//${text.slice(2)}` : text;
  return typed ? native.stripTypes(source, file) : source;
}

/** Whether code failed as CommonJS because it may be an ES module. @param {Error} error @param {string} source */
const mayBeModule = (error, source) =>
  error instanceof SyntaxError && ["import", "export", "await"].some((word) => source.includes(word));

/** @param {string} source @param {string} file */
const wrap = (source, file) =>
  native.evaluateScript(`(function (exports, require, module, __filename, __dirname) {${source}\n})`, file);

/** Compiles a file as CommonJS, or notes that it is an ES module. @param {string} file @returns {Function | undefined} */
function compile(file) {
  const extension = path.extname(file);
  const source = prepare(read(file), file, [".ts", ".mts", ".cts"].includes(extension));
  if (extension === ".json") return (_exports, _require, module) => (module.exports = JSON.parse(source));
  if (extension === ".cjs" || extension === ".cts") return wrap(source, file);
  if (extension !== ".mjs" && extension !== ".mts" && (dialect.loose || packageType(file) !== "module")) {
    try {
      return wrap(source, file);
    } catch (error) {
      if (!mayBeModule(error, source)) throw error;
    }
  }
  esSources.set(file, source);
  return undefined;
}

/** Runs a file once, unless it is an ES module. @param {string} file @param {Module | null} parent */
function commonJs(file, parent) {
  if (cache[file]) return cache[file];
  const body = esSources.has(file) ? undefined : compile(file);
  if (!body) return undefined;
  const loading = (cache[file] = new Module(file, parent));
  try {
    body.call(loading.exports, loading.exports, loading.require, loading, file, loading.path);
    loading.loaded = true;
  } finally {
    if (!loading.loaded) delete cache[file];
  }
  return loading;
}

/** @param {string} script An absolute path. @param {boolean} [checkOnly] */
function runMain(script, checkOnly) {
  const file = resolveMain(script);
  if (!file) {
    native.lacks("script", script);
    throw require("./errors").coded("MODULE_NOT_FOUND", `Cannot find module '${script}'`);
  }
  main.file = file;
  if (!checkOnly) {
    if (!commonJs(file, null)) require("./esm").runMain(file);
  } else if (!compile(file)) {
    // The engine cannot parse an ES module without loading its imports, and this parser can.
    native.stripTypes(String(esSources.get(file)), `${file}.mjs`);
  }
}

/**
 * Runs `-e` or standard input, where built-in modules are globals.
 * @param {string} text
 * @param {string} name
 * @param {string} [type] The value of `--input-type`.
 * @param {boolean} [print]
 */
function runText(text, name, type, print) {
  const file = path.resolve(name);
  const source = prepare(text, file, dialect.loose);
  for (const each of native.builtinModules) {
    if (each in globalThis || each === "module") continue;
    const set = (value) => Object.defineProperty(globalThis, each, { value, writable: true });
    Object.defineProperty(globalThis, each, { get: () => builtin(each), set, configurable: true });
  }
  try {
    if (type === undefined) wrap(source, file);
  } catch (error) {
    if (mayBeModule(error, source)) type = "module";
  }
  if (type === "module") {
    esSources.set(file, source);
    return require("./esm").runMain(file);
  }
  const own = new Module(file, null);
  Object.assign(globalThis, { module: own, exports: own.exports, require: own.require });
  Object.assign(globalThis, { __filename: name, __dirname: "." });
  const result = native.evaluateScript(source, file);
  if (print) require("./console").log(result);
}

module.exports = { Module, builtin, commonJs, createRequire, esSources, evaluators, main, runMain, runText };
