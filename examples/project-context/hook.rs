//! Tells the model the branch, and what the files listed in `config` say, when a
//! session starts. It only reads the project, so it works without any approval.

use std::fs;

use hookcell_sdk::{Context, Event, Response};

hookcell_sdk::hook!(inject);

fn inject(_: &Context, _: &Event) -> Response {
    let read = |path: &str| fs::read_to_string(hookcell_sdk::project_dir().join(path)).ok();
    let files: Vec<String> = hookcell_sdk::config().expect("`config` is a list of paths");

    let head = read(".git/HEAD").unwrap_or_default();
    let branch =
        head.trim().strip_prefix("ref: refs/heads/").map(|name| format!("The current branch is {name}."));
    let notes = files.iter().filter_map(|path| Some(format!("From {path}:\n{}", read(path)?.trim())));
    branch.into_iter().chain(notes).fold(Response::pass(), Response::context)
}
