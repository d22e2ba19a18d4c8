//! A typed guest, written against the WIT alone. It prints the event that it was
//! given, and returns the actions that its `config` lists.

#![cfg(target_family = "wasm")]
#![expect(unsafe_code, reason = "the generated bindings")]

use hookcell::hook::actions::Action;
use hookcell::hook::events::{Context, Event};
use hookcell::hook::{config, raw_event, user};

wit_bindgen::generate!({
    path: "../../wit",
    world: "hook",
    additional_derives: [serde::Serialize, serde::Deserialize],
});

struct Mirror;
export!(Mirror);

impl exports::hookcell::hook::handler::Guest for Mirror {
    fn handle(context: Context, event: Event) -> Vec<Action> {
        match std::env::args().nth(1).as_deref() {
            Some("print") => print!("{}", serde_json::json!({"context": context, "event": event})),
            Some("raw") => print!("{}", raw_event::get()),
            Some("ask") => print!(
                "{:?}",
                user::ask("go on?", &["yes".into(), "no".into()]).map_err(|error| error.name())
            ),
            Some("panic") => panic!("on purpose"),
            Some(bytes) => return vec![Action::SystemMessage("x".repeat(bytes.parse().unwrap()))],
            None => {}
        }
        std::io::Write::flush(&mut std::io::stdout()).unwrap();
        config::get().map(|actions| serde_json::from_str(&actions).unwrap()).unwrap_or_default()
    }
}
