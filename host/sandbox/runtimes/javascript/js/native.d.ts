// What the Rust half provides. Paths are absolute. A failed call throws an error with WASI's `errno`.

type Data = string | Uint8Array;
type Maybe<T> = T | undefined;
type Stat = [type: number, size: number, atimeMs: number, mtimeMs: number, birthtimeMs: number];

// codec.rs
export function encodeUtf8(text: string): Uint8Array<ArrayBuffer>;
export function decodeUtf8(bytes: Uint8Array): string;
export function encodeBase64(bytes: Uint8Array): string;
export function decodeBase64(text: string): Uint8Array<ArrayBuffer>;
export function digest(algorithm: string, data: Data, key?: Data): Maybe<Uint8Array<ArrayBuffer>>;
export function parseUrl(input: string, base: Maybe<string>): Maybe<string[]>;
export function updateUrl(href: string, part: string, value: string): Maybe<string[]>;

// engine.rs
export function evaluateScript(source: string, filename: string): any;
export function evaluateModule(source: string, name: string): [done: Promise<void>, exports: any];
export function promiseState(promise: Promise<unknown>): ["pending" | "fulfilled" | "rejected", unknown];
export function runMicrotasks(): void;
export function stripTypes(source: string, path: string): string;
export function exit(code: number): never;

// files.rs
export function open(path: string, flags: number): number;
export function close(fd: number): void;
export function read(fd: number, limit: Maybe<number>, at: Maybe<number>): Uint8Array<ArrayBuffer>;
export function write(fd: number, data: Data, at: Maybe<number>): number;
export function fstat(fd: number): Stat;
export function ftruncate(fd: number, size: number): void;
export function futimes(fd: number, accessedSeconds: number, modifiedSeconds: number): void;
export function stat(path: string): Stat;
export function lstat(path: string): Stat;
export function readdir(path: string): [name: string, type: number][];
export function readlink(path: string): string;
export function mkdir(path: string): void;
export function rmdir(path: string): void;
export function unlink(path: string): void;
export function rename(from: string, to: string): void;
export function symlink(target: string, path: string): void;
export function link(from: string, to: string): void;
/** The type bits of a mode, or 0 if nothing is there. */
export function seekCode(on: boolean): void;
export function typeOf(path: string): number;
export function linkTarget(path: string): Maybe<string>;

// host.rs
export const argv: string[];
export const env: Record<string, string>;
/** The working directory, which only this side keeps: `process.chdir` assigns to it. */
export let cwd: string;
export const builtinModules: string[];
export function spawn(
  argv: string[],
  env: string[][],
  cwd: string,
  stdin: Maybe<Data>,
): [code: number, stdout: Uint8Array<ArrayBuffer>, stderr: Uint8Array<ArrayBuffer>];
export function which(name: string): Maybe<string>;
export function load(path: string): string;
export function mode(path: string): Maybe<number>;
export function lacks(kind: "script" | "module" | "variable" | "feature", name: string): void;
export function send(
  method: string,
  url: string,
  headers: string[][],
  body: Data,
  timeoutMs: Maybe<number>,
): [status: number, reason: string, headers: [string, string][], body: Uint8Array<ArrayBuffer>];
/** With no `zone`, the local one. The offset is in seconds east of UTC. */
export function zoneAt(zone: Maybe<string>, ms: number): [offset: number, abbreviation: string, name: Maybe<string>];
export function sleep(ms: number): void;
export function random(size: number): Uint8Array<ArrayBuffer>;
