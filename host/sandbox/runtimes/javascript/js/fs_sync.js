// The synchronous half of `fs`, from which the rest is made.

const native = require("./native");
const path = require("./path");
const { DIRECTORY, FILE, realPath } = require("./resolve");

const [O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_APPEND] = [0o1, 0o2, 0o100, 0o200, 0o1000, 0o2000];
const constants = {
  F_OK: 0,
  X_OK: 1,
  W_OK: 2,
  R_OK: 4,
  COPYFILE_EXCL: 1,
  O_RDONLY: 0,
  O_WRONLY,
  O_RDWR,
  O_CREAT,
  O_EXCL,
  O_TRUNC,
  O_APPEND,
  O_NONBLOCK: 0o4000,
  O_NOFOLLOW: 0o400000,
  S_IFMT: 0o170000,
  S_IFDIR: DIRECTORY,
  S_IFREG: FILE,
  S_IFLNK: 0o120000,
  S_IRUSR: 0o400,
  S_IWUSR: 0o200,
  S_IXUSR: 0o100,
};

/** The descriptor of /dev/null, which no open file can have. */
const NULL = 2 ** 31 - 1;
/** @type {Record<string, number | undefined>} */
const DEVICES = { "/dev/stdin": 0, "/dev/fd/0": 0, "/dev/stdout": 1, "/dev/stderr": 2, "/dev/null": NULL };

/** @typedef {string | Uint8Array | { href: string }} PathLike */
/** @typedef {any} Options An encoding, or an object of options. */

/** @type {Map<number, string>} */
const openPaths = new Map();

/** @param {any} name */
function text(name) {
  if (typeof name === "string") return name;
  if (name instanceof Uint8Array) return native.decodeUtf8(name);
  require("./errors").expect(
    Boolean(name?.href),
    "path",
    "of type string or an instance of Buffer or URL",
    name,
  );
  return require("./url").fileURLToPath(name);
}

/** @param {PathLike} name */
const absolute = (name) => (text(name) === "" ? "" : path.resolve(text(name)));

/** @param {string | number} cause @param {string} syscall @param {PathLike[]} names */
const failure = (cause, syscall, ...names) =>
  require("./errors").systemError(cause, syscall, ...names.map(text));

/**
 * Calls a primitive with absolute paths, and fails as Node does, naming them as they were given.
 * @template T
 * @param {string} syscall
 * @param {(...files: string[]) => T} primitive
 * @param {PathLike[]} names
 */
function call(syscall, primitive, ...names) {
  const files = names.map(absolute);
  if (files.includes("")) throw failure("ENOENT", syscall, ...names);
  try {
    return primitive(...files);
  } catch (error) {
    throw error.errno > 0 ? failure(error.errno, syscall, ...names) : error;
  }
}

/** @param {Options} given */
const optionsOf = (given) => (typeof given === "string" ? { encoding: given } : (given ?? {}));
/** @param {Uint8Array} bytes @param {string} [encoding] @returns {any} */
const decode = (bytes, encoding) =>
  encoding === "utf8" || encoding === "utf-8"
    ? native.decodeUtf8(bytes)
    : require("./buffer").present(bytes, encoding);

/** @param {unknown} data @param {string} [encoding] */
function encode(data, encoding = "utf8") {
  if (typeof data === "string" && (encoding === "utf8" || encoding === "utf-8")) return data;
  return require("./buffer").bytesOf(data, encoding);
}

/** @param {ArrayBufferView} view */
const viewOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

class Entry {
  #type;
  /** @param {number} type */
  constructor(type) {
    this.#type = type;
  }
  isFile() {
    return this.#type === FILE;
  }
  isDirectory() {
    return this.#type === DIRECTORY;
  }
  isSymbolicLink() {
    return this.#type === constants.S_IFLNK;
  }
  isFIFO() {
    return this.#type === 0o010000;
  }
  isCharacterDevice() {
    return this.#type === 0o020000;
  }
  isBlockDevice() {
    return false;
  }
  isSocket() {
    return false;
  }
}

class Dirent extends Entry {
  /** @param {string} name @param {number} type @param {string} parent */
  constructor(name, type, parent) {
    super(type);
    this.name = name;
    this.parentPath = this.path = parent;
  }
}

class Stats extends Entry {
  #mode;
  /** @param {import("./native").Stat} stat @param {string} [file] */
  constructor([type, size, atimeMs, mtimeMs, birthtimeMs], file) {
    super(type);
    this.#mode = () => type | (((file ? native.mode(file) : undefined) ?? 0o644) & 0o7777);
    this.size = size;
    Object.assign(this, {
      dev: 0,
      ino: 0,
      nlink: 1,
      uid: 1000,
      gid: 1000,
      blksize: 4096,
      blocks: Math.ceil(size / 512),
    });
    for (const [name, ms] of Object.entries({
      atime: atimeMs,
      mtime: mtimeMs,
      ctime: mtimeMs,
      birthtime: birthtimeMs,
    })) {
      this[`${name}Ms`] = ms;
      this[name] = new Date(Math.round(ms));
    }
  }
  get mode() {
    return this.#mode();
  }
}

/** @param {"stat" | "lstat"} syscall */
const statWith =
  (syscall) =>
  (/** @type {PathLike} */ name, /** @type {Options} */ options = {}) => {
    try {
      return call(syscall, (file) => new Stats(native[syscall](file), file), name);
    } catch (error) {
      if (options?.throwIfNoEntry === false && ["ENOENT", "ENOTDIR"].includes(error.code)) return undefined;
      throw error;
    }
  };

/** @param {string | number} flags */
function flagBits(flags) {
  if (typeof flags === "number") return flags;
  const access = flags.includes("+") ? O_RDWR : flags.includes("r") ? 0 : O_WRONLY;
  const creation = flags.includes("w") ? O_CREAT | O_TRUNC : flags.includes("a") ? O_CREAT | O_APPEND : 0;
  return access | creation | (flags.includes("x") ? O_EXCL : 0);
}

/** @template T @param {PathLike | number} file @param {string} flags @param {(fd: number) => T} use */
function withOpen(file, flags, use) {
  if (typeof file === "number") return use(file);
  const fd = fs.openSync(file, flags);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** @param {number} fd @param {number} [limit] @param {number} [at] */
function read(fd, limit, at) {
  if (fd === NULL) return new Uint8Array();
  try {
    return call("read", () => native.read(fd, limit, at));
  } catch (error) {
    throw native.typeOf(openPaths.get(fd) ?? "") === DIRECTORY ? failure("EISDIR", "read") : error;
  }
}

/** @param {unknown} position */
const offsetOf = (position) => (position == null || Number(position) < 0 ? undefined : Number(position));

/** For what WASI cannot change, so that only a missing file is an error. @param {string} syscall */
const ignored = (syscall) => (/** @type {PathLike} */ name) => void call(syscall, native.stat, name);

const fs = {
  /** @param {PathLike} name @param {string | number} [flags] */
  openSync: (name, flags) =>
    call(
      "open",
      (file) => {
        const fd = DEVICES[file] ?? native.open(file, flagBits(flags ?? "r"));
        openPaths.set(fd, file);
        return fd;
      },
      name,
    ),

  /** @param {number} fd */
  closeSync(fd) {
    openPaths.delete(fd);
    if (fd > 2 && fd !== NULL) call("close", () => native.close(fd));
  },

  /** @param {number} fd @param {ArrayBufferView} buffer @param {any[]} rest */
  readSync(fd, buffer, ...rest) {
    const options =
      typeof rest[0] === "object" ? rest[0] : { offset: rest[0], length: rest[1], position: rest[2] };
    const offset = options?.offset ?? 0;
    const bytes = read(fd, options?.length ?? buffer.byteLength - offset, offsetOf(options?.position));
    viewOf(buffer).set(bytes, offset);
    return bytes.length;
  },

  /** @param {number} fd @param {string | ArrayBufferView} data @param {any[]} rest */
  writeSync(fd, data, ...rest) {
    const [bytes, position] =
      typeof data === "string"
        ? [encode(data, rest[1]), rest[0]]
        : [
            viewOf(data)
              .subarray(rest[0] ?? 0)
              .subarray(0, rest[1] ?? undefined),
            rest[2],
          ];
    return fd === NULL ? bytes.length : call("write", () => native.write(fd, bytes, offsetOf(position)));
  },

  /** @param {PathLike | number} file @param {Options} [options] */
  readFileSync(file, options) {
    const { encoding, flag = "r" } = optionsOf(options);
    return decode(withOpen(file, flag, read), encoding);
  },

  /** @param {PathLike | number} file @param {unknown} data @param {Options} [options] */
  writeFileSync(file, data, options) {
    const { encoding, flag = "w" } = optionsOf(options);
    const bytes = encode(data, encoding);
    withOpen(file, flag, (fd) => fs.writeSync(fd, bytes));
  },

  /** @param {PathLike | number} file @param {unknown} data @param {Options} [options] */
  appendFileSync: (file, data, options) => fs.writeFileSync(file, data, { flag: "a", ...optionsOf(options) }),

  /** @param {PathLike} name */
  existsSync(name) {
    try {
      const file = absolute(name);
      return file !== "" && (file in DEVICES || native.typeOf(file) !== 0);
    } catch {
      return false;
    }
  },

  /** @param {PathLike} name */
  accessSync(name, wanted = 0) {
    const stats = call("access", (file) => new Stats(native.stat(file), file), name);
    if (wanted & constants.X_OK && !(stats.mode & 0o111)) throw failure("EACCES", "access", name);
  },

  statSync: statWith("stat"),
  lstatSync: statWith("lstat"),
  /** @param {number} fd */
  fstatSync: (fd) =>
    new Stats(fd <= 2 ? [0o010000, 0, 0, 0, 0] : call("fstat", () => native.fstat(fd)), openPaths.get(fd)),

  /** @param {PathLike} name @param {Options} [options] @returns {any[]} */
  readdirSync(name, options) {
    const { withFileTypes, recursive } = optionsOf(options);
    const [root, folders, found] = [text(name), [""], /** @type {unknown[]} */ ([])];
    for (const folder of folders) {
      const parent = folder ? path.join(root, folder) : root;
      for (const [entry, type] of call("scandir", native.readdir, parent)) {
        found.push(withFileTypes ? new Dirent(entry, type, parent) : folder + entry);
        if (recursive && type === DIRECTORY) folders.push(`${folder}${entry}/`);
      }
    }
    return found;
  },

  /** @param {PathLike} name @param {Options} [options] @returns {string | undefined} The first folder made. */
  mkdirSync(name, options) {
    if (!options?.recursive) return void call("mkdir", native.mkdir, name);
    const make = (/** @type {string} */ folder) => {
      if (folder === "/" || native.typeOf(folder) === DIRECTORY) return undefined;
      const parent = path.dirname(folder);
      const first = native.typeOf(parent) ? undefined : make(parent);
      native.mkdir(folder);
      return first ?? folder;
    };
    return call("mkdir", make, name);
  },

  /** @param {string} prefix */
  mkdtempSync(prefix) {
    const name = prefix + native.encodeBase64(native.random(6)).replace(/\W/g, "0").slice(0, 6);
    call("mkdtemp", native.mkdir, name);
    return name;
  },

  /** @param {PathLike} name @param {Options} [options] */
  rmSync(name, { recursive = false, force = false } = {}) {
    const stats = fs.lstatSync(name, { throwIfNoEntry: !force });
    if (!stats) return;
    if (!stats.isDirectory()) return fs.unlinkSync(name);
    if (!recursive)
      throw require("./errors").coded(
        "ERR_FS_EISDIR",
        `Path is a directory: rm returned EISDIR (is a directory) ${text(name)}`,
      );
    for (const entry of fs.readdirSync(name)) fs.rmSync(path.join(text(name), entry), { recursive, force });
    fs.rmdirSync(name);
  },

  /** @param {PathLike} name @param {Options} [options] @returns {void} */
  rmdirSync: (name, options) =>
    options?.recursive ? fs.rmSync(name, options) : call("rmdir", native.rmdir, name),
  unlinkSync: (name) => call("unlink", native.unlink, name),
  renameSync: (from, to) => call("rename", native.rename, from, to),
  linkSync: (from, to) => call("link", native.link, from, to),
  symlinkSync: (target, name) => call("symlink", (path) => native.symlink(String(target), path), name),
  readlinkSync: (name) => call("readlink", native.readlink, name),
  realpathSync: (name) => call("lstat", (file) => native.stat(file) && realPath(file), name || "."),

  /** @param {PathLike} from @param {PathLike} to */
  copyFileSync(from, to, mode = 0) {
    call("copyfile", native.stat, from, to);
    fs.writeFileSync(to, withOpen(from, "r", read), { flag: mode & constants.COPYFILE_EXCL ? "wx" : "w" });
  },

  /** @param {PathLike} from @param {PathLike} to @param {Options} [options] */
  cpSync(from, to, options = {}) {
    if (options.filter && !options.filter(text(from), text(to))) return;
    if (fs.statSync(from)?.isDirectory()) {
      if (!options.recursive) throw failure("EISDIR", "cp", from);
      fs.mkdirSync(to, { recursive: true });
      for (const entry of fs.readdirSync(from))
        fs.cpSync(path.join(text(from), entry), path.join(text(to), entry), options);
    } else if (options.force !== false || !fs.existsSync(to)) {
      fs.mkdirSync(path.dirname(text(to)), { recursive: true });
      fs.copyFileSync(from, to);
    }
  },

  ftruncateSync: (fd, size = 0) => call("ftruncate", () => native.ftruncate(fd, size)),
  truncateSync: (name, size = 0) => withOpen(name, "r+", (fd) => fs.ftruncateSync(fd, size)),
  futimesSync(fd, ...times) {
    const [accessed, modified] = times.map((time) =>
      time instanceof Date ? time.getTime() / 1e3 : Number(time),
    );
    call("futime", () => native.futimes(fd, accessed, modified));
  },
  utimesSync: (name, accessed, modified) =>
    withOpen(name, "r+", (fd) => fs.futimesSync(fd, accessed, modified)),
  chmodSync: ignored("chmod"),
  chownSync: ignored("chown"),
  fchmodSync() {},
  fsyncSync() {},
  fdatasyncSync() {},
};
Object.assign(fs.realpathSync, { native: fs.realpathSync });

module.exports = { fs, constants, Dirent, Stats };
