//! The part of hookcell that enforces a [grant](hookcell_core::grant::Grant). It knows no settings,
//! scopes or approvals: it is given a [`Cell`] and an event, and returns a [run](hookcell_core::run::Run).
//!
//! Programs depend on `hookcell`, which exports the stable parts. All else here may change.
//!
//! Each module uses only those above it in this list:
//!
//! | Module | Job |
//! |---|---|
//! | `os` | All that differs between operating systems, but for the jail |
//! | [`process`], `net` | Child processes and HTTP clients, which native hooks use too |
//! | `refusals` | What a guest was refused in one call |
//! | [`interpreter`] | Which interpreter stands in for a program |
//! | `view` | What a guest sees of the files: rules, layer and quota |
//! | `jail` | Native programs under the operating system's confinement |
//! | `programs` | What a guest's programs get: git, tools in the jail, or an `exec` grant |
//! | `wasm` | Compiling and running guests. No other module names Wasmtime |

#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "the jail has a keeper only on Linux"))]

pub mod interpreter;
mod jail;
#[cfg(feature = "net")]
pub mod net;
mod os;
mod packaged;
pub mod process;
mod programs;
mod refusals;
mod view;
mod wasm;

pub use self::jail::try_jail;
pub use self::os::peak_memory;
pub use self::packaged::folder_beside;
pub use self::programs::Programs;
pub use self::view::{Commit, FileRules, Folders, PRIVATE_FOLDERS, merge_layers};
pub use self::wasm::{
    Ask, Budget, Call, Cell, Code, Guest, GuestKind, InspectError, Inspection, Lane, Launch, Options,
    Program, Sandbox, Shelf, append_custom_section, compiler_main, custom_section, exports, show_progress,
};
