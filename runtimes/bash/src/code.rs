//! Gets shell code from the host and readies it for bashkit.

use std::sync::atomic::{AtomicBool, Ordering};

use bashkit::parser::{ParseOptions, Parser};

use crate::system::{self, Need};
use crate::{shell, variables};

/// bashkit leaves the main script out of `BASH_SOURCE`. Its entry there is always `$0`.
const IN_MAIN: &[(&str, &str)] = &[
    ("${BASH_SOURCE[0]", "${0"),
    ("${BASH_SOURCE[-1]", "${0"),
    ("${BASH_SOURCE}", "${0}"),
    ("${BASH_SOURCE%", "${0%"),
    ("${BASH_SOURCE#", "${0#"),
    ("${BASH_SOURCE:", "${0:"),
    ("$BASH_SOURCE", "${0}"),
];
const IN_SOURCED: &[(&str, &str)] =
    &[("${BASH_SOURCE[1]}", "${BASH_SOURCE[1]:-$0}"), ("${BASH_SOURCE[-1]", "${0")];

/// bashkit answers this shorthand without running a command, so it would miss [`crate::stdin`].
const ANYWHERE: &[(&str, &str)] = &[("$(</dev/stdin)", "$(cat)"), ("$(< /dev/stdin)", "$(cat)")];

static UNPARSABLE: AtomicBool = AtomicBool::new(false);

/// The script that the shell was started on.
pub fn load_main(path: &str) -> Result<String, system::Error> {
    Ok(rewrite(prepare(&system::load(path)?, path), IN_MAIN))
}

/// A file named by `source`.
pub fn load_sourced(path: &str) -> Result<String, system::Error> {
    Ok(rewrite(prepare(&system::load(path)?, path), IN_SOURCED))
}

/// Decodes code, and reports what it will lack. The syntax is checked ahead because a
/// script may hide the message and go on, as in `source lib.sh 2>/dev/null || exit 0`.
pub fn prepare(bytes: &[u8], origin: &str) -> String {
    let text = String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n");
    variables::report_missing(&text);
    let options = ParseOptions { aliases: None, extglob: text.contains("extglob") };
    let parser = Parser::with_limits(&text, shell::UNLIMITED, shell::UNLIMITED).with_options(options);
    if let Err(error) = parser.parse() {
        UNPARSABLE.store(true, Ordering::Relaxed);
        system::lacks(&Need::Feature(format!("the shell syntax in {origin} ({error})")));
    }
    rewrite(text, ANYWHERE)
}

/// Whether any code so far has failed to parse.
pub fn any_unparsable() -> bool {
    UNPARSABLE.load(Ordering::Relaxed)
}

/// Whether `stderr` shows that the shell has reached code that it cannot parse.
pub fn is_syntax_error(stderr: &str) -> bool {
    any_unparsable() && ["syntax error", "unexpected EOF"].iter().any(|sign| stderr.contains(sign))
}

fn rewrite(text: String, rules: &[(&str, &str)]) -> String {
    rules
        .iter()
        .fold(text, |text, (from, to)| if text.contains(from) { text.replace(from, to) } else { text })
}
