//! The typed contract, `hookcell:hook@0.1.0`. Values convert here, once, so that
//! nothing else in the host depends on the contract's version.

mod actions;
mod events;

pub(super) use self::actions::lift;
pub(super) use self::events::lower;
use self::hookcell::hook as wit;
use super::state::ComponentState;

wasmtime::component::bindgen!({
    path: "../wit",
    world: "hook",
    exports: { default: async },
});

impl wit::events::Host for ComponentState {}

impl wit::actions::Host for ComponentState {}

impl wit::config::Host for ComponentState {
    fn get(&mut self) -> Option<String> {
        self.config.as_deref().map(str::to_owned)
    }
}

impl wit::raw_event::Host for ComponentState {
    fn get(&mut self) -> String {
        self.event.json().to_owned()
    }
}
