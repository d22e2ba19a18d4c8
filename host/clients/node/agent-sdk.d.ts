import type { Options } from "@anthropic-ai/claude-agent-sdk";

import type { Client } from "./index.js";

/**
 * A copy of `options` with which `host` runs the hooks of the project in `options.cwd`.
 *
 * The agent then loads no settings files, since it would run their hooks natively. If the host fails, or
 * takes more than `timeout` seconds (an hour by default), the agent refuses the action.
 */
export function guard(host: Client, options: Options, limits?: { timeout?: number }): Options;
