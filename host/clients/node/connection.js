// JSON-RPC on the host's stdin and stdout, with any number of calls in flight.

import { spawn } from "node:child_process";
import path from "node:path";

/** @import { Background, CallOptions, Progress } from "./index.js" */
/**
 * @typedef {{ method: "progress", params: Progress & { id: number } }
 *   | { method: "background", params: Background }
 *   | { method?: undefined, id: number | null, result?: unknown, error?: { code: number, message: string } }} Message
 * @typedef {{ resolve(result: any): void, reject(error: unknown): void, onProgress?(progress: Progress): void }} Call
 */

export const REFUSED = -32001;

export class RpcError extends Error {
  name = "RpcError";

  /** @param {{ code: number, message: string }} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

export class Connection {
  #host;
  #exited;
  #onBackground;
  /** @type {Map<number, Call>} */
  #calls = new Map();
  /** @type {Error | undefined} */
  #gone;
  #lastId = 0;

  /**
   * @param {string} program
   * @param {string[]} args
   * @param {(result: Background) => void} [onBackground]
   */
  constructor(program, args, onBackground) {
    this.#onBackground = onBackground;
    this.#host = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
    this.#host.on("error", (error) => (this.#gone = error));
    // A write fails only once the host is gone, which "close" reports.
    this.#host.stdin.on("error", () => {});
    this.#exited = new Promise((resolve) => this.#host.on("close", resolve)).then(() => {
      this.#gone ??= new Error("hookcell has exited");
      this.#failAll(this.#gone);
    });

    // Not `node:readline`, which also ends a line at U+2028, as may be found in a JSON string.
    let line = "";
    this.#host.stdout.setEncoding("utf8").on("data", (/** @type {string} */ chunk) => {
      const [first, ...rest] = chunk.split("\n");
      line += first;
      for (const next of rest) {
        this.#receive(line);
        line = next;
      }
    });
  }

  /**
   * @param {string} method
   * @param {object} params
   * @param {CallOptions} options
   * @returns {Promise<any>}
   */
  async call(method, params, { project, signal, onProgress } = {}) {
    signal?.throwIfAborted();
    if (this.#gone || this.#host.stdin.writableEnded) throw this.#gone ?? new Error("hookcell has exited");
    const id = ++this.#lastId;
    const common = { project: project && path.resolve(project), progress: onProgress && true };
    this.#send({ id, method, params: { ...params, ...common } });
    const cancel = () => {
      this.#send({ method: "cancel", params: { id } });
      this.#calls.get(id)?.reject(signal?.reason);
    };
    signal?.addEventListener("abort", cancel);
    try {
      return await new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject, onProgress }));
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#calls.delete(id);
    }
  }

  close() {
    this.#host.stdin.end();
    return this.#exited;
  }

  /** @param {object} message */
  #send(message) {
    this.#host.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** @param {string} line */
  #receive(line) {
    /** @type {Message} */
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      return this.#failAll(new Error("hookcell's answer is not JSON"));
    }
    // Listeners are called afterwards, so that one which throws loses no message.
    if (message.method === "progress") {
      const onProgress = this.#calls.get(message.params.id)?.onProgress;
      queueMicrotask(() => onProgress?.(message.params));
    } else if (message.method === "background") {
      queueMicrotask(() => this.#onBackground?.(message.params));
    } else if (message.id === null) {
      // The host could not read a request, so any call may be the one that was lost.
      if (message.error) this.#failAll(new RpcError(message.error));
    } else if (message.error) {
      this.#calls.get(message.id)?.reject(new RpcError(message.error));
    } else {
      this.#calls.get(message.id)?.resolve(message.result);
    }
  }

  /** @param {Error} error */
  #failAll(error) {
    for (const call of this.#calls.values()) call.reject(error);
  }
}
