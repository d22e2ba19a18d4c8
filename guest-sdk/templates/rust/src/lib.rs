use hookcell_sdk::{Context, Event, Response, Tool};

hookcell_sdk::hook!(guard);

/// hooks.json says which events come here, and cases.json what to expect of them.
fn guard(_: &Context, event: &Event) -> Response {
    let Some(Tool::Bash(bash)) = event.tool() else { return Response::pass() };
    let has = |word| bash.command.split_whitespace().any(|found| found == word);

    if has("push") && (has("--force") || has("-f")) {
        Response::deny("force push is not allowed")
    } else if has("rm") && has("-rf") {
        Response::deny("rm -rf is not allowed")
    } else {
        Response::pass()
    }
}
