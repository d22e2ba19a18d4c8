// A client of `hookcell serve`. The manual describes each key of what it takes and gives.

/** Starts a host, which keeps this process alive until it is closed. */
export function serve(options?: ServeOptions): Client;

/** The path of the `hookcell` that came with this package, whatever `PATH` says. */
export function findProgram(): string;

/** The code of a refusal that a hook's JSON cannot express. */
export const REFUSED: -32001;

/** The host answered with an error. */
export class RpcError extends Error {
  constructor(error: { code: number; message: string });
  readonly code: number;
}

export interface ServeOptions {
  /** For the calls that name none. */
  project?: string;
  /** `approve` works only with this. */
  approvals?: boolean;
  /** More flags for `hookcell serve`. */
  flags?: string[];
  program?: string;
  onBackground?: (result: Background) => void;
}

export interface CallOptions {
  project?: string;
  /** Aborting it stops the call's hooks. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** A running host. If a call rejects, no hook has judged the event: refuse a guarded action. */
export interface Client {
  /** Runs an event's hooks, and reports on each. */
  dispatch(event: HookEvent, options?: CallOptions): Promise<Report>;
  /** Runs an event's hooks, and gives the JSON that one hook would print for them all. */
  answer(event: HookEvent, options?: CallOptions): Promise<Json>;
  /** The lists of `hookcell check --json`. */
  check(options?: CallOptions): Promise<Record<"hooks" | "agent_hooks" | "diagnostics", Json[]>>;
  /** What each of the project's hooks would get on these terms. Show it to the user. */
  review(terms: Terms, options?: CallOptions): Promise<Review[]>;
  /** Approves hooks on the terms of their review, or none if one has changed since. */
  approve(terms: Terms, reviews: Review[], options?: CallOptions): Promise<number>;
  /** Waits for the calls in flight and the background hooks, after which the host exits. */
  close(): Promise<void>;
}

export type Json = Record<string, unknown>;

export type HookEvent = Json & { hook_event_name: string };

/** The report of `hookcell run --json`. */
export interface Report {
  event: string;
  decision: "none" | "allow" | "ask" | "defer" | "deny";
  blocked: boolean;
  reason: string | null;
  updated_input: Json | null;
  decided_input: Json | null;
  updated_permissions: Json[];
  interrupt: boolean;
  continue: boolean;
  stop_reason: string | null;
  additional_context: string[];
  system_messages: string[];
  terminal_sequences: string[];
  updated_output: unknown;
  classifier_context: string[];
  retry: boolean;
  updated_prompt: string | null;
  suppress_original_prompt: boolean;
  initial_user_message: string | null;
  session_title: string | null;
  watch_paths: string[];
  reload_skills: boolean;
  elicitation: Json | null;
  worktree_path: string | null;
  compact_instructions: string[];
  display_content: string | null;
  exports: string[];
  warnings: string[];
  notices: string[];
  hooks: HookReport[];
}

/** How one hook ran. Its `stdout` and `stderr` are not safe for a terminal or a model. */
export interface HookReport {
  id: string;
  kind: string;
  scope: string;
  sandboxed: boolean;
  trusted: boolean;
  background: boolean;
  jailed: boolean;
  status: "success" | "blocking" | "non_blocking_error" | "cancelled" | "skipped";
  void: boolean;
  error: string | null;
  exit_code: number | null;
  stdout: string;
  stderr: string;
  duration_ms: number;
  denied: string[];
  dropped_effects: string[];
  refusals: Json[];
  private_writes?: string[];
  layer?: string;
}

export type Progress = { started: { id: string; status_message: string | null } } | { finished: HookReport };

/** What a hook said after its event was answered. */
export interface Background {
  project: string;
  session_id: string;
  event: string;
  hook: string;
  additional_context: string[];
  system_messages: string[];
  warnings: string[];
  rewake: string | null;
}

/** The flags of `hookcell trust approve`. Only `native` lets a hook out of the sandbox. */
export interface Terms {
  jailed?: boolean;
  sandboxed?: boolean;
  native?: boolean;
  allow?: Json[];
  code?: string[];
}

/** What approving one hook would mean. */
export interface Review {
  id: string;
  ticket: string;
  summary: string;
  matcher: string;
  definition: string;
  asks: string[];
  code: Record<string, string>;
  approved: boolean;
  disabled: boolean;
  changes: string[];
  diff: string;
  native: boolean;
  needs: string | null;
  ruled_out: string | null;
  grant: Json | null;
  wants: Json[];
}
