//! Programs that need an instance to themselves, because they block on its standard streams.
//! The shell has the host start them.

mod curl;
mod jq;

use crate::Command;

pub fn find(name: &str) -> Option<fn(Command) -> u8> {
    match name {
        "curl" => Some(curl::run),
        "jq" => Some(jq::run),
        _ => None,
    }
}
