//! Grants that the user gives a script hook whose entry they do not edit.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Capabilities, RequestedLimits};
use crate::config::Hook;

/// The `capabilities` and `limits` of a hook's entry, written the same way.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Allowance {
    pub capabilities: Capabilities,
    pub limits: RequestedLimits,
}

impl Allowance {
    /// What `hook` asks for itself, together with `added`.
    pub fn new(hook: &Hook, added: Option<&Value>) -> Result<Self, String> {
        let mut all = json!({});
        for key in ["capabilities", "limits"] {
            if let Some(own) = hook.definition.get(key).filter(|own| !own.is_null()) {
                all[key] = own.clone();
            }
        }
        added.into_iter().for_each(|added| unite(&mut all, added));
        serde_path_to_error::deserialize(all).map_err(|error| error.to_string())
    }
}

/// Adds `more` to `grants`: lists grow, and a number or a flag is replaced.
pub(crate) fn unite(grants: &mut Value, more: &Value) {
    match (grants, more) {
        (Value::Object(grants), Value::Object(more)) => {
            more.iter().for_each(|(key, more)| unite(grants.entry(key).or_insert(Value::Null), more));
        }
        (Value::Array(grants), Value::Array(more)) => {
            for item in more {
                if !grants.contains(item) {
                    grants.push(item.clone());
                }
            }
        }
        (grants, more) => *grants = more.clone(),
    }
}
