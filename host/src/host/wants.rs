//! What a review offers a hook: what it was really refused, and then what its entry and its text suggest.

use hookcell_core::config::Hook;
use hookcell_core::grant::{Capabilities, Remedy, Request, variables};
use hookcell_core::places::Places;
use hookcell_core::trust::wants::{self, Want};
use hookcell_core::trust::{Approval, Ruling};

use crate::predict::Needs;

/// `ruling` is how it runs now, and `lapsed` an approval that no longer holds.
pub(super) fn of(
    hook: &Hook,
    ruling: &Ruling,
    lapsed: Option<&Approval>,
    needs: Option<&Needs>,
    places: &Places,
) -> Vec<Want> {
    let Some(grant) = ruling.grant() else {
        let reason = format!("a `{}` hook cannot be contained", hook.handler.kind());
        return ruling.unapproved().map(|_| Want::each(&Remedy::Native, &reason)).unwrap_or_default();
    };
    let mut found = places.data.as_ref().map(|data| wants::recall(data, hook)).unwrap_or_default();
    let mut suggest =
        |request: Request, reason: &str| found.extend(Want::each(&Remedy::Grant(Box::new(request)), reason));

    let mut asked = hook.handler.request();
    asked.capabilities.read.retain(|glob| glob.exceeds_ceiling() && !glob.is_secret());
    asked.capabilities.exec.retain(|pattern| !pattern.is_git_read());
    suggest(asked, "its entry asks for that");
    suggest(lapsed.and_then(Approval::added).unwrap_or_default(), "it had that before it changed");
    if let Some(needs) = needs {
        let list = |what: &std::collections::BTreeSet<String>| {
            Vec::from_iter(what.iter().take(4).map(String::as_str)).join(", ")
        };
        if !needs.jailed.is_empty() {
            suggest(Request::jail(), &format!("its text suggests {}", list(&needs.jailed)));
        }
        let mut guessed: Capabilities = needs.capabilities.clone();
        guessed.env.retain(|name| !variables::is_secret(name));
        guessed.net.clone_from(&needs.origins);
        guessed.write.clone_from(&needs.logs);
        suggest(guessed.into(), "its text suggests that");
        if !needs.native.is_empty() {
            found.extend(Want::each(&Remedy::Native, &format!("its text suggests {}", list(&needs.native))));
        }
    }

    let mut wants = Vec::<Want>::new();
    for want in found {
        if !want.is_met_by(grant)
            && !places.organisation().rules_out(&want.remedy)
            && wants.iter().all(|known| known.remedy != want.remedy)
        {
            wants.push(want);
        }
    }
    wants
}
