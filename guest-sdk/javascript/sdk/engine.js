// What QuickJS lacks: a console, UTF-8, and random numbers that differ from call to call.

import { getStderr } from "wasi:cli/stderr@0.2.12";
import { getRandomU64 } from "wasi:random/random@0.2.12";

import { writeAll } from "./streams.js";

/** A safe number of arguments for a call. */
const CHUNK = 4096;

/** One well-formed sequence of several bytes, or else one stray byte. */
const NOT_ASCII = new RegExp(
  [
    "[\xc2-\xdf][\x80-\xbf]",
    "(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]",
    "(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}",
    "[\x80-\xff]",
  ].join("|"),
  "g",
);

export function installGlobals() {
  Object.assign(globalThis, { console: { debug: log, error: log, info: log, log, warn: log } });
  // The engine's own generator is seeded during the build, so every call would repeat it.
  Math.random = () => Number(getRandomU64() >> 11n) / 2 ** 53;
}

/** @param {unknown[]} values */
function log(...values) {
  const words = values.map((value) => {
    if (value instanceof Error) return `${value}\n${value.stack}`.trimEnd();
    return typeof value === "string" ? value : show(value);
  });
  const line = encode(`${words.join(" ")}\n`);
  using stderr = getStderr();
  try {
    writeAll(stderr, line);
  } catch {
    // As elsewhere, logging to a closed stream is not an error.
  }
}

/**
 * Any value, as text for a person.
 * @param {unknown} value
 */
export function show(value) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value !== "object" || value instanceof Error || value instanceof RegExp) return String(value);
  try {
    return JSON.stringify(value, (_, item) => {
      if (item instanceof Map || item instanceof Set) return [...item];
      return typeof item === "bigint" ? `${item}n` : item;
    });
  } catch {
    // It contains itself.
    return Object.prototype.toString.call(value);
  }
}

/** @param {string} text */
export function encode(text) {
  const binary = unescape(encodeURIComponent(text.toWellFormed()));
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** @param {Uint8Array} bytes */
export function decode(bytes) {
  const binary = Array.from(chunks(bytes), (chunk) => String.fromCharCode(...chunk)).join("");
  return binary.replace(NOT_ASCII, (unit) => (unit.length > 1 ? decodeURIComponent(escape(unit)) : "\ufffd"));
}

/** @param {Uint8Array} bytes */
function* chunks(bytes) {
  for (let start = 0; start < bytes.length; start += CHUNK) yield bytes.subarray(start, start + CHUNK);
}
