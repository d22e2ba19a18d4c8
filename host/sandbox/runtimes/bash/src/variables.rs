//! Finds the environment variables that code expects, by scanning its text.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::system::{self, Need};

const SET_BY_SHELL: &[&str] = &[
    "EPOCHREALTIME",
    "EPOCHSECONDS",
    "EUID",
    "HOSTNAME",
    "IFS",
    "OLDPWD",
    "OSTYPE",
    "PPID",
    "PWD",
    "RANDOM",
    "SECONDS",
    "SHLVL",
    "UID",
];

/// Names that are inherited, assigned by code seen so far, or already reported.
static KNOWN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Notes the environment that the shell starts with.
pub fn inherit(env: &[(String, String)]) {
    KNOWN.lock().unwrap().extend(env.iter().map(|(name, _)| name.clone()));
}

/// Reports each upper-case variable that `code` expands and nothing sets.
pub fn report_missing(code: &str) {
    let mut known = KNOWN.lock().unwrap();
    let mut expanded = BTreeSet::new();
    for line in code.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let mentions: Vec<_> = mentions(line).collect();
        for &(name, mention) in &mentions {
            match mention {
                Mention::Expanded => _ = expanded.insert(name),
                // `NAME=${NAME:-default}` reads the environment, so it does not count.
                Mention::Assigned if mentions.contains(&(name, Mention::Expanded)) => {}
                Mention::Assigned => _ = known.insert(name.into()),
            }
        }
    }
    for name in expanded {
        if !SET_BY_SHELL.contains(&name) && !name.starts_with("BASH") && known.insert(name.into()) {
            system::lacks(&Need::Variable(name.into()));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mention {
    Expanded,
    Assigned,
}

fn mentions(line: &str) -> impl Iterator<Item = (&str, Mention)> {
    let mut offset = 0;
    line.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').filter_map(move |word| {
        let (start, end) = (offset, offset + word.len());
        offset = end + 1;
        if !word.first()?.is_ascii_uppercase() || word.iter().any(u8::is_ascii_lowercase) {
            return None;
        }
        let (before, name, after) = (&line[..start], &line[start..end], &line[end..]);
        if ["$", "${", "${#"].iter().any(|sigil| before.ends_with(sigil)) {
            Some((name, Mention::Expanded))
        } else {
            let assigned = after.starts_with('=') || before.ends_with("for ") || before.contains("read -");
            assigned.then_some((name, Mention::Assigned))
        }
    })
}
