//! Whether a hook that needs an approval has one.

use crate::approval::{Approval, Pins};
use crate::config::{Config, Hook};
use crate::text;

/// The approval that holds or, if one has lapsed, why. `code` is called only if there
/// is an approval to compare it with.
pub(super) fn by_approval<'a>(
    hook: &Hook,
    config: &'a Config,
    code: impl FnOnce(&Approval) -> Pins,
) -> Result<&'a Approval, Option<String>> {
    let approvals = config.approvals.approvals().map_err(|error| Some(error.to_string()))?;
    let approval = Approval::nearest(approvals, hook, &config.hooks).ok_or(None)?;
    // Code is read only for a hook that the user has seen as it is written.
    let code = if approval.defines(hook) { code(approval) } else { approval.code.clone() };
    match approval.changes(&Approval::new(hook, code)).first() {
        None => Ok(approval),
        Some(change) => {
            Err(Some(format!("it has changed since it was approved ({})", text::excerpt(change, 300))))
        }
    }
}
