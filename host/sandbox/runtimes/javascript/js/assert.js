const deepEqual = require("./deep_equal");

class AssertionError extends Error {
  /** @param {{ message?: string, actual?: unknown, expected?: unknown, operator?: string }} details */
  constructor({ message, actual, expected, operator }) {
    const { inspect } = require("./inspect");
    super(message ?? `${operator} failed: ${inspect(actual)} against ${inspect(expected)}`);
    Object.assign(this, { name: "AssertionError", code: "ERR_ASSERTION", actual, expected, operator });
  }
}

/** @param {unknown} passed @param {string} operator @param {unknown} actual @param {unknown} expected @param {any} message */
function check(passed, operator, actual, expected, message) {
  if (!passed)
    throw message instanceof Error ? message : new AssertionError({ message, actual, expected, operator });
}

/** @param {any} error @param {any} expected A pattern, a class, a test or some properties. */
function matches(error, expected) {
  if (expected instanceof RegExp) return expected.test(String(error));
  if (typeof expected === "function") {
    const isClass = expected === Error || expected.prototype instanceof Error;
    return isClass ? error instanceof expected : expected(error) === true;
  }
  const fits = ([key, value]) =>
    value instanceof RegExp ? value.test(error[key]) : deepEqual(error[key], value, true);
  return typeof expected !== "object" || Object.entries(expected).every(fits);
}

/** @param {unknown[]} thrown The error, if there was one. @param {unknown} expected @param {unknown} message */
function checkThrown(thrown, expected, message = typeof expected === "string" ? expected : undefined) {
  check(thrown.length, "throws", undefined, expected, message ?? "Missing expected exception.");
  check(matches(thrown[0], expected), "throws", thrown[0], expected, message);
}

const ok = (value, message) =>
  check(value, "==", value, true, message ?? "The expression evaluated to a falsy value");

/** @type {Record<string, any>} */
const methods = {
  AssertionError,
  ok,
  fail: (message = "Failed") => check(false, "fail", undefined, undefined, message),
  ifError: (value) =>
    check(value == null, "ifError", value, null, value instanceof Error ? value : undefined),
  throws(work, expected, message) {
    const thrown = [];
    try {
      work();
    } catch (error) {
      thrown.push(error);
    }
    checkThrown(thrown, expected, message);
  },
  async rejects(work, expected, message) {
    const thrown = await (typeof work === "function" ? work() : work).then(
      () => [],
      (error) => [error],
    );
    checkThrown(thrown, expected, message);
  },
  doesNotThrow: (work) => void work(),
  doesNotReject: async (work) => void (await (typeof work === "function" ? work() : work)),
};

/** @type {[name: string, negation: string, test: (actual: any, expected: any) => boolean][]} */
const COMPARISONS = [
  ["equal", "notEqual", (actual, expected) => actual == expected || Object.is(actual, expected)],
  ["strictEqual", "notStrictEqual", Object.is],
  ["deepEqual", "notDeepEqual", (actual, expected) => deepEqual(actual, expected, false)],
  ["deepStrictEqual", "notDeepStrictEqual", (actual, expected) => deepEqual(actual, expected, true)],
  ["match", "doesNotMatch", (actual, expected) => expected.test(actual)],
];
for (const [name, negation, test] of COMPARISONS) {
  methods[name] = (actual, expected, message) =>
    check(test(actual, expected), name, actual, expected, message);
  methods[negation] = (actual, expected, message) =>
    check(!test(actual, expected), negation, actual, expected, message);
}

const strict = Object.assign(ok.bind(null), methods, {
  equal: methods.strictEqual,
  notEqual: methods.notStrictEqual,
  deepEqual: methods.deepStrictEqual,
  notDeepEqual: methods.notDeepStrictEqual,
});

module.exports = Object.assign(ok.bind(null), methods, { strict });
