const { EventEmitter } = require("events");

const steps = [];
const progress = new EventEmitter().on("step", (name) => steps.push(name));
setTimeout(() => process.exit(1), 5000).unref();
setTimeout(() => {
  setTimeout(() => console.log({ steps, nested: { a: { b: { c: 1 } } } }), 0);
  setImmediate(() => progress.emit("step", "immediate"));
  progress.emit("step", "timer");
}, 5);
Promise.resolve().then(() => progress.emit("step", "promise"));
process.nextTick(() => progress.emit("step", "tick"));
progress.emit("step", "start");
