// POSIX paths.

const native = require("./native");

/** @param {unknown} value */
function check(value, name = "path") {
  if (typeof value !== "string") require("./errors").expect(false, name, "of type string", value);
}

/** Folds `.` and `..` away. @param {string} text */
function segments(text) {
  /** @type {string[]} */
  const kept = [];
  for (const segment of text.split("/")) {
    if (segment === "" || segment === ".") continue;
    if (segment !== "..") kept.push(segment);
    else if (kept.length && kept.at(-1) !== "..") kept.pop();
    else if (text[0] !== "/") kept.push(segment);
  }
  return kept;
}

/** Where the last name starts and ends, ignoring trailing slashes. @param {string} text */
function lastName(text) {
  check(text);
  let end = text.length;
  while (text[end - 1] === "/") end--;
  return [end && text.lastIndexOf("/", end - 1) + 1, end];
}

const path = {
  sep: "/",
  delimiter: ":",

  /** @param {string[]} paths */
  resolve(...paths) {
    let joined = "";
    for (let index = paths.length - 1; index >= 0 && joined[0] !== "/"; index--) {
      check(paths[index], `paths[${index}]`);
      if (paths[index]) joined = `${paths[index]}/${joined}`;
    }
    return `/${segments(joined[0] === "/" ? joined : `${native.cwd}/${joined}`).join("/")}`;
  },

  /** @param {string} text */
  normalize(text) {
    const root = path.isAbsolute(text) ? "/" : "";
    const normal = root + segments(text).join("/") || ".";
    return text.endsWith("/") && normal !== "/" ? `${normal}/` : normal;
  },

  /** @param {string[]} paths */
  join(...paths) {
    for (const each of paths) check(each);
    return path.normalize(paths.filter(Boolean).join("/"));
  },

  /** @param {string} text */
  isAbsolute(text) {
    check(text);
    return text[0] === "/";
  },

  /** @param {string} from @param {string} to */
  relative(from, to) {
    check(from, "from");
    check(to, "to");
    const [source, target] = [from, to].map((each) => segments(path.resolve(each)));
    let shared = 0;
    while (shared < source.length && source[shared] === target[shared]) shared++;
    return [...source.slice(shared).fill(".."), ...target.slice(shared)].join("/");
  },

  /** @param {string} text */
  dirname(text) {
    const [start] = lastName(text);
    if (start <= 1) return text[0] === "/" ? "/" : ".";
    return text.slice(0, start === 2 && text[0] === "/" ? 2 : start - 1);
  },

  /** @param {string} text */
  basename(text, suffix = "") {
    check(suffix, "suffix");
    const [start, end] = lastName(text);
    const name = text.slice(start, end);
    return suffix && name.endsWith(suffix) && (name !== suffix || text === suffix)
      ? name.slice(0, -suffix.length)
      : name;
  },

  /** @param {string} text */
  extname(text) {
    const name = path.basename(text);
    const dot = name.lastIndexOf(".");
    return dot > 0 && name !== ".." ? name.slice(dot) : "";
  },

  /** @param {string} text */
  parse(text) {
    const [base, ext, [start]] = [path.basename(text), path.extname(text), lastName(text)];
    const root = text[0] === "/" ? "/" : "";
    return {
      root,
      dir: start > 1 ? text.slice(0, start - 1) : root,
      base,
      ext,
      name: base.slice(0, base.length - ext.length),
    };
  },

  format({ root = "", dir = "", base = "", name = "", ext = "" }) {
    const file = base || name + (ext && ext[0] !== "." ? "." : "") + ext;
    return dir && dir !== root ? `${dir}/${file}` : root + file;
  },

  /** @param {string} text */
  toNamespacedPath: (text) => text,
};

module.exports = Object.defineProperties(path, {
  posix: { value: path, enumerable: true },
  win32: { get: () => require("./path_win32"), enumerable: false },
});
