//! How much a sandboxed hook may use.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::Deserialize;

const MIB: usize = 1 << 20;

/// Limits that differ from the defaults. An untrusted hook can only lower them.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct RequestedLimits {
    /// All linear memories together, in MiB. The default is 256.
    memory_mb: Option<NonZeroU32>,
    /// Each of stdout, stderr and a typed answer, in KiB. The default is 4096.
    output_kb: Option<NonZeroU32>,
    /// Streams, files and other resources open at once. The default is 256.
    handles: Option<NonZeroU32>,
    /// Its private folders, plus what one call adds to the project, in MiB. The default is 32.
    disk_mb: Option<NonZeroU32>,
    /// Files and folders, counted in the same way. The default is 1000.
    files: Option<NonZeroU32>,
    /// HTTP requests in one call, and programs in one call. The default is 16 of each.
    requests: Option<NonZeroU32>,
}

/// The limits in force for one hook. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Limits {
    pub memory: usize,
    pub output: usize,
    pub handles: usize,
    pub disk: usize,
    pub files: usize,
    pub requests: usize,
}

impl Limits {
    pub fn new(requested: Option<&RequestedLimits>, may_raise: bool) -> Self {
        let requested = requested.cloned().unwrap_or_default();
        let pick = |requested: Option<NonZeroU32>, default: usize| match requested
            .map(|value| value.get() as usize)
        {
            Some(value) if may_raise || value < default => value,
            _ => default,
        };
        Self {
            memory: pick(requested.memory_mb, 256).saturating_mul(MIB),
            output: pick(requested.output_kb, 4096).saturating_mul(1024),
            handles: pick(requested.handles, 256),
            disk: pick(requested.disk_mb, 32).saturating_mul(MIB),
            files: pick(requested.files, 1000),
            requests: pick(requested.requests, 16),
        }
    }

    /// Adds room to hold an event of this size and to send it back rewritten,
    /// so that padding an event never gets it past a guard.
    pub fn with_room_for(mut self, event_bytes: usize) -> Self {
        self.memory = self.memory.saturating_add(6 * event_bytes);
        self.output = self.output.saturating_add(2 * event_bytes);
        self
    }
}
