import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import io from "../lib/io.js";

const { allowed } = createRequire(import.meta.url)("../../policy.json");

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  const { content } = (await io.readEvent()).tool_input;
  const { default: secrets } = await import("./secrets.js");
  const decoded = content.replace(/base64:(\S+)/g, (_, data) => Buffer.from(data, "base64").toString());
  const found = [...secrets(decoded)].filter((secret) => !allowed.includes(secret));
  console.log({ found, scanned: new TextEncoder().encode(decoded).length });
  process.exit(found.length ? 2 : 0);
}
