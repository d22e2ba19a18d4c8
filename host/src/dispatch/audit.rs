//! What the audit log is told of an event.

use hookcell_core::audit::{AuditEntry, Log, Provenance};
use hookcell_core::config::Body;
use hookcell_core::grant::Pins;
use hookcell_core::outcome::HookReport;
use hookcell_core::protocol::{Decision, Event};
use hookcell_core::run::Run;
use hookcell_core::trust::Ruling;
use hookcell_core::trust::code::Search;
use hookcell_core::{MAX_CODE_BYTES, digest, files};
use hookcell_sandbox::Program;

use super::Dispatcher;
use crate::runner::{Job, Ready};

impl Dispatcher {
    /// A policy that says how the log is kept also has it kept.
    fn is_audited(&self) -> bool {
        self.audited || self.services.places.organisation().audit.is_some()
    }

    /// Returns a warning if that fails.
    pub(super) fn audit(
        &self,
        event: &Event,
        decision: Decision,
        halted: bool,
        hooks: &[HookReport],
    ) -> Option<String> {
        if (hooks.is_empty() && decision == Decision::None) || !self.is_audited() {
            return None;
        }
        let (places, hooks) = (&self.services.places, hooks.iter().map(HookReport::audited).collect());
        let mut entry = AuditEntry::of_event(&places.project, event, decision, hooks);
        (entry.agent, entry.halted) = (self.services.embedder.agent.clone(), halted);
        Some(format!("cannot write the audit log: {}", Log::of(places).record(entry).err()?))
    }

    /// What the log will say of the code of a hook that is about to run, if there is a log.
    pub(super) fn code_of(&self, job: &Job, ready: Option<&Ready>) -> Option<Pins> {
        let (hook, places) = (job.hook(), &job.services.places);
        self.is_audited().then(|| match (ready, &hook.handler.body) {
            (Some(Ready::Contained(cell)), Body::Wasm(wasm))
                if let Program::Wasm { guest, .. } = &cell.program =>
            {
                [(wasm.component.clone(), guest.sha256().to_owned())].into()
            }
            // What a native command goes on to load cannot be seen.
            (Some(Ready::Native(_)), Body::Command(_)) => {
                let search = Search { cwd: &job.real_cwd(), places, ..Search::from_project(hook, places) };
                let pin = |path: std::path::PathBuf| {
                    let bytes = files::read_ambient(&path, MAX_CODE_BYTES).ok()?;
                    Some((path.display().to_string(), digest::sha256(bytes)))
                };
                search.started().into_iter().filter_map(pin).collect()
            }
            _ => Pins::new(),
        })
    }
}

/// `code` is from [`Dispatcher::code_of`]. A script's is known only once it has run.
pub(super) fn provenance(
    job: &Job,
    ruling: &Ruling,
    code: Option<Pins>,
    run: &mut Run,
) -> Option<Box<Provenance>> {
    let mut code = code?;
    code.append(&mut run.loaded);
    let hook = job.hook();
    let entry = serde_json::json!([hook.event, hook.matcher.pattern(), hook.definition]);
    Some(Provenance::new(entry, code, ruling.authority()).into())
}
