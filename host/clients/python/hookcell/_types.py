"""What the host takes and gives. The manual describes each key."""

from typing import Any, Literal, NotRequired, TypedDict

Json = dict[str, Any]


class HookReport(TypedDict):
    """How one hook ran. Its `stdout` and `stderr` are not safe for a terminal or a model."""

    id: str
    kind: str
    scope: str
    sandboxed: bool
    trusted: bool
    background: bool
    jailed: bool
    status: Literal["success", "blocking", "non_blocking_error", "cancelled", "skipped"]
    void: bool
    error: str | None
    exit_code: int | None
    stdout: str
    stderr: str
    duration_ms: float
    denied: list[str]
    dropped_effects: list[str]
    refusals: list[Json]
    private_writes: NotRequired[list[str]]
    layer: NotRequired[str]


# A class cannot have a field of this name.
_Continue = TypedDict("_Continue", {"continue": bool})


class Report(_Continue):
    """The report of `hookcell run --json`."""

    event: str
    decision: Literal["none", "allow", "ask", "defer", "deny"]
    blocked: bool
    reason: str | None
    updated_input: Json | None
    decided_input: Json | None
    updated_permissions: list[Json]
    interrupt: bool
    stop_reason: str | None
    additional_context: list[str]
    system_messages: list[str]
    terminal_sequences: list[str]
    updated_output: Any
    classifier_context: list[str]
    retry: bool
    updated_prompt: str | None
    suppress_original_prompt: bool
    initial_user_message: str | None
    session_title: str | None
    watch_paths: list[str]
    reload_skills: bool
    elicitation: Json | None
    worktree_path: str | None
    compact_instructions: list[str]
    display_content: str | None
    exports: list[str]
    warnings: list[str]
    notices: list[str]
    hooks: list[HookReport]


class Started(TypedDict):
    id: str
    status_message: str | None


class Progress(TypedDict, total=False):
    """It has one of the two."""

    started: Started
    finished: HookReport


class Background(TypedDict):
    """What a hook said after its event was answered."""

    project: str
    session_id: str
    event: str
    hook: str
    additional_context: list[str]
    system_messages: list[str]
    warnings: list[str]
    rewake: str | None


class Terms(TypedDict, total=False):
    """The flags of `hookcell trust approve`. Only `native` lets a hook out of the sandbox."""

    jailed: bool
    sandboxed: bool
    native: bool
    allow: list[Json]
    code: list[str]


class Review(TypedDict):
    """What approving one hook would mean."""

    id: str
    ticket: str
    summary: str
    matcher: str
    definition: str
    asks: list[str]
    code: dict[str, str]
    approved: bool
    disabled: bool
    changes: list[str]
    diff: str
    native: bool
    needs: str | None
    ruled_out: str | None
    grant: Json | None
    wants: list[Json]
