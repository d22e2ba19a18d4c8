// Hashes and random numbers.

const native = require("./native");
const loop = require("./loop");
const { Buffer, bytesOf, present } = require("./buffer");
const { coded, lack, withMissing } = require("./errors");

const HASHES = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];

class Hash {
  #algorithm;
  #key;
  /** @type {Uint8Array[]} */
  #parts = [];

  /** @param {string} algorithm @param {Uint8Array[]} key One for an HMAC, or none. */
  constructor(algorithm, ...key) {
    this.#algorithm = algorithm.toLowerCase().replace("-", "");
    this.#key = key;
    if (!HASHES.includes(this.#algorithm)) throw lack(`the ${algorithm} hash`);
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    this.#parts.push(new Uint8Array(bytesOf(data, encoding)));
    return this;
  }

  /** @param {string} [encoding] */
  digest(encoding) {
    const digest = native.digest(this.#algorithm, Buffer.concat(this.#parts), ...this.#key);
    return present(/** @type {Uint8Array} */ (digest), encoding);
  }

  copy() {
    return new Hash(this.#algorithm, ...this.#key).update(Buffer.concat(this.#parts));
  }
}

/** @param {number} size @param {Function} [callback] */
function randomBytes(size, callback) {
  const bytes = present(native.random(size), null);
  return callback ? loop.complete(() => callback(null, bytes)) : bytes;
}

function randomUUID() {
  const bytes = randomBytes(16);
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** @param {number} min @param {number} [max] */
function randomInt(min, max) {
  if (max === undefined) return randomInt(0, min);
  if (!(max > min)) throw coded("ERR_OUT_OF_RANGE", 'The value of "max" is out of range.', RangeError);
  // With 128 bits, the remainder's bias is too small to measure.
  return min + Number(BigInt(`0x${randomBytes(16).toString("hex")}`) % BigInt(max - min));
}

/** @param {ArrayBufferView} view */
function getRandomValues(view) {
  bytesOf(view).set(native.random(view.byteLength));
  return view;
}

/** @param {Uint8Array} left @param {Uint8Array} right */
function timingSafeEqual(left, right) {
  if (left.length === right.length) return left.reduce((sum, byte, at) => sum | (byte ^ right[at]), 0) === 0;
  throw coded(
    "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH",
    "Input buffers must have the same byte length",
    RangeError,
  );
}

const subtle = withMissing(
  {
    digest: async (algorithm, data) =>
      new Hash(algorithm.name ?? algorithm)
        .update(data instanceof ArrayBuffer ? new Uint8Array(data) : data)
        .digest().buffer,
  },
  "crypto.subtle",
  "importKey generateKey deriveKey deriveBits encrypt decrypt sign verify",
);

module.exports = withMissing(
  {
    createHash: (algorithm) => new Hash(algorithm),
    createHmac: (algorithm, key) => new Hash(algorithm, bytesOf(key)),
    hash: (algorithm, data, encoding = "hex") => new Hash(algorithm).update(data).digest(encoding),
    getHashes: () => [...HASHES],
    getRandomValues,
    randomFillSync: getRandomValues,
    randomBytes,
    randomInt,
    randomUUID,
    timingSafeEqual,
    subtle,
    webcrypto: { getRandomValues, randomUUID, subtle },
  },
  "crypto",
  "createCipheriv createDecipheriv createPrivateKey createPublicKey createSign createVerify generateKeyPairSync " +
    "hkdfSync pbkdf2 pbkdf2Sync scrypt scryptSync sign verify",
);
