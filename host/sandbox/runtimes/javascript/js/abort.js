// `AbortController` and the events under it.

const EventEmitter = require("./events");

class Event {
  /** @param {string} type */
  constructor(type) {
    this.type = type;
  }
}

class EventTarget {
  #emitter = new EventEmitter();

  addEventListener(type, listener, options) {
    this.#emitter.off(type, listener)[options?.once ? "once" : "on"](type, listener);
  }

  removeEventListener(type, listener) {
    this.#emitter.off(type, listener);
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    if (this.#emitter.listenerCount(event.type))
      this.#emitter.emit(event.type, Object.assign(event, { target: this }));
    return true;
  }
}

/** @param {AbortSignal} signal @param {unknown} reason */
function abort(signal, reason = new DOMException("This operation was aborted", "AbortError")) {
  if (signal.aborted) return signal;
  Object.assign(signal, { aborted: true, reason });
  const event = new Event("abort");
  signal.onabort?.(event);
  signal.dispatchEvent(event);
  return signal;
}

class AbortSignal extends EventTarget {
  aborted = false;
  /** @type {unknown} */
  reason;
  /** @type {Function | null} */
  onabort = null;

  static abort = (reason) => abort(new AbortSignal(), reason);

  /** @param {number} delay */
  static timeout(delay) {
    const signal = new AbortSignal();
    const expire = () =>
      abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    require("./timers").setTimeout(expire, delay).unref();
    return signal;
  }

  throwIfAborted() {
    if (this.aborted) throw this.reason;
  }
}

class AbortController {
  signal = new AbortSignal();

  abort(reason) {
    abort(this.signal, reason);
  }
}

module.exports = { AbortController, AbortSignal, Event, EventTarget };
