// Checks an answer against the WIT. The engine would only trap, without saying what or where.

/** @import { Action } from "./hookcell.js" */

import { show } from "./engine.js";
import { variants } from "./variants.js";

/**
 * @param {unknown} answer
 * @returns {Action[]}
 */
export function checkAnswer(answer) {
  if (answer instanceof Promise) throw new TypeError("a hook cannot be async or return a promise");
  if (answer === undefined) return [];
  return Array.from(Array.isArray(answer) ? answer : [answer], (action) => {
    if (typeof action?.tag === "string") return checkAction(action);
    throw new TypeError(
      `the hook returned ${show(answer)}; return an action such as deny("why"), an array of them, or nothing`,
    );
  });
}

/**
 * @param {{ tag: string, val?: unknown }} action
 * @returns {Action}
 */
export function checkAction(action) {
  return check(action, "Action", "an action");
}

/**
 * A copy of `value` that the engine can pass as a `type`, which is spelled as in variants.js.
 * @param {any} value
 * @param {string} type
 * @param {string} what
 * @returns {any}
 */
function check(value, type, what) {
  const some = type.match(/^(.+) \| null$/)?.[1];
  if (some) return value === undefined || value === null ? null : check(value, some, what);

  // A lone surrogate, as from quoting half an emoji, must not turn a denial into a trap.
  if (type === "string" && typeof value === "string") return value.toWellFormed();

  const element = type.match(/^Array<(.+)>$/)?.[1];
  if (element && Array.isArray(value)) return Array.from(value, (item) => check(item, element, what));

  const cases = variants[type];
  if (cases && typeof value?.tag === "string") {
    const { tag, val } = value;
    if (!Object.hasOwn(cases, tag)) {
      throw new TypeError(`unknown tag ${show(tag)}; expected one of ${Object.keys(cases).join(", ")}`);
    }
    return cases[tag] === null ? { tag } : { tag, val: check(val, cases[tag], show(tag)) };
  }

  throw new TypeError(`${what} expected ${type}, not ${show(value)}`);
}
