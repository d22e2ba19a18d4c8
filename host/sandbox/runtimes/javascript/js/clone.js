/** @param {any} value @param {Map<unknown, unknown>} copies */
function clone(value, copies) {
  if (typeof value === "function" || typeof value === "symbol") {
    throw new DOMException(`${String(value)} could not be cloned.`, "DataCloneError");
  }
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  if (value instanceof Date) return new Date(value);
  if (value instanceof RegExp) return new RegExp(value);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (ArrayBuffer.isView(value) && "length" in value) return new globalThis[value[Symbol.toStringTag]](value);
  if (value instanceof Error)
    return Object.assign(new (globalThis[value.name] ?? Error)(value.message), { stack: value.stack });

  const copy =
    value instanceof Map ? new Map() : value instanceof Set ? new Set() : Array.isArray(value) ? [] : {};
  copies.set(value, copy);
  if (copy instanceof Map) for (const [key, each] of value) copy.set(clone(key, copies), clone(each, copies));
  else if (copy instanceof Set) for (const each of value) copy.add(clone(each, copies));
  else for (const key of Object.keys(value)) copy[key] = clone(value[key], copies);
  return copy;
}

module.exports = (/** @type {unknown} */ value) => clone(value, new Map());
