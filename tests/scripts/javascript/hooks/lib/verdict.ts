export enum Verdict {
  Allow = 0,
  Block = 2,
}

export interface HookEvent {
  tool_input: { command?: string };
}
