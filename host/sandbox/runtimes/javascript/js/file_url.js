// Between paths and `file:` URLs. Apart from url.js, since every ES module needs this much.

/** @param {string} file An absolute path. */
const fromPath = (file) =>
  `file://${encodeURI(file).replaceAll("?", "%3F").replaceAll("#", "%23").replaceAll("~", "%7E")}`;

/** @param {string} href A `file:` URL. */
const toPath = (href) => decodeURIComponent(href.split("#")[0].split("?")[0].slice(href.indexOf("/", 7)));

module.exports = { fromPath, toPath };
