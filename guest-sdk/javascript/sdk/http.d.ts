// HTTP requests, for a hook with the `net` capability: `import * as http from "#hookcell/http"`.
// The build needs the import of `wasi:http` in wit/javascript.wit.

/** A whole response. Redirects are not followed, and no status is an error. */
export interface Reply {
  status: number;
  /** The names are in lower case. */
  headers: [name: string, value: string][];
  /** Bytes that are not UTF-8 read as U+FFFD. */
  body: string;
}

/** Fetches a URL. It throws as {@link request} does. */
export function get(url: string): Reply;

/** Posts JSON to a URL. It throws as {@link request} does. */
export function postJson(url: string, body: unknown): Reply;

/**
 * Sends any request, and waits for the response.
 *
 * @throws An `Error` whose `payload` is WASI's word for the cause, such as `"http-request-denied"`,
 * `"connection-refused"` or `"invalid-syntax"`.
 */
export function request(method: string, url: string, headers?: Record<string, string>, body?: string): Reply;
