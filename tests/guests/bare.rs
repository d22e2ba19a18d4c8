//! A hook with no SDK: the WIT and a few lines. It uses every import, so a built copy holds the whole contract.
#![allow(unsafe_code, reason = "the generated export is an `unsafe` function")]

wit_bindgen::generate!({ path: "../../wit", world: "hook" });

use exports::hookcell::hook::handler::{Action, Context, Event, Guest};
use hookcell::hook::{config, programs, raw_event, user};

struct Bare;

impl Guest for Bare {
    fn handle(context: Context, event: Event) -> Vec<Action> {
        let Event::PreToolUse(event) = event else { return Vec::new() };
        let ran = programs::run(&["true".to_owned()], &[]).is_ok();
        let (config, asked, whole) =
            (config::get(), user::ask("?", &[]).is_ok(), raw_event::get().ends_with('}'));
        vec![Action::Deny(format!(
            "{} {} {config:?} {ran} {asked} {whole}",
            context.session_id, event.call.tool_name
        ))]
    }
}

#[cfg(target_family = "wasm")]
export!(Bare);
#[cfg(not(target_family = "wasm"))]
const _: fn(Context, Event) -> Vec<Action> = Bare::handle;
