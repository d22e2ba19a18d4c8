//! Approvals by content, as a policy holds them. One is for any project that has the same entry, in the
//! same file, with the same code. Nothing in it says where a project came from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Approval, ApprovalError, Code};
use crate::places::Places;

/// All that a policy approves, with its paths in one repository.
#[derive(Debug, Default)]
pub(super) struct Shipped {
    pub hooks: Vec<Approval>,
    /// For each id, the digests of its approved contents.
    pub extras: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Extra {
    extra: String,
    digests: Vec<String>,
    /// For people who read the policy.
    #[serde(default, rename = "content")]
    _content: serde::de::IgnoredAny,
}

impl Shipped {
    pub fn read(places: &Places) -> Result<Self, ApprovalError> {
        let (organisation, mut shipped) = (places.organisation(), Self::default());
        if let Some(problem) = organisation.problem() {
            return Err(ApprovalError::new(&problem));
        }
        for (index, item) in organisation.approvals.iter().enumerate() {
            shipped.add(item, places.supplier()).map_err(|error| {
                ApprovalError::new(&format!(
                    "the policy's `approvals[{index}]` cannot be read ({error}), so no approval counts"
                ))
            })?;
        }
        Ok(shipped)
    }

    fn add(&mut self, item: &Value, places: &Places) -> serde_json::Result<()> {
        if item.get("extra").is_some() {
            let Extra { extra, digests, .. } = Extra::deserialize(item)?;
            self.extras.entry(extra).or_default().extend(digests);
            return Ok(());
        }
        let in_repository = |path: &Path| match path.strip_prefix("~").ok().zip(places.home.as_ref()) {
            Some((rest, home)) => home.join(rest),
            None => places.root().join(path),
        };
        self.hooks.push(Approval::deserialize(item)?.moved(in_repository));
        Ok(())
    }
}

/// An approval that holds for this `code`, as an item of a policy's `approvals`.
pub(super) fn of_hook(approval: &Approval, code: Code, places: &Places) -> Value {
    let portable = |path: &Path| {
        let in_home = || Some(Path::new("~").join(path.strip_prefix(places.home.as_ref()?).ok()?));
        path.strip_prefix(places.root())
            .map(PathBuf::from)
            .ok()
            .or_else(in_home)
            .unwrap_or_else(|| path.to_owned())
    };
    let beside = if approval.is_native() { code.beside } else { Default::default() };
    let mut item = json!(Approval { code: code.pins, beside, ..approval.clone() }.moved(portable));
    item.as_object_mut().map(|members| members.shift_remove("given"));
    item
}

/// Likewise, for the approved parts of an extra.
pub fn of_extra(id: &str, content: &Value, digests: &[String]) -> Value {
    json!({"extra": id, "content": content, "digests": digests})
}
