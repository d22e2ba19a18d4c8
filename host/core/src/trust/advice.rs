//! Rulings and remedies, as sentences. Of a contained hook, no command that can be run as printed runs native code.

use serde_json::json;

use super::{Ruling, Skip, Unapproved, beyond_ceiling};
use crate::config::{Hook, HookKind, Scope};
use crate::grant::{Authority, Remedy, Request};
use crate::text;

/// Why a hook is skipped, and what to do about it.
pub fn skipped(hook: &Hook, skip: &Skip) -> String {
    let kind = hook.handler.kind();
    match skip {
        Skip::Disabled(setting) => format!("`{setting}` is set"),
        Skip::WrongKind => format!("{} does not run `{kind}` hooks; use `command` or `wasm`", hook.event),
        Skip::UnlistedUrl => "its URL is not in `allowedHttpHookUrls`; add it there".into(),
        Skip::Unapproved(Unapproved::Lapsed(why)) => format!("{why}; {}", review(hook)),
        Skip::Unapproved(Unapproved::Never) => format!(
            "an untrusted repository's `{kind}` hook would run outside the sandbox; to allow it, run {}",
            approve(hook, &[])
        ),
    }
}

/// Why a contained hook gets less than it asks for or had before, if it does.
pub fn shortfall(hook: &Hook, ruling: &Ruling) -> Option<String> {
    let Ruling::Contained(_, Some(unapproved)) = ruling else { return None };
    let request = hook.handler.request();
    // A script's long `timeout` was written for a native run, and is no request.
    let withheld = beyond_ceiling(&request, hook.handler.timeout().filter(|_| !hook.handler.lists_nothing()));
    let why = match unapproved {
        Unapproved::Lapsed(why) => why,
        Unapproved::Never if withheld.is_empty() => return None,
        Unapproved::Never if hook.source.untrusted => "it is not approved",
        Unapproved::Never => "its code lies inside the project",
    };
    let mut sentence = format!("{why}, so it is under the ceiling");
    if !withheld.is_empty() {
        sentence += &format!(" and cannot {}", text::excerpt(&withheld.join(", or "), 400));
    }
    let remedy = match unapproved {
        Unapproved::Never if request.capabilities.exec.is_empty() => remedy(hook, ruling, &Remedy::Approval),
        _ => review(hook),
    };
    let can_pin = !hook.source.untrusted && hook.handler.kind() == HookKind::Wasm;
    Some(format!("{sentence}; {remedy}{}", if can_pin { ", or pin its `sha256`" } else { "" }))
}

/// What the user would do to give a hook what it lacks.
pub fn remedy(hook: &Hook, ruling: &Ruling, remedy: &Remedy) -> String {
    let run = |args: &[&str]| format!("to allow it, run {}", approve(hook, args));
    match remedy {
        Remedy::Approval => run(&["--sandboxed"]),
        Remedy::Pin(path) => run(&["--code", path]),
        Remedy::Native if hook.handler.asks_for_sandbox() => {
            r#"to run it natively, remove its `"sandbox": true`"#.into()
        }
        Remedy::Native => "to run it natively, run `hookcell trust approve` on it with `--native`".into(),
        // The user's own entry is theirs to edit.
        Remedy::Grant(request) if ruling.authority() > Authority::Approval => {
            let loses_project = hook.handler.lists_nothing() && request.capabilities != Default::default();
            let also = if loses_project { ", and list what it reads too" } else { "" };
            format!("to allow it, give the hook {}{also}", as_written(request))
        }
        Remedy::Grant(request) if request.capabilities.exec.is_empty() => {
            run(&["--allow", &format!("{{{}}}", as_written(request))])
        }
        Remedy::Grant(request) => {
            let mut sentence = format!(
                "that is native code, so it takes an `--allow` of your own writing, such as {}",
                as_written(request)
            );
            if ruling.is_under_ceiling() && request.capabilities.runs("git") {
                sentence +=
                    &format!(". For git commands that only read, run {}", approve(hook, &["--sandboxed"]));
            }
            sentence
        }
    }
}

/// The keys of an entry that make this request.
fn as_written(request: &Request) -> String {
    let mut keys = Vec::new();
    for (key, members) in json!(request).as_object().into_iter().flatten() {
        let members = members.as_object().into_iter().flatten();
        let members: Vec<_> = members.map(|(name, value)| format!(r#""{name}": {value}"#)).collect();
        if !members.is_empty() {
            keys.push(format!(r#""{key}": {{{}}}"#, members.join(", ")));
        }
    }
    keys.join(", ")
}

fn review(hook: &Hook) -> String {
    format!("to review it, run {}", trust(hook, &[]))
}

fn approve(hook: &Hook, args: &[&str]) -> String {
    trust(hook, &[&["approve", &hook.id], args].concat())
}

/// A command line in backticks.
fn trust(hook: &Hook, args: &[&str]) -> String {
    let file = hook.source.path.to_string_lossy();
    let settings = (hook.source.scope == Scope::Settings).then_some(["--settings", &file]);
    let mut line = "`hookcell trust".to_owned();
    for arg in args.iter().chain(settings.iter().flatten()) {
        line.extend([" ", &shlex::try_quote(arg).unwrap_or_default()]);
    }
    line + "`"
}
