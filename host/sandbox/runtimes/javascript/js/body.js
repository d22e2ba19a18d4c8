// Reading a whole stream: `stream/consumers`, `Blob`, and the `Headers` and `Response` of `fetch`.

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

class Headers {
  /** @type {Map<string, string>} */
  #values = new Map();

  /** @param {any} given Pairs, or an object. */
  constructor(given = []) {
    for (const [name, value] of given[Symbol.iterator] ? given : Object.entries(given)) this.append(name, value);
  }

  /** @param {string} name @param {unknown} value */
  append(name, value) {
    this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value);
  }
  /** @param {string} name @param {unknown} value */
  set(name, value) {
    this.#values.set(name.toLowerCase(), String(value).trim());
  }
  /** @param {string} name */
  get(name) {
    return this.#values.get(name.toLowerCase()) ?? null;
  }
  /** @param {string} name */
  has(name) {
    return this.#values.has(name.toLowerCase());
  }
  /** @param {string} name */
  delete(name) {
    this.#values.delete(name.toLowerCase());
  }
  /** @param {(value: string, name: string) => void} visit */
  forEach(visit) {
    this.#values.forEach(visit);
  }
  entries() {
    return this.#values.entries();
  }
  [Symbol.iterator]() {
    return this.entries();
  }
}

class Response extends Blob {
  /** @param {unknown} body */
  constructor(body, { status = 200, statusText = "", headers = /** @type {unknown} */ ([]) } = {}) {
    super([body]);
    this.status = status;
    this.statusText = statusText;
    this.headers = new Headers(headers);
    this.ok = status >= 200 && status < 300;
  }

  get body() {
    return this.stream();
  }
}

module.exports = { Blob, Headers, Response, buffer, consumers };
