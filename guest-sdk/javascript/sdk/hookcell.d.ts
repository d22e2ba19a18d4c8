// Write hookcell hooks in JavaScript or TypeScript.

// oxlint-disable-next-line typescript/triple-slash-reference -- it declares ambient modules
/// <reference path="./wit.d.ts" />

import type { Action } from "hookcell:hook/actions@0.1.0";
import type { Context, Event, ToolCall } from "hookcell:hook/events@0.1.0";

export type { Action, Context, Event };

/**
 * One action, several, or nothing for no opinion.
 * An action with no function here is written out: `{ tag: "session-title", val: "Release" }`.
 */
export type Answer = Action | readonly Action[] | undefined;

/**
 * Makes a function the component's hook. It cannot be `async`, and if it throws, the hook has failed.
 *
 * @example
 * export const handler = hook((ctx, event) => deny("why"));
 */
export function hook(answer: (ctx: Context, event: Event) => Answer | void): {
  handle(ctx: Context, event: Event): Action[];
};

/** Refuses: denies the call, rejects the prompt, keeps the agent from stopping. */
export function deny(reason: string): Action;

/** Has the user confirm. */
export function ask(reason: string): Action;

/** Skips the permission prompt. Needs the effect `allow`. */
export function allow(reason?: string): Action;

/** Tells the model something. */
export function context(text: string): Action;

/** Tells the user something. */
export function message(text: string): Action;

/** Replaces the tool's whole input. Needs the effect `rewrite-input`. */
export function updateInput(input: object): Action;

/** Replaces what the tool returned. Needs the effect `rewrite-output`. */
export function updateOutput(output: unknown): Action;

/** A call of one tool, with its input parsed. */
export interface Call extends ToolCall {
  /** Empty unless the agent sent an object. The model wrote it, so check each field's type. */
  input: Record<string, unknown>;
}

/** The call, for the events that are about one. */
export function toolCall(event: Event): Call | null;

// Top-level code runs once, during the build. Call the functions below from inside the hook.

/** The `config` value of the hook's entry, if it has one. Nothing checks that it is a `T`. */
export function config<T = unknown>(): T | null;

/** The whole event, with the fields that the typed one has no name for. */
export function rawEvent(): Record<string, unknown>;

/** A variable's value, or `null` if it is not set or not listed in `env`. */
export function env(name: string): string | null;

/** The project's real path. With `read` and `write` grants, the functions below work in it. */
export function projectDir(): string;

/** A folder that only this hook sees, and that outlasts the call. It needs no grant. */
export function stateDir(): string;

// A relative path starts from the agent's working directory. Each of these five throws an `Error`
// that names the path. Its `payload` is WASI's word for the cause, such as `"access"` or `"no-entry"`.

/** A file's whole text. Bytes that are not UTF-8 read as U+FFFD. Needs `read`. */
export function readText(path: string): string;

/** Replaces a file's text, making the file and the folders above it if need be. Needs `write`. */
export function writeText(path: string, text: string): void;

/** Adds to the end of a file, making it and the folders above it if need be. Needs `write`. */
export function appendText(path: string, text: string): void;

/** The sorted names in a folder: only those of granted files, and of the folders on the way to them. */
export function listFolder(path: string): string[];

/**
 * Whether a file or folder is there. Needs `read`, and throws without it. Where a grant reaches into
 * a folder, the host passes off its other files as missing, and counts the run as void if one is there.
 */
export function exists(path: string): boolean;

/**
 * Asks the user, and waits. With no `options`, any text will do. Needs the effect `ask-user`.
 *
 * @throws An `Error` whose `payload` is `"denied"`, `"unavailable"` or `"dismissed"`.
 */
export function askUser(question: string, options?: readonly string[]): string;

/** What a program left behind. Bytes that are not UTF-8 read as U+FFFD. */
export interface Output {
  /** 128 plus the signal's number, if one ended it. */
  exitCode: number;
  stdout: string;
  stderr: string;
}

/**
 * Runs a native program with `stdin` as its input. Needs a matching `exec` pattern.
 *
 * @throws An `Error` whose `payload` is `"denied"`, `"not-found"` or `"failed"`.
 */
export function run(argv: readonly string[], stdin?: string): Output;

declare global {
  /** Each method writes one line to stderr. */
  interface Console {
    debug(...values: unknown[]): void;
    error(...values: unknown[]): void;
    info(...values: unknown[]): void;
    log(...values: unknown[]): void;
    warn(...values: unknown[]): void;
  }
  var console: Console;
}
