// Decoding text that arrives in pieces.

const native = require("./native");
const { codec } = require("./encodings");

/** How many bytes at the end are the start of an unfinished UTF-8 character. @param {Uint8Array} bytes */
function unfinishedUtf8(bytes) {
  for (let count = 1; count <= Math.min(3, bytes.length); count++) {
    const byte = bytes[bytes.length - count];
    if (byte < 0x80) break;
    if (byte >= 0xc0) return Math.clz32(~byte << 24) > count ? count : 0;
  }
  return 0;
}

class StringDecoder {
  #codec;
  /** @type {Uint8Array} */
  #held = new Uint8Array();

  constructor(encoding = "utf8") {
    this.encoding = encoding;
    this.#codec = codec(encoding);
  }

  /** @param {string | Uint8Array} chunk */
  write(chunk) {
    if (typeof chunk === "string") return chunk;
    const bytes = this.#held.length ? require("./buffer").Buffer.concat([this.#held, chunk]) : chunk;
    const unit = this.#codec === codec("utf16le") ? 2 : this.encoding?.startsWith("base64") ? 3 : 1;
    const end = bytes.length - (this.#codec === codec() ? unfinishedUtf8(bytes) : bytes.length % unit);
    this.#held = new Uint8Array(bytes.subarray(end));
    return this.#codec.decode(bytes.subarray(0, end));
  }

  /** @param {string | Uint8Array} chunk */
  end(chunk = "") {
    const text = this.write(chunk) + this.#codec.decode(this.#held);
    this.#held = new Uint8Array();
    return text;
  }
}

class TextEncoder {
  encoding = "utf-8";

  encode(text = "") {
    return native.encodeUtf8(String(text));
  }
}

class TextDecoder {
  #decoder;
  #started = false;

  constructor(encoding = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    this.#decoder = new StringDecoder(encoding);
    this.encoding = encoding;
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  /** @param {ArrayBuffer | ArrayBufferView} input */
  decode(input = new Uint8Array(), { stream = false } = {}) {
    const bytes = ArrayBuffer.isView(input)
      ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength)
      : new Uint8Array(input);
    const text = stream ? this.#decoder.write(bytes) : this.#decoder.end(bytes);
    // The bytes may spell the replacement character themselves.
    if (this.fatal && text.includes("\ufffd") && native.encodeUtf8(text).join() !== bytes.join()) {
      const message = `The encoded data was not valid for encoding ${this.encoding}`;
      throw require("./errors").coded("ERR_ENCODING_INVALID_ENCODED_DATA", message, TypeError);
    }
    const marked = text[0] === "\ufeff" && !this.#started && !this.ignoreBOM;
    this.#started = stream && (this.#started || text !== "");
    return marked ? text.slice(1) : text;
  }
}

module.exports = { StringDecoder, TextDecoder, TextEncoder };
