//! Streams, and the descriptors and paths that lead to them.

mod buffered;
mod descriptors;
pub mod files;
mod lock;
mod pipe;
mod stream;

pub use self::buffered::{Reader, Writer};
pub use self::descriptors::{Access, Descriptors};
pub use self::lock::Lock;
pub use self::stream::Stream;

/// How much a pipe holds, as on Linux, and so how much is moved at a time.
pub const CHUNK: usize = 64 << 10;

/// An error in the words of `strerror`.
pub fn describe(error: &std::io::Error) -> String {
    let mut text = error.to_string();
    text.truncate(text.find(" (os error").unwrap_or(text.len()));
    text
}
