//! The typed contract, `hookcell:hook@0.1.0`. Values convert here, once, so that
//! nothing else in the host depends on the contract's version.

mod actions;
mod events;

pub(super) use self::actions::lift;
pub(super) use self::events::lower;
use self::hookcell::hook as wit;
use super::Program;
use super::state::ComponentState;
use crate::programs::{Errand, NotRun, Output};
use hookcell_core::grant::{Effect, Refusal, Refused};

wasmtime::component::bindgen!({
    path: "wit",
    world: "hook",
    imports: { "hookcell:hook/user.ask": async, "hookcell:hook/programs.run": async },
    exports: { default: async },
});

impl wit::events::Host for ComponentState {}

impl wit::actions::Host for ComponentState {}

impl wit::config::Host for ComponentState {
    fn get(&mut self) -> Option<String> {
        let Program::Wasm { config, .. } = &self.cell.program else { return None };
        config.clone()
    }
}

impl wit::raw_event::Host for ComponentState {
    fn get(&mut self) -> String {
        self.event.json().to_owned()
    }
}

impl wit::user::Host for ComponentState {
    async fn ask(&mut self, message: String, options: Vec<String>) -> Result<String, wit::user::Error> {
        if !self.cell.grant.capabilities.effects.contains(&Effect::AskUser) {
            let refusal = Refusal::of(Refused::Effect(Effect::AskUser));
            self.refusals.add(refusal.unless_granted(|wanted| wanted.effects.push(Effect::AskUser)));
            return Err(wit::user::Error::Denied);
        }
        let ask = self.cell.ask.as_ref().ok_or(wit::user::Error::Unavailable)?;
        ask(&self.event, &message, &options).await.ok_or(wit::user::Error::Dismissed)
    }
}

impl wit::programs::Host for ComponentState {
    async fn run(
        &mut self,
        argv: Vec<String>,
        stdin: Vec<u8>,
    ) -> Result<wit::programs::Output, wit::programs::Error> {
        let (env, cwd) = (self.cell.env.clone(), self.cell.files.project().to_owned());
        match self.run_program(Errand { argv, env, cwd, stdin: stdin.into(), is_script: false }).await {
            Ok(Output { code, stdout, stderr }) => {
                Ok(wit::programs::Output { exit_code: code, stdout, stderr })
            }
            Err(NotRun::Denied) => Err(wit::programs::Error::Denied),
            Err(NotRun::NotFound) => Err(wit::programs::Error::NotFound),
            Err(NotRun::Failed) => Err(wit::programs::Error::Failed),
        }
    }
}
