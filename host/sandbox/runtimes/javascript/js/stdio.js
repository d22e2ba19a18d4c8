// The standard streams of `process`.

const native = require("./native");
const loop = require("./loop");
const EventEmitter = require("./events");

/** What a pipe holds. */
const PIECE_BYTES = 64 << 10;

/** Writes at once, as Node does to a file, so nothing is lost at exit. */
class Output extends EventEmitter {
  writable = true;
  writableLength = 0;
  /** `pipe` leaves it open. */
  isStandard = true;

  /** @param {number} fd */
  constructor(fd) {
    super();
    this.fd = fd;
  }

  /** @param {unknown} chunk @param {any[]} rest An encoding, a callback or both. */
  write(chunk, ...rest) {
    const encoding = typeof rest[0] === "string" ? rest[0] : undefined;
    const data =
      typeof chunk === "string" && !encoding ? chunk : require("./buffer").bytesOf(chunk, encoding);
    native.write(this.fd, data, undefined);
    if (typeof rest.at(-1) === "function") loop.nextTick(rest.at(-1));
    return true;
  }

  /** @param {any[]} args */
  end(...args) {
    if (typeof args.at(-1) === "function") this.once("finish", args.pop());
    if (args[0] != null) this.write(args[0], args[1]);
    loop.nextTick(() => this.emit("finish"));
    return this;
  }

  setEncoding() {
    return this;
  }
  setDefaultEncoding() {
    return this;
  }
  destroy() {
    return this;
  }
  cork() {}
  uncork() {}
}

/** Nothing is read until the script asks, so that a program that it starts can read instead. */
function stdin() {
  const { Readable } = require("./stream");
  let hasBegun = false;
  function readPiece() {
    const bytes = native.read(0, PIECE_BYTES, undefined);
    hasBegun = true;
    stream.push(bytes.length ? bytes : null);
  }
  // The pieces and the end come in one turn: a guard's timer must not run out on an event that Node would have read.
  const stream = new Readable({
    read: () => (hasBegun ? queueMicrotask(readPiece) : loop.complete(readPiece)),
  });
  return Object.assign(stream, { fd: 0, ref: () => stream, unref: () => stream });
}

module.exports = { stdin, stdout: () => new Output(1), stderr: () => new Output(2) };
