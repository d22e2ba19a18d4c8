// Generated from the WIT. Do not edit.

declare module 'jco:exports/hookcell:hook/handler@0.1.0' {
  /**
   * Answers one event. An empty list means "no opinion".
   */
  export function handle(context: Context, event: Event): Array<Action>;
  export type Context = import('hookcell:hook/events@0.1.0').Context;
  export type Event = import('hookcell:hook/events@0.1.0').Event;
  export type Action = import('hookcell:hook/actions@0.1.0').Action;
}

declare module 'hookcell:hook/actions@0.1.0' {
  export type Json = import('hookcell:hook/events@0.1.0').Json;
  /**
   * The reply to an MCP server's request for input.
   */
  export type ElicitationAnswer =
    | {
      /**
       * With the form's content, a JSON object, if there is a form.
       */
      tag: 'accept',
      val: Json | null,
    }
    | {
      tag: 'decline',
    }
    | {
      tag: 'cancel',
    };
  /**
   * One part of an answer.
   *
   * The host drops, and reports, an action that the event does not take or
   * that needs an effect which the hook was not granted.
   */
  export type Action =
    | {
      /**
       * Refuse, with the reason: deny the call, reject the prompt, keep the
       * agent from stopping.
       */
      tag: 'deny',
      val: string,
    }
    | {
      /**
       * Have the user confirm, with the reason to show.
       */
      tag: 'ask',
      val: string,
    }
    | {
      /**
       * Skip the permission prompt, with an optional reason. Effect `allow`.
       */
      tag: 'allow',
      val: string | null,
    }
    | {
      /**
       * Pause a headless session at this call. Effect `defer`.
       */
      tag: 'defer',
    }
    | {
      /**
       * With `deny` on `permission-request`: also end the turn.
       */
      tag: 'interrupt',
    }
    | {
      /**
       * Stop the agent altogether, with an optional reason for the user.
       */
      tag: 'halt',
      val: string | null,
    }
    | {
      /**
       * Tell the model something.
       */
      tag: 'add-context',
      val: string,
    }
    | {
      /**
       * Tell the user something.
       */
      tag: 'system-message',
      val: string,
    }
    | {
      /**
       * Accepted for compatibility; it changes nothing.
       */
      tag: 'suppress-output',
    }
    | {
      /**
       * Set the terminal's title, or notify through it. Effect `terminal`.
       */
      tag: 'terminal-sequence',
      val: string,
    }
    | {
      /**
       * Replace the tool's whole input with this object. Effect `rewrite-input`.
       */
      tag: 'update-input',
      val: Json,
    }
    | {
      /**
       * With `allow` on `permission-request`: change permission rules, mode or
       * directories. Effect `update-permissions`.
       */
      tag: 'update-permissions',
      val: Array<Json>,
    }
    | {
      /**
       * Replace what the tool returned. Effect `rewrite-output`.
       */
      tag: 'update-tool-output',
      val: Json,
    }
    | {
      /**
       * Replace what an MCP tool returned. Effect `rewrite-output`.
       */
      tag: 'update-mcp-tool-output',
      val: Json,
    }
    | {
      /**
       * Tell auto mode's classifier something. Effect `allow`.
       */
      tag: 'classifier-context',
      val: string,
    }
    | {
      /**
       * Let the model try a denied call again. Effect `retry`.
       */
      tag: 'retry',
    }
    | {
      /**
       * Replace the user's prompt, in agents that embed hookcell. Effect `rewrite-prompt`.
       */
      tag: 'update-prompt',
      val: string,
    }
    | {
      /**
       * Leave a rejected prompt out of the message about it. Effect `rewrite-prompt`.
       */
      tag: 'suppress-original-prompt',
    }
    | {
      /**
       * Open the session with this prompt. Effect `rewrite-prompt`.
       */
      tag: 'initial-user-message',
      val: string,
    }
    | {
      /**
       * Name the session. Effect `session`.
       */
      tag: 'session-title',
      val: string,
    }
    | {
      /**
       * Watch these absolute paths for `file-changed`. Effect `session`.
       */
      tag: 'watch-paths',
      val: Array<string>,
    }
    | {
      /**
       * Look for skills again. Effect `session`.
       */
      tag: 'reload-skills',
    }
    | {
      /**
       * Answer in the user's place. Effect `elicitation`, except to decline.
       */
      tag: 'answer-elicitation',
      val: ElicitationAnswer,
    }
    | {
      /**
       * Say where the new worktree is. Effect `worktree`.
       */
      tag: 'worktree-path',
      val: string,
    }
    | {
      /**
       * Guide the summary. Effect `compaction`.
       */
      tag: 'compact-instructions',
      val: string,
    }
    | {
      /**
       * Show this instead of the model's text. Effect `rewrite-output`.
       */
      tag: 'display-content',
      val: string,
    }
    | {
      /**
       * An object in the JSON protocol's own shape, for fields that this version
       * has no name for. It is validated and clipped as a command's stdout is.
       */
      tag: 'extra',
      val: Json,
    };
}

declare module 'hookcell:hook/config@0.1.0' {
  /**
   * The `config` value of the hook's entry in the hooks file, if it has one.
   */
  export function get(): Json | null;
  export type Json = import('hookcell:hook/events@0.1.0').Json;
}

declare module 'hookcell:hook/events@0.1.0' {
  /**
   * A free-form value, as JSON text.
   */
  export type Json = string;
  /**
   * How hard the model is asked to think.
   */
  export interface Effort {
    level: string,
  }
  /**
   * How much the model can hold.
   */
  export interface ContextWindow {
    /**
     * In tokens.
     */
    contextWindowSize: bigint,
  }
  /**
   * The fields that every event shares.
   */
  export interface Context {
    sessionId: string,
    transcriptPath: string,
    /**
     * The agent's working directory, which may be below the project.
     */
    cwd: string,
    /**
     * `default`, `plan`, `acceptEdits`, `auto`, `dontAsk` or `bypassPermissions`.
     */
    permissionMode: string | null,
    promptId: string | null,
    scratchpadDir: string | null,
    /**
     * Present only for a subagent.
     */
    agentId: string | null,
    agentType: string | null,
    model: string | null,
    effort: Effort | null,
    contextWindow: ContextWindow | null,
  }
  /**
   * The MCP server that a tool belongs to.
   */
  export interface McpServer {
    name: string,
    source: string,
  }
  /**
   * A call of one tool.
   */
  export interface ToolCall {
    /**
     * Such as `Bash`, `Edit` or `mcp__server__tool`.
     */
    toolName: string,
    toolInput: Json,
    /**
     * Absent on `permission-request`.
     */
    toolUseId: string | null,
    mcpServer: McpServer | null,
  }
  /**
   * A tool is about to run.
   */
  export interface PreToolUse {
    call: ToolCall,
  }
  /**
   * The agent is about to ask the user for permission.
   */
  export interface PermissionRequest {
    call: ToolCall,
    /**
     * Ready-made arguments for `action.update-permissions`.
     */
    permissionSuggestions: Array<Json> | null,
  }
  /**
   * Auto mode refused a call.
   */
  export interface PermissionDenied {
    call: ToolCall,
    reason: string,
  }
  /**
   * A tool succeeded.
   */
  export interface PostToolUse {
    call: ToolCall,
    toolResponse: Json,
    durationMs: number | null,
  }
  /**
   * A tool failed.
   */
  export interface PostToolUseFailure {
    call: ToolCall,
    error: string,
    isInterrupt: boolean | null,
    durationMs: number | null,
  }
  /**
   * One call of a batch, with its result if it has one.
   */
  export interface BatchedCall {
    call: ToolCall,
    toolResponse: Json | null,
  }
  /**
   * Every call of one model turn has finished.
   */
  export interface PostToolBatch {
    toolCalls: Array<BatchedCall>,
  }
  /**
   * The user sent a prompt.
   */
  export interface UserPromptSubmit {
    prompt: string,
    sessionTitle: string | null,
    source: string | null,
    attachments: Array<Json> | null,
  }
  /**
   * A command that the user typed is about to become a prompt.
   */
  export interface UserPromptExpansion {
    /**
     * `slash_command` or `mcp_prompt`.
     */
    expansionType: string,
    commandName: string,
    commandArgs: string,
    commandSource: string | null,
    prompt: string,
  }
  /**
   * The agent is about to end its turn.
   */
  export interface Stop {
    /**
     * Whether a hook has already kept this turn going.
     */
    stopHookActive: boolean,
    lastAssistantMessage: string | null,
    backgroundTasks: Array<Json> | null,
    sessionCrons: Array<Json> | null,
  }
  /**
   * A subagent is about to finish.
   */
  export interface SubagentStop {
    stop: Stop,
    agentId: string,
    agentType: string,
    agentTranscriptPath: string,
  }
  /**
   * A subagent starts.
   */
  export interface SubagentStart {
    agentId: string,
    agentType: string,
  }
  /**
   * The turn ended on an API error.
   */
  export interface StopFailure {
    /**
     * Such as `rate_limit`, `overloaded`, `billing_error` or `unknown`.
     */
    error: string,
    errorDetails: string | null,
    lastAssistantMessage: string | null,
  }
  /**
   * A session begins or resumes.
   */
  export interface SessionStart {
    /**
     * `startup`, `resume`, `clear`, `compact` or `fork`.
     */
    source: string,
    sessionTitle: string | null,
    secondsSinceLastResponse: number | null,
    contextTokens: bigint | null,
    promptCacheLikelyExpired: boolean | null,
    estimatedCacheWriteUsd: number | null,
  }
  /**
   * A session ends.
   */
  export interface SessionEnd {
    /**
     * `clear`, `resume`, `logout`, `prompt_input_exit` or `other`.
     */
    reason: string,
  }
  /**
   * The agent was started to set the project up.
   */
  export interface Setup {
    /**
     * `init` or `maintenance`.
     */
    trigger: string,
  }
  /**
   * The agent wants the user's attention.
   */
  export interface Notification {
    message: string,
    title: string | null,
    /**
     * Such as `permission_prompt`, `idle_prompt` or `auth_success`.
     */
    notificationType: string,
  }
  /**
   * The conversation is about to be summarised.
   */
  export interface PreCompact {
    /**
     * `manual` or `auto`.
     */
    trigger: string,
    customInstructions: string | null,
  }
  /**
   * The conversation was summarised.
   */
  export interface PostCompact {
    /**
     * `manual` or `auto`.
     */
    trigger: string,
    compactSummary: string,
  }
  /**
   * A teammate is about to go idle.
   */
  export interface TeammateIdle {
    teammateName: string,
    teamName: string,
  }
  /**
   * An entry of the task list.
   */
  export interface Task {
    taskId: string,
    taskSubject: string,
    taskDescription: string | null,
    teammateName: string | null,
    teamName: string | null,
  }
  /**
   * A task was added.
   */
  export interface TaskCreated {
    task: Task,
  }
  /**
   * A task is about to be marked as done.
   */
  export interface TaskCompleted {
    task: Task,
  }
  /**
   * An MCP server asks the user for input.
   */
  export interface Elicitation {
    mcpServerName: string,
    message: string,
    /**
     * `form` or `url`.
     */
    mode: string | null,
    url: string | null,
    elicitationId: string | null,
    requestedSchema: Json | null,
  }
  /**
   * The user's answer is about to go to the MCP server.
   */
  export interface ElicitationResult {
    mcpServerName: string,
    /**
     * `accept`, `decline` or `cancel`.
     */
    action: string,
    content: Json | null,
    mode: string | null,
    elicitationId: string | null,
  }
  /**
   * A settings file changed.
   */
  export interface ConfigChange {
    /**
     * `user_settings`, `project_settings`, `local_settings`, `policy_settings` or `skills`.
     */
    source: string,
    filePath: string | null,
  }
  /**
   * The agent needs a worktree, and leaves making it to the hook.
   */
  export interface WorktreeCreate {
    name: string,
  }
  /**
   * The agent is done with a worktree.
   */
  export interface WorktreeRemove {
    worktreePath: string,
  }
  /**
   * A file of instructions entered the context.
   */
  export interface InstructionsLoaded {
    filePath: string,
    /**
     * `User`, `Project`, `Local` or `Managed`.
     */
    memoryType: string,
    /**
     * `session_start`, `nested_traversal`, `path_glob_match`, `include` or `compact`.
     */
    loadReason: string,
    globs: Array<string> | null,
    triggerFilePath: string | null,
    parentFilePath: string | null,
  }
  /**
   * The working directory changed.
   */
  export interface CwdChanged {
    oldCwd: string,
    newCwd: string,
  }
  /**
   * A watched file changed.
   */
  export interface FileChanged {
    filePath: string,
    /**
     * `change`, `add` or `unlink`.
     */
    event: string,
  }
  /**
   * A change of model.
   */
  export interface ModelSwitch {
    fromModel: string,
    toModel: string,
    requestedModel: string | null,
    /**
     * `command`, `picker` or `sdk`; after the switch also `auto` or `resume`.
     */
    source: string,
    contextTokens: bigint,
    promptCacheWarm: boolean,
    /**
     * `5m` or `1h`.
     */
    cacheTtl: string,
    estimatedCacheWriteUsd: number,
    pricing: Json,
  }
  /**
   * The model is about to change.
   */
  export interface PreModelSwitch {
    change: ModelSwitch,
  }
  /**
   * The model changed.
   */
  export interface PostModelSwitch {
    change: ModelSwitch,
  }
  /**
   * The agent gained a working directory.
   */
  export interface DirectoryAdded {
    directory: string,
    /**
     * `slash_command` or `register_repo_root`.
     */
    source: string,
  }
  /**
   * A piece of the model's message is about to be shown.
   */
  export interface MessageDisplay {
    turnId: string,
    messageId: string,
    index: bigint,
    final: boolean,
    delta: string,
  }
  /**
   * An event that this version has no record for.
   */
  export interface Unknown {
    hookEventName: string,
    /**
     * The whole event.
     */
    payload: Json,
  }
  /**
   * Something that happened in the agent, or is about to.
   */
  export type Event =
    | {
      tag: 'pre-tool-use',
      val: PreToolUse,
    }
    | {
      tag: 'permission-request',
      val: PermissionRequest,
    }
    | {
      tag: 'permission-denied',
      val: PermissionDenied,
    }
    | {
      tag: 'post-tool-use',
      val: PostToolUse,
    }
    | {
      tag: 'post-tool-use-failure',
      val: PostToolUseFailure,
    }
    | {
      tag: 'post-tool-batch',
      val: PostToolBatch,
    }
    | {
      tag: 'user-prompt-submit',
      val: UserPromptSubmit,
    }
    | {
      tag: 'user-prompt-expansion',
      val: UserPromptExpansion,
    }
    | {
      tag: 'stop',
      val: Stop,
    }
    | {
      tag: 'subagent-stop',
      val: SubagentStop,
    }
    | {
      tag: 'subagent-start',
      val: SubagentStart,
    }
    | {
      tag: 'stop-failure',
      val: StopFailure,
    }
    | {
      tag: 'session-start',
      val: SessionStart,
    }
    | {
      tag: 'session-end',
      val: SessionEnd,
    }
    | {
      tag: 'setup',
      val: Setup,
    }
    | {
      tag: 'notification',
      val: Notification,
    }
    | {
      tag: 'pre-compact',
      val: PreCompact,
    }
    | {
      tag: 'post-compact',
      val: PostCompact,
    }
    | {
      tag: 'teammate-idle',
      val: TeammateIdle,
    }
    | {
      tag: 'task-created',
      val: TaskCreated,
    }
    | {
      tag: 'task-completed',
      val: TaskCompleted,
    }
    | {
      tag: 'elicitation',
      val: Elicitation,
    }
    | {
      tag: 'elicitation-result',
      val: ElicitationResult,
    }
    | {
      tag: 'config-change',
      val: ConfigChange,
    }
    | {
      tag: 'worktree-create',
      val: WorktreeCreate,
    }
    | {
      tag: 'worktree-remove',
      val: WorktreeRemove,
    }
    | {
      tag: 'instructions-loaded',
      val: InstructionsLoaded,
    }
    | {
      tag: 'cwd-changed',
      val: CwdChanged,
    }
    | {
      tag: 'file-changed',
      val: FileChanged,
    }
    | {
      tag: 'pre-model-switch',
      val: PreModelSwitch,
    }
    | {
      tag: 'post-model-switch',
      val: PostModelSwitch,
    }
    | {
      tag: 'directory-added',
      val: DirectoryAdded,
    }
    | {
      tag: 'message-display',
      val: MessageDisplay,
    }
    | {
      tag: 'unknown',
      val: Unknown,
    };
}

declare module 'hookcell:hook/handler@0.1.0' {
  export * from 'jco:exports/hookcell:hook/handler@0.1.0';
}

declare module 'hookcell:hook/programs@0.1.0' {
  /**
   * Runs a program in the project's folder, with no shell and a fixed environment,
   * and waits for it. It is ended when the hook's time is up.
   *
   * @throws {globalThis.Error & { payload: Error }} The error of the result, as the `payload` of the thrown error.
   */
  export function run(argv: Array<string>, stdin: Uint8Array): Output;
  /**
   * What a program left behind.
   */
  export interface Output {
    /**
     * 128 plus the signal's number, if one ended it.
     */
    exitCode: number,
    stdout: Uint8Array,
    stderr: Uint8Array,
  }
  /**
   * Why a program gave no output. The host's report has the details.
   * # Variants
   *
   * ## `"denied"`
   *
   * No granted pattern matches, or the hook has run as many programs as it may.
   * ## `"not-found"`
   *
   * It is not installed outside the project.
   * ## `"failed"`
   *
   * It could not start, or it printed more than the hook's output limit.
   */
  export type Error = "denied" | "not-found" | "failed";
}

declare module 'hookcell:hook/raw-event@0.1.0' {
  /**
   * The whole event, including fields that this version has no name for.
   */
  export function get(): Json;
  export type Json = import('hookcell:hook/events@0.1.0').Json;
}

declare module 'hookcell:hook/user@0.1.0' {
  /**
   * Asks, and waits. With no `options`, any text will do. The hook's timeout keeps running.
   *
   * @throws {globalThis.Error & { payload: Error }} The error of the result, as the `payload` of the thrown error.
   */
  export function ask(message: string, options: Array<string>): string;
  /**
   * Why there is no answer.
   * # Variants
   *
   * ## `"denied"`
   *
   * The hook lacks the effect `ask-user`.
   * ## `"unavailable"`
   *
   * This agent has no way to ask.
   * ## `"dismissed"`
   *
   * The user chose not to answer.
   */
  export type Error = "denied" | "unavailable" | "dismissed";
}

declare module 'wasi:cli/environment@0.2.12' {
  export function getEnvironment(): Array<[string, string]>;
}

declare module 'wasi:cli/stderr@0.2.12' {
  export function getStderr(): OutputStream;
  export type OutputStream = import('wasi:io/streams@0.2.12').OutputStream;
}

declare module 'wasi:clocks/monotonic-clock@0.2.12' {
  export function now(): Instant;
  export function resolution(): Duration;
  export function subscribeInstant(when: Instant): Pollable;
  export function subscribeDuration(when: Duration): Pollable;
  export type Pollable = import('wasi:io/poll@0.2.12').Pollable;
  export type Instant = bigint;
  export type Duration = bigint;
}

declare module 'wasi:filesystem/preopens@0.2.12' {
  export function getDirectories(): Array<[Descriptor, string]>;
  export type Descriptor = import('wasi:filesystem/types@0.2.12').Descriptor;
}

declare module 'wasi:filesystem/types@0.2.12' {
  export function filesystemErrorCode(err: Error): ErrorCode | null;
  export type Error = import('wasi:io/streams@0.2.12').Error;
  export type InputStream = import('wasi:io/streams@0.2.12').InputStream;
  export type OutputStream = import('wasi:io/streams@0.2.12').OutputStream;
  export type Filesize = bigint;
  export interface PathFlags {
    symlinkFollow?: boolean,
  }
  export interface OpenFlags {
    create?: boolean,
    directory?: boolean,
    exclusive?: boolean,
    truncate?: boolean,
  }
  export interface DescriptorFlags {
    read?: boolean,
    write?: boolean,
    fileIntegritySync?: boolean,
    dataIntegritySync?: boolean,
    requestedWriteSync?: boolean,
    mutateDirectory?: boolean,
  }
  export interface MetadataHashValue {
    lower: bigint,
    upper: bigint,
  }
  /**
   * # Variants
   *
   * ## `"unknown"`
   *
   * ## `"block-device"`
   *
   * ## `"character-device"`
   *
   * ## `"directory"`
   *
   * ## `"fifo"`
   *
   * ## `"symbolic-link"`
   *
   * ## `"regular-file"`
   *
   * ## `"socket"`
   */
  export type DescriptorType = "unknown" | "block-device" | "character-device" | "directory" | "fifo" | "symbolic-link" | "regular-file" | "socket";
  export interface DirectoryEntry {
    type: DescriptorType,
    name: string,
  }
  /**
   * # Variants
   *
   * ## `"access"`
   *
   * ## `"would-block"`
   *
   * ## `"already"`
   *
   * ## `"bad-descriptor"`
   *
   * ## `"busy"`
   *
   * ## `"deadlock"`
   *
   * ## `"quota"`
   *
   * ## `"exist"`
   *
   * ## `"file-too-large"`
   *
   * ## `"illegal-byte-sequence"`
   *
   * ## `"in-progress"`
   *
   * ## `"interrupted"`
   *
   * ## `"invalid"`
   *
   * ## `"io"`
   *
   * ## `"is-directory"`
   *
   * ## `"loop"`
   *
   * ## `"too-many-links"`
   *
   * ## `"message-size"`
   *
   * ## `"name-too-long"`
   *
   * ## `"no-device"`
   *
   * ## `"no-entry"`
   *
   * ## `"no-lock"`
   *
   * ## `"insufficient-memory"`
   *
   * ## `"insufficient-space"`
   *
   * ## `"not-directory"`
   *
   * ## `"not-empty"`
   *
   * ## `"not-recoverable"`
   *
   * ## `"unsupported"`
   *
   * ## `"no-tty"`
   *
   * ## `"no-such-device"`
   *
   * ## `"overflow"`
   *
   * ## `"not-permitted"`
   *
   * ## `"pipe"`
   *
   * ## `"read-only"`
   *
   * ## `"invalid-seek"`
   *
   * ## `"text-file-busy"`
   *
   * ## `"cross-device"`
   */
  export type ErrorCode = "access" | "would-block" | "already" | "bad-descriptor" | "busy" | "deadlock" | "quota" | "exist" | "file-too-large" | "illegal-byte-sequence" | "in-progress" | "interrupted" | "invalid" | "io" | "is-directory" | "loop" | "too-many-links" | "message-size" | "name-too-long" | "no-device" | "no-entry" | "no-lock" | "insufficient-memory" | "insufficient-space" | "not-directory" | "not-empty" | "not-recoverable" | "unsupported" | "no-tty" | "no-such-device" | "overflow" | "not-permitted" | "pipe" | "read-only" | "invalid-seek" | "text-file-busy" | "cross-device";

  export class Descriptor implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:filesystem/types@0.2#descriptor';
    /**
     * This type does not have a public constructor.
     */
    private constructor();
    /**
    * @throws {globalThis.Error & { payload: ErrorCode }} The error of the result, as the `payload` of the thrown error.
    */
    openAt(pathFlags: PathFlags, path: string, openFlags: OpenFlags, flags: DescriptorFlags): Descriptor;
    /**
    * @throws {globalThis.Error & { payload: ErrorCode }} The error of the result, as the `payload` of the thrown error.
    */
    createDirectoryAt(path: string): void;
    /**
    * @throws {globalThis.Error & { payload: ErrorCode }} The error of the result, as the `payload` of the thrown error.
    */
    metadataHashAt(pathFlags: PathFlags, path: string): MetadataHashValue;
    /**
    * @throws {globalThis.Error & { payload: ErrorCode }} The error of the result, as the `payload` of the thrown error.
    */
    readDirectory(): DirectoryEntryStream;
    /**
    * @throws {globalThis.Error & { payload: ErrorCode }} The error of the result, as the `payload` of the thrown error.
    */
    readViaStream(offset: Filesize): InputStream;
    /**
    * @throws {globalThis.Error & { payload: ErrorCode }} The error of the result, as the `payload` of the thrown error.
    */
    writeViaStream(offset: Filesize): OutputStream;
    /**
    * @throws {globalThis.Error & { payload: ErrorCode }} The error of the result, as the `payload` of the thrown error.
    */
    appendViaStream(): OutputStream;
    [Symbol.dispose](): void;
  }

  export class DirectoryEntryStream implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:filesystem/types@0.2#directory-entry-stream';
    /**
     * This type does not have a public constructor.
     */
    private constructor();
    /**
    * @throws {globalThis.Error & { payload: ErrorCode }} The error of the result, as the `payload` of the thrown error.
    */
    readDirectoryEntry(): DirectoryEntry | null;
    [Symbol.dispose](): void;
  }
}

declare module 'wasi:http/outgoing-handler@0.2.12' {
  /**
   * @throws {Error & { payload: ErrorCode }} The error of the result, as the `payload` of the thrown error.
   */
  export function handle(request: OutgoingRequest, options: RequestOptions | null): FutureIncomingResponse;
  export type OutgoingRequest = import('wasi:http/types@0.2.12').OutgoingRequest;
  export type RequestOptions = import('wasi:http/types@0.2.12').RequestOptions;
  export type FutureIncomingResponse = import('wasi:http/types@0.2.12').FutureIncomingResponse;
  export type ErrorCode = import('wasi:http/types@0.2.12').ErrorCode;
}

declare module 'wasi:http/types@0.2.12' {
  export function httpErrorCode(err: IoError): ErrorCode | null;
  export type Duration = import('wasi:clocks/monotonic-clock@0.2.12').Duration;
  export type InputStream = import('wasi:io/streams@0.2.12').InputStream;
  export type OutputStream = import('wasi:io/streams@0.2.12').OutputStream;
  export type IoError = import('wasi:io/error@0.2.12').Error;
  export type Pollable = import('wasi:io/poll@0.2.12').Pollable;
  export type Method =
    | {
      tag: 'get',
    }
    | {
      tag: 'head',
    }
    | {
      tag: 'post',
    }
    | {
      tag: 'put',
    }
    | {
      tag: 'delete',
    }
    | {
      tag: 'connect',
    }
    | {
      tag: 'options',
    }
    | {
      tag: 'trace',
    }
    | {
      tag: 'patch',
    }
    | {
      tag: 'other',
      val: string,
    };
  export type Scheme =
    | {
      tag: 'HTTP',
    }
    | {
      tag: 'HTTPS',
    }
    | {
      tag: 'other',
      val: string,
    };
  export interface DnsErrorPayload {
    rcode: string | null,
    infoCode: number | null,
  }
  export interface TlsAlertReceivedPayload {
    alertId: number | null,
    alertMessage: string | null,
  }
  export interface FieldSizePayload {
    fieldName: string | null,
    fieldSize: number | null,
  }
  export type ErrorCode =
    | {
      tag: 'DNS-timeout',
    }
    | {
      tag: 'DNS-error',
      val: DnsErrorPayload,
    }
    | {
      tag: 'destination-not-found',
    }
    | {
      tag: 'destination-unavailable',
    }
    | {
      tag: 'destination-IP-prohibited',
    }
    | {
      tag: 'destination-IP-unroutable',
    }
    | {
      tag: 'connection-refused',
    }
    | {
      tag: 'connection-terminated',
    }
    | {
      tag: 'connection-timeout',
    }
    | {
      tag: 'connection-read-timeout',
    }
    | {
      tag: 'connection-write-timeout',
    }
    | {
      tag: 'connection-limit-reached',
    }
    | {
      tag: 'TLS-protocol-error',
    }
    | {
      tag: 'TLS-certificate-error',
    }
    | {
      tag: 'TLS-alert-received',
      val: TlsAlertReceivedPayload,
    }
    | {
      tag: 'HTTP-request-denied',
    }
    | {
      tag: 'HTTP-request-length-required',
    }
    | {
      tag: 'HTTP-request-body-size',
      val: bigint | null,
    }
    | {
      tag: 'HTTP-request-method-invalid',
    }
    | {
      tag: 'HTTP-request-URI-invalid',
    }
    | {
      tag: 'HTTP-request-URI-too-long',
    }
    | {
      tag: 'HTTP-request-header-section-size',
      val: number | null,
    }
    | {
      tag: 'HTTP-request-header-size',
      val: FieldSizePayload | null,
    }
    | {
      tag: 'HTTP-request-trailer-section-size',
      val: number | null,
    }
    | {
      tag: 'HTTP-request-trailer-size',
      val: FieldSizePayload,
    }
    | {
      tag: 'HTTP-response-incomplete',
    }
    | {
      tag: 'HTTP-response-header-section-size',
      val: number | null,
    }
    | {
      tag: 'HTTP-response-header-size',
      val: FieldSizePayload,
    }
    | {
      tag: 'HTTP-response-body-size',
      val: bigint | null,
    }
    | {
      tag: 'HTTP-response-trailer-section-size',
      val: number | null,
    }
    | {
      tag: 'HTTP-response-trailer-size',
      val: FieldSizePayload,
    }
    | {
      tag: 'HTTP-response-transfer-coding',
      val: string | null,
    }
    | {
      tag: 'HTTP-response-content-coding',
      val: string | null,
    }
    | {
      tag: 'HTTP-response-timeout',
    }
    | {
      tag: 'HTTP-upgrade-failed',
    }
    | {
      tag: 'HTTP-protocol-error',
    }
    | {
      tag: 'loop-detected',
    }
    | {
      tag: 'configuration-error',
    }
    | {
      tag: 'internal-error',
      val: string | null,
    };
  export type HeaderError =
    | {
      tag: 'invalid-syntax',
    }
    | {
      tag: 'forbidden',
    }
    | {
      tag: 'immutable',
    };
  export type FieldKey = string;
  export type FieldName = FieldKey;
  export type FieldValue = Uint8Array;
  export type Headers = Fields;
  export type Trailers = Fields;
  export type StatusCode = number;
  export type Result<T, E> = { tag: 'ok', val: T } | { tag: 'err', val: E };

  export class Fields implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:http/types@0.2#fields';
    constructor()
    /**
    * @throws {Error & { payload: HeaderError }} The error of the result, as the `payload` of the thrown error.
    */
    static fromList(entries: Array<[FieldName, FieldValue]>): Fields;
    get(name: FieldName): Array<FieldValue>;
    has(name: FieldName): boolean;
    /**
    * @throws {Error & { payload: HeaderError }} The error of the result, as the `payload` of the thrown error.
    */
    set(name: FieldName, value: Array<FieldValue>): void;
    /**
    * @throws {Error & { payload: HeaderError }} The error of the result, as the `payload` of the thrown error.
    */
    "delete"(name: FieldName): void;
    /**
    * @throws {Error & { payload: HeaderError }} The error of the result, as the `payload` of the thrown error.
    */
    append(name: FieldName, value: FieldValue): void;
    entries(): Array<[FieldName, FieldValue]>;
    clone(): Fields;
    [Symbol.dispose](): void;
  }

  export class FutureIncomingResponse implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:http/types@0.2#future-incoming-response';
    /**
     * This type does not have a public constructor.
     */
    private constructor();
    subscribe(): Pollable;
    get(): Result<Result<IncomingResponse, ErrorCode>, void> | null;
    [Symbol.dispose](): void;
  }

  export class FutureTrailers implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:http/types@0.2#future-trailers';
    /**
     * This type does not have a public constructor.
     */
    private constructor();
    subscribe(): Pollable;
    get(): Result<Result<Trailers | null, ErrorCode>, void> | null;
    [Symbol.dispose](): void;
  }

  export class IncomingBody implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:http/types@0.2#incoming-body';
    /**
     * This type does not have a public constructor.
     */
    private constructor();
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    stream(): InputStream;
    static finish(this_: IncomingBody): FutureTrailers;
    [Symbol.dispose](): void;
  }

  export class IncomingRequest implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:http/types@0.2#incoming-request';
    /**
     * This type does not have a public constructor.
     */
    private constructor();
    method(): Method;
    pathWithQuery(): string | null;
    scheme(): Scheme | null;
    authority(): string | null;
    headers(): Headers;
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    consume(): IncomingBody;
    [Symbol.dispose](): void;
  }

  export class IncomingResponse implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:http/types@0.2#incoming-response';
    /**
     * This type does not have a public constructor.
     */
    private constructor();
    status(): StatusCode;
    headers(): Headers;
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    consume(): IncomingBody;
    [Symbol.dispose](): void;
  }

  export class OutgoingBody implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:http/types@0.2#outgoing-body';
    /**
     * This type does not have a public constructor.
     */
    private constructor();
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    write(): OutputStream;
    /**
    * @throws {Error & { payload: ErrorCode }} The error of the result, as the `payload` of the thrown error.
    */
    static finish(this_: OutgoingBody, trailers: Trailers | null): void;
    [Symbol.dispose](): void;
  }

  export class OutgoingRequest implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:http/types@0.2#outgoing-request';
    constructor(headers: Headers)
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    body(): OutgoingBody;
    method(): Method;
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    setMethod(method: Method): void;
    pathWithQuery(): string | null;
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    setPathWithQuery(pathWithQuery: string | null): void;
    scheme(): Scheme | null;
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    setScheme(scheme: Scheme | null): void;
    authority(): string | null;
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    setAuthority(authority: string | null): void;
    headers(): Headers;
    [Symbol.dispose](): void;
  }

  export class OutgoingResponse implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:http/types@0.2#outgoing-response';
    constructor(headers: Headers)
    statusCode(): StatusCode;
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    setStatusCode(statusCode: StatusCode): void;
    headers(): Headers;
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    body(): OutgoingBody;
    [Symbol.dispose](): void;
  }

  export class RequestOptions implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:http/types@0.2#request-options';
    constructor()
    connectTimeout(): Duration | null;
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    setConnectTimeout(duration: Duration | null): void;
    firstByteTimeout(): Duration | null;
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    setFirstByteTimeout(duration: Duration | null): void;
    betweenBytesTimeout(): Duration | null;
    /**
    * @throws {Error & { payload: undefined }} The error of the result, as the `payload` of the thrown error.
    */
    setBetweenBytesTimeout(duration: Duration | null): void;
    [Symbol.dispose](): void;
  }

  export class ResponseOutparam implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:http/types@0.2#response-outparam';
    /**
     * This type does not have a public constructor.
     */
    private constructor();
    static set(param: ResponseOutparam, response: Result<OutgoingResponse, ErrorCode>): void;
    [Symbol.dispose](): void;
  }
}

declare module 'wasi:io/error@0.2.12' {

  export class Error implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:io/error@0.2#error';
    /**
     * This type does not have a public constructor.
     */
    private constructor();
    toDebugString(): string;
    [Symbol.dispose](): void;
  }
}

declare module 'wasi:io/poll@0.2.12' {
  export function poll(in_: Array<Pollable>): Uint32Array;

  export class Pollable implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:io/poll@0.2#pollable';
    /**
     * This type does not have a public constructor.
     */
    private constructor();
    ready(): boolean;
    block(): void;
    [Symbol.dispose](): void;
  }
}

declare module 'wasi:io/streams@0.2.12' {
  export type Error = import('wasi:io/error@0.2.12').Error;
  export type Pollable = import('wasi:io/poll@0.2.12').Pollable;
  export type StreamError =
    | {
      tag: 'last-operation-failed',
      val: Error,
    }
    | {
      tag: 'closed',
    };

  export class InputStream implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:io/streams@0.2#input-stream';
    /**
     * This type does not have a public constructor.
     */
    private constructor();
    /**
    * @throws {globalThis.Error & { payload: StreamError }} The error of the result, as the `payload` of the thrown error.
    */
    read(len: bigint): Uint8Array;
    /**
    * @throws {globalThis.Error & { payload: StreamError }} The error of the result, as the `payload` of the thrown error.
    */
    blockingRead(len: bigint): Uint8Array;
    /**
    * @throws {globalThis.Error & { payload: StreamError }} The error of the result, as the `payload` of the thrown error.
    */
    skip(len: bigint): bigint;
    /**
    * @throws {globalThis.Error & { payload: StreamError }} The error of the result, as the `payload` of the thrown error.
    */
    blockingSkip(len: bigint): bigint;
    subscribe(): Pollable;
    [Symbol.dispose](): void;
  }

  export class OutputStream implements Disposable {
    /**
     * Identifies the resource to the type checker. This member does not exist at runtime.
     */
    readonly $brand: 'wasi:io/streams@0.2#output-stream';
    /**
     * This type does not have a public constructor.
     */
    private constructor();
    /**
    * @throws {globalThis.Error & { payload: StreamError }} The error of the result, as the `payload` of the thrown error.
    */
    checkWrite(): bigint;
    /**
    * @throws {globalThis.Error & { payload: StreamError }} The error of the result, as the `payload` of the thrown error.
    */
    write(contents: Uint8Array): void;
    /**
    * @throws {globalThis.Error & { payload: StreamError }} The error of the result, as the `payload` of the thrown error.
    */
    blockingWriteAndFlush(contents: Uint8Array): void;
    /**
    * @throws {globalThis.Error & { payload: StreamError }} The error of the result, as the `payload` of the thrown error.
    */
    flush(): void;
    /**
    * @throws {globalThis.Error & { payload: StreamError }} The error of the result, as the `payload` of the thrown error.
    */
    blockingFlush(): void;
    subscribe(): Pollable;
    /**
    * @throws {globalThis.Error & { payload: StreamError }} The error of the result, as the `payload` of the thrown error.
    */
    writeZeroes(len: bigint): void;
    /**
    * @throws {globalThis.Error & { payload: StreamError }} The error of the result, as the `payload` of the thrown error.
    */
    blockingWriteZeroesAndFlush(len: bigint): void;
    /**
    * @throws {globalThis.Error & { payload: StreamError }} The error of the result, as the `payload` of the thrown error.
    */
    splice(src: InputStream, len: bigint): bigint;
    /**
    * @throws {globalThis.Error & { payload: StreamError }} The error of the result, as the `payload` of the thrown error.
    */
    blockingSplice(src: InputStream, len: bigint): bigint;
    [Symbol.dispose](): void;
  }
}

declare module 'wasi:random/random@0.2.12' {
  export function getRandomU64(): bigint;
}
