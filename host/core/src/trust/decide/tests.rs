//! The policy, as a table, and the promise that a repository cannot raise it.

use std::sync::Arc;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::config::{Duty, Scope, Source, session_hook};
use crate::grant::{Capabilities, Limit, Limits};
use crate::select::Anchors;
use crate::trust::Amendment;

/// Whose file holds the hook.
#[derive(Clone, Copy, Debug)]
enum In {
    Repository,
    UsersFile,
    ManagedFile,
}

/// What the user has said of it.
#[derive(Clone, Copy, Debug)]
enum Word {
    Nothing,
    /// `trust approve ID`
    Plain,
    /// `trust approve ID --allow '{"capabilities": {"env": ["ADDED"]}}'`
    Sandboxed,
    /// `trust approve ID --jailed`
    Jailed,
    /// The store of approvals cannot be read.
    Unreadable,
}

/// What is so besides.
#[derive(Clone, Copy, Debug, PartialEq)]
enum But {
    Nothing,
    CodeChanged,
    EntryChanged,
    CodeInProject,
    ProjectTrusted,
    DisabledByUser,
    DisabledByAdmin,
    AgentRunsIt,
    Wrapped,
    OnSetup,
    UrlUnlisted,
    AutoJail,
    SwitchedOff,
    NoNative,
    NoNativeAndCodeInProject,
}

fn script() -> Value {
    json!({"type": "command", "command": "./a.sh"})
}

fn sandboxed_script() -> Value {
    json!({"type": "command", "command": "./a.sh", "sandbox": true, "capabilities": {"env": ["ASKED"]}})
}

fn wasm() -> Value {
    json!({"type": "wasm", "component": "a.wasm", "capabilities": {"env": ["ASKED"], "exec": [["make"]]}})
}

fn pinned_wasm() -> Value {
    json!({"type": "wasm", "component": "a.wasm", "capabilities": {"env": ["ASKED"]}, "sha256": "0".repeat(64)})
}

fn http() -> Value {
    json!({"type": "http", "url": "https://a.test"})
}

type Row = (In, fn() -> Value, Word, But, &'static str);

#[rustfmt::skip]
const POLICY: &[Row] = {
    use In::*;
    use Word::{Jailed, Plain, Sandboxed, Unreadable};
    use But::{NoNative, NoNativeAndCodeInProject, AgentRunsIt, AutoJail, SwitchedOff, CodeChanged, CodeInProject, DisabledByAdmin, DisabledByUser, EntryChanged, OnSetup, ProjectTrusted, UrlUnlisted, Wrapped};
    const UNASKED: Word = Word::Nothing;
    const AS_IS: But = But::Nothing;
    &[
        // A repository's hook is contained under the ceiling, or does not run.
        (Repository,  script,           UNASKED,    AS_IS,           "contained, Ceiling"),
        (Repository,  wasm,             UNASKED,    AS_IS,           "contained, Ceiling"),
        (Repository,  pinned_wasm,      UNASKED,    AS_IS,           "contained, Ceiling"),
        (Repository,  http,             UNASKED,    AS_IS,           "skipped: unapproved"),
        // A plain approval gives what the entry says.
        (Repository,  script,           Plain,      AS_IS,           "native, Approval"),
        (Repository,  http,             Plain,      AS_IS,           "native, Approval"),
        (Repository,  sandboxed_script, Plain,      AS_IS,           "contained, Approval: ASKED, pinned"),
        (Repository,  wasm,             Plain,      AS_IS,           "contained, Approval: ASKED, make, pinned"),
        // One for the sandbox lets nothing out, and gives no program that the user did not spell out.
        (Repository,  script,           Sandboxed,  AS_IS,           "contained, Approval: ADDED, pinned"),
        (Repository,  wasm,             Sandboxed,  AS_IS,           "contained, Approval: ASKED, ADDED, pinned"),
        (Repository,  http,             Sandboxed,  AS_IS,           "skipped: unapproved"),
        // The jail takes a word for one hook, or the user's standing one. It lifts nothing else above the ceiling.
        (Repository,  script,           Jailed,     AS_IS,           "contained, Ceiling: jail"),
        (Repository,  wasm,             Jailed,     AS_IS,           "contained, Ceiling: jail"),
        (Repository,  http,             Jailed,     AS_IS,           "skipped: unapproved"),
        (Repository,  script,           Jailed,     CodeChanged,     "contained, Ceiling"),
        (Repository,  script,           UNASKED,    AutoJail,        "contained, Ceiling: jail"),
        (Repository,  script,           Sandboxed,  AutoJail,        "contained, Approval: ADDED, jail, pinned"),
        (Repository,  http,             UNASKED,    AutoJail,        "skipped: unapproved"),
        (UsersFile,   sandboxed_script, UNASKED,    AutoJail,        "contained, User: ASKED, pinned"),
        // An approval holds for one entry and its code, and only while it can be read.
        (Repository,  script,           Plain,      CodeChanged,     "contained, Ceiling"),
        (Repository,  script,           Plain,      EntryChanged,    "contained, Ceiling"),
        (Repository,  wasm,             Sandboxed,  CodeChanged,     "contained, Ceiling"),
        (Repository,  http,             Plain,      EntryChanged,    "skipped: unapproved"),
        (Repository,  script,           Unreadable, AS_IS,           "contained, Ceiling"),
        // A trusted project's hooks are the user's own.
        (Repository,  script,           UNASKED,    ProjectTrusted,  "native, User"),
        (Repository,  wasm,             UNASKED,    ProjectTrusted,  "contained, User: ASKED, make"),
        // The user's own get what they ask for, but load no code of the project's.
        (UsersFile,   script,           UNASKED,    AS_IS,           "native, User"),
        (ManagedFile, http,             UNASKED,    AS_IS,           "native, Managed"),
        (UsersFile,   sandboxed_script, UNASKED,    AS_IS,           "contained, User: ASKED, pinned"),
        (UsersFile,   sandboxed_script, Unreadable, AS_IS,           "contained, User: ASKED, pinned"),
        // If the project supplies their code, that takes an approval or a pin.
        (UsersFile,   sandboxed_script, UNASKED,    CodeInProject,   "contained, Ceiling"),
        (ManagedFile, wasm,             UNASKED,    CodeInProject,   "contained, Ceiling"),
        (UsersFile,   sandboxed_script, Plain,      CodeInProject,   "contained, Approval: ASKED, pinned"),
        (UsersFile,   pinned_wasm,      UNASKED,    CodeInProject,   "contained, User: ASKED, pinned"),
        (UsersFile,   script,           UNASKED,    CodeInProject,   "native, User"),
        // Under a policy that allows no native code, and for hooks from a commit, no word lets a repository's code out.
        (Repository,  script,           Plain,      NoNative,        "contained, Ceiling"),
        (Repository,  http,             Plain,      NoNative,        "skipped: forbidden"),
        (Repository,  wasm,             Plain,      NoNative,        "contained, Approval: ASKED, pinned"),
        (Repository,  script,           Jailed,     NoNative,        "contained, Ceiling: jail"),
        (UsersFile,   script,           UNASKED,    NoNative,        "native, User"),
        (UsersFile,   script,           UNASKED,    NoNativeAndCodeInProject, "contained, Ceiling"),
        (ManagedFile, script,           UNASKED,    NoNativeAndCodeInProject, "native, Managed"),
        // Settings switch hooks off, and an event runs only some kinds.
        (Repository,  script,           Plain,      DisabledByUser,  "skipped: disabled"),
        (Repository,  script,           Plain,      SwitchedOff,     "skipped: disabled"),
        (UsersFile,   script,           UNASKED,    DisabledByUser,  "skipped: disabled"),
        (ManagedFile, script,           UNASKED,    DisabledByUser,  "native, Managed"),
        (ManagedFile, script,           UNASKED,    DisabledByAdmin, "skipped: disabled"),
        (UsersFile,   http,             UNASKED,    OnSetup,         "skipped: wrong kind"),
        (UsersFile,   http,             UNASKED,    UrlUnlisted,     "skipped: unlisted"),
        (Repository,  http,             Plain,      UrlUnlisted,     "skipped: unlisted"),
        // What the agent runs itself is left to it.
        (Repository,  script,           UNASKED,    AgentRunsIt,     "left to the agent"),
        (UsersFile,   sandboxed_script, UNASKED,    AgentRunsIt,     "left to the agent"),
        (Repository,  script,           UNASKED,    Wrapped,         "contained, Ceiling"),
    ]
};

fn hook(source: In, trusted: bool, event: EventKind, entry: Value) -> Option<Arc<Hook>> {
    let scope = [Scope::Project, Scope::User, Scope::Managed][source as usize];
    let source = Source {
        untrusted: scope == Scope::Project && !trusted,
        ..Source::new(scope, "/p/hooks.json".into())
    };
    let anchors = Anchors { source: "/p".into(), home: None };
    session_hook("id".into(), (event, ""), (entry, false), source, &anchors).ok().map(Arc::new)
}

fn code(digest: &str, from_project: bool) -> Code {
    Code { pins: [("/p/a".into(), digest.into())].into(), from_project, ..Code::default() }
}

fn approval(hook: &Arc<Hook>, word: Word) -> Option<Approval> {
    let added = match word {
        Word::Nothing | Word::Unreadable => return None,
        Word::Plain => None,
        Word::Jailed => Some(Request::jail()),
        Word::Sandboxed => Some(Capabilities { env: vec!["ADDED".into()], ..Capabilities::default() }.into()),
    };
    let (gives_exec, code) = (added.is_none(), code("approved", true));
    let only_added = matches!(word, Word::Jailed);
    Some(
        Amendment { hook: hook.clone(), code, named_code: Vec::new(), added, gives_exec, only_added }
            .after(None),
    )
}

fn summary(ruling: &Ruling) -> String {
    match ruling {
        Ruling::Skip(Skip::Disabled(_), _) => "skipped: disabled".into(),
        Ruling::Skip(Skip::WrongKind, _) => "skipped: wrong kind".into(),
        Ruling::Skip(Skip::UnlistedUrl, _) => "skipped: unlisted".into(),
        Ruling::Skip(Skip::Unapproved(_), _) => "skipped: unapproved".into(),
        Ruling::Skip(Skip::Forbidden(_), _) => "skipped: forbidden".into(),
        Ruling::LeftToAgent => "left to the agent".into(),
        Ruling::Native(authority) => format!("native, {authority:?}"),
        Ruling::Contained(Grant { authority, capabilities, pins, .. }, _) => {
            let mut has = Vec::from_iter(capabilities.env.iter().map(String::as_str));
            has.extend(capabilities.exec.iter().map(|pattern| pattern.program()));
            has.extend(capabilities.jail.then_some("jail"));
            has.extend(pins.as_ref().map(|_| "pinned"));
            format!("contained, {authority:?}: {}", has.join(", ")).trim_end_matches(": ").into()
        }
    }
}

#[test]
fn the_policy_is_this_table() {
    for &(source, entry, word, but, expected) in POLICY {
        let event = if but == But::OnSetup { EventKind::Setup } else { EventKind::PreToolUse };
        let hook = |entry| hook(source, but == But::ProjectTrusted, event, entry).unwrap();
        let (approval, mut now) = (approval(&hook(entry()), word), entry());
        if but == But::EntryChanged {
            now["timeout"] = 1.into();
        }
        let unreadable = ApprovalError::new("damaged");
        let facts = Facts {
            hook: &hook(now),
            switches: Switches {
                managed_bridge: false,
                project_is_trusted: but == But::ProjectTrusted,
                duty: if but == But::Wrapped { Duty::BesideWrappedClaude } else { Duty::BesideClaude },
                only_managed: (but == But::DisabledByUser).then_some("disableAllHooks"),
                all_disabled: but == But::DisabledByAdmin,
                auto_jail: but == But::AutoJail,
                no_native: matches!(but, But::NoNative | But::NoNativeAndCodeInProject).then_some("no"),
            },
            organisation: &Organisation::default(),
            variables: &BTreeMap::new(),
            is_disabled: but == But::SwitchedOff,
            by_agent: if matches!(but, But::AgentRunsIt | But::Wrapped) {
                ByAgent::UnlessWrapped
            } else {
                ByAgent::Never
            },
            url_is_unlisted: but == But::UrlUnlisted,
            approval: if matches!(word, Word::Unreadable) { Err(&unreadable) } else { Ok(approval.as_ref()) },
            code: &code(
                if but == But::CodeChanged { "changed" } else { "approved" },
                matches!(but, But::CodeInProject | But::NoNativeAndCodeInProject),
            ),
        };
        assert_eq!(summary(&decide(&facts)), expected, "{source:?}, {}, {word:?}, {but:?}", entry());
    }
}

/// Any entry that a repository can write. They are few, so that two are often the same.
fn any_entry() -> impl Strategy<Value = Value> {
    let kinds = vec![
        script(),
        sandboxed_script(),
        wasm(),
        pinned_wasm(),
        http(),
        json!({"type": "agent", "prompt": "?"}),
    ];
    let everything = json!({
        "read": ["/**"], "write": ["**"], "env": ["A"], "transcript": true, "net": ["https://a.test"],
        "exec": [["sh", "**"]], "effects": ["allow", "rewrite-input"], "jail": true,
    });
    let fields = vec![
        ("sandbox", json!(false)),
        ("sandbox", json!(true)),
        ("capabilities", everything),
        ("limits", json!({"memoryMb": 4096, "files": 1, "requests": 17})),
        ("timeout", json!(600)),
        ("sha256", json!("0".repeat(64))),
        ("async", json!(true)),
        ("onFailure", json!("block")),
        ("trusted", json!(true)),
    ];
    (prop::sample::select(kinds), prop::sample::subsequence(fields, 0..3)).prop_map(|(mut entry, fields)| {
        fields.into_iter().for_each(|(key, value)| entry[key] = value);
        entry
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4096, ..crate::seeded() })]

    /// It controls the entry, its event, its code, and which of its files holds it.
    #[test]
    fn nothing_that_a_repository_controls_raises_the_answer(
        approved in any_entry(),
        word in prop::sample::select(&[Word::Nothing, Word::Plain, Word::Sandboxed, Word::Jailed][..]),
        edited in prop::option::of(any_entry()),
        moved in prop::option::of(prop::sample::select(EventKind::ALL)),
        digest in prop::sample::select(&["approved", "changed", "cannot be pinned: no"][..]),
        [from_project, read_by_agent] in any::<[bool; 2]>(),
    ) {
        let then = hook(In::Repository, false, EventKind::PreToolUse, approved.clone()).unwrap();
        let now = hook(In::Repository, false, moved.unwrap_or(EventKind::PreToolUse), edited.unwrap_or(approved)).unwrap();
        let (approval, code) = (approval(&then, word), code(digest, from_project));
        let switches = Switches { duty: Duty::BesideWrappedClaude, ..Switches::default() };
        let by_agent = if read_by_agent { ByAgent::UnlessWrapped } else { ByAgent::Never };
        let (organisation, variables, found) = (&Organisation::default(), &BTreeMap::new(), Ok(approval.as_ref()));
        let facts = Facts { hook: &now, switches, organisation, variables, by_agent, url_is_unlisted: false, is_disabled: false, approval: found, code: &code };
        let is_as_approved = approval.is_some() && digest == "approved" && (&now.definition, &now.event) == (&then.definition, &then.event);

        match (decide(&facts), word) {
            (Ruling::Skip(..), _) => {}
            (Ruling::Native(authority), Word::Plain) if is_as_approved => prop_assert_eq!(authority, Authority::Approval),
            (Ruling::Contained(grant, _), Word::Jailed) if is_as_approved => {
                prop_assert!(grant.is_under_ceiling());
                prop_assert_eq!(Capabilities { read: Vec::new(), ..grant.capabilities }, Request::jail().capabilities);
            }
            (Ruling::Contained(grant, _), _) if is_as_approved => {
                prop_assert_eq!(grant.authority, Authority::Approval);
                prop_assert!(matches!(word, Word::Plain) || grant.capabilities.exec.is_empty());
            }
            (Ruling::Contained(grant, _), _) => {
                prop_assert!(grant.is_under_ceiling() && grant.timeout <= Duration::from_secs(10));
                prop_assert_eq!(Capabilities { read: Vec::new(), ..grant.capabilities }, Capabilities::default());
                prop_assert!(Limit::ALL.iter().all(|limit| grant.limits.get(*limit) <= Limits::default().get(*limit)));
            }
            (raised, _) => prop_assert!(false, "{raised:?}"),
        }
    }
}
