//! How much a sandboxed hook may use.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::protocol::json;

/// Limits that differ from the defaults. An untrusted hook can only lower them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "RequestedLimits")]
pub struct Limits {
    /// All linear memories together, in MiB. The default is 256.
    #[serde(deserialize_with = "amount", skip_serializing_if = "Option::is_none")]
    memory_mb: Option<NonZeroU32>,
    /// Each of stdout, stderr and a typed answer, in KiB. The default is 4096.
    #[serde(deserialize_with = "amount", skip_serializing_if = "Option::is_none")]
    output_kb: Option<NonZeroU32>,
    /// Streams, files and other resources open at once. The default is 256.
    #[serde(deserialize_with = "amount", skip_serializing_if = "Option::is_none")]
    handles: Option<NonZeroU32>,
    /// Its private folders, plus what one call adds to the project, in MiB. The default is 32.
    #[serde(deserialize_with = "amount", skip_serializing_if = "Option::is_none")]
    disk_mb: Option<NonZeroU32>,
    /// Files and folders, counted in the same way. The default is 1000.
    #[serde(deserialize_with = "amount", skip_serializing_if = "Option::is_none")]
    files: Option<NonZeroU32>,
    /// HTTP requests in one call, and programs in one call. The default is 16 of each.
    #[serde(deserialize_with = "amount", skip_serializing_if = "Option::is_none")]
    requests: Option<NonZeroU32>,
}

/// One of the [`Limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Limit {
    /// Memory, in MiB.
    MemoryMb,
    /// Output, in KiB.
    OutputKb,
    /// Resources open at once.
    Handles,
    /// Disk, in MiB.
    DiskMb,
    /// Files and folders.
    Files,
    /// HTTP requests, and programs.
    Requests,
}

impl Limit {
    pub(crate) const ALL: [Self; 6] =
        [Self::MemoryMb, Self::OutputKb, Self::Handles, Self::DiskMb, Self::Files, Self::Requests];

    /// Its default, the size of its unit, and the unit's name.
    pub(super) fn measure(self) -> (u32, usize, &'static str) {
        match self {
            Self::MemoryMb => (256, 1 << 20, "MiB of memory"),
            Self::OutputKb => (4096, 1 << 10, "KiB of output"),
            Self::Handles => (256, 1, "open handles"),
            Self::DiskMb => (32, 1 << 20, "MiB of disk"),
            Self::Files => (1000, 1, "files"),
            Self::Requests => (16, 1, "requests or programs"),
        }
    }
}

impl Limits {
    /// One limit, in the unit that its name gives.
    pub fn get(mut self, limit: Limit) -> u32 {
        self.slot(limit).map_or(limit.measure().0, NonZeroU32::get)
    }

    /// Sets one limit. Zero puts it back to its default.
    #[must_use]
    pub fn with(mut self, limit: Limit, amount: u32) -> Self {
        *self.slot(limit) = NonZeroU32::new(amount);
        self
    }

    /// As [`get`](Self::get), with a size in bytes.
    #[doc(hidden)]
    pub fn count(self, limit: Limit) -> usize {
        (self.get(limit) as usize).saturating_mul(limit.measure().1)
    }

    pub(super) fn add(&mut self, more: &Self) {
        for limit in Limit::ALL {
            let slot = self.slot(limit);
            *slot = more.to_owned().slot(limit).or(*slot);
        }
    }

    fn slot(&mut self, limit: Limit) -> &mut Option<NonZeroU32> {
        match limit {
            Limit::MemoryMb => &mut self.memory_mb,
            Limit::OutputKb => &mut self.output_kb,
            Limit::Handles => &mut self.handles,
            Limit::DiskMb => &mut self.disk_mb,
            Limit::Files => &mut self.files,
            Limit::Requests => &mut self.requests,
        }
    }
}

fn amount<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<NonZeroU32>, D::Error> {
    let Some(value) = Option::<Value>::deserialize(deserializer)? else { return Ok(None) };
    let amount = json::whole_number(&value).and_then(|number| NonZeroU32::new(number.try_into().ok()?));
    amount.map(Some).ok_or_else(|| serde::de::Error::custom("expected a whole number from 1 to 4294967295"))
}
