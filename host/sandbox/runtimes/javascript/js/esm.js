// ES modules. The engine links and runs them, and calls `resolve`, `load` and `exportsOf` here.

const native = require("./native");
const loop = require("./loop");
const path = require("./path");
const fileUrl = require("./file_url");
const modules = require("./modules");
const resolver = require("./resolve");

/** The names of CommonJS, which Bun and tsx give to ES modules too. */
const LOOSE_NAMES = {
  require: "import.meta.require",
  module: "import.meta.module",
  __filename: "import.meta.filename",
  __dirname: "import.meta.dirname",
};

/** The engine's name for code that was made from a string. */
const EVALUATED = "<input>";

/** @param {string} specifier @param {string} parent */
function resolve(specifier, parent) {
  if (modules.esSources.has(specifier)) return specifier;
  const name = specifier.startsWith("file:") ? fileUrl.toPath(specifier) : specifier.split("?")[0];
  return parent === EVALUATED ? resolveForEvaluated(name) : resolver.resolve(name, parent, "import");
}

/** Node resolves from the file that called `Function` or `eval`, so all that may have must agree. @param {string} name */
function resolveForEvaluated(name) {
  const files = [...modules.evaluators];
  const found = new Set(files.map((file) => resolver.tryResolve(name, file, "import")));
  if (found.size !== 1) throw require("./errors").lack("telling which file an evaluated `import()` is from");
  return resolver.resolve(name, files[0], "import");
}

/** Kept, since the engine asks once for the names and again for the values. @type {Map<string, object>} */
const facades = new Map();

/** What an import of a CommonJS or built-in module sees. @param {string} file */
function exportsOf(file) {
  if (facades.has(file)) return facades.get(file);
  const value = file.startsWith("node:")
    ? modules.builtin(file.slice(5))
    : modules.commonJs(file, null)?.exports;
  const named = typeof value === "string" || Array.isArray(value) ? {} : value;
  const exports = { ...named, default: value };
  // These load on first use, and so are not enumerable.
  const lazy = { "node:process": ["stdin", "stdout", "stderr"], "node:path": ["win32"] }[file] ?? [];
  for (const name of lazy) exports[name] = value[name];
  facades.set(file, exports);
  return exports;
}

/** @param {string} file @returns {[source: string, meta: object] | undefined} Nothing, unless it is an ES module. */
function load(file) {
  if (file.startsWith("node:") || modules.commonJs(file, null)) return undefined;

  let source = String(modules.esSources.get(file));
  const dirname = path.dirname(file);
  const meta = {
    url: fileUrl.fromPath(file),
    filename: file,
    dirname,
    main: file === modules.main.file,
    /** @param {string} specifier */
    resolve(specifier) {
      const found = specifier[0] === "." ? path.resolve(dirname, specifier) : resolve(specifier, file);
      return found[0] === "/" ? fileUrl.fromPath(found) : found;
    },
  };
  if (resolver.dialect.loose) {
    const own = new modules.Module(file, null);
    const env = require("./process").env;
    Object.assign(meta, {
      dir: dirname,
      path: file,
      file: path.basename(file),
      env,
      module: own,
      require: own.require,
    });
    for (const [name, value] of Object.entries(LOOSE_NAMES)) {
      if (source.includes(name) && !declares(source, name)) source = `const ${name} = ${value};${source}`;
    }
  }
  return [source, meta];
}

/** Whether the top level, which is taken to be unindented, binds a name. @param {string} source @param {string} name */
const declares = (source, name) =>
  new RegExp(`(?:^|;)(?:export )?(?:const|let|var|function|import)\\b[^=;("'\\n]*\\b${name}\\b`, "m").test(
    source,
  );

/** Starts a module. @param {string} file @returns {[done: Promise<void>, exports: any]} */
function evaluate(file) {
  try {
    const [done, { exports }] = native.evaluateModule(
      `export * as exports from ${JSON.stringify(file)}`,
      "node:internal/entry",
    );
    return [done, exports];
  } catch (error) {
    const missing = /^Could not find export '(.+)' in module 'node:(.+)'/.exec(error?.message);
    if (missing) native.lacks("feature", `${missing[2]}.${missing[1]}`);
    throw error;
  }
}

/** @param {string} file */
function requireSync(file) {
  const [done, exports] = evaluate(file);
  const [state, reason] = native.promiseState(done);
  if (state === "fulfilled") return { exports };
  done.catch(() => {});
  if (state === "rejected") throw reason;
  const message = "require() cannot be used on an ESM graph with top-level await. Use import() instead.";
  throw require("./errors").coded("ERR_REQUIRE_ASYNC_MODULE", message);
}

/** @param {string} file */
function runMain(file) {
  const [done] = evaluate(file);
  loop.state.awaitingMain = true;
  done.then(
    () => (loop.state.awaitingMain = false),
    (error) => {
      loop.state.awaitingMain = false;
      loop.uncaught(error);
    },
  );
  // Node starts a module from a microtask, so here alone promises come before ticks.
  native.runMicrotasks();
}

module.exports = { exportsOf, load, requireSync, resolve, runMain };
