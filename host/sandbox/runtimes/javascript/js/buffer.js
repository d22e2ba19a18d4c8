const { codec, find } = require("./encodings");

/** @param {unknown} data A string or a view. @param {string} [encoding] @returns {Uint8Array} */
function bytesOf(data, encoding) {
  if (typeof data === "string") return codec(encoding).encode(data);
  const wanted = "of type string or an instance of Buffer, TypedArray, or DataView";
  if (!ArrayBuffer.isView(data)) throw require("./errors").expect(false, "data", wanted, data);
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

/** A buffer on the same memory. @param {Uint8Array} bytes */
const over = (bytes) => new Buffer(/** @type {ArrayBuffer} */ (bytes.buffer), bytes.byteOffset, bytes.length);

/** As Node's API gives data back: text if there is an encoding, and otherwise a buffer. @returns {any} */
const present = (/** @type {Uint8Array} */ bytes, /** @type {string | null | undefined} */ encoding) =>
  encoding && encoding !== "buffer" ? codec(encoding).decode(bytes) : over(bytes);

/** Searches for several bytes by searching their text. @param {"indexOf" | "lastIndexOf"} method */
function search(buffer, method, value, from, encoding) {
  if (typeof value === "number")
    return Uint8Array.prototype[method].call(buffer, value, from ?? (method === "indexOf" ? 0 : -1));
  if (typeof from === "string") [from, encoding] = [undefined, from];
  const { decode } = codec("latin1");
  return decode(buffer)[method](decode(bytesOf(value, encoding)), from < 0 ? buffer.length + from : from);
}

class Buffer extends Uint8Array {
  /** @param {any} value @param {any[]} rest */
  static from = (value, ...rest) => {
    if (typeof value === "string") return over(codec(rest[0]).encode(value));
    const wanted = "of type string or an instance of Buffer, ArrayBuffer, or Array";
    if (typeof value !== "object" || !value) require("./errors").expect(false, "value", wanted, value);
    return new Buffer(
      value.type === "Buffer" ? value.data : value,
      ...(value instanceof ArrayBuffer ? rest : []),
    );
  };

  static alloc = (size, fill, encoding) =>
    fill ? new Buffer(size).fill(fill, 0, size, encoding) : new Buffer(size);
  static allocUnsafe = (size) => new Buffer(size);
  static isBuffer = (value) => value instanceof Buffer;
  static isEncoding = (name) => find(name) !== undefined;
  static byteLength = (value, encoding) => value.byteLength ?? bytesOf(value, encoding).length;

  /** @param {Uint8Array} left @param {Uint8Array} right */
  static compare = (left, right) => {
    const index = left.findIndex((byte, at) => byte !== right[at]);
    return Math.sign(
      index < 0 || index >= right.length ? left.length - right.length : left[index] - right[index],
    );
  };

  /** @param {Uint8Array[]} list */
  static concat = (list, length = list.reduce((sum, part) => sum + part.length, 0)) => {
    const joined = new Buffer(length);
    let offset = 0;
    for (const [index, part] of list.entries()) {
      const wanted = "an instance of Buffer or Uint8Array";
      if (!(part instanceof Uint8Array)) require("./errors").expect(false, `list[${index}]`, wanted, part);
      offset += Buffer.prototype.copy.call(part, joined, offset);
    }
    return joined;
  };

  /** @param {string} [encoding] */
  toString(encoding, start = 0, end = this.length) {
    return codec(encoding).decode(this.subarray(Math.max(start, 0), Math.max(end, 0)));
  }

  toJSON() {
    return { type: "Buffer", data: [...this] };
  }

  /** Unlike a typed array's, it shares memory. @returns {any} */
  slice(start, end) {
    return this.subarray(start, end);
  }

  equals(other) {
    return Buffer.compare(this, other) === 0;
  }

  compare(other) {
    return Buffer.compare(this, other);
  }

  /** @param {Uint8Array} target */
  copy(target, at = 0, start = 0, end = this.length) {
    const part = this.subarray(start, Math.min(end, start + target.length - at));
    target.set(part, at);
    return part.length;
  }

  /** @param {string} text @param {any[]} rest An offset, a length and an encoding, each optional. */
  write(text, ...rest) {
    const encoding = typeof rest.at(-1) === "string" ? rest.pop() : undefined;
    return Buffer.from(text, encoding).copy(this, rest[0], 0, rest[1]);
  }

  fill(value, start = 0, end = this.length, encoding = "utf8") {
    if (typeof value === "number") return super.fill(value, start, end);
    const pattern = bytesOf(value, encoding);
    for (let at = start; at < end; at++) this[at] = pattern[(at - start) % pattern.length];
    return this;
  }

  indexOf(value, from, encoding) {
    return search(this, "indexOf", value, from, encoding);
  }

  lastIndexOf(value, from, encoding) {
    return search(this, "lastIndexOf", value, from, encoding);
  }

  includes(value, from, encoding) {
    return this.indexOf(value, from, encoding) >= 0;
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    const more = this.length > 50 ? ` ... ${this.length - 50} more byte${this.length > 51 ? "s" : ""}` : "";
    return `<Buffer ${this.toString("hex", 0, 50).replace(/..(?!$)/g, "$& ")}${more}>`;
  }
}

/** Each is Node's name for a kind of number, then `DataView`'s, then its size. */
const NUMBERS = /** @type {const} */ ([
  ["UInt8", "Uint8", 1],
  ["Int8", "Int8", 1],
  ["UInt16", "Uint16", 2],
  ["Int16", "Int16", 2],
  ["UInt32", "Uint32", 4],
  ["Int32", "Int32", 4],
  ["BigUInt64", "BigUint64", 8],
  ["BigInt64", "BigInt64", 8],
  ["Float", "Float32", 4],
  ["Double", "Float64", 8],
]);
/** @param {Buffer} buffer @returns {any} */
const view = (buffer) => new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
for (const [name, type, size] of NUMBERS) {
  for (const order of size === 1 ? [""] : ["BE", "LE"]) {
    Buffer.prototype[`read${name}${order}`] = function (at = 0) {
      return view(this)[`get${type}`](at, order === "LE");
    };
    Buffer.prototype[`write${name}${order}`] = function (value, at = 0) {
      view(this)[`set${type}`](at, value, order === "LE");
      return at + size;
    };
  }
}

module.exports = { Buffer, atob: globalThis.atob, btoa: globalThis.btoa, bytesOf, present };
