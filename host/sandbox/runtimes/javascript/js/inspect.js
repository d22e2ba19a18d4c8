// Values as `console.log` prints them.

const native = require("./native");

const CUSTOM = Symbol.for("nodejs.util.inspect.custom");
const ESCAPES = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\b": "\\b", "\f": "\\f", "\\": "\\\\" };

/**
 * @typedef {object} Walk
 * @property {number} depth
 * @property {number} breakLength
 * @property {number} maxArrayLength
 * @property {number | boolean} compact How many levels of nesting may share a line.
 * @property {object[]} parents
 * @property {object[]} circular
 * @property {number} lastLevel The level of the object that was opened last.
 */

/** @param {string} text */
function quote(text) {
  const mark = ["'", '"', "`"].find((each) => !text.includes(each)) ?? "'";
  const hex = (char) => `\\x${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  return (
    mark +
    text.replace(/[\p{Cc}\\]/gu, (char) => ESCAPES[char] ?? hex(char)).replaceAll(mark, `\\${mark}`) +
    mark
  );
}

/** @param {unknown} value @param {Walk} walk */
function primitive(value, walk) {
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "string") return Object.is(value, -0) ? "-0" : String(value);
  const indent = walk.parents.length * 2;
  if (value.length <= 16 || value.length <= walk.breakLength - indent - 4) return quote(value);
  return value
    .split(/(?<=\n)/)
    .map(quote)
    .join(` +\n${" ".repeat(indent + 2)}`);
}

/** @param {number} count @param {string} noun */
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {any} list @param {Walk} walk */
function items(list, walk) {
  const shown = [];
  let index = 0;
  while (index < list.length && shown.length < walk.maxArrayLength) {
    const start = index;
    while (index < list.length && !(index in list)) index++;
    shown.push(index > start ? `<${plural(index - start, "empty item")}>` : show(list[index++], walk));
  }
  return index < list.length ? [...shown, `... ${plural(list.length - index, "more item")}`] : shown;
}

/** @param {object} object @param {string | symbol} key @param {Walk} walk */
function property(object, key, walk) {
  const { get, set, value, enumerable } = Object.getOwnPropertyDescriptor(object, key) ?? {};
  const accessors = [get && "Getter", set && "Setter"].filter(Boolean).join("/");
  const name =
    typeof key === "symbol" || !enumerable ? `[${String(key)}]` : /^[a-z_]\w*$/i.test(key) ? key : quote(key);
  return `${name}: ${accessors ? `[${accessors}]` : show(value, walk)}`;
}

/**
 * What comes before an object's properties: a `label` that can stand alone, or a `prefix` to its braces.
 * @param {any} value
 * @param {string | undefined} name Its constructor's.
 * @param {Walk} walk
 * @returns {{ label?: string, prefix?: string, list?: boolean, entries?: () => string[] }}
 */
function outline(value, name, walk) {
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
    return {
      prefix: name === "Array" ? "" : `${name}(${value.length}) `,
      list: true,
      entries: () => items(value, walk),
    };
  }
  if (value instanceof Set) {
    return { prefix: `${name}(${value.size}) `, entries: () => [...value].map((each) => show(each, walk)) };
  }
  if (value instanceof Map) {
    const entries = () => [...value].map(([key, each]) => `${show(key, walk)} => ${show(each, walk)}`);
    return { prefix: `${name}(${value.size}) `, entries };
  }
  if (value instanceof Promise) {
    const [state, result] = native.promiseState(value);
    const entries = () => [
      state === "pending" ? "<pending>" : (state === "rejected" ? "<rejected> " : "") + show(result, walk),
    ];
    return { prefix: "Promise ", entries };
  }
  if (typeof value === "function") {
    if (!Function.prototype.toString.call(value).startsWith("class")) {
      return { label: `[${name}${value.name ? `: ${value.name}` : " (anonymous)"}]` };
    }
    const base = Object.getPrototypeOf(value).name;
    return { label: `[class ${value.name || "(anonymous)"}${base ? ` extends ${base}` : ""}]` };
  }
  if (value instanceof Error) {
    const stack = value.stack || String(value);
    const text = name?.endsWith("Error") ? stack.replace(/^Error\b/, name) : stack;
    return {
      label: (text.includes("\n    at ") ? text : `[${text}]`).replaceAll(
        "\n",
        `\n${"  ".repeat(walk.parents.length)}`,
      ),
    };
  }
  if (value instanceof Date)
    return { label: Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString() };
  if (value instanceof RegExp) return { label: String(value) };
  if (value instanceof Number || value instanceof Boolean) return { label: `[${name}: ${value}]` };
  if (value instanceof WeakMap || value instanceof WeakSet)
    return { prefix: `${name} `, entries: () => ["<items unknown>"] };
  const tag = value[Symbol.toStringTag];
  if (name === undefined) return { prefix: `[${tag ?? "Object"}: null prototype] ` };
  return { prefix: tag && tag !== name ? `${name} [${tag}] ` : name === "Object" ? "" : `${name} ` };
}

/** Sets a long list of short items out in columns. @param {string[]} entries @param {any} list @param {Walk} walk */
function inColumns(entries, list, walk) {
  const cells = entries.slice(0, walk.maxArrayLength);
  const total = cells.reduce((sum, cell) => sum + cell.length + 2, 0);
  const widest = Math.max(...cells.map((cell) => cell.length + 2));
  const room = walk.breakLength - walk.parents.length * 2;
  if (widest * 3 >= room || (total / widest <= 5 && widest > 8)) return entries;
  // Aims at a square, given that a character is about 2.5 times as tall as it is wide.
  const width = Math.max(widest - 3 - Math.sqrt(widest - total / entries.length), 1);
  const square = Math.round(Math.sqrt(2.5 * width * cells.length) / width);
  const count = Math.min(square, Math.floor(room / widest), Number(walk.compact) * 4, 15);
  if (count <= 1) return entries;

  const rows = Array.from({ length: Math.ceil(cells.length / count) }, (_, row) =>
    cells.slice(row * count, (row + 1) * count),
  );
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const numeric = entries.every((_, index) => ["number", "bigint"].includes(typeof list[index]));
  const line = (/** @type {string[]} */ row) =>
    numeric
      ? row.map((cell, column) => cell.padStart(widths[column])).join(", ")
      : row
          .map((cell, column) => (column < row.length - 1 ? `${cell}, `.padEnd(widths[column] + 2) : cell))
          .join("");
  return [...rows.map(line), ...entries.slice(cells.length)];
}

/** @param {any} value @param {Walk} walk @returns {string} */
function show(value, walk) {
  if (Object(value) !== value) return primitive(value, walk);
  const level = walk.parents.length;
  const custom = value[CUSTOM]?.(walk.depth - level, {}, inspect) ?? value;
  if (custom !== value)
    return typeof custom === "string"
      ? custom.replaceAll("\n", `\n${"  ".repeat(level)}`)
      : show(custom, walk);
  if (walk.parents.includes(value)) {
    if (!walk.circular.includes(value)) walk.circular.push(value);
    return `[Circular *${walk.circular.indexOf(value) + 1}]`;
  }

  const name = Object.getPrototypeOf(value)?.constructor?.name;
  const { label, prefix = "", list, entries: ownEntries } = outline(value, name, walk);
  const isShown = (key) => {
    if (list && typeof key === "string" && /^\d+$/.test(key)) return false;
    if (value instanceof Error && ["name", "message", "stack"].includes(key) && label?.includes(value[key]))
      return false;
    return (
      Object.prototype.propertyIsEnumerable.call(value, key) || (value instanceof Error && key === "cause")
    );
  };
  const keys = Reflect.ownKeys(value).filter(isShown);
  const [open, close] = list ? "[]" : "{}";
  if (keys.length === 0 && (!ownEntries || (value.length ?? value.size) === 0))
    return label ?? prefix + open + close;
  if (level > walk.depth) return name ? `[${name}]` : prefix.trim();

  walk.parents.push(value);
  walk.lastLevel = level;
  const entries = [...(ownEntries?.() ?? []), ...keys.map((key) => property(value, key, walk))];
  walk.parents.pop();

  const reference = walk.circular.includes(value) ? `<ref *${walk.circular.indexOf(value) + 1}> ` : "";
  const start = reference + (label ? `${label} ` : prefix) + open;
  const lines = list && walk.compact && entries.length > 6 ? inColumns(entries, value, walk) : entries;
  if (lines === entries && (walk.compact === true || walk.lastLevel - level < Number(walk.compact))) {
    const length = entries.reduce((sum, entry) => sum + entry.length + 2, level * 2 + start.length + 10);
    const line = `${start} ${entries.join(", ")} ${close}`;
    if (length <= walk.breakLength && !line.includes("\n")) return line;
  }
  const newline = `\n${"  ".repeat(level)}`;
  return `${start}${newline}  ${lines.join(`,${newline}  `)}${newline}${close}`;
}

/** @param {unknown} value @param {any} [options] @param {number | null} [olderDepth] */
function inspect(value, options, olderDepth = 2) {
  const { depth = olderDepth, breakLength = 80, maxArrayLength = 100, compact = 3 } = Object(options);
  const limits = {
    depth: depth ?? Infinity,
    breakLength,
    maxArrayLength: maxArrayLength ?? Infinity,
    compact,
  };
  return show(value, { ...limits, parents: [], circular: [], lastLevel: 0 });
}
inspect.custom = CUSTOM;

/** @param {(value: any) => number} convert */
const numeric = (convert) => (value) =>
  inspect(typeof value === "bigint" ? value : typeof value === "symbol" ? NaN : convert(value));

/** @type {Record<string, (value: any) => string>} */
const DIRECTIVES = {
  s(value) {
    if (typeof value === "string" || typeof value === "function") return String(value);
    const ownText = value instanceof Object && !String(value.toString).includes("[native code]");
    return ownText ? String(value) : inspect(value, { depth: 0 });
  },
  d: numeric(Number),
  i: numeric((value) => parseInt(value)),
  f: numeric(parseFloat),
  j: (value) => JSON.stringify(value),
  o: (value) => inspect(value, { depth: 4 }),
  O: (value) => inspect(value),
  c: () => "",
};

/** @param {unknown[]} args */
function format(...args) {
  const [template, ...rest] = args;
  const plain = (value) => (typeof value === "string" ? value : inspect(value));
  if (typeof template !== "string" || rest.length === 0 || !template.includes("%"))
    return args.map(plain).join(" ");
  const fill = (match, letter) =>
    letter === "%" ? "%" : rest.length ? DIRECTIVES[letter](rest.shift()) : match;
  const filled = template.replace(/%([sdifjoOc%])/g, fill);
  return [filled, ...rest.map(plain)].join(" ");
}

module.exports = { format, inspect };
