// `fetch` and `http.request`. The host sends each request whole, and only to a granted origin.

const native = require("./native");
const loop = require("./loop");
const { Buffer } = require("./buffer");
const { Headers, Response, buffer } = require("./body");
const { Readable, Writable } = require("./stream");
const { net } = require("./network");
const { setTimeout } = require("./timers");
const { URL, URLSearchParams } = require("./url");

/** Its parts are defined in a loop, which the type checker cannot follow.
 * @type {(input: unknown, base?: string) => Record<string, string>} */
const parse = (input, base) => /** @type {any} */ (new URL(input, base));

const MAX_REDIRECTS = 20;
/** @type {Record<string, string>} */
const CODES = { unreachable: "ECONNREFUSED", "timed-out": "ETIMEDOUT", "bad-request": "ERR_INVALID_URL" };

/** @param {string} method @param {string} url @param {InstanceType<typeof Headers>} headers @param {Uint8Array} body @param {number} [timeout] */
function send(method, url, headers, body, timeout) {
  try {
    return native.send(method, url, [...headers], body, timeout ? Math.ceil(timeout) : undefined);
  } catch (failure) {
    const code = CODES[/** @type {Error} */ (failure).message] ?? "ENETUNREACH";
    throw Object.assign(new Error(`connect ${code}`), { code, syscall: "connect" });
  }
}

/** No timer fires during a request. So one that can be aborted lasts until the next is due, and then lets it. */
async function sendUnlessAborted(method, url, headers, body, signal) {
  signal?.throwIfAborted();
  const timeout = signal && loop.timers.size ? Math.max(loop.untilNextTimer(), 1) : undefined;
  try {
    return send(method, url, headers, body, timeout);
  } catch (cause) {
    if (timeout !== undefined) await new Promise((resume) => setTimeout(resume, 1));
    signal?.throwIfAborted();
    throw new TypeError("fetch failed", { cause });
  }
}

/** @param {unknown} input @param {Record<string, any>} options */
async function fetch(input, { method = "GET", headers: given, body, signal, redirect = "follow" } = {}) {
  const headers = new Headers(given);
  const isForm = body instanceof URLSearchParams;
  if (!headers.has("content-type") && (isForm || typeof body === "string"))
    headers.set("content-type", `${isForm ? "application/x-www-form-urlencoded" : "text/plain"};charset=UTF-8`);
  let [url, bytes] = [parse(input), await buffer(isForm ? String(body) : body)];
  method = method.toUpperCase();

  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const [status, statusText, fields, content] = await sendUnlessAborted(method, url.href, headers, bytes, signal);
    const response = new Response(content, { status, statusText, headers: fields });
    const location = [301, 302, 303, 307, 308].includes(status) && response.headers.get("location");
    if (!location || redirect === "manual") return Object.assign(response, { url: url.href, redirected: hops > 0 });
    if (redirect === "error") break;
    if (parse(location, url.href).origin !== url.origin) ["authorization", "cookie"].forEach((name) => headers.delete(name));
    if (status === 303 || (status < 303 && method === "POST")) [method, bytes] = ["GET", Buffer.alloc(0)];
    url = parse(location, url.href);
  }
  throw new TypeError("fetch failed", { cause: new Error("unexpected redirect") });
}

class ClientRequest extends Writable {
  #headers;
  #timeout;

  /** @param {Record<string, any>} options */
  constructor({ protocol, hostname, host, port, path = "/", method = "GET", headers, timeout, auth }) {
    const chunks = [];
    super({
      write(chunk, _encoding, done) {
        chunks.push(Buffer.from(chunk));
        done();
      },
    });
    [this.#headers, this.#timeout] = [new Headers(headers), timeout];
    if (auth) this.setHeader("authorization", `Basic ${Buffer.from(auth).toString("base64")}`);
    const url = `${protocol}//${hostname ?? host ?? "localhost"}${port ? `:${port}` : ""}${path}`;
    this.once("finish", () => loop.complete(() => this.#send(method.toUpperCase(), url, Buffer.concat(chunks))));
  }

  /** @param {string} name @param {unknown} value */
  setHeader(name, value) {
    this.#headers.set(name, value);
    return this;
  }

  /** @param {number} timeout @param {() => void} [listener] */
  setTimeout(timeout, listener) {
    this.#timeout = timeout;
    return listener ? this.once("timeout", listener) : this;
  }

  abort() {
    this.destroy();
  }

  /** @param {string} method @param {string} url @param {Uint8Array} body */
  #send(method, url, body) {
    let reply;
    try {
      reply = send(method, url, this.#headers, body, this.#timeout);
    } catch (error) {
      if (!(/** @type {any} */ (error).code === "ETIMEDOUT" && this.emit("timeout"))) this.emit("error", error);
      return;
    }
    const [statusCode, statusMessage, fields, content] = reply;
    const headers = Object.fromEntries(new Headers(fields));
    this.emit("response", Object.assign(Readable.from([Buffer.from(content)]), { statusCode, statusMessage, headers }));
  }
}

/** @param {string} protocol */
function client(protocol) {
  const request = (...args) => {
    const listener = typeof args.at(-1) === "function" ? args.pop() : () => {};
    const url = typeof args[0] === "string" || args[0] instanceof URL ? parse(args.shift()) : undefined;
    const named = url && { protocol: url.protocol, hostname: url.hostname, port: url.port, path: url.pathname + url.search };
    const started = new ClientRequest({ protocol, ...named, ...args[0] });
    started.once("response", listener);
    return started;
  };
  const get = (...args) => request(...args).end();
  return { request, get, ClientRequest, Agent: net.Socket, Server: net.Server, createServer: net.createServer };
}

module.exports = { fetch, http: client("http:"), https: client("https:") };
