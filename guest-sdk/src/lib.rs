//! Write hookcell hooks in Rust.
//!
//! A hook is one function, in a `cdylib` crate built for `wasm32-wasip2`:
//!
//! ```
//! use hookcell_sdk::{Context, Event, Response, Tool};
//!
//! hookcell_sdk::hook!(guard);
//!
//! fn guard(_: &Context, event: &Event) -> Response {
//!     match event.tool() {
//!         Some(Tool::Write(write)) if write.file_path.ends_with(".lock") => Response::deny("generated file"),
//!         _ => Response::pass(),
//!     }
//! }
//!
//! // It is an ordinary function, so `cargo test` needs no WebAssembly.
//! use hookcell_sdk::{json, testing};
//! let event = testing::pre_tool_use("Write", json!({"file_path": "/p/Cargo.lock", "content": ""}));
//! assert_eq!(guard(&testing::context(), &event).denial(), Some("generated file"));
//! ```

#![deny(missing_docs)]

mod host;
pub mod http;
mod response;
pub mod testing;
pub mod tool;

pub use serde_json::{Value, json};

pub use self::bindings::hookcell::hook::actions::{Action, ElicitationAnswer};
pub use self::bindings::hookcell::hook::events;
pub use self::bindings::hookcell::hook::programs::{Error as RunError, Output};
pub use self::bindings::hookcell::hook::user::Error as AskError;
pub use self::events::{Context, Event};
pub use self::host::{ask_user, config, project_dir, raw_event, run, state_dir};
pub use self::response::Response;
pub use self::tool::Tool;

/// Generated from `wit/`, and public only for the sake of [`hook!`].
#[doc(hidden)]
#[allow(missing_docs)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit",
        world: "hook",
        additional_derives: [PartialEq],
        pub_export_macro: true,
        default_bindings_module: "hookcell_sdk::bindings",
    });
}

/// Makes a `fn(&Context, &Event) -> Response` the component's hook.
#[macro_export]
macro_rules! hook {
    ($handler:path) => {
        const _: () = {
            struct Exported;

            impl $crate::bindings::exports::hookcell::hook::handler::Guest for Exported {
                fn handle(context: $crate::Context, event: $crate::Event) -> ::std::vec::Vec<$crate::Action> {
                    let response: $crate::Response = $handler(&context, &event);
                    response.into()
                }
            }

            // Natively nothing is exported, and the handler would count as dead code.
            let _ = <Exported as $crate::bindings::exports::hookcell::hook::handler::Guest>::handle;
            #[cfg(target_family = "wasm")]
    $crate::bindings::export!(Exported with_types_in $crate::bindings);
        };
    };
}
