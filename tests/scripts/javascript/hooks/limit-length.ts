import * as fs from "fs";
import { basename } from "path";
import { type HookEvent, Verdict } from "./lib/verdict.js";

class Limit<T extends { length: number }> {
  constructor(private readonly most: number) {}

  judge(value: T): Verdict {
    return value.length > this.most ? Verdict.Block : Verdict.Allow;
  }
}

if (require.main === module) {
  const event: HookEvent = JSON.parse(fs.readFileSync(0, "utf-8"));
  process.exitCode = new Limit<string>(10).judge(event.tool_input.command ?? "");
  console.log(basename(__dirname), process.exitCode);
}
