//! Running a program as an agent runs a hook.

use std::io::{ErrorKind, Write};
use std::process::{Command, Output, Stdio};

/// Runs `command` to its end, with `input` on stdin and a pipe for each stream.
pub fn feed(command: &mut Command, input: &str) -> Output {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    // A hook may exit without reading.
    if let Err(error) = child.stdin.take().unwrap().write_all(input.as_bytes()) {
        assert_eq!(error.kind(), ErrorKind::BrokenPipe);
    }
    child.wait_with_output().unwrap()
}

/// What `command` prints. It must succeed.
pub fn says(command: &mut Command) -> String {
    let output = feed(command, "");
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Asserts that a hook denied the call for `reason`, in either way that the protocol has.
pub fn assert_denied(output: &Output, reason: &str) {
    let denied = match output.status.code() {
        Some(0) => is_denial(&output.stdout, reason),
        Some(2) => String::from_utf8_lossy(&output.stderr).contains(reason),
        _ => false,
    };
    assert!(denied, "expected a denial: {output:?}");
}

/// Asserts that a hook had no opinion.
pub fn assert_passed(output: &Output) {
    let silent = output.stdout.is_empty() && output.stderr.is_empty();
    assert!(output.status.success() && silent, "expected no answer: {output:?}");
}

/// Whether a hook's JSON answer denies the call for `reason`.
pub fn is_denial(answer: &[u8], reason: &str) -> bool {
    let answer = String::from_utf8_lossy(answer);
    answer.contains(r#""permissionDecision":"deny""#) && answer.contains(reason)
}
