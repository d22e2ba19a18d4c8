// The methods of `hookcell serve`.

import { Connection } from "./connection.js";
import { findProgram } from "./program.js";

/** @type {typeof import("./index.js").serve} */
export function serve({ project, approvals, flags = [], program = findProgram(), onBackground } = {}) {
  const args = ["serve", ...flags];
  if (project !== undefined) args.push(`--project=${project}`);
  if (approvals) args.push("--approvals");
  const connection = new Connection(program, args, onBackground);
  return {
    dispatch: (event, options) => connection.call("dispatch", { event }, options),
    answer: (event, options) => connection.call("answer", { event }, options),
    check: (options) => connection.call("check", {}, options),
    review: async (terms, options) => connection.call("review", { terms: chosen(terms) }, options),
    approve: async (terms, reviews, options) =>
      connection.call("approve", { terms: chosen(terms), tickets: reviews.map(({ ticket }) => ticket) }, options),
    close: () => connection.close(),
  };
}

/**
 * The host takes no terms for a native approval, which nobody should give by leaving them out.
 * @param {import("./index.js").Terms} terms
 */
function chosen(terms) {
  if (!Object.values(terms ?? {}).some((term) => (Array.isArray(term) ? term.length > 0 : term))) {
    throw new TypeError("choose the terms: jailed, sandboxed, allow, code or native");
  }
  return terms;
}
