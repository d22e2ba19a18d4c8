// There are no sockets. Each use of one tells the user, and then fails as on an offline machine.

const native = require("./native");
const loop = require("./loop");
const EventEmitter = require("./events");

/** @param {string} syscall */
function offline(syscall) {
  native.lacks("feature", "sockets");
  return Object.assign(new Error(`${syscall} ENETUNREACH`), { errno: -101, code: "ENETUNREACH", syscall });
}

/** A socket or server. It can be set up, and its attempt to connect or listen fails. */
class Endpoint extends EventEmitter {
  destroyed = false;

  connect() {
    return this.#fail("connect");
  }
  listen() {
    return this.#fail("listen");
  }

  destroy() {
    this.destroyed = true;
    return this;
  }

  /** @param {string} syscall */
  #fail(syscall) {
    const error = offline(syscall);
    loop.complete(() => {
      if (!this.destroyed) this.emit("error", error);
      this.emit("close", true);
    });
    return this;
  }
}
for (const name of "write end close abort ref unref setEncoding setHeader setKeepAlive setNoDelay setTimeout".split(
  " ",
)) {
  Endpoint.prototype[name] = function () {
    return this;
  };
}

const connect = () => new Endpoint().connect();
const createServer = () => new Endpoint();

/** @param {unknown} text */
const isIPv4 = (text) => /^((25[0-5]|(2[0-4]|1\d|[1-9])?\d)(\.(?!$)|$)){4}$/.test(String(text));
/** @param {unknown} text */
const isIPv6 = (text) =>
  /^[\da-f:.]+$/i.test(String(text)) && native.parseUrl(`http://[${text}]`, undefined) !== undefined;
const isIP = (text) => (isIPv4(text) ? 4 : isIPv6(text) ? 6 : 0);

module.exports = {
  net: {
    connect,
    createConnection: connect,
    createServer,
    Socket: Endpoint,
    Server: Endpoint,
    isIP,
    isIPv4,
    isIPv6,
  },
};
