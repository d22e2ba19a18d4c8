// Finds the file that `require` or `import` means.

const native = require("./native");
const path = require("./path");

const DIRECTORY = 0o040000;
const FILE = 0o100000;
const MAX_LINKS = 40;

/** `loose` is how Bun and tsx read code: an import may omit its extension, and ES modules have `require`. */
const dialect = { loose: ["bun", "tsx"].includes(path.basename(native.argv[0])) };

/** @type {Map<string, any>} */
const manifests = new Map();

/** Runs a search among the files that code is loaded from. @template T @param {() => T} search */
function seeking(search) {
  native.seekCode(true);
  try {
    return search();
  } finally {
    native.seekCode(false);
  }
}

/** @param {() => string | undefined} search */
const locate = (search) =>
  seeking(() => {
    const file = search();
    return file && realPath(file);
  });

/** Follows the links in an absolute path. A part that cannot be seen is taken as it is. @param {string} file */
function realPath(file) {
  const pending = file.split("/");
  let [real, links] = ["", 0];
  for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
    if (name === "" || name === ".") continue;
    const next = name === ".." ? real.slice(0, real.lastIndexOf("/")) : `${real}/${name}`;
    const target = name !== ".." && links < MAX_LINKS ? native.linkTarget(next) : undefined;
    if (target === undefined) {
      real = next;
    } else {
      links++;
      if (target[0] === "/") real = "";
      pending.unshift(...target.split("/"));
    }
  }
  return real || "/";
}

/** A folder and those above it, nearest first. @param {string} directory */
function ancestors(directory) {
  const all = [directory];
  while (directory !== "/") all.push((directory = directory.slice(0, directory.lastIndexOf("/")) || "/"));
  return all;
}

/** The `package.json` in a folder. @param {string} directory */
function manifest(directory) {
  if (!manifests.has(directory)) {
    const file = `${directory === "/" ? "" : directory}/package.json`;
    manifests.set(directory, isFile(file) ? JSON.parse(read(file)) : undefined);
  }
  return manifests.get(directory);
}

/** The folder of the package that a folder is in. @param {string} directory */
function scope(directory) {
  for (const folder of ancestors(directory)) {
    if (folder.endsWith("/node_modules")) break;
    if (manifest(folder)) return folder;
  }
  return undefined;
}

/** JSON is data, which no approval has to cover. @param {string} file @returns {string} */
function read(file) {
  if (file.endsWith(".json")) return `${require("./fs").readFileSync(file, "utf8")}`.trimStart();
  try {
    return native.load(file);
  } catch (error) {
    throw require("./errors").systemError(error.errno, "open", file);
  }
}

/** @param {string} file */
const isFile = (file) => native.typeOf(file) === FILE;

/** @param {string} file @param {boolean} guess Whether the extension may have been left out. */
function asFile(file, guess) {
  if (isFile(file)) return file;
  const typed = file.replace(/\.([cm]?)js$/, ".$1ts");
  const extensions = dialect.loose
    ? [".ts", ".js", ".mjs", ".mts", ".cjs", ".cts", ".json"]
    : [".js", ".json"];
  return [...(typed === file ? [] : [typed]), ...(guess ? extensions.map((each) => file + each) : [])].find(
    isFile,
  );
}

/** @param {string} directory */
function asDirectory(directory) {
  if (native.typeOf(directory) !== DIRECTORY) return undefined;
  const main = manifest(directory)?.main;
  const entries = typeof main === "string" ? [main, `${main}/index`, "index"] : ["index"];
  return entries.map((entry) => asFile(path.resolve(directory, entry), true)).find(Boolean);
}

/** @param {string} file @param {boolean} guess */
const asPath = (file, guess) => asFile(file, guess) ?? (guess ? asDirectory(file) : undefined);

/** Chooses among the conditions of an entry in `exports`. @param {string} how @returns {string | undefined} */
function choose(/** @type {any} */ target, how) {
  if (typeof target !== "object" || target === null) return target ?? undefined;
  const applies = (key) => Array.isArray(target) || ["node", "default", how].includes(key);
  return Object.keys(target)
    .map((key) => (applies(key) ? choose(target[key], how) : undefined))
    .find(Boolean);
}

/** Looks in `exports` or `imports`. @param {Record<string, unknown>} map @param {string} key @param {string} how */
function lookUp(map, key, how) {
  if (Object.hasOwn(map, key)) return choose(map[key], how);
  const patterns = Object.keys(map).sort((a, b) => b.indexOf("*") - a.indexOf("*") || b.length - a.length);
  for (const pattern of patterns) {
    const [prefix, suffix] = pattern.split("*");
    if (suffix === undefined || !key.startsWith(prefix) || !key.endsWith(suffix)) continue;
    return choose(map[pattern], how)?.replaceAll("*", key.slice(prefix.length, key.length - suffix.length));
  }
  return undefined;
}

/** @param {string} root @param {string} subpath @param {string} how */
function inPackage(root, subpath, how) {
  const exports = manifest(root)?.exports;
  if (exports == null) return asPath(path.resolve(root, subpath), true);
  const target = lookUp(Object.keys(exports)[0]?.[0] === "." ? exports : { ".": exports }, subpath, how);
  return target && asFile(path.resolve(root, target), false);
}

/** @param {string} specifier */
const isPath = (specifier) => specifier[0] === "/" || [".", ".."].includes(specifier.split("/")[0]);

/** @param {string} specifier @param {string} directory @param {string} how @returns {string | undefined} */
function find(specifier, directory, how) {
  if (isPath(specifier)) {
    const file = path.resolve(directory, specifier);
    return specifier.endsWith("/") ? asDirectory(file) : asPath(file, how === "require" || dialect.loose);
  }
  const own = scope(directory);
  if (specifier[0] === "#") {
    const target = own && lookUp(manifest(own).imports ?? {}, specifier, how);
    return own && target && find(target, own, how);
  }
  const name = specifier.split("/", specifier[0] === "@" ? 2 : 1).join("/");
  const roots = ancestors(directory).map((each) => path.join(each, "node_modules", name));
  if (own && manifest(own).name === name && manifest(own).exports) roots.unshift(own);
  for (const each of native.env.NODE_PATH?.split(":") ?? []) roots.push(path.resolve(each, name));
  for (const root of roots) {
    const file = inPackage(root, `.${specifier.slice(name.length)}`, how);
    if (file) return file;
  }
  return undefined;
}

/**
 * @param {string} specifier
 * @param {string} parent The file that asks.
 * @param {"require" | "import"} how
 * @returns {string | undefined} An absolute path, or `node:` and the name of a built-in module.
 */
function tryResolve(specifier, parent, how) {
  const name = withoutScheme(specifier);
  if (native.builtinModules.includes(name) || (name === "bun" && "Bun" in globalThis)) return `node:${name}`;
  return name === specifier ? locate(() => find(specifier, path.dirname(parent), how)) : undefined;
}

/** The file that `node SCRIPT` starts. @param {string} script */
const resolveMain = (script) => locate(() => asPath(script, true));

/** @param {string} specifier */
const withoutScheme = (specifier) => (specifier.startsWith("node:") ? specifier.slice(5) : specifier);

/** As `tryResolve`, with Node's error. @param {string} specifier @param {string} parent @param {"require" | "import"} how */
function resolve(specifier, parent, how) {
  const found = tryResolve(specifier, parent, how);
  if (found) return found;

  if (!isPath(specifier)) native.lacks("module", withoutScheme(specifier));
  const { coded } = require("./errors");
  if (how === "require") {
    throw coded("MODULE_NOT_FOUND", `Cannot find module '${specifier}'\nRequire stack:\n- ${parent}`);
  }
  const what = isPath(specifier)
    ? `module '${path.resolve(parent, "..", specifier)}'`
    : `package '${specifier}'`;
  throw coded("ERR_MODULE_NOT_FOUND", `Cannot find ${what} imported from ${parent}`);
}

/** The `type` of the package that a file is in. @param {string} file @returns {string | undefined} */
function packageType(file) {
  const root = seeking(() => scope(path.dirname(file)));
  return root && manifest(root).type;
}

module.exports = { DIRECTORY, FILE, dialect, packageType, read, realPath, resolve, resolveMain, tryResolve };
