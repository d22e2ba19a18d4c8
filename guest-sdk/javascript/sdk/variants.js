// Generated from the WIT. Do not edit.

/** @type {Record<string, Record<string, string | null>>} */
export const variants = {
  "ElicitationAnswer": {
    "accept": "string | null",
    "decline": null,
    "cancel": null
  },
  "Action": {
    "deny": "string",
    "ask": "string",
    "allow": "string | null",
    "defer": null,
    "interrupt": null,
    "halt": "string | null",
    "add-context": "string",
    "system-message": "string",
    "suppress-output": null,
    "terminal-sequence": "string",
    "update-input": "string",
    "update-permissions": "Array<string>",
    "update-tool-output": "string",
    "update-mcp-tool-output": "string",
    "classifier-context": "string",
    "retry": null,
    "update-prompt": "string",
    "suppress-original-prompt": null,
    "initial-user-message": "string",
    "session-title": "string",
    "watch-paths": "Array<string>",
    "reload-skills": null,
    "answer-elicitation": "ElicitationAnswer",
    "worktree-path": "string",
    "compact-instructions": "string",
    "display-content": "string",
    "extra": "string"
  }
};
