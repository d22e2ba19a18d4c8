// Files, over `wasi:filesystem`. hookcell.d.ts documents the functions.

/** @import { Descriptor, ErrorCode } from "wasi:filesystem/types@0.2.12" */
/** @import { StreamError } from "wasi:io/streams@0.2.12" */
/** @import * as Api from "./hookcell.js" */

import { getDirectories } from "wasi:filesystem/preopens@0.2.12";
import { filesystemErrorCode } from "wasi:filesystem/types@0.2.12";

import { decode, encode, show } from "./engine.js";
import { attempt, needHost, wellFormed } from "./errors.js";
import { readAll, writeAll } from "./streams.js";

const FOLLOW = { symlinkFollow: true };

/** @type {typeof Api.readText} */
export const readText = (path) =>
  at("read", path, (root, name) => {
    using file = root.openAt(FOLLOW, name, {}, { read: true });
    using stream = file.readViaStream(0n);
    return decode(readAll(stream));
  });

/** @type {typeof Api.writeText} */
export const writeText = (path, text) => write(path, text, { append: false });

/** @type {typeof Api.appendText} */
export const appendText = (path, text) => write(path, text, { append: true });

/** @type {typeof Api.listFolder} */
export const listFolder = (path) =>
  at("list", path, (root, name) => {
    using folder = root.openAt(FOLLOW, name, { directory: true }, { read: true });
    using entries = folder.readDirectory();
    const names = [];
    for (let entry; (entry = entries.readDirectoryEntry()); ) names.push(entry.name);
    return names.sort();
  });

/** @type {typeof Api.exists} */
export const exists = (path) => at("look for", path, isThere);

/**
 * @param {string} path
 * @param {string} text
 * @param {{ append: boolean }} how
 */
function write(path, text, { append }) {
  const bytes = encode(wellFormed(text));
  at("write", path, (root, name) => {
    using file = create(root, name, () =>
      root.openAt(FOLLOW, name, { create: true, truncate: !append }, { write: true }),
    );
    using stream = append ? file.appendViaStream() : file.writeViaStream(0n);
    writeAll(stream, bytes);
  });
}

/**
 * Calls `make`, and if it lacks the folders above `name`, makes those and calls it again.
 * @template T
 * @param {Descriptor} root
 * @param {string} name
 * @param {() => T} make
 */
function create(root, name, make) {
  const parent = name.match(/^(.+)\/[^/]/s)?.[1];
  try {
    return make();
  } catch (error) {
    if (!parent || !is(error, "no-entry")) throw error;
  }
  try {
    create(root, parent, () => root.createDirectoryAt(parent));
  } catch (error) {
    // Another hook may have been quicker.
    if (!is(error, "exist")) throw error;
  }
  return make();
}

/**
 * @param {Descriptor} root
 * @param {string} name
 */
function isThere(root, name) {
  try {
    root.metadataHashAt(FOLLOW, name);
    return true;
  } catch (error) {
    if (is(error, "no-entry") || is(error, "not-directory")) return false;
    throw error;
  }
}

/**
 * Runs an operation on `path`, as named from the host's one open folder, `/`.
 * @template T
 * @param {string} verb
 * @param {string} path
 * @param {(root: Descriptor, name: string) => T} operation
 */
function at(verb, path, operation) {
  needHost();
  if (wellFormed(path) === "") throw new TypeError(`cannot ${verb} an empty path`);
  // The host takes a leading `.` for the agent's working directory.
  const name = path.startsWith("/") ? path.replace(/^\/+/, "") : `./${path}`;
  using root = getDirectories()[0][0];
  return attempt(`cannot ${verb} ${show(path)}`, () => operation(root, wellFormed(name)), errorCode);
}

/** @param {ErrorCode | StreamError} payload */
function errorCode(payload) {
  if (typeof payload === "string") return payload;
  if (payload.tag === "closed") return "io";
  using cause = payload.val;
  return filesystemErrorCode(cause) ?? "io";
}

/**
 * @param {any} error
 * @param {ErrorCode} code
 */
function is(error, code) {
  return error?.payload === code;
}
