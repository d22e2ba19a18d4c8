//! What a sandboxed hook asks for.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Effect;

/// What the hook may touch and say. It gets nothing that is not listed.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Capabilities {
    /// The answers that it may give beyond refusing and informing.
    pub effects: Vec<Effect>,
}
