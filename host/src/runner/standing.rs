//! Whether a hook that needs an approval has one.

use crate::approval::{Approval, Pins};
use crate::config::{Config, Hook};
use crate::policy::Standing;
use crate::text;

/// `Approved`, or else `Untrusted` and, if an approval has lapsed, why. `code` is
/// called only if there is an approval to compare it with.
pub(super) fn by_approval(
    hook: &Hook,
    config: &Config,
    code: impl FnOnce() -> Pins,
) -> (Standing, Option<String>) {
    let approval = match config.approvals.approvals() {
        Ok(approvals) => Approval::nearest(approvals, hook, &config.hooks),
        Err(error) => return (Standing::Untrusted, Some(error.to_string())),
    };
    let Some(approval) = approval else { return (Standing::Untrusted, None) };
    // Code is read only for a hook that the user has seen as it is written.
    let code = if approval.defines(hook) { code() } else { approval.code.clone() };
    match approval.changes(&Approval::new(hook, code)).first() {
        None => (Standing::Approved, None),
        Some(change) => (
            Standing::Untrusted,
            Some(format!("it has changed since it was approved ({})", text::excerpt(change, 300))),
        ),
    }
}
