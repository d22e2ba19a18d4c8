// QuickJS has no locales. This is American English, and asking for more is reported.

const native = require("./native");

const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const DATE = { year: "numeric", month: "numeric", day: "numeric" };
const TIME = { hour: "numeric", minute: "2-digit", second: "2-digit" };

/** Locales that write dates as ISO 8601 does, which is what scripts choose them for. */
const ISO = /^(sv|en-CA)/;

/** @param {unknown} locale @param {Record<string, any>} options @param {string} known Names of options. */
function report(locale, options, known) {
  if (locale && !/^(en|en-US|default|)$/.test(String(locale)))
    native.lacks("feature", `the ${locale} locale`);
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || known.split(" ").includes(name)) continue;
    native.lacks("feature", `the ${name} option of Intl`);
  }
}

/** @this {number} @param {unknown} [locale] @param {Record<string, any>} options */
function numberToLocaleString(locale, options = {}) {
  report(locale, options, "minimumFractionDigits maximumFractionDigits");
  const { minimumFractionDigits: least = 0, maximumFractionDigits: most = Math.max(least, 3) } = options;
  const [whole, digits = ""] = Number(this).toFixed(most).split(".");
  const fraction = digits.replace(/0+$/, "").padEnd(least, "0");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",").replace("Infinity", "∞") + (fraction && `.${fraction}`);
}

/** @param {Date} instant @param {unknown} locale @param {Record<string, any>} given @param {object} defaults */
function formatDate(instant, locale, given, defaults) {
  if (Number.isNaN(instant.getTime())) return "Invalid Date";
  const [offset, , zone] = native.zoneAt(given.timeZone, instant.getTime());
  if (given.timeZone && given.timeZone !== zone) throw new RangeError(`Invalid time zone specified: ${given.timeZone}`);
  const date = new Date(instant.getTime() + offset * 1000);
  const iso = ISO.test(String(locale));
  report(iso ? "" : locale, given, "weekday year month day hour minute second hour12 timeZone");
  const chosen = ["weekday", ...Object.keys({ ...DATE, ...TIME })].some((field) => given[field]);
  const {
    weekday,
    year,
    month,
    day,
    hour,
    minute,
    second,
    hour12 = !String(locale).startsWith("sv"),
  } = { ...(chosen ? {} : defaults), ...given };
  const number = (value, style) =>
    style && (style === "2-digit" ? String(value % 100).padStart(2, "0") : String(value));
  const word = (name, style) => style && (style === "long" ? name : name.slice(0, 3));
  const join = (separator, ...parts) => parts.filter(Boolean).join(separator);

  const [y, m, d] = [
    number(date.getUTCFullYear(), year),
    number(date.getUTCMonth() + 1, month),
    number(date.getUTCDate(), day),
  ];
  let calendar = iso ? join("-", y, m?.padStart(2, "0"), d?.padStart(2, "0")) : join("/", m, d, y);
  if (month === "long" || month === "short")
    calendar = join(d ? ", " : " ", join(" ", word(MONTHS[date.getUTCMonth()], month), d), y);
  const hours = hour12
    ? number(date.getUTCHours() % 12 || 12, hour)
    : number(date.getUTCHours(), hour && "2-digit");
  const clock = join(
    ":",
    hours,
    number(date.getUTCMinutes(), minute && "2-digit"),
    number(date.getUTCSeconds(), second && "2-digit"),
  );
  const time = join(" ", clock, hour && hour12 && (date.getUTCHours() < 12 ? "AM" : "PM"));
  return join(
    month === "long" ? " at " : iso && !hour12 ? " " : ", ",
    join(", ", word(DAYS[date.getUTCDay()], weekday), calendar),
    time,
  );
}

/** @param {object} defaults */
const dateMethod = (defaults) =>
  /** @this {Date} */
  function (locale, options = {}) {
    return formatDate(this, locale, options, defaults);
  };

/** Punctuation as Unicode's collation orders it. It all comes before digits and letters. */
const PUNCTUATION = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

/** Compares by letters, then accents, then case. @this {string} @param {unknown} other @param {unknown} [_locale] */
function localeCompare(other, _locale, { numeric = false, sensitivity = "variant" } = {}) {
  const keys = (/** @type {unknown} */ value) => {
    const text = String(value)
      .normalize("NFD")
      .replace(/\d+/g, (digits) => (numeric ? digits.padStart(20, "0") : digits));
    const accented = text
      .toLowerCase()
      .replace(/[^\da-z]/g, (char) =>
        PUNCTUATION.includes(char) ? String.fromCharCode(PUNCTUATION.indexOf(char)) : char,
      );
    const cases = text.replace(/./gs, (char) => (char === char.toLowerCase() ? "0" : "1"));
    return [accented.replace(/[\u0300-\u036f]/g, ""), accented, cases].slice(
      0,
      { base: 1, accent: 2 }[sensitivity] ?? 3,
    );
  };
  const [left, right] = [keys(this), keys(other)];
  const level = left.findIndex((key, index) => key !== right[index]);
  return level < 0 ? 0 : left[level] < right[level] ? -1 : 1;
}

// Plain functions, since scripts call them with and without `new`.
function DateTimeFormat(locale, options = {}) {
  const format = (date = Date.now()) => formatDate(new Date(date), locale, options, DATE);
  const resolvedOptions = () => ({ locale: "en-US", timeZone: native.zoneAt(undefined, 0)[2] ?? "UTC", ...options });
  return require("./errors").withMissing(
    { format, resolvedOptions },
    "Intl.DateTimeFormat",
    "formatToParts formatRange",
  );
}

function NumberFormat(locale, options) {
  return { format: (value) => numberToLocaleString.call(value, locale, options) };
}

function Collator(locale, options) {
  return { compare: (left, right) => localeCompare.call(left, right, locale, options) };
}

module.exports = {
  Intl: require("./errors").withMissing(
    { Collator, DateTimeFormat, NumberFormat },
    "Intl",
    "DisplayNames ListFormat Locale PluralRules RelativeTimeFormat Segmenter",
  ),
  localeCompare,
  numberToLocaleString,
  toLocaleString: dateMethod({ ...DATE, ...TIME }),
  toLocaleDateString: dateMethod(DATE),
  toLocaleTimeString: dateMethod(TIME),
};
