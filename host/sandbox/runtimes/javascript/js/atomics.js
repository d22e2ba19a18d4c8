// `Atomics`, for the one thread that there is. Scripts use it to sleep.

const native = require("./native");

const INTEGERS = /^(Big)?(Int|Uint)(8|16|32|64)Array$/;

/** @param {any} array @param {unknown} index @returns {number} */
function checked(array, index) {
  if (!ArrayBuffer.isView(array) || !INTEGERS.test(array[Symbol.toStringTag]))
    throw new TypeError(`${Object.prototype.toString.call(array)} is not an integer typed array.`);
  const at = Math.trunc(Number(index)) || 0;
  if (at < 0 || at >= /** @type {any} */ (array).length) throw new RangeError("Invalid atomic access index");
  return at;
}

/** A value as an element of the array would hold it. @param {any} array @param {any} value */
const element = (array, value) => globalThis[array[Symbol.toStringTag]].of(value)[0];

/** @param {(old: any, value: any) => unknown} combine */
const modifying = (combine) => (array, index, value) => {
  const at = checked(array, index);
  const old = array[at];
  array[at] = combine(old, element(array, value));
  return old;
};

/** @param {any} array @param {unknown} index */
function checkedForWaiting(array, index) {
  if (!(array instanceof Int32Array || array instanceof BigInt64Array))
    throw new TypeError(`${Object.prototype.toString.call(array)} is not an int32 or BigInt64 typed array.`);
  return checked(array, index);
}

module.exports = {
  [Symbol.toStringTag]: "Atomics",
  add: modifying((old, value) => old + value),
  and: modifying((old, value) => old & value),
  exchange: modifying((_, value) => value),
  or: modifying((old, value) => old | value),
  sub: modifying((old, value) => old - value),
  xor: modifying((old, value) => old ^ value),
  isLockFree: (size) => [1, 2, 4, 8].includes(Number(size)),
  load: (array, index) => array[checked(array, index)],
  store(array, index, value) {
    const at = checked(array, index);
    return (array[at] = typeof array[at] === "bigint" ? BigInt(value) : Math.trunc(value) || 0);
  },
  compareExchange(array, index, expected, replacement) {
    const at = checked(array, index);
    const old = array[at];
    if (old === element(array, expected)) array[at] = replacement;
    return old;
  },
  notify(array, index) {
    checkedForWaiting(array, index);
    return 0;
  },
  wait(array, index, value, timeout) {
    const at = checkedForWaiting(array, index);
    if (!(array.buffer instanceof SharedArrayBuffer))
      throw new TypeError(`${Object.prototype.toString.call(array)} is not a shared typed array.`);
    if (array[at] !== element(array, value)) return "not-equal";
    const ms = Number(timeout);
    native.sleep(Number.isNaN(ms) ? 2 ** 40 : Math.min(ms, 2 ** 40));
    return "timed-out";
  },
  waitAsync() {
    throw require("./errors").lack("Atomics.waitAsync");
  },
};
