// `RegExp.$1` and its kin, which QuickJS lacks. Without them a guard would quietly match nothing.
// Keeping them slows every match, so this is loaded only for code that names one.

const { exec } = RegExp.prototype;
/** @type {RegExpExecArray | undefined} */
let last;

// `test`, `match` and `replace` all go through `exec` once it has been replaced.
RegExp.prototype.exec = function (text) {
  const match = exec.call(this, text);
  if (match) last = match;
  return match;
};

for (const [group, name] of "lastMatch $1 $2 $3 $4 $5 $6 $7 $8 $9".split(" ").entries()) {
  Object.defineProperty(RegExp, name, { get: () => last?.[group] ?? "" });
}

module.exports = {};
