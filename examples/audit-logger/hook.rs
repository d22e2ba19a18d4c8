//! Keeps a log of the agent's tool calls in the hook's private state, which needs no grant.

use std::fs::{self, File};
use std::io::{self, Write};
use std::time::UNIX_EPOCH;

use hookcell_sdk::{Context, Event, Response, Tool, json};

hookcell_sdk::hook!(audit);

/// Two files of this size stay well within the disk quota.
const MAX_BYTES: u64 = 8 << 20;

fn audit(context: &Context, event: &Event) -> Response {
    log(context, event).map_or_else(
        |error| Response::pass().message(format!("The call was not logged: {error}")),
        |()| Response::pass(),
    )
}

fn log(context: &Context, event: &Event) -> io::Result<()> {
    let path = hookcell_sdk::state_dir().join("calls.jsonl");
    let Some(call) = event.call() else {
        // The entry for SessionEnd shares the folder, and says where it is.
        let count = fs::read_to_string(&path).unwrap_or_default().lines().count();
        println!("{count} calls are logged in {}", path.display());
        return Ok(());
    };
    if fs::metadata(&path).is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
        fs::rename(&path, path.with_extension("old"))?;
    }
    let subject = match call.tool() {
        Tool::Bash(bash) => Some(bash.command.chars().take(1000).collect()),
        tool => tool.file_path().map(str::to_owned),
    };
    let time = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let line =
        json!({"time": time, "session": context.session_id, "tool": call.tool_name, "subject": subject});
    File::options().create(true).append(true).open(path)?.write_all(format!("{line}\n").as_bytes())
}
