/** @typedef {Function & { listener?: Function }} Listener */

const LISTENERS = Symbol("listeners");

/** Made on first use, as old-style subclasses never run the constructor. @returns {Map<unknown, Listener[]>} */
function table(/** @type {object} */ emitter) {
  if (!Object.hasOwn(emitter, LISTENERS)) Object.defineProperty(emitter, LISTENERS, { value: new Map() });
  return emitter[LISTENERS];
}

/** Lists are replaced, never changed, so `emit` need not copy them. */
function add(emitter, name, listener, first) {
  if (typeof listener !== "function")
    require("./errors").expect(false, "listener", "of type function", listener);
  const listeners = table(emitter);
  if (listeners.has("newListener")) emitter.emit("newListener", name, listener.listener ?? listener);
  const others = listeners.get(name) ?? [];
  listeners.set(name, first ? [listener, ...others] : [...others, listener]);
  return emitter;
}

/** @param {EventEmitter} emitter @param {unknown} name @param {Function} listener */
function onlyOnce(emitter, name, listener) {
  const wrapper = (...args) => {
    emitter.removeListener(name, wrapper);
    return listener.apply(emitter, args);
  };
  wrapper.listener = listener;
  return wrapper;
}

class EventEmitter {
  static defaultMaxListeners = 10;

  /** @param {unknown} name @param {(...args: any[]) => unknown} listener @returns {this} */
  on(name, listener) {
    return add(this, name, listener, false);
  }

  addListener(name, listener) {
    return this.on(name, listener);
  }

  once(name, listener) {
    return this.on(name, onlyOnce(this, name, listener));
  }

  prependListener(name, listener) {
    return add(this, name, listener, true);
  }

  prependOnceListener(name, listener) {
    return this.prependListener(name, onlyOnce(this, name, listener));
  }

  removeListener(name, listener) {
    const listeners = this.rawListeners(name);
    const index = listeners.findLastIndex((each) => each === listener || each.listener === listener);
    if (index >= 0) listeners.splice(index, 1);
    if (listeners.length) table(this).set(name, listeners);
    else table(this).delete(name);
    return this;
  }

  off(name, listener) {
    return this.removeListener(name, listener);
  }

  removeAllListeners(name) {
    if (name === undefined) table(this).clear();
    else table(this).delete(name);
    return this;
  }

  /** @param {unknown} name @param {unknown[]} args */
  emit(name, ...args) {
    const listeners = table(this).get(name);
    if (!listeners && name === "error") throw args[0];
    for (const listener of listeners ?? []) listener.apply(this, args);
    return listeners !== undefined;
  }

  rawListeners(name) {
    return [...(table(this).get(name) ?? [])];
  }

  listeners(name) {
    return this.rawListeners(name).map((each) => each.listener ?? each);
  }

  listenerCount(name) {
    return table(this).get(name)?.length ?? 0;
  }

  eventNames() {
    return [...table(this).keys()];
  }

  /** The limit only decides when Node warns of a leak, which this never does. */
  setMaxListeners() {
    return this;
  }

  getMaxListeners() {
    return EventEmitter.defaultMaxListeners;
  }

  static setMaxListeners = () => {};

  /** @param {EventEmitter} emitter @param {string} name @returns {Promise<unknown[]>} */
  static once = (emitter, name) =>
    new Promise((resolve, reject) => {
      if (name !== "error") emitter.once("error", reject);
      emitter.once(name, (...args) => {
        emitter.off("error", reject);
        resolve(args);
      });
    });

  /** Listens at once, not at the first `next`. @param {any} emitter @param {string} name */
  static on = (emitter, name, { close = /** @type {string[]} */ ([]), highWaterMark = Infinity } = {}) => {
    /** @type {unknown[][]} */
    const events = [];
    let [closed, paused, failure] = [false, false, undefined];
    /** @type {(cause: unknown) => void} */
    let wake = () => {};
    const listener = (...args) => {
      if (events.push(args) > highWaterMark && !paused) {
        paused = true;
        emitter.pause();
      }
      wake(undefined);
    };
    emitter.on(name, listener).on("error", (error) => wake((failure = error)));
    for (const last of close) emitter.on(last, () => wake((closed = true)));
    return (async function* () {
      try {
        for (;;) {
          if (events.length) yield* events.splice(0);
          else if (failure) throw failure;
          else if (closed) return;
          else if (paused) {
            paused = false;
            emitter.resume();
          } else await new Promise((resolve) => (wake = resolve));
        }
      } finally {
        emitter.off(name, listener);
      }
    })();
  };

  /** Old-style subclasses do `EventEmitter.call(this)`, which a class would refuse. */
  static EventEmitter = new Proxy(this, { apply() {} });
}

module.exports = EventEmitter;
