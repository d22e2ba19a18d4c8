// `fs`. An asynchronous call does its work at once, and reports in a later turn.

const loop = require("./loop");
const { withMissing } = require("./errors");
const { fs: sync, constants, Dirent, Stats } = require("./fs_sync");

/** @param {() => unknown} work @param {(error: unknown, result?: any) => void} callback */
function later(work, callback) {
  try {
    const result = work();
    loop.complete(() => callback(null, result));
  } catch (error) {
    loop.complete(() => callback(error));
  }
}

/** @param {() => unknown} work @returns {Promise<any>} */
const promised = (work) =>
  new Promise((resolve, reject) => later(work, (error, result) => (error ? reject(error) : resolve(result))));

/** @param {any} file @param {any} [options] */
function createReadStream(file, options) {
  const settings = typeof options === "string" ? { encoding: options } : (options ?? {});
  const { encoding, start, end = Infinity, highWaterMark = 64 << 10, autoClose = true } = settings;
  let [fd, position] = [settings.fd?.fd ?? settings.fd, start ?? 0];

  function readPiece() {
    const piece = new Uint8Array(Math.max(0, Math.min(highWaterMark, end + 1 - position)));
    const at = start === undefined ? null : position;
    const count = piece.length && sync.readSync(fd, piece, 0, piece.length, at);
    position += count;
    stream.bytesRead += count;
    return count ? piece.subarray(0, count) : null;
  }
  const { Readable } = require("./stream");
  const readable = new Readable({
    encoding,
    read: () => later(readPiece, (error, piece) => (error ? stream.destroy(error) : stream.push(piece))),
    destroy(error, done) {
      if (autoClose && settings.fd == null && fd > 2) sync.closeSync(fd);
      done(error);
    },
  });
  const stream = Object.assign(readable, { path: file, bytesRead: 0, close: () => readable.destroy() });
  if (fd == null) {
    later(
      () => (fd = sync.openSync(file, "r")),
      (error) => {
        if (error) stream.destroy(error);
        else for (const event of ["open", "ready"]) stream.emit(event, fd);
      },
    );
  }
  return stream;
}

/** @param {any} file @param {{ flags?: string, fd?: number }} [options] */
function createWriteStream(file, { flags = "w", fd } = {}) {
  const { Writable } = require("./stream");
  const stream = new Writable({
    write: (chunk, _, done) => later(() => sync.writeSync((fd ??= sync.openSync(file, flags)), chunk), done),
    final: (done) => later(() => sync.closeSync(Number(fd)), done),
  });
  later(
    () => (fd ??= sync.openSync(file, flags)),
    (error) => {
      if (error) stream.destroy(error);
      else for (const event of ["open", "ready"]) stream.emit(event, fd);
    },
  );
  return Object.assign(stream, { path: file, close: (done) => stream.end(done) });
}

/** @param {number} fd */
function fileHandle(fd) {
  const handle = {
    fd,
    read: (buffer, ...rest) => promised(() => ({ bytesRead: sync.readSync(fd, buffer, ...rest), buffer })),
    write: (buffer, ...rest) =>
      promised(() => ({ bytesWritten: sync.writeSync(fd, buffer, ...rest), buffer })),
    readLines: () => require("./readline").createInterface({ input: handle.createReadStream() }),
    createReadStream: (options) => createReadStream(undefined, { ...options, fd }),
    createWriteStream: () => createWriteStream(undefined, { fd }),
  };
  for (const name of [
    "close",
    "readFile",
    "writeFile",
    "appendFile",
    "fstat",
    "ftruncate",
    "fchmod",
    "fsync",
    "fdatasync",
  ]) {
    handle[name.replace(/^f/, "")] = (...args) => promised(() => sync[`${name}Sync`](fd, ...args));
  }
  return handle;
}

/** @param {string} path */
function opendirSync(path) {
  const entries = sync.readdirSync(path, { withFileTypes: true });
  return {
    path,
    readSync: () => entries.shift() ?? null,
    read: async () => entries.shift() ?? null,
    closeSync() {},
    async close() {},
    async *[Symbol.asyncIterator]() {
      yield* entries.splice(0);
    },
  };
}

/** @type {Record<string, any>} */
const promises = { constants };
/** @type {Record<string, any>} */
const fs = { ...sync, opendirSync, constants, promises, Dirent, Stats, createReadStream, createWriteStream };

for (const key of [...Object.keys(sync), "opendirSync"]) {
  const [name, work] = [key.slice(0, -"Sync".length), fs[key]];
  promises[name] = (...args) => promised(() => work(...args));
  fs[name] = (...args) => {
    const callback = typeof args.at(-1) === "function" ? args.pop() : () => {};
    // These two also give the buffer back.
    const extra = name === "read" || name === "write" ? [args[1]] : [];
    later(
      () => work(...args),
      (error, result) => callback(error, result, ...extra),
    );
  };
}
promises.open = (name, flags) => promised(() => fileHandle(sync.openSync(name, flags)));
fs.exists = (name, callback) => loop.complete(() => callback(sync.existsSync(name)));
Object.assign(fs, { F_OK: 0, X_OK: 1, W_OK: 2, R_OK: 4 });

withMissing(promises, "fs", "statfs watch");
module.exports = withMissing(fs, "fs", "statfs statfsSync watch watchFile unwatchFile");
