//! Respells common constructs that bashkit gets wrong, as ones that mean the same to bash.
//!
//! The rules match text, not syntax, so each is narrow enough that what it matches is shell
//! code wherever it stands. None adds a line, so line numbers hold.

mod conditions;
mod escapes;
mod nesting;
mod regex;
mod scan;

pub use nesting::reveal;

use crate::system::{self, Need};

/// Goes before the main script, and sets the variables that repaired code refers to.
pub const PROLOGUE: &str = r#"__backslash='\' __quote='"' __apostrophe="'" __dot_all='(?s)'; "#;

/// Goes after the main script, so that [`EXIT`] always has a next command to stop at.
pub const EPILOGUE: &str = "\nbuiltin exit";

/// bashkit ignores `exit` in an `ERR` trap but obeys it in a `DEBUG` trap, which runs before
/// the next command.
const EXIT: &str = r#"exit() { local code=${1:-$?}; set +e; trap "trap - DEBUG; builtin exit $code" DEBUG; builtin exit "$code"; }; "#;

const ANYWHERE: &[(&str, &str)] = &[
    // bashkit answers this shorthand without running a command, so it would miss `crate::stdin`.
    ("$(</dev/stdin)", "$(cat)"),
    ("$(< /dev/stdin)", "$(cat)"),
    // bashkit counts the braces in a default, and bash does not.
    (r":-{\}}", r#":-"{}"}"#),
    (":-{}}", r#":-"{"}}"#),
    ("$EPOCHSECONDS", "$(date +%s)"),
    ("(EPOCHSECONDS", "($(date +%s)"),
    ("( EPOCHSECONDS", "( $(date +%s)"),
    ("${EPOCHSECONDS}", "$(date +%s)"),
    ("$EPOCHREALTIME", "$(date +%s.%6N)"),
    ("${EPOCHREALTIME}", "$(date +%s.%6N)"),
];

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

/// Where code comes from.
#[derive(Clone, Copy)]
pub enum Origin {
    /// The file that the shell was started on.
    Main,
    /// A file named by `source`.
    Sourced,
    /// `-c`, or standard input.
    Inline,
}

/// Applies every repair.
pub fn code(text: String, origin: Origin) -> String {
    let text = match origin {
        Origin::Main => replace(text, IN_MAIN),
        Origin::Sourced => replace(text, IN_SOURCED),
        Origin::Inline => text,
    };
    let text = name_descriptors(drop_output_processes(replace(text, ANYWHERE)));
    let text = operands(&conditions::repair(&text));
    let traps_errors = text.contains("trap ") && text.split([' ', ';', '\n']).any(|word| word == "ERR");
    if traps_errors { format!("{EXIT}{text}") } else { text }
}

fn operands(text: &str) -> String {
    escapes::repair(&nesting::repair(text))
}

fn replace(text: String, rules: &[(&str, &str)]) -> String {
    rules
        .iter()
        .fold(text, |text, (from, to)| if text.contains(from) { text.replace(from, to) } else { text })
}

/// After `exec > >(tee log)` bashkit loses all output. Losing the copy is the lesser harm.
fn drop_output_processes(text: String) -> String {
    let is_redirect = |line: &&str| {
        line.trim_start().starts_with("exec ") && line.contains("> >(") && !line.contains([';', '|'])
    };
    let lines: Vec<_> = text.lines().filter(is_redirect).map(|line| (line, ":")).collect();
    if !lines.is_empty() {
        system::lacks(&Need::Feature("`exec` with output to a process, `>(...)`".into()));
    }
    replace(text.clone(), &lines)
}

/// bashkit finds the descriptor of `while read; ...; done 3<file` for `read -u 3` but not for `<&3`.
fn name_descriptors(text: String) -> String {
    let respell = |line: &str| {
        let (start, args) = line.split_once(" read ").filter(|(start, _)| start.contains("while"))?;
        let (args, rest) = args.split_once(" <&").filter(|(args, _)| !args.contains([';', '|', '&']))?;
        let (fd, rest) = rest.split_at_checked(1).filter(|(fd, _)| ("3"..="9").contains(fd))?;
        Some(format!("{start} read -u {fd} {args}{rest}"))
    };
    if !text.contains(" <&") {
        return text;
    }
    text.split_inclusive('\n').map(|line| respell(line).unwrap_or_else(|| line.into())).collect()
}
