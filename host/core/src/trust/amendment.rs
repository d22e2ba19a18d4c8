//! One act of approving. It is worked out once for the review, and again under the store's
//! lock, so that it adds to what is there then and brings back nothing that was revoked.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::approval::{Given, digests_of_variables};
use super::{Approval, Code, beyond_ceiling};
use crate::audit;
use crate::config::Hook;
use crate::grant::Request;

#[derive(Clone, Debug)]
pub struct Amendment {
    pub hook: Arc<Hook>,
    /// Exactly what was reviewed, so that a change since is not approved with it.
    pub code: Code,
    /// The files that the user named as its code.
    pub named_code: Vec<PathBuf>,
    /// What it gets beyond its entry, if that keeps it in the sandbox. `None` gives the entry what it says.
    pub added: Option<Request>,
    /// Whether the user's word covers the programs in the entry's own `exec`.
    pub gives_exec: bool,
    /// Whether it covers only what is `added`, and not what the entry asks for.
    pub only_added: bool,
}

impl Amendment {
    /// The `record` of a hook's versions, with this one at its head.
    pub(super) fn heading(&self, record: Option<&Approval>, borrowed: &[Approval]) -> Approval {
        let versions = record.into_iter().chain(borrowed).flat_map(Approval::versions);
        let mut newest = self.after(Approval::best(versions, &self.hook, &self.code));
        let is_replaced = |version: &&Approval| {
            version.defines(&self.hook) && version.changes(&self.hook, &self.code).is_empty()
        };
        for version in record.into_iter().flat_map(Approval::versions).filter(|version| !is_replaced(version))
        {
            let mut version = Approval { earlier: Vec::new(), ..version.clone() };
            // Putting a hook back in the sandbox holds on every branch.
            if version.is_native() && !newest.is_native() {
                (version.sandbox, version.only_added, version.withholds_exec) =
                    (newest.sandbox.clone(), newest.only_added, true);
            }
            newest.earlier.push(version);
        }
        newest
    }

    /// The version that follows `earlier`. Another hook in its place inherits nothing.
    pub fn after(&self, earlier: Option<&Approval>) -> Approval {
        let hook = &self.hook;
        // A word that names its grants hands none of the earlier ones on to other code.
        let earlier = earlier
            .filter(|earlier| earlier.defines(hook) && (!self.only_added || self.has_code_of(earlier)));
        let adds_nothing = || self.gives_exec && beyond_ceiling(&hook.handler.request(), None).is_empty();
        let only_added = match earlier.filter(|earlier| !earlier.is_native()) {
            Some(earlier) => {
                earlier.only_added && self.added.is_some() && (self.only_added || adds_nothing())
            }
            None => self.only_added,
        };
        // Only a plain approval hands native programs on to other code.
        let keeps_exec = self.gives_exec || earlier.is_some_and(|earlier| self.has_code_of(earlier));
        let sandbox = self.added.as_ref().map(|added| {
            let mut request = earlier.and_then(Approval::added).unwrap_or_default();
            request.capabilities.exec.retain(|_| keeps_exec);
            request.add(added);
            json!(request)
        });
        let gives_exec =
            self.gives_exec || (keeps_exec && earlier.is_some_and(|earlier| !earlier.withholds_exec));
        let asks_exec = !hook.handler.request().capabilities.exec.is_empty();

        let (mut code, mut named_code) = (self.code.pins.clone(), self.named_code.clone());
        if let Some(earlier) =
            earlier.filter(|earlier| earlier.named_code.iter().any(|path| !named_code.contains(path)))
        {
            // Another approval named more code since this one was reviewed.
            code = earlier.code.clone().into_iter().chain(code).collect();
            named_code.extend(earlier.named_code.iter().cloned());
        }
        named_code.sort();
        named_code.dedup();
        Approval {
            id: hook.id.clone(),
            file: hook.source.path.clone(),
            event: hook.event.clone(),
            matcher: hook.matcher.pattern().to_owned(),
            definition: hook.definition.clone(),
            code,
            named_code,
            withholds_exec: asks_exec && !gives_exec,
            only_added,
            variables: Some(digests_of_variables(hook)),
            earlier: Vec::new(),
            beside: if sandbox.is_none() { self.code.beside.clone() } else { Default::default() },
            sandbox,
            given: Given::AtMs(audit::now_ms()),
        }
    }

    /// Whether the code is what `earlier` was for, but for files that the user has named meanwhile.
    fn has_code_of(&self, earlier: &Approval) -> bool {
        let pins = &self.code.pins;
        let agree = pins.iter().all(|(path, pin)| earlier.code.get(path).is_none_or(|known| known == pin));
        agree && (pins.keys().eq(earlier.code.keys()) || self.named_code != earlier.named_code)
    }
}
