//! What the organisation's policy keeps anyone from approving.

use super::{Approval, Ruling};
use crate::grant::{Authority, Remedy};
use crate::organisation::Organisation;
use crate::run::Run;

impl Organisation {
    /// Whether no approval of a repository's hook could bring this about.
    pub fn rules_out(&self, remedy: &Remedy) -> bool {
        match remedy {
            Remedy::Native => self.forbids_native,
            Remedy::Grant(request) => {
                let asked = &request.capabilities;
                (self.forbids_native && !asked.exec.is_empty())
                    || asked.net.iter().any(|origin| !self.allows_origin(origin.as_str()))
            }
            Remedy::Pin(_) | Remedy::Approval => false,
        }
    }

    /// Why nobody may give this approval, if so.
    pub fn ruling_out(&self, approval: &Approval) -> Option<String> {
        // The jail serves these.
        let mut given = approval.request_then().capabilities;
        given.exec.retain(|pattern| approval.sandbox.is_none() || !pattern.is_git_read());
        if let Some(why) = self.no_native().filter(|_| approval.is_native() || !given.exec.is_empty()) {
            return Some(format!("{why}; keep it in the sandbox with `--jailed` or `--sandboxed`"));
        }
        let origin = given.net.iter().find(|origin| !self.allows_origin(origin.as_str()))?;
        Some(format!("your organisation's policy does not list the origin {}", origin.as_str()))
    }

    /// Takes out of a run each remedy that would be of no use, and names the policy in its place.
    pub fn strike_remedies(&self, run: &mut Run, ruling: &Ruling) {
        if ruling.authority() == Authority::Managed {
            return;
        }
        run.remedy.take_if(|remedy| self.rules_out(remedy));
        for refusal in &mut run.refusals {
            if refusal.remedy.take_if(|remedy| self.rules_out(remedy)).is_some() {
                *refusal = refusal.clone().which("your organisation's policy does not allow");
            }
        }
    }
}
