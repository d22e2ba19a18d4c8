const { coded, withMissing } = require("./errors");

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

/** @param {Function} original */
function promisify(original) {
  return (
    original[PROMISIFIED] ??
    /** @this {unknown} */
    function (...args) {
      return new Promise((resolve, reject) => {
        original.call(this, ...args, (error, value) => (error ? reject(error) : resolve(value)));
      });
    }
  );
}
promisify.custom = PROMISIFIED;

/** @param {{ args?: string[], options?: Record<string, any>, strict?: boolean, allowPositionals?: boolean }} config */
function parseArgs({ args, options = {}, strict = true, allowPositionals = !strict } = {}) {
  const { argv, execArgv } = require("./process");
  const pending = [
    ...(args ?? argv.slice(execArgv.some((each) => /^(-[ep]|--eval|--print)/.test(each)) ? 1 : 2)),
  ];
  const [values, positionals] = [Object.create(null), /** @type {string[]} */ ([])];
  const refuse = (code, message) => coded(`ERR_PARSE_ARGS_${code}`, message, TypeError);

  /** @param {string} name @param {string} written @param {string} [inline] */
  function store(name, written, inline) {
    const option = Object.hasOwn(options, name) ? options[name] : undefined;
    if (strict && !option) throw refuse("UNKNOWN_OPTION", `Unknown option '${written}'`);
    const value =
      inline ??
      (option?.type === "string" && !(strict && /^-./.test(pending[0])) ? pending.shift() : undefined);
    if (strict && (option.type === "string") !== (value !== undefined)) {
      throw refuse(
        "INVALID_OPTION_VALUE",
        `Option '${written}' ${value === undefined ? "argument missing" : "does not take an argument"}`,
      );
    }
    values[name] = option?.multiple ? [...(values[name] ?? []), value ?? true] : (value ?? true);
  }

  for (let arg = pending.shift(); arg !== undefined; arg = pending.shift()) {
    if (arg === "--") {
      positionals.push(...pending.splice(0));
    } else if (arg.startsWith("--")) {
      const [written, ...value] = arg.split("=");
      store(written.slice(2), written, value.length ? value.join("=") : undefined);
    } else if (arg[0] === "-" && arg.length > 1) {
      const [letter, rest] = [arg[1], arg.slice(2)];
      const name = Object.keys(options).find((each) => options[each].short === letter) ?? letter;
      const takesRest = options[name]?.type === "string";
      store(name, `-${letter}`, (takesRest && rest) || undefined);
      if (rest && !takesRest) pending.unshift(`-${rest}`);
    } else {
      positionals.push(arg);
    }
  }
  if (positionals.length && !allowPositionals) {
    throw refuse(
      "UNEXPECTED_POSITIONAL",
      `Unexpected argument '${positionals[0]}'. This command does not take positional arguments`,
    );
  }
  for (const [name, option] of Object.entries(options))
    if (option.default !== undefined) values[name] ??= option.default;
  return { values, positionals };
}

/** @param {string} text @returns {Record<string, string>} */
function parseEnv(text) {
  const assignments = text.matchAll(
    /^[ \t]*(?:export )?([\w.-]+)[ \t]*=[ \t]*(?:(["'`])(.*?)\2|([^#\n]*))/gms,
  );
  const valueOf = ([, , mark, quoted, bare]) =>
    mark === '"' ? quoted.replaceAll("\\n", "\n") : (quoted ?? bare.trim());
  return Object.fromEntries([...assignments].map((match) => [match[1], valueOf(/** @type {any} */ (match))]));
}

/** @param {Function} type */
const is = (type) => (/** @type {unknown} */ value) => value instanceof type;

module.exports = withMissing(
  {
    ...require("./inspect"),
    TextDecoder: require("./text").TextDecoder,
    TextEncoder: require("./text").TextEncoder,
    promisify,
    parseArgs,
    parseEnv,
    callbackify:
      (original) =>
      (...args) => {
        const callback = args.pop();
        original(...args).then((value) => callback(null, value), callback);
      },
    inherits(derived, base) {
      derived.super_ = base;
      Object.setPrototypeOf(derived.prototype, base.prototype);
    },
    isDeepStrictEqual: (left, right) => require("./deep_equal")(left, right, true),
    isArray: Array.isArray,
    deprecate: (original) => original,
    debuglog: () => () => {},
    // Output is never a terminal, so there is no colour.
    styleText: (_, text) => text,
    // oxlint-disable-next-line no-control-regex
    stripVTControlCharacters: (text) => text.replace(/\x1b(\[[0-?]*[ -/]*[@-~]|\].*?(\x07|\x1b\\))/g, ""),
    types: {
      isDate: is(Date),
      isMap: is(Map),
      isNativeError: is(Error),
      isPromise: is(Promise),
      isRegExp: is(RegExp),
      isSet: is(Set),
      isArrayBuffer: is(ArrayBuffer),
      isUint8Array: is(Uint8Array),
      isTypedArray: is(Object.getPrototypeOf(Uint8Array)),
      isAsyncFunction: (value) => value?.[Symbol.toStringTag] === "AsyncFunction",
    },
  },
  "util",
  "formatWithOptions getSystemErrorName",
);
