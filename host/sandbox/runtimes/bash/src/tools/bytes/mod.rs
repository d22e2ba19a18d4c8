//! Utilities for bytes of any kind.

pub mod base64;
pub mod cmp;
pub mod digest;
pub mod dump;
pub mod iconv;

use std::io;

use crate::io::Stream;

/// The next `count` bytes, or fewer at the end.
async fn read_block(stream: &Stream, count: usize) -> io::Result<Vec<u8>> {
    let mut block = Vec::new();
    while block.len() < count && stream.has_more().await? {
        block.extend(stream.read(count - block.len()).await?);
    }
    Ok(block)
}
