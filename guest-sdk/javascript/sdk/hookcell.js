// The public functions. hookcell.d.ts documents them.

/** @import * as Api from "./hookcell.js" */

import { get as getConfig } from "hookcell:hook/config@0.1.0";
import { run as runProgram } from "hookcell:hook/programs@0.1.0";
import { get as getRawEvent } from "hookcell:hook/raw-event@0.1.0";
import { ask as askHost } from "hookcell:hook/user@0.1.0";
import { getEnvironment } from "wasi:cli/environment@0.2.12";

import { checkAction, checkAnswer } from "./check.js";
import { decode, encode, installGlobals, show } from "./engine.js";
import { attempt, wellFormed } from "./errors.js";

export { appendText, exists, listFolder, readText, writeText } from "./files.js";

installGlobals();

/** @type {typeof Api.hook} */
export const hook = (answer) => ({
  handle(ctx, event) {
    try {
      return checkAnswer(answer(ctx, event));
    } catch (thrown) {
      // The engine prints what escapes from here, and traps.
      throw forReport(thrown);
    }
  },
});

/**
 * The engine prints only `message` and `stack`, so the error's name and cause go in the message.
 * @param {unknown} thrown
 */
function forReport(thrown) {
  if (!(thrown instanceof Error)) {
    const text = `the hook threw ${show(thrown)}; throw an Error to see where`;
    return Object.assign(new Error(text), { stack: "" });
  }
  const name = thrown.name === "Error" ? "" : `${thrown.name}: `;
  const cause = thrown.cause === undefined ? "" : ` (caused by ${show(thrown.cause)})`;
  // The project is the engine's `/`, and `build/` holds TypeScript sources line for line.
  const stack = (thrown.stack ?? "").replace(/(?<=\(|at )\/(build\/(?=.*\.ts:))?/g, "");
  return Object.assign(new Error(name + thrown.message + cause), { stack });
}

/** @type {typeof Api.deny} */
export const deny = (reason) => checkAction({ tag: "deny", val: reason });

/** @type {typeof Api.ask} */
export const ask = (reason) => checkAction({ tag: "ask", val: reason });

/** @type {typeof Api.allow} */
export const allow = (reason) => checkAction({ tag: "allow", val: reason });

/** @type {typeof Api.context} */
export const context = (text) => checkAction({ tag: "add-context", val: text });

/** @type {typeof Api.message} */
export const message = (text) => checkAction({ tag: "system-message", val: text });

/** @type {typeof Api.updateInput} */
export const updateInput = (input) => checkAction({ tag: "update-input", val: JSON.stringify(input) });

/** @type {typeof Api.updateOutput} */
export const updateOutput = (output) =>
  checkAction({ tag: "update-tool-output", val: JSON.stringify(output) });

/** @type {typeof Api.toolCall} */
export const toolCall = ({ val }) => {
  if (!("call" in val)) return null;
  const input = JSON.parse(val.call.toolInput || "null");
  const isObject = typeof input === "object" && input !== null && !Array.isArray(input);
  return { ...val.call, input: isObject ? input : {} };
};

/** @type {typeof Api.config} */
export const config = () => JSON.parse(getConfig() ?? "null");

/** @type {typeof Api.rawEvent} */
export const rawEvent = () => JSON.parse(getRawEvent());

/** @type {typeof Api.env} */
export const env = (name) => new Map(getEnvironment()).get(name) ?? null;

/** @type {typeof Api.projectDir} */
export const projectDir = () => env("CLAUDE_PROJECT_DIR") ?? "";

/** @type {typeof Api.stateDir} */
export const stateDir = () => env("HOOKCELL_STATE_DIR") ?? "";

/** @type {typeof Api.askUser} */
export const askUser = (question, options = []) =>
  attempt("cannot ask the user", () => askHost(wellFormed(question), allWellFormed(options)));

/** @type {typeof Api.run} */
export const run = (argv, stdin = "") => {
  const { exitCode, stdout, stderr } = attempt(`cannot run ${show(argv)}`, () =>
    runProgram(allWellFormed(argv), encode(stdin)),
  );
  return { exitCode, stdout: decode(stdout), stderr: decode(stderr) };
};

/** @param {readonly string[]} strings */
function allWellFormed(strings) {
  if (!Array.isArray(strings) || strings.some((string) => typeof string !== "string")) {
    throw new TypeError(`expected an array of strings, not ${show(strings)}`);
  }
  return strings.map(wellFormed);
}
