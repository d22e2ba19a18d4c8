/** @param {any} left @param {any} right @param {boolean} strict @param {unknown[]} parents Those of `left`. */
function deepEqual(left, right, strict, parents = []) {
  if (Object.is(left, right)) return true;
  if (typeof left !== "object" || typeof right !== "object" || !left || !right)
    return !strict && left == right;
  if (parents.includes(left)) return true;
  if (
    strict
      ? Object.getPrototypeOf(left) !== Object.getPrototypeOf(right)
      : Array.isArray(left) !== Array.isArray(right)
  )
    return false;

  const same = (a, b) => deepEqual(a, b, strict, [...parents, left]);
  if (left instanceof Date && left.getTime() !== right.getTime?.()) return false;
  if ((left instanceof RegExp || left instanceof Error) && String(left) !== String(right)) return false;
  if (Array.isArray(left) && left.length !== right.length) return false;
  if (left instanceof Set || left instanceof Map) {
    if (left.size !== right.size || ![...left].every((a) => [...right].some((b) => same(a, b)))) return false;
  }
  const keys = Object.keys(left);
  return (
    keys.length === Object.keys(right).length &&
    keys.every((key) => Object.hasOwn(right, key) && same(left[key], right[key]))
  );
}

module.exports = deepEqual;
