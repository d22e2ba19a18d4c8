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
        Skip::Disabled(Some(setting)) => format!("`{setting}` is set"),
        Skip::Disabled(None) => {
            format!("you switched it off; to undo that, run {}", trust(hook, &["enable", &hook.id]))
        }
        Skip::WrongKind => format!("{} does not run `{kind}` hooks; use `command` or `wasm`", hook.event),
        Skip::UnlistedUrl => "its URL is not in `allowedHttpHookUrls`; add it there".into(),
        Skip::Forbidden(why) => (*why).to_owned(),
        Skip::Unapproved(Unapproved::Lapsed(why)) => format!("{why}; {}", review(hook)),
        Skip::Unapproved(Unapproved::Never) => format!(
            "an untrusted repository's `{kind}` hook would run outside the sandbox; to allow it, run {}",
            approve(hook, &[])
        ),
    }
}

/// Why a contained hook gets less than it asks for or had before, if it does, and what to do about that.
pub fn shortfall(hook: &Hook, ruling: &Ruling) -> Option<String> {
    Some(format!("{}; {}", lack(hook, ruling)?, one_for_all(hook, ruling, [])?))
}

/// The first half of a [`shortfall`].
pub(crate) fn lack(hook: &Hook, ruling: &Ruling) -> Option<String> {
    let Ruling::Contained(grant, Some(unapproved)) = ruling else { return None };
    let mut request = hook.handler.request();
    request.capabilities.jail &= !grant.capabilities.jail;
    // A script's long `timeout` was written for a native run, and is no request.
    let timeout = hook.handler.timeout().filter(|own| *own > grant.timeout && !hook.handler.lists_nothing());
    let withheld = beyond_ceiling(&request, timeout);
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
    Some(sentence)
}

/// What the user would do to give a hook what it lacks.
pub fn remedy(hook: &Hook, ruling: &Ruling, remedy: &Remedy) -> String {
    sentence(hook, ruling, &[remedy])
}

/// The one thing to do about all these `remedies`, and about the hook's [`lack`].
pub(crate) fn one_for_all<'a>(
    hook: &Hook,
    ruling: &Ruling,
    remedies: impl IntoIterator<Item = &'a Remedy>,
) -> Option<String> {
    let mut remedies = Vec::from_iter(remedies);
    if lack(hook, ruling).is_none() {
        return (!remedies.is_empty()).then(|| sentence(hook, ruling, &remedies));
    }
    remedies.push(&Remedy::Approval);
    let is_plain = ruling.unapproved() == Some(&Unapproved::Never)
        && hook.handler.request().capabilities.exec.is_empty();
    let can_pin = !hook.source.untrusted && hook.handler.kind() == HookKind::Wasm;
    let remedy = if is_plain { sentence(hook, ruling, &remedies) } else { review(hook) };
    Some(remedy + if can_pin { ", or pin its `sha256`" } else { "" })
}

/// Native code comes up only if nothing else would help.
fn sentence(hook: &Hook, ruling: &Ruling, remedies: &[&Remedy]) -> String {
    let (mut request, mut native, mut args) = (Request::default(), Request::default(), Vec::new());
    for remedy in remedies {
        match remedy {
            Remedy::Grant(more)
                if more.capabilities.exec.is_empty() || ruling.authority() > Authority::Approval =>
            {
                request.add(more)
            }
            Remedy::Grant(more) => native.add(more),
            Remedy::Approval if !args.contains(&"--sandboxed") => args.push("--sandboxed"),
            Remedy::Pin(path) if !args.contains(&path.as_str()) => args.extend(["--code", path]),
            _ => {}
        }
    }
    // The user's own entry is theirs to edit.
    if ruling.authority() > Authority::Approval && request != Request::default() {
        let loses_project = hook.handler.lists_nothing()
            && request.capabilities != Default::default()
            && !request.capabilities.jail;
        let also = if loses_project { ", and list what it reads too" } else { "" };
        return format!("to allow it, give the hook {}{also}", as_written(&request));
    }
    args.extend(std::mem::take(&mut request.capabilities.jail).then_some("--jailed"));
    let grants = format!("{{{}}}", as_written(&request));
    args.extend((request != Request::default()).then_some(["--allow", &grants]).into_iter().flatten());
    match &args[..] {
        [_, ..] => format!("to allow it, run {}", approve(hook, &args)),
        [] if native != Request::default() => {
            format!(
                "that is native code, so it takes an `--allow` of your own writing, such as {}",
                as_written(&native)
            )
        }
        [] if hook.handler.asks_for_sandbox() => r#"to run it natively, remove its `"sandbox": true`"#.into(),
        [] => "to run it natively, run `hookcell trust approve` on it with `--native`".into(),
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
