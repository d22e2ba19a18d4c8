//! Who may touch what, and who may say what. Plain types that know nothing of Wasmtime.

mod allowance;
mod capabilities;
mod ceiling;
mod effects;
mod exec;
mod files;
mod grant;
mod limits;
mod lists;
mod net;
mod redact;
mod variables;

pub(crate) use allowance::{Allowance, unite};
pub(crate) use capabilities::Capabilities;
pub(crate) use ceiling::open_named_by;
pub(crate) use effects::Effect;
pub(crate) use exec::ProgramPattern;
pub(crate) use files::{Denial, FileRules, PathGlob};
pub use grant::Trust;
pub(crate) use grant::{Grant, Standing, beyond_ceiling};
pub(crate) use limits::{Limits, RequestedLimits};
pub(crate) use lists::is_secret;
pub(crate) use net::Origin;
#[cfg(feature = "net")]
pub(crate) use net::may_resolve_to;
pub(crate) use redact::for_untrusted;
pub(crate) use variables::{FIXED_VARIABLES, is_withheld};
