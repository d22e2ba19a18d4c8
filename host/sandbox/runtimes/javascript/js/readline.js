// Lines from a stream that is never a terminal.

const EventEmitter = require("./events");
const { StringDecoder } = require("./text");

class Interface extends EventEmitter {
  closed = false;
  /** @type {Function[]} */
  #questions = [];

  /** @param {any} source A stream, or options that name one. @param {any} [output] */
  constructor(source, output = source.output) {
    super();
    this.input = source.input ?? source;
    this.output = output;
    const decoder = new StringDecoder();
    let [rest, afterReturn] = ["", false];
    this.input.on("data", (chunk) => {
      const text = decoder.write(chunk);
      const fresh = afterReturn && text[0] === "\n" ? text.slice(1) : text;
      // A pattern is much slower than a plain string.
      const lines = fresh.split(fresh.includes("\r") ? /\r\n|\r|\n/ : "\n");
      lines[0] = rest + lines[0];
      [rest, afterReturn] = [String(lines.pop()), text.endsWith("\r")];
      for (const line of lines) this.#deliver(line);
    });
    this.input.on("end", () => {
      if (rest && !this.closed) this.emit("line", rest);
      this.close();
    });
    this.input.on("error", (error) => this.emit("error", error));
    this.input.resume();
  }

  /** @param {string} line */
  #deliver(line) {
    const answer = this.#questions.shift();
    if (answer) answer(line);
    else this.emit("line", line);
  }

  /** @param {string} query @param {Function} [callback] Without one, there is a promise. */
  question(query, callback) {
    this.output?.write(query);
    return new Promise((resolve) =>
      this.#questions.push(typeof callback === "function" ? callback : resolve),
    );
  }

  close() {
    if (this.closed) return;
    this.closed = true;
    this.pause();
    this.emit("close");
  }

  pause() {
    this.input.pause();
    return this;
  }

  resume() {
    this.input.resume();
    return this;
  }

  async *[Symbol.asyncIterator]() {
    if (this.closed) return;
    const lines = EventEmitter.on(this, "line", { close: ["close"], highWaterMark: 1024 });
    for await (const [line] of lines) yield line;
  }
}

const createInterface = (source, output) => new Interface(source, output);

module.exports = require("./errors").withMissing(
  { Interface, createInterface, promises: { Interface, createInterface } },
  "readline",
  "clearLine clearScreenDown cursorTo emitKeypressEvents moveCursor",
);
