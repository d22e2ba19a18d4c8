// The event loop. All I/O is really synchronous: only its results wait their turn here.

const native = require("./native");

/** @typedef {() => unknown} Task */
/** @typedef {{ due: number, referenced: boolean, fire: Task }} Timer */

/** @type {Task[]} */
const ticks = [];
/** @type {Task[]} */
const completions = [];
/** @type {Task[]} */
const idlers = [];
/** @type {Set<Timer>} */
const timers = new Set();
/** @type {Set<Timer>} */
const immediates = new Set();
/** @type {Map<Promise<unknown>, unknown>} */
const rejections = new Map();

/** `now` is when this turn began, so timers that are set together fire in the order of their delays. */
const state = { awaitingMain: false, now: performance.now() };

/** Hands an error that nothing caught to the script's handlers, or ends the process. */
function uncaught(/** @type {unknown} */ error, origin = "uncaughtException") {
  const process = require("./process");
  let code = 1;
  try {
    process.emit("uncaughtExceptionMonitor", error, origin);
    if (process.emit("uncaughtException", error, origin)) return;
  } catch (failure) {
    [error, code] = [failure, 7];
  }
  const text = typeof error === "string" ? error : require("./inspect").inspect(error);
  native.write(2, `${text}\n`, undefined);
  if (code === 1) process.exit(code);
  native.exit(code);
}

/** @param {Task} task */
function attempt(task) {
  try {
    task();
  } catch (error) {
    uncaught(error);
  }
}

/** Runs a task, then all the ticks and microtasks that follow from it. @param {Task} task */
function guard(task) {
  attempt(task);
  for (;;) {
    while (ticks.length) for (const tick of ticks.splice(0)) attempt(tick);
    attempt(native.runMicrotasks);
    if (ticks.length) continue;
    if (rejections.size === 0) return;
    attempt(reportRejection);
  }
}

function reportRejection() {
  const [[promise, reason]] = rejections;
  rejections.delete(promise);
  if (!require("./process").emit("unhandledRejection", reason, promise))
    uncaught(reason, "unhandledRejection");
}

/** @param {Set<Timer>} set */
function holdsOpen(set) {
  for (const timer of set) if (timer.referenced) return true;
  return false;
}

const isBusy = () => completions.length > 0 || holdsOpen(immediates);
const isAlive = () => isBusy() || idlers.length > 0 || holdsOpen(timers);

/** Fires the timers that are due, earliest first, and unless an earlier one cleared them. @param {Set<Timer>} set */
function fire(set) {
  if (set.size === 0) return;
  const due = [...set].filter((timer) => timer.due <= state.now).sort((a, b) => a.due - b.due);
  for (const timer of due) if (timer.due <= state.now && set.delete(timer)) guard(() => timer.fire());
}

const untilNextTimer = () =>
  [...timers].reduce((first, timer) => Math.min(first, timer.due), Infinity) - performance.now();

function run() {
  while (isAlive()) {
    // Node would have had these results long before a timer of any length ran out, so they go first.
    state.now = performance.now();
    for (const completion of completions.splice(0)) guard(completion);
    fire(immediates);
    if (!isBusy() && idlers.length) guard(/** @type {Task} */ (idlers.shift()));
    if (!isAlive()) return;
    fire(timers);
    if (!isBusy() && idlers.length === 0 && holdsOpen(timers)) native.sleep(untilNextTimer());
  }
}

module.exports = {
  state,
  timers,
  immediates,
  guard,
  run,
  isAlive,
  untilNextTimer,
  uncaught,
  /** @param {Task} task */
  nextTick: (task) => void ticks.push(task),
  /** Runs a task in a later turn, as if some I/O had just finished. @param {Task} task */
  complete: (task) => void completions.push(task),
  /** Runs a task once nothing but timers is left. @param {Task} task */
  whenIdle: (task) => void idlers.push(task),
  /** The engine calls this. @param {Promise<unknown>} promise @param {unknown} reason @param {boolean} handled */
  trackRejection(promise, reason, handled) {
    if (handled) rejections.delete(promise);
    else rejections.set(promise, reason);
  },
};
