// The host's errors, and mistakes that would trap on the way to it.

import { getEnvironment } from "wasi:cli/environment@0.2.12";

import { show } from "./engine.js";

/**
 * Calls the host, and says what its error is about. The error's `payload` becomes one word.
 * @template T
 * @param {string} what
 * @param {() => T} call
 * @param {(payload: any) => string} word
 */
export function attempt(what, call, word = String) {
  try {
    return call();
  } catch (error) {
    if (!(error instanceof Error && "payload" in error)) throw error;
    const payload = word(error.payload);
    throw Object.assign(new Error(`${what}: ${payload}`), { payload });
  }
}

/** Only during the build are there no variables at all. */
export function needHost() {
  if (getEnvironment().length > 0) return;
  throw new Error("top-level code runs at build time; make this call inside the hook");
}

/** @param {string} text */
export function wellFormed(text) {
  if (typeof text !== "string") throw new TypeError(`expected a string, not ${show(text)}`);
  return text.toWellFormed();
}
