// Where the installer put the program.

import { createRequire } from "node:module";

/** @type {typeof import("./index.js").findProgram} */
export function findProgram() {
  const name = `@hookcell/${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${name}/bin/hookcell`);
  } catch (cause) {
    throw new Error(`install the package ${name} too, which has the program`, { cause });
  }
}
