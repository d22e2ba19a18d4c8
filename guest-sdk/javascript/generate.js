// Writes the files that follow from the WIT. Run it with `npm run generate`.

import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { generateGuestTypes } from "@bytecodealliance/jco-transpile";
import ts from "typescript";

const HEADER = "// Generated from the WIT. Do not edit.\n\n";
const ROOT = join(import.meta.dirname, "../..");
const WORLD = join(ROOT, "guest-sdk/templates/js/wit/javascript.wit");

/** jco's declarations for every interface, from a folder laid out like a project's `wit/`. */
async function jcoDeclarations() {
  const wit = mkdtempSync(join(tmpdir(), "hookcell-wit-"));
  try {
    cpSync(join(ROOT, "wit"), wit, { recursive: true });
    cpSync(join(ROOT, "guest-sdk/wasi.wit"), join(wit, "wasi.wit"));
    writeFileSync(join(wit, "javascript.wit"), readFileSync(WORLD, "utf8").replace("// import ", "import "));
    const files = await generateGuestTypes(wit, { worldName: "javascript", variantsInlineCases: true });
    return Object.keys(files)
      .filter((name) => name.includes("interfaces"))
      .sort()
      .map((name) => new TextDecoder().decode(files[name]))
      .join("\n");
  } finally {
    rmSync(wit, { recursive: true });
  }
}

/**
 * componentize-qjs passes values as jco does, except that an empty option is `null`. Flags stay optional.
 * @param {string} declarations
 */
function forQuickJs(declarations) {
  return declarations
    .replace(/^\/\/\/ <reference .*\n/gm, "")
    .replace(/^( +\w+)\?: (.+),$/gm, "$1: $2 | null,")
    .replace(/interface \w+Flags \{[^}]*/g, (flags) => flags.replaceAll(": boolean | null", "?: boolean"))
    .replaceAll(" | undefined", " | null")
    .replace(/ +$/gm, "");
}

/**
 * The cases of the variants that a hook returns, each with the type of its payload.
 * @param {string} declarations
 */
function variants(declarations) {
  const file = ts.createSourceFile("wit.d.ts", declarations, ts.ScriptTarget.Latest, true);
  const modules = file.statements.filter(ts.isModuleDeclaration);
  const actions = modules.find(({ name }) => name.text.includes("/actions@"))?.body;
  if (!actions || !ts.isModuleBlock(actions)) throw new Error("the WIT has no interface `actions`");

  /** @param {ts.TypeLiteralNode} literal */
  const entry = (literal) => {
    const [tag, val] = literal.members.filter(ts.isPropertySignature).map((member) => member.type?.getText());
    return [tag?.slice(1, -1), val?.replaceAll("Json", "string") ?? null];
  };
  return Object.fromEntries(
    actions.statements.filter(ts.isTypeAliasDeclaration).flatMap(({ name, type }) => {
      if (!ts.isUnionTypeNode(type)) return [];
      return [[name.text, Object.fromEntries(type.types.filter(ts.isTypeLiteralNode).map(entry))]];
    }),
  );
}

const declarations = forQuickJs(await jcoDeclarations());
writeFileSync(join(import.meta.dirname, "sdk/wit.d.ts"), HEADER + declarations);
writeFileSync(
  join(import.meta.dirname, "sdk/variants.js"),
  `${HEADER}/** @type {Record<string, Record<string, string | null>>} */
export const variants = ${JSON.stringify(variants(declarations), null, 2)};
`,
);
cpSync(WORLD, join(ROOT, "guest-sdk/templates/ts/wit/javascript.wit"));
