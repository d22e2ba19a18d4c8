// Node's streams. A source is read only as fast as its data is taken, but a write never has to wait.

const loop = require("./loop");
const EventEmitter = require("./events");

class Stream extends EventEmitter {
  destroyed = false;
  /** The sides that have yet to end. At none, the stream closes. */
  _open = 0;

  /** @param {any} [options] */
  constructor({ destroy } = {}) {
    super();
    if (destroy) this._destroy = destroy;
  }

  /** @param {unknown} error @param {(error: unknown) => void} done */
  _destroy(error, done) {
    done(error);
  }

  /** @param {unknown} [error] */
  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this._destroy(error, (failure) => {
      if (failure) loop.nextTick(() => this.emit("error", failure));
      loop.nextTick(() => this.emit("close"));
    });
    return this;
  }

  /** @param {"end" | "finish"} event */
  _endSide(event) {
    this.emit(event);
    if (--this._open === 0) this.destroy();
  }
}

class Readable extends Stream {
  /** @type {any[]} */
  #chunks = [];
  /** @type {InstanceType<typeof import("./text").StringDecoder> | undefined} */
  #decoder;
  #objects;
  #exhausted = false;
  #reading = false;
  #scheduled = false;
  #news = false;
  /** @type {boolean | null} */
  readableFlowing = null;
  readable = true;
  readableEnded = false;

  /** @param {any} [options] */
  constructor({ read, encoding, objectMode, ...rest } = {}) {
    super(rest);
    this._open++;
    this.#objects = Boolean(objectMode);
    if (read) this._read = read;
    if (encoding) this.setEncoding(encoding);
  }

  /** @param {any} source */
  static from(source) {
    const items = typeof source === "string" || source instanceof Uint8Array ? [source] : source;
    const iterator = (items[Symbol.asyncIterator] ?? items[Symbol.iterator]).call(items);
    const next = async () => iterator.next();
    const stream = new Readable({
      objectMode: true,
      read: () =>
        next().then(
          ({ done, value }) => stream.push(done ? null : value),
          (error) => stream.destroy(error),
        ),
    });
    return stream;
  }

  _read() {}

  /** @param {string} encoding */
  setEncoding(encoding) {
    const { StringDecoder } = require("./text");
    this.#decoder = new StringDecoder(encoding);
    this.#chunks = this.#chunks.map((chunk) => this.#decoder?.write(chunk));
    return this;
  }

  /** @param {any} chunk `null` is the end. */
  push(chunk) {
    this.#reading = false;
    this.#news = true;
    if (chunk === null) {
      this.#exhausted = true;
      chunk = this.#decoder?.end() ?? "";
    } else if (!this.#objects) {
      chunk = this.#decoder ? this.#decoder.write(chunk) : require("./buffer").Buffer.from(chunk);
    }
    if ((this.#objects && !this.#exhausted) || chunk.length) this.#chunks.push(chunk);
    this.#schedule();
    return true;
  }

  /** @param {number} [size] */
  read(size) {
    this.#fill();
    if (this.#chunks.length === 0) {
      if (this.#exhausted) this.#schedule();
      return null;
    }
    this.#schedule();
    if (this.#objects) return this.#chunks.shift();
    const all = this.#decoder ? this.#chunks.join("") : require("./buffer").Buffer.concat(this.#chunks);
    if (size !== undefined && size > all.length && !this.#exhausted) return null;
    this.#chunks = size !== undefined && size < all.length ? [all.slice(size)] : [];
    return size === 0 ? null : all.slice(0, size);
  }

  #fill() {
    if (this.#reading || this.#exhausted) return;
    this.#reading = true;
    this._read();
  }

  #schedule() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    loop.nextTick(() => {
      this.#scheduled = false;
      this.#deliver();
    });
  }

  #deliver() {
    const pulled = this.listenerCount("readable") > 0;
    if (this.destroyed || this.readableEnded || !(pulled || this.readableFlowing)) return;
    if (pulled && this.#news) {
      this.#news = false;
      this.emit("readable");
    }
    while (this.readableFlowing && this.#chunks.length && !this.destroyed)
      this.emit("data", this.#chunks.shift());
    if (!this.#exhausted) return this.#fill();
    if (this.#chunks.length || this.destroyed) return;
    // In a tick of its own, as promises and ticks from the last chunk come first.
    this.readableEnded = true;
    queueMicrotask(() =>
      loop.nextTick(() => {
        this.readable = false;
        if (!this.destroyed) this._endSide("end");
      }),
    );
  }

  /** @param {unknown} name @param {(...args: any[]) => unknown} listener */
  on(name, listener) {
    if (name === "data" && this.readableFlowing !== false) this.resume();
    if (name === "readable") this.#schedule();
    return super.on(name, listener);
  }

  resume() {
    this.readableFlowing = true;
    this.#schedule();
    return this;
  }

  pause() {
    this.readableFlowing = false;
    return this;
  }

  isPaused() {
    return this.readableFlowing === false;
  }

  /** @template {{ write: Function, end: Function }} T @param {T} target */
  pipe(target, { end = true } = {}) {
    this.on("data", (chunk) => target.write(chunk));
    if (end && !("isStandard" in target)) this.on("end", () => target.end());
    return target;
  }

  async *[Symbol.asyncIterator]() {
    if (!this.readable || this.destroyed) return;
    const chunks = EventEmitter.on(this, "data", { close: ["end", "close"], highWaterMark: 4 });
    this.resume();
    for await (const [chunk] of chunks) yield chunk;
  }

  toArray() {
    return Array.fromAsync(this);
  }
}

/** Adds the writing side, which `Writable` and `Duplex` share. @template {new (...args: any[]) => Stream} T @param {T} Base */
const writing = (Base) =>
  class extends Base {
    /** @type {(() => void)[]} */
    #steps = [];
    #objects;
    writable = true;
    writableEnded = false;
    writableFinished = false;

    /** @param {any[]} args */
    constructor(...args) {
      super(...args);
      const { write, final, objectMode } = args[0] ?? {};
      this._open++;
      this.#objects = Boolean(objectMode);
      if (write) this._write = write;
      if (final) this._final = final;
    }

    /** @param {any} _chunk @param {string} _encoding @param {(error?: unknown) => void} done */
    _write(_chunk, _encoding, done) {
      done(require("./errors").coded("ERR_METHOD_NOT_IMPLEMENTED", "The _write() method is not implemented"));
    }

    /** @param {(error?: unknown) => void} done */
    _final(done) {
      done();
    }

    /** Runs steps one at a time. @param {(done: (error?: unknown) => void) => void} step @param {Function} [callback] */
    #enqueue(step, callback) {
      const done = (/** @type {unknown} */ error) => {
        if (callback) loop.nextTick(() => callback(error ?? null));
        if (error) return void this.destroy(error);
        this.#steps.shift();
        if (this.#steps.length) loop.nextTick(this.#steps[0]);
      };
      if (this.#steps.push(() => step(done)) === 1) step(done);
    }

    /** @param {any} chunk @param {any[]} rest An encoding, a callback or both. */
    write(chunk, ...rest) {
      const encoding = typeof rest[0] === "string" ? rest[0] : "utf8";
      const { Buffer, bytesOf } = require("./buffer");
      const data = this.#objects ? chunk : Buffer.from(bytesOf(chunk, encoding));
      if (this.writableEnded)
        this.destroy(require("./errors").coded("ERR_STREAM_WRITE_AFTER_END", "write after end"));
      else
        this.#enqueue(
          (done) => this._write(data, "buffer", done),
          rest.find((each) => typeof each === "function"),
        );
      return true;
    }

    /** @param {any[]} args A last chunk, its encoding and a callback, each optional. */
    end(...args) {
      if (typeof args.at(-1) === "function") this.once("finish", args.pop());
      if (args[0] != null) this.write(args[0], args[1]);
      if (this.writableEnded) return this;
      [this.writable, this.writableEnded] = [false, true];
      this.#enqueue(
        (done) => this._final(done),
        (error) => {
          this.writableFinished = !error;
          if (!error) this._endSide("finish");
        },
      );
      return this;
    }

    cork() {}
    uncork() {}
  };

class Writable extends writing(Stream) {}
class Duplex extends writing(Readable) {}

class Transform extends Duplex {
  /** @param {any} [options] */
  constructor(options = {}) {
    super(options);
    if (options.transform) this._transform = options.transform;
    if (options.flush) this._flush = options.flush;
  }

  /** @param {any} chunk @param {string} _encoding @param {Function} done */
  _transform(chunk, _encoding, done) {
    done(null, chunk);
  }

  /** @param {Function} done */
  _flush(done) {
    done();
  }

  _write(chunk, encoding, done) {
    this._transform(chunk, encoding, (error, output) => {
      if (output != null) this.push(output);
      done(error);
    });
  }

  _final(done) {
    this._flush((error, output) => {
      if (output != null) this.push(output);
      this.push(null);
      done(error);
    });
  }
}

class PassThrough extends Transform {}

const promises = {
  /** @param {any} stream */
  async finished(stream) {
    if (stream.destroyed || stream.writableFinished) return;
    await EventEmitter.once(stream, "writable" in stream ? "finish" : "end");
  },
  /** @param {any[]} stages */
  pipeline: (...stages) =>
    new Promise((resolve, reject) => {
      const watched = (stage) => (stage.on ? stage : Readable.from(stage)).on("error", reject);
      const join = (from, to) => (typeof to === "function" ? watched(to(from)) : from.pipe(watched(to)));
      const source = stages.slice(1, -1).reduce(join, watched(stages[0]));
      const last = stages.at(-1);
      if (typeof last === "function") resolve(last(source));
      else promises.finished(join(source, last).isStandard ? source : last).then(resolve, reject);
    }),
};

/** @param {Function} work */
const withCallback =
  (work) =>
  (...args) => {
    const callback = args.pop();
    work(...args).then(() => callback(), callback);
    return args.at(-1);
  };

module.exports = Object.assign(Stream, {
  Stream,
  Readable,
  Writable,
  Duplex,
  Transform,
  PassThrough,
  promises,
  finished: withCallback(promises.finished),
  pipeline: withCallback(promises.pipeline),
});
