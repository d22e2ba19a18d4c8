// Node's encodings, by each of their names.

const native = require("./native");

/** @typedef {{ encode(text: string): Uint8Array<ArrayBuffer>, decode(bytes: Uint8Array): string }} Codec */

/** @param {ArrayLike<number>} units */
const fromUnits = (units) => Array.from(units, (unit) => String.fromCharCode(unit)).join("");
/** @param {string} text */
const toUnits = (text) => text.split("").map((char) => char.charCodeAt(0));

/** @type {Codec} */
const utf8 = { encode: native.encodeUtf8, decode: native.decodeUtf8 };
/** @type {Codec} */
const latin1 = { encode: (text) => Uint8Array.from(toUnits(text)), decode: fromUnits };
/** @type {Codec} */
const utf16le = {
  encode: (text) => new Uint8Array(Uint16Array.from(toUnits(text)).buffer),
  decode: (bytes) => fromUnits(new Uint16Array(new Uint8Array(bytes).buffer, 0, bytes.length >> 1)),
};

/** @type {Record<string, Codec | undefined>} */
const CODECS = {
  utf8,
  latin1,
  binary: latin1,
  utf16le,
  ucs2: utf16le,
  ascii: { encode: latin1.encode, decode: (bytes) => fromUnits(Array.from(bytes, (byte) => byte & 0x7f)) },
  base64: { encode: native.decodeBase64, decode: native.encodeBase64 },
  base64url: {
    encode: native.decodeBase64,
    decode: (bytes) =>
      native.encodeBase64(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""),
  },
  hex: {
    encode: (text) => Uint8Array.from(text.match(/[0-9a-f]{2}/giy) ?? [], (pair) => parseInt(pair, 16)),
    decode: (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""),
  },
};

/** @param {unknown} name */
const find = (name) => CODECS[String(name).toLowerCase().replace("-", "")];

/** @param {unknown} [name] */
function codec(name) {
  const found = name ? find(name) : utf8;
  if (found) return found;
  throw require("./errors").coded("ERR_UNKNOWN_ENCODING", `Unknown encoding: ${name}`, TypeError);
}

module.exports = { codec, find };
