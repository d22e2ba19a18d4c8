const loop = require("./loop");
const { expect } = require("./errors");

let lastId = 0;

class Timeout {
  referenced = true;
  due = 0;
  #id = ++lastId;
  #cleared = false;
  #queue;
  #delay;

  /**
   * @param {typeof loop.timers} queue
   * @param {Function} callback
   * @param {unknown[]} args
   * @param {number} delay
   */
  constructor(queue, callback, args, delay, repeats = false) {
    expect(typeof callback === "function", "callback", "of type function", callback);
    this.#queue = queue;
    this.#delay = delay;
    this.fire = () => {
      if (repeats) this.refresh();
      callback.apply(this, args);
    };
    this.refresh();
  }

  refresh() {
    this.due = this.#delay && performance.now() + this.#delay;
    if (!this.#cleared) this.#queue.add(this);
    return this;
  }

  close() {
    this.#cleared = true;
    this.#queue.delete(this);
    return this;
  }

  ref() {
    this.referenced = true;
    return this;
  }

  unref() {
    this.referenced = false;
    return this;
  }

  hasRef() {
    return this.referenced;
  }

  [Symbol.toPrimitive]() {
    return this.#id;
  }
}

/** @param {unknown} delay */
const clamp = (delay) => (Number(delay) >= 1 && Number(delay) < 2 ** 31 ? Math.trunc(Number(delay)) : 1);

/** @param {Timeout | number | undefined} timer */
function clear(timer) {
  const found =
    timer instanceof Timeout ? timer : [...loop.timers].find((each) => Number(each) === Number(timer));
  if (found instanceof Timeout) found.close();
}

const setTimeout = (callback, delay, ...args) => new Timeout(loop.timers, callback, args, clamp(delay));
const setInterval = (callback, delay, ...args) =>
  new Timeout(loop.timers, callback, args, clamp(delay), true);
const setImmediate = (callback, ...args) => new Timeout(loop.immediates, callback, args, 0);

const promises = {
  /** @param {number} delay @param {unknown} [value] @param {{ signal?: any, ref?: boolean }} [options] */
  setTimeout: (delay, value, { signal, ref = true } = {}) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const timer = setTimeout(resolve, delay, value);
      timer.referenced = ref;
      signal?.addEventListener("abort", () => {
        timer.close();
        reject(signal.reason);
      });
    }),
  setImmediate: (value) => new Promise((resolve) => setImmediate(resolve, value)),
  async *setInterval(delay, value, options) {
    for (;;) yield await promises.setTimeout(delay, value, options);
  },
};
setTimeout[Symbol.for("nodejs.util.promisify.custom")] = promises.setTimeout;
setImmediate[Symbol.for("nodejs.util.promisify.custom")] = promises.setImmediate;

module.exports = {
  setTimeout,
  setInterval,
  setImmediate,
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
  promises,
};
