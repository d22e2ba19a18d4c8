// As much of Windows paths as a portable guard uses to judge a path that it was given.

const posix = require("./path");

/** Splits off a drive or a share, and turns the slashes of the rest. @param {string} text */
function split(text) {
  const turned = text.replaceAll("\\", "/");
  const [device] = /^(?:[a-z]:|\/\/[^/]+\/[^/]+)?/i.exec(turned) ?? [""];
  return [device, turned.slice(device.length)];
}

/** @param {(text: string) => string} operation */
const keepingDevice = (operation) => (/** @type {string} */ text) => {
  const [device, rest] = split(text);
  return (device + operation(rest || (device[0] === "/" ? "/" : ""))).replaceAll("/", "\\");
};

const normalize = keepingDevice(posix.normalize);

module.exports = require("./errors").withMissing(
  {
    sep: "\\",
    delimiter: ";",
    normalize,
    dirname: keepingDevice(posix.dirname),
    join: (...paths) => normalize(paths.filter(Boolean).join("\\")),
    isAbsolute: (text) => /^([a-z]:)?[\\/]/i.test(text),
    basename: (text, suffix) => posix.basename(split(text)[1], suffix),
    extname: (text) => posix.extname(split(text)[1]),
  },
  "path.win32",
  "resolve relative parse format",
);
