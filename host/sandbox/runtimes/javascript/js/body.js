// Reading a whole stream: `stream/consumers`, and as much of `Blob` and `Response` as does the same.

const { Buffer } = require("./buffer");

/** @param {any} source A stream, a blob, a string or bytes. @returns {Promise<InstanceType<typeof Buffer>>} */
async function buffer(source) {
  if (source instanceof Blob) source = source.stream();
  if (!source?.[Symbol.asyncIterator]) return Buffer.from(source ?? "");
  const chunks = [];
  for await (const chunk of source) chunks.push(Buffer.from(chunk));
  return Buffer.concat(chunks);
}

const consumers = {
  buffer,
  arrayBuffer: async (source) => (await buffer(source)).buffer,
  text: async (source) => String(await buffer(source)),
  json: async (source) => JSON.parse(await consumers.text(source)),
};

class Blob {
  #parts;

  /** @param {Iterable<unknown>} parts */
  constructor(parts = []) {
    this.#parts = parts;
  }

  /** Can be iterated, or read as a web stream is. */
  stream() {
    const parts = this.#parts;
    const chunks = (async function* () {
      for (const part of parts) yield new Uint8Array(await buffer(part));
    })();
    return Object.assign(chunks, {
      getReader: () => ({ read: () => chunks.next(), releaseLock() {}, async cancel() {} }),
    });
  }

  arrayBuffer() {
    return consumers.arrayBuffer(this);
  }
  async bytes() {
    return new Uint8Array(await buffer(this));
  }
  text() {
    return consumers.text(this);
  }
  json() {
    return consumers.json(this);
  }
}

class Response extends Blob {
  /** @param {unknown} body */
  constructor(body, { status = 200 } = {}) {
    super([body]);
    this.status = status;
    this.ok = status >= 200 && status < 300;
  }
}

module.exports = { Blob, Response, buffer, consumers };
