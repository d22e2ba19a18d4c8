import { readdir, readFile, stat } from "fs/promises";
import { dirname, extname, join } from "path";
import { fileURLToPath } from "url";

const docs = join(dirname(fileURLToPath(import.meta.url)), "..", "docs");
for (const entry of await readdir(docs, { withFileTypes: true })) {
  if (!entry.isFile() || extname(entry.name) !== ".md") continue;
  const file = join(docs, entry.name);
  const [text, { size }] = await Promise.all([readFile(file, "utf-8"), stat(file)]);
  console.log(`${text.match(/^# (.*)$/m)[1].padEnd(12)} ${(size * 1000).toLocaleString("en-US")} millibytes`);
}
await readFile("docs/absent.md").catch((error) => console.log(error.code, error.message));
