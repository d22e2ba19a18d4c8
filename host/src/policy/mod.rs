//! Who may touch what, and who may say what. Plain types that know nothing of Wasmtime.

mod capabilities;
mod ceiling;
mod effects;
mod gate;
mod limits;

pub(crate) use capabilities::Capabilities;
pub(crate) use ceiling::open_under_ceiling;
pub(crate) use effects::Effect;
pub use gate::Trust;
pub(crate) use gate::{Grant, Standing};
pub(crate) use limits::{Limits, RequestedLimits};
