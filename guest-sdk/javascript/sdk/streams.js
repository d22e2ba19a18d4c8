// Whole reads and writes of WASI streams.

/** @import { InputStream, OutputStream } from "wasi:io/streams@0.2.12" */

const CHUNK = 65536n;

/** @param {InputStream} stream */
export function readAll(stream) {
  const chunks = [];
  try {
    for (;;) chunks.push(stream.blockingRead(CHUNK));
  } catch (error) {
    if (/** @type {any} */ (error)?.payload?.tag !== "closed") throw error;
  }
  const bytes = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let start = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, start);
    start += chunk.length;
  }
  return bytes;
}

/**
 * Writes in the largest pieces that the stream takes, so that hooks appending at once keep their lines whole.
 * @param {OutputStream} stream
 * @param {Uint8Array} bytes
 */
export function writeAll(stream, bytes) {
  for (let start = 0; start < bytes.length; ) {
    const chunk = bytes.subarray(start, start + Number(stream.checkWrite()));
    stream.write(chunk);
    stream.blockingFlush();
    start += chunk.length;
  }
}
