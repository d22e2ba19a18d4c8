//! SHA-256 in the form that people read and write.

use sha2::{Digest, Sha256};

/// Lowercase hexadecimal, as `sha256sum` prints it.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
