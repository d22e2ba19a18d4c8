//! The text of approved code, kept by its digest, so that a later review can show what has changed.

use std::path::Path;

use cap_std::fs::OpenOptions;
use similar::TextDiff;

use crate::grant::Pins;
use crate::lists::Names;
use crate::{digest, files, text};

const FOLDER: &str = "approved-code-v1";
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FOLDER_BYTES: u64 = 64 << 20;
const MAX_DIFF_TIME: std::time::Duration = std::time::Duration::from_millis(500);

/// The text of a pinned file, if it still has that digest. A script may source a secret, which is never copied or shown.
pub fn read(path: &str, pin: &str) -> Option<String> {
    let real = files::real_path(path.as_ref());
    let file = files::open_real(&real, OpenOptions::new().read(true))
        .ok()
        .filter(|_| !Names::default().is_secret(&real))?;
    let bytes =
        files::read_limited(file, MAX_FILE_BYTES).ok().filter(|bytes| digest::sha256(bytes) == pin)?;
    String::from_utf8(bytes).ok()
}

/// A copy that cannot be made costs only a diff.
pub(super) fn keep(data: &Path, pins: &Pins) {
    for (pin, text) in pins.iter().filter_map(|(path, pin)| Some((pin, read(path, pin)?))) {
        let _ = files::write_private(&data.join(FOLDER).join(pin), text.as_bytes());
    }
    files::prune(&data.join(FOLDER), MAX_FOLDER_BYTES);
}

/// A unified diff of the files that are new or have changed, safe to print.
pub fn diff(data: &Path, before: &Pins, now: &Pins) -> String {
    let of_file = |(path, pin): (&String, &String)| {
        let old = match before.get(path) {
            Some(old) if old == pin => return None,
            Some(old) => read(data.join(FOLDER).join(old).to_str()?, old)?,
            None => String::new(),
        };
        let new = read(path, pin)?;
        let diff = TextDiff::configure().timeout(MAX_DIFF_TIME).diff_lines(&old, &new);
        Some(
            diff.unified_diff()
                .header(&text::spelled_out(path), "now")
                .missing_newline_hint(false)
                .to_string(),
        )
    };
    text::spelled_out_lines(&now.iter().filter_map(of_file).collect::<String>())
}
