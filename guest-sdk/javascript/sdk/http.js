// HTTP, over `wasi:http`. http.d.ts documents the functions.

/** @import { IncomingResponse, OutgoingBody, OutgoingRequest } from "wasi:http/types@0.2.12" */
/** @import * as Api from "./http.js" */

import { decode, encode, show } from "./engine.js";
import { attempt, needHost, wellFormed } from "./errors.js";
import { readAll, writeAll } from "./streams.js";

const { handle } = await import("wasi:http/outgoing-handler@0.2.12").catch(() => {
  throw new Error('"#hookcell/http" needs `wasi:http`; uncomment its import in wit/javascript.wit');
});
const types = await import("wasi:http/types@0.2.12");

/** @type {typeof Api.get} */
export const get = (url) => request("GET", url);

/** @type {typeof Api.postJson} */
export const postJson = (url, body) =>
  request("POST", url, { "content-type": "application/json" }, JSON.stringify(body));

/** @type {typeof Api.request} */
export const request = (method, url, headers = {}, body = "") => {
  needHost();
  const [, scheme, authority, path] = wellFormed(url).match(/^(\w+):\/\/([^/?#]+)\/?([^#]*)/) ?? [];
  if (!scheme) throw new TypeError(`expected a URL such as "https://example.com/", not ${show(url)}`);
  const bytes = encode(wellFormed(body));
  const exchange = () => {
    using outgoing = new types.OutgoingRequest(fields(headers));
    outgoing.setMethod({ tag: "other", val: wellFormed(method) });
    outgoing.setScheme({ tag: "other", val: scheme });
    outgoing.setAuthority(authority);
    outgoing.setPathWithQuery(`/${path}`);
    using response = send(outgoing, bytes);
    return read(response);
  };
  // The rest of a URL may hold a secret.
  const what = `cannot ${method} ${scheme}://${authority.split("@").at(-1)}`;
  return attempt(what, exchange, (payload) => payload?.tag.toLowerCase() ?? "invalid-syntax");
};

/** @param {Record<string, string>} headers */
function fields(headers) {
  return types.Fields.fromList(
    Object.entries(headers).map(([name, value]) => [wellFormed(name), encode(wellFormed(value))]),
  );
}

/**
 * @param {OutgoingRequest} outgoing
 * @param {Uint8Array} bytes
 */
function send(outgoing, bytes) {
  using body = outgoing.body();
  using pending = handle(outgoing, null);
  try {
    write(body, bytes);
  } catch (error) {
    // A body that is dropped unfinished fails the request, and the response says why.
    body[Symbol.dispose]();
    /** @type {any} */ (error).payload?.val?.[Symbol.dispose]?.();
  }
  using ready = pending.subscribe();
  ready.block();
  const result = pending.get()?.val;
  if (result?.tag === "ok") return result.val;
  throw Object.assign(new Error(), { payload: result?.val });
}

/**
 * @param {OutgoingBody} body
 * @param {Uint8Array} bytes
 */
function write(body, bytes) {
  {
    using stream = body.write();
    writeAll(stream, bytes);
  }
  types.OutgoingBody.finish(body, null);
}

/**
 * @param {IncomingResponse} response
 * @returns {Api.Reply}
 */
function read(response) {
  using headers = response.headers();
  using body = response.consume();
  using stream = body.stream();
  return {
    status: response.status(),
    headers: headers.entries().map(([name, value]) => [name, decode(value)]),
    body: decode(readAll(stream)),
  };
}
