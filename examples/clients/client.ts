// A client of `hookcell serve`, for Node 20 or later. It needs no packages. Node 22.18 runs it
// as it is; for an older one, strip the types first.
//
//     node examples/clients/client.ts hookcell . --settings examples/clients/hooks.json

import { type ChildProcessByStdio, spawn } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import * as path from "node:path";
import type { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";

export const CANCELLED = -32800;

export interface HookEvent {
  hook_event_name: string;
  [field: string]: unknown;
}

/** The report of `hookcell run --json`. */
export interface Report {
  decision: "none" | "allow" | "ask" | "defer" | "deny";
  reason: string | null;
  hooks: HookReport[];
  [field: string]: unknown;
}

export interface HookReport {
  id: string;
  status: "success" | "blocking" | "non_blocking_error" | "cancelled" | "skipped";
  [field: string]: unknown;
}

export type Progress = { started: { id: string; status_message: string | null } } | { finished: HookReport };

export interface Background {
  project: string;
  session_id: string;
  event: string;
  hook: string;
  additional_context: string[];
  system_messages: string[];
  rewake: string | null;
  warnings: string[];
}

/** A request in flight. If `result` rejects, no hook has approved: block a guarded action. */
export interface Call<T> {
  id: number;
  result: Promise<T>;
}

/** The host answered with an error. */
export class RpcError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

type Listener<T> = (value: T) => void;

type Message =
  | { method: "progress"; params: Progress & { id: number } }
  | { method: "background"; params: Background }
  | { id: number | null; result?: unknown; error?: { code: number; message: string } };

interface Pending {
  resolve: Listener<unknown>;
  reject: Listener<Error>;
  onProgress?: Listener<Progress>;
}

/** JSON-RPC on the host's stdin and stdout. Any number of calls may be in flight. */
export class Client {
  readonly #host: ChildProcessByStdio<Writable, Readable, null>;
  readonly #onBackground?: Listener<Background>;
  readonly #pending = new Map<number, Pending>();
  readonly #exited: Promise<void>;
  #isGone = false;
  #lastId = 0;

  constructor(hookcell: string, flags: string[] = [], onBackground?: Listener<Background>) {
    this.#onBackground = onBackground;
    this.#host = spawn(hookcell, ["serve", ...flags], { stdio: ["pipe", "pipe", "inherit"] });
    this.#host.on("error", (error) => this.#failAll(error));
    // A write fails only once the host is gone, which "close" reports.
    this.#host.stdin.on("error", () => {});
    this.#exited = new Promise((resolve) => {
      this.#host.on("close", () => {
        this.#isGone = true;
        this.#failAll(new Error("hookcell has exited"));
        resolve();
      });
    });

    // Not `node:readline`, which also ends a line at U+2028, as may be found in a JSON string.
    let line = "";
    this.#host.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      const [first, ...rest] = chunk.split("\n");
      line += first;
      for (const next of rest) {
        this.#receive(JSON.parse(line) as Message);
        line = next;
      }
    });
  }

  /** Runs an event's hooks. */
  dispatch(event: HookEvent, onProgress?: Listener<Progress>): Call<Report> {
    return this.request("dispatch", { event, progress: onProgress !== undefined }, onProgress);
  }

  /** Ends a call with the error `CANCELLED`, unless it has been answered. */
  cancel(call: Call<unknown>): void {
    this.#send({ method: "cancel", params: { id: call.id } });
  }

  request<T>(method: string, params: object, onProgress?: Listener<Progress>): Call<T> {
    const id = ++this.#lastId;
    const result = new Promise<unknown>((resolve, reject) => {
      if (this.#isGone || this.#host.stdin.writableEnded) throw new Error("hookcell has exited");
      this.#send({ id, method, params });
      this.#pending.set(id, { resolve, reject, onProgress });
    });
    return { id, result: result as Promise<T> };
  }

  /** Waits for the calls in flight and the background hooks, after which the host exits. */
  close(): Promise<void> {
    this.#host.stdin.end();
    return this.#exited;
  }

  #send(message: object): void {
    this.#host.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  #receive(message: Message): void {
    if ("method" in message) {
      if (message.method === "progress") this.#pending.get(message.params.id)?.onProgress?.(message.params);
      if (message.method === "background") this.#onBackground?.(message.params);
      return;
    }
    const error = message.error && new RpcError(message.error.code, message.error.message);
    if (message.id === null) {
      // The host could not read a request, so any call may be the one that was lost.
      if (error) this.#failAll(error);
      return;
    }
    const call = this.#pending.get(message.id);
    this.#pending.delete(message.id);
    if (error) call?.reject(error);
    else call?.resolve(message.result);
  }

  #failAll(error: Error): void {
    for (const call of this.#pending.values()) call.reject(error);
    this.#pending.clear();
  }
}

function showProgress(label: string, progress: Progress): void {
  if ("started" in progress) console.log(`${label}: started ${progress.started.status_message ?? progress.started.id}`);
  else console.log(`${label}: finished with ${progress.finished.status}`);
}

function showBackground(result: Background): void {
  for (const text of [...result.additional_context, ...result.system_messages]) {
    console.log(`background ${result.event}: ${text}`);
  }
  if (result.rewake) console.log(`background ${result.event}: wake the model with ${result.rewake}`);
}

async function main([hookcell, folder, ...flags]: string[]): Promise<void> {
  if (!hookcell || !folder) throw new Error("usage: client.ts HOOKCELL PROJECT [SERVE FLAG...]");
  const project = path.resolve(folder);
  const client = new Client(hookcell, ["--project", project, ...flags], showBackground);

  function event(name: string, fields: object): HookEvent {
    return { hook_event_name: name, session_id: "example", transcript_path: "", cwd: project, ...fields };
  }

  function bash(name: string, command: string, fields: object = {}): HookEvent {
    return event(name, { tool_name: "Bash", tool_input: { command }, ...fields });
  }

  async function ask(command: string): Promise<void> {
    const call = client.dispatch(bash("PreToolUse", command), (progress) => showProgress(command, progress));
    const { decision, reason } = await call.result;
    console.log(`${command}: decision ${decision}${reason ? ` (${reason})` : ""}`);
  }

  try {
    // Two events at once.
    await Promise.all([ask("git push --force"), ask("git status")]);

    // A call that is cancelled as soon as a hook starts.
    const stop = client.dispatch(event("Stop", { stop_hook_active: false }), (progress) => {
      if (!("started" in progress)) return;
      showProgress("stop", progress);
      client.cancel(stop);
    });
    try {
      console.log(`stop: decision ${(await stop.result).decision}`);
    } catch (error) {
      if (!(error instanceof RpcError && error.code === CANCELLED)) throw error;
      console.log("stop: cancelled");
    }

    // Background hooks report after their event has been answered.
    await client.dispatch(bash("PostToolUse", "git status", { tool_response: { stdout: "" } })).result;
  } finally {
    await client.close();
  }
}

const program = process.argv[1] ?? "";
if (existsSync(program) && realpathSync(program) === fileURLToPath(import.meta.url)) {
  main(process.argv.slice(2)).catch((error: Error) => {
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  });
}
