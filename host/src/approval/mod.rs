//! What the user has approved: one hook at a time, bound to the project's real path,
//! the hook's definition and the bytes of its code.

mod code;
mod store;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::code::{outside_scripts, pins, scripts, texts};
pub use self::store::ApprovalError;
pub(crate) use self::store::Store;
use crate::config::{Hook, Places};

/// The SHA-256 of each file of a hook's code, by path.
pub(crate) type Pins = BTreeMap<String, String>;

/// Stands in place of the digest of a file that could not be hashed, before the reason.
const UNPINNED: &str = "cannot be pinned: ";

/// One approved hook, as it was when it was approved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Approval {
    /// The hook's id at the time. An approval outlasts a change of position.
    pub id: String,
    /// The file that holds the hook.
    pub file: PathBuf,
    /// The name of its event.
    pub event: String,
    /// Its group's matcher.
    pub matcher: String,
    /// Its entry, as written.
    pub definition: Value,
    /// The SHA-256 of each file of its code, by path.
    pub code: BTreeMap<String, String>,
    /// For a `command` hook that stays in the sandbox, the `capabilities` and `limits` that
    /// it gets beyond those in its entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Value>,
    /// Files that the user named as its code, beyond those that its text shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub named_code: Vec<PathBuf>,
}

impl Approval {
    pub(crate) fn new(hook: &Hook, code: Pins) -> Self {
        Self {
            id: hook.id.clone(),
            file: hook.source.path.clone(),
            event: hook.event.clone(),
            matcher: hook.matcher.pattern().to_owned(),
            definition: hook.definition.clone(),
            code,
            sandbox: None,
            named_code: Vec::new(),
        }
    }

    /// The digests that this approval's files have now.
    pub(crate) fn pins_now(&self, hook: &Hook, cwd: &Path, places: &Places) -> Pins {
        pins(hook, cwd, places, self.named_code.clone())
    }

    /// Why some of the code is not pinned, if so. Such a hook cannot be approved.
    pub(crate) fn gap(&self) -> Option<String> {
        self.code
            .iter()
            .find(|(_, digest)| digest.starts_with(UNPINNED))
            .map(|(path, why)| format!("{path} {why}"))
    }

    /// Whether this is for the hook as it is now written, whatever its code.
    pub(crate) fn defines(&self, hook: &Hook) -> bool {
        self.file == hook.source.path
            && self.event == hook.event
            && self.matcher == hook.matcher.pattern()
            && self.definition == hook.definition
    }

    /// The approval that is for `hook`, or else the one that was for the hook in its place.
    pub(crate) fn nearest<'a>(
        approvals: &'a [Self],
        hook: &Hook,
        others: &[std::sync::Arc<Hook>],
    ) -> Option<&'a Self> {
        let orphaned =
            |approval: &&Self| approval.id == hook.id && !others.iter().any(|other| approval.defines(other));
        approvals.iter().find(|approval| approval.defines(hook)).or_else(|| approvals.iter().find(orphaned))
    }

    /// How `now` differs, in words. With no difference, the approval holds.
    pub(crate) fn changes(&self, now: &Self) -> Vec<String> {
        let fields = |approval: &Self| {
            let mut fields: BTreeMap<_, _> = approval
                .definition
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, value)| (format!("`{key}`"), value.clone()))
                .collect();
            let place = [
                ("the matcher", &*approval.matcher),
                ("the event", &approval.event),
                ("the file", &approval.file.to_string_lossy()),
            ];
            fields.extend(place.map(|(name, value)| (name.to_owned(), value.into())));
            fields
        };
        let show = |value: Option<&Value>| value.map_or("not set".to_owned(), Value::to_string);
        let fields = differences(&fields(self), &fields(now), |key, before, after| {
            format!("{key} was {}, and is now {}", show(before), show(after))
        });
        let code = differences(&self.code, &now.code, |path, before, after| match (before, after) {
            (None, _) => format!("the code in {path} is new"),
            (_, None) => format!("the code in {path} is gone"),
            _ => format!("the code in {path} has changed"),
        });
        [fields, code].concat()
    }
}

fn differences<T: PartialEq>(
    before: &BTreeMap<String, T>,
    after: &BTreeMap<String, T>,
    say: impl Fn(&str, Option<&T>, Option<&T>) -> String,
) -> Vec<String> {
    let keys = before.keys().chain(after.keys().filter(|key| !before.contains_key(*key)));
    keys.filter(|key| before.get(*key) != after.get(*key))
        .map(|key| say(key, before.get(key), after.get(key)))
        .collect()
}
