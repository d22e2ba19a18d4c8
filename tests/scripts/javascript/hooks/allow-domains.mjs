import { json } from "node:stream/consumers";
import { parseArgs } from "node:util";

const { values } = parseArgs({ options: { allow: { type: "string", short: "a", multiple: true } } });
const url = new URL((await json(process.stdin)).tool_input.url);
url.searchParams.delete("utm_source");
console.log(url.href);
if (!values.allow.some((domain) => `.${url.hostname}`.endsWith(`.${domain}`))) process.exit(2);
