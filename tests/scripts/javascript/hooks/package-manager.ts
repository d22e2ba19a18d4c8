import { HookEvent, Verdict } from "./lib/verdict";

if (import.meta.main) {
  const event = (await Bun.stdin.json()) as HookEvent;
  const { packageManager } = await Bun.file(`${import.meta.dir}/../policy.json`).json();
  const verdict = /^(npm|yarn)\b/.test(event.tool_input.command!) ? Verdict.Block : Verdict.Allow;
  await Bun.write(Bun.stdout, `${Verdict[verdict]}: use ${packageManager}\n`);
  process.exit(verdict);
}
