const native = require("./native");
const fileUrl = require("./file_url");

/** What `native.parseUrl` gives, in order. */
const PARTS = "href origin protocol username password host hostname port pathname search hash".split(" ");

/** Leaves a malformed escape as it is. @param {string} text */
const unescape = (text) =>
  text.replace(/(%[0-9a-f]{2})+/gi, (run) =>
    require("./buffer").Buffer.from(run.replaceAll("%", ""), "hex").toString(),
  );
/** @param {string} text */
const escapeForm = (text) =>
  encodeURIComponent(text.toWellFormed())
    .replace(/[!'()~]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll("%20", "+");

/** @param {string} query */
const parseQuery = (query) =>
  query
    .replace(/^\?/, "")
    .split("&")
    .filter(Boolean)
    .map((pair) => {
      const [name, ...value] = pair.replaceAll("+", " ").split("=");
      return [unescape(name), unescape(value.join("="))];
    });

// Where each set of parameters keeps its pairs: in a URL, or by itself.
/** @type {WeakMap<URLSearchParams, { search: string }>} */
const stores = new WeakMap();

class URLSearchParams {
  /** @param {any} init */
  constructor(init = "") {
    stores.set(this, { search: "" });
    if (typeof init !== "object") this.#pairs = parseQuery(String(init));
    else this.#pairs = Symbol.iterator in init ? [...init] : Object.entries(init);
  }

  get #pairs() {
    return parseQuery(stores.get(this)?.search ?? "");
  }

  set #pairs(pairs) {
    Object(stores.get(this)).search = serialize(pairs);
  }

  get size() {
    return this.#pairs.length;
  }
  append(name, value) {
    this.#pairs = [...this.#pairs, [name, value]];
  }
  delete(name) {
    this.#pairs = this.#pairs.filter(([each]) => each !== name);
  }
  get(name) {
    return this.getAll(name)[0] ?? null;
  }
  getAll(name) {
    return this.#pairs.filter(([each]) => each === name).map(([, value]) => value);
  }
  has(name) {
    return this.get(name) !== null;
  }
  set(name, value) {
    const first = this.#pairs.findIndex(([each]) => each === name);
    this.#pairs = this.#pairs
      .filter(([each]) => each !== name)
      .toSpliced(first < 0 ? Infinity : first, 0, [name, value]);
  }
  sort() {
    this.#pairs = this.#pairs.sort(([a], [b]) => Number(a > b) - Number(a < b));
  }
  forEach(callback) {
    for (const [name, value] of this) callback(value, name, this);
  }
  keys() {
    return this.#pairs.map(([name]) => name).values();
  }
  values() {
    return this.#pairs.map(([, value]) => value).values();
  }
  entries() {
    return this.#pairs.values();
  }
  [Symbol.iterator]() {
    return this.entries();
  }
  toString() {
    return serialize(this.#pairs);
  }
}

/** @param {unknown[][]} pairs */
const serialize = (pairs) =>
  pairs.map((pair) => pair.map((each) => escapeForm(String(each))).join("=")).join("&");

class URL {
  #parts;
  /** @type {URLSearchParams | undefined} */
  #params;

  /** @param {unknown} input @param {unknown} [base] */
  constructor(input, base) {
    const parts = native.parseUrl(String(input), base === undefined ? base : String(base));
    if (!parts)
      throw Object.assign(require("./errors").coded("ERR_INVALID_URL", "Invalid URL", TypeError), { input });
    this.#parts = parts;
  }

  static canParse = (input, base) => native.parseUrl(String(input), base && String(base)) !== undefined;

  static {
    for (const [index, part] of PARTS.entries()) {
      Object.defineProperty(this.prototype, part, {
        enumerable: true,
        get() {
          return this.#parts[index];
        },
        set(value) {
          this.#parts = native.updateUrl(this.#parts[0], part, String(value)) ?? this.#parts;
        },
      });
    }
  }

  get searchParams() {
    stores.set((this.#params ??= new URLSearchParams()), /** @type {any} */ (this));
    return this.#params;
  }

  toString() {
    return this.#parts[0];
  }
  toJSON() {
    return this.#parts[0];
  }
}

/** @param {unknown} location */
function fileURLToPath(location) {
  const { coded, expect } = require("./errors");
  expect(
    typeof location === "string" || location instanceof URL,
    "path",
    "of type string or an instance of URL",
    location,
  );
  const href = String(new URL(location));
  if (href.startsWith("file:")) return fileUrl.toPath(href);
  throw coded("ERR_INVALID_URL_SCHEME", "The URL must be of scheme file", TypeError);
}

/** @param {string} file */
function pathToFileURL(file) {
  const absolute = require("./path").resolve(file);
  return new URL(fileUrl.fromPath(file.endsWith("/") && absolute !== "/" ? `${absolute}/` : absolute));
}

const querystring = {
  escape: encodeURIComponent,
  unescape,
  parse(query = "") {
    const values = Object.create(null);
    for (const [name, value] of parseQuery(query))
      values[name] = name in values ? [values[name], value].flat() : value;
    return values;
  },
  stringify: (values = {}) =>
    Object.entries(values)
      .flatMap(([name, value]) =>
        [value].flat().map((each) => `${encodeURIComponent(name)}=${encodeURIComponent(each ?? "")}`),
      )
      .join("&"),
};

/** The older interface, in which a missing part is `null`. @param {string} input */
function parse(input, parsesQuery = false) {
  const absolute = URL.canParse(input);
  const url = /** @type {any} */ (new URL(input, "relative:/"));
  const parts = Object.fromEntries(PARTS.map((part) => [part, url[part] || null]));
  const query = parsesQuery ? querystring.parse(url.search) : url.search.slice(1) || null;
  const pathname = absolute ? url.pathname : input.split(/[?#]/)[0];
  return {
    ...parts,
    ...(absolute ? {} : { href: input, protocol: null }),
    pathname,
    path: pathname + url.search,
    query,
  };
}

module.exports = require("./errors").withMissing(
  { URL, URLSearchParams, fileURLToPath, pathToFileURL, parse, querystring },
  "url",
  "format resolve domainToASCII domainToUnicode urlToHttpOptions",
);
