//! Gets shell code from the host and readies it for bashkit.

use std::sync::atomic::{AtomicBool, Ordering};

use bashkit::parser::{ParseOptions, Parser};

use crate::repair::{self, Origin};
use crate::system::{self, Need};
use crate::{shell, variables};

static UNPARSABLE: AtomicBool = AtomicBool::new(false);

/// The script that the shell was started on.
pub fn load_main(path: &str) -> Result<String, system::Error> {
    Ok(prepare(&system::load(path)?, path, Origin::Main))
}

/// A file named by `source`.
pub fn load_sourced(path: &str) -> Result<String, system::Error> {
    Ok(prepare(&system::load(path)?, path, Origin::Sourced))
}

/// Code that is in no file.
pub fn inline(bytes: &[u8]) -> String {
    prepare(bytes, "the command", Origin::Inline)
}

/// Decodes code, and reports what it will lack. The syntax is checked ahead because a
/// script may hide the message and go on, as in `source lib.sh 2>/dev/null || exit 0`.
fn prepare(bytes: &[u8], name: &str, origin: Origin) -> String {
    let text = String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n");
    variables::report_missing(&text);
    let text = repair::code(text, origin);
    let options = ParseOptions { aliases: None, extglob: text.contains("extglob") };
    let parser = Parser::with_limits(&text, shell::UNLIMITED, shell::UNLIMITED).with_options(options);
    if let Err(error) = parser.parse() {
        UNPARSABLE.store(true, Ordering::Relaxed);
        system::lacks(&Need::Feature(format!("the shell syntax in {name} ({error})")));
    }
    text
}

/// Whether any code so far has failed to parse.
pub fn any_unparsable() -> bool {
    UNPARSABLE.load(Ordering::Relaxed)
}

/// Whether `stderr` shows that the shell has reached code that it cannot parse.
pub fn is_syntax_error(stderr: &str) -> bool {
    any_unparsable() && ["syntax error", "unexpected EOF"].iter().any(|sign| stderr.contains(sign))
}
