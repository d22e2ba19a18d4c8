// Errors with Node's codes and wording, which scripts match on.

const native = require("./native");

/** By WASI's number: the name, Linux's number and the description. @type {Record<number, [string, number, string]>} */
const SYSTEM = {
  2: ["EACCES", 13, "permission denied"],
  8: ["EBADF", 9, "bad file descriptor"],
  10: ["EBUSY", 16, "resource busy or locked"],
  19: ["EDQUOT", 122, "disk quota exceeded"],
  20: ["EEXIST", 17, "file already exists"],
  22: ["EFBIG", 27, "file too large"],
  28: ["EINVAL", 22, "invalid argument"],
  29: ["EIO", 5, "i/o error"],
  31: ["EISDIR", 21, "illegal operation on a directory"],
  32: ["ELOOP", 40, "too many symbolic links encountered"],
  33: ["EMFILE", 24, "too many open files"],
  37: ["ENAMETOOLONG", 36, "name too long"],
  44: ["ENOENT", 2, "no such file or directory"],
  51: ["ENOSPC", 28, "no space left on device"],
  54: ["ENOTDIR", 20, "not a directory"],
  55: ["ENOTEMPTY", 39, "directory not empty"],
  58: ["ENOTSUP", 95, "operation not supported"],
  63: ["EPERM", 1, "operation not permitted"],
  64: ["EPIPE", 32, "broken pipe"],
  69: ["EROFS", 30, "read-only file system"],
  75: ["EXDEV", 18, "cross-device link not permitted"],
};

/** @param {string} code @param {string} message @param {new (message: string) => Error} Type */
const coded = (code, message, Type = Error) => Object.assign(new Type(message), { code });

/**
 * @param {number | string} cause WASI's number, or a name such as "ENOENT".
 * @param {string} syscall
 * @param {unknown} [path]
 * @param {unknown} [dest]
 */
function systemError(cause, syscall, path, dest) {
  const [code, errno, text] =
    SYSTEM[cause] ?? Object.values(SYSTEM).find(([name]) => name === cause) ?? SYSTEM[29];
  const where = (path === undefined ? "" : ` '${path}'`) + (dest === undefined ? "" : ` -> '${dest}'`);
  return Object.assign(
    new Error(`${code}: ${text}, ${syscall}${where}`),
    { errno: -errno, code, syscall },
    path === undefined ? {} : { path: String(path) },
    dest === undefined ? {} : { dest: String(dest) },
  );
}

/** @param {any} value */
function describe(value) {
  if (value == null) return String(value);
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") return `an instance of ${value.constructor?.name ?? "Object"}`;
  return `type ${typeof value} (${require("./inspect").inspect(value)})`;
}

/** Checks an argument. @param {boolean} ok @param {string} name @param {string} wanted @param {unknown} value */
function expect(ok, name, wanted, value) {
  if (ok) return;
  const message = `The "${name}" argument must be ${wanted}. Received ${describe(value)}`;
  throw coded("ERR_INVALID_ARG_TYPE", message, TypeError);
}

/** Tells the user that a feature is missing, and gives the error to throw for it. @param {string} feature */
function lack(feature) {
  native.lacks("feature", feature);
  return coded("ERR_FEATURE_UNAVAILABLE_ON_PLATFORM", `${feature} is not available in the sandbox`);
}

/**
 * Gives a module the names of what Node has and this lacks, so that it can be imported and use is reported.
 * @template {object} T
 * @param {T} exports
 * @param {string} prefix
 * @param {string} names Separated by spaces.
 */
function withMissing(exports, prefix, names) {
  for (const name of names.split(" ")) {
    exports[name] = function () {
      throw lack(`${prefix}.${name}`);
    };
  }
  return exports;
}

module.exports = { coded, systemError, expect, lack, withMissing };
