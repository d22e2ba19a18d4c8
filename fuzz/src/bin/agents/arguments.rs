#[path = "../../../../host/src/agents/claude/wrap/arguments.rs"]
mod claude;
#[path = "../../../../host/src/agents/words.rs"]
mod words;

use std::ffi::OsString;

use hookcell_fuzz::{Input, World};

/// What is passed on has nothing left in it that `wrap` takes for itself.
pub fn claude(input: &mut Input) {
    let read = |args| claude::Arguments::read(args, &World::empty().places);
    let Ok(first) = read(input.words().into_iter().map(OsString::from).collect()) else { return };
    _ = (first.denying(), first.is_interactive());
    let passed_on =
        [Vec::from_iter(first.subcommand.or(Some("-v".into()))), first.passed_on.clone()].concat();
    let again = read(passed_on).expect("what was let through is let through again");
    assert!(again.passed_on.ends_with(&first.passed_on));
}

pub fn others(input: &mut Input) {
    let words = words::Words::new(input.words());
    let names = ["-c", "--config"];
    assert!(words.values(&names[1..]).next().is_none() || words.has(&names));
    _ = (words.values(&names).count(), words.subcommand(&names));
}
