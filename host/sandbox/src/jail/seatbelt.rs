//! The jail on macOS, as a profile for `sandbox-exec`. **It has never run there.**
//!
//! Like Landlock's, the profile only allows, so no rule depends on which of two wins. There is
//! no keeper and no overlay, and only time and output are bounded.

#![cfg_attr(target_os = "linux", expect(dead_code, reason = "only the profile is tested here"))]

use std::fmt::Write;
use std::path::PathBuf;

use bytes::Bytes;
use tokio::process::Command;

use super::{Keeper, Outcome, Plan, Sentence};
use crate::process::{Process, Stop};

pub const HAS_KEEPER: bool = false;

const BASE: &str = r#"(version 1)
(deny default)
(allow process-fork sysctl-read file-read-metadata)
(deny process-info*)
(allow signal process-info* (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.proc"))
; F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file through a descriptor that only reads.
(deny system-fcntl (fcntl-command 80 110))
(deny syscall-unix (syscall-number SYS_setsid SYS_setpgid))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow file-read* process-exec (literal "/usr/bin/env") (subpath "/System/Library") (subpath "/usr/lib"))
"#;

/// The profile, and the definitions of its parameters. No path is written into its text.
fn profile(plan: &Plan) -> (String, Vec<String>) {
    let (mut text, mut parameters) = (BASE.to_owned(), Vec::new());
    let mut allow = |operations: &str, condition: &str, paths: Vec<&PathBuf>| {
        for path in paths {
            let name = format!("P{}", parameters.len());
            let _ =
                writeln!(text, r#"(allow {operations} (require-all (subpath (param "{name}")){condition}))"#);
            parameters.push(format!("-D{name}={}", path.display()));
        }
    };
    allow("file-read* process-exec", "", Vec::from_iter(&plan.runs));
    allow("file-read*", "", Vec::from_iter(&plan.reads));
    allow("file-read-data", " (vnode-type DIRECTORY)", Vec::from_iter(&plan.lists));
    allow("file-read* file-write* process-exec", "", Vec::from_iter(&plan.owns));
    allow("file-write-data", "", Vec::from_iter(&plan.changes));
    (text, parameters)
}

pub async fn run(sentence: &Sentence, _: impl Keeper) -> Outcome {
    let (profile, parameters) = profile(&sentence.plan);
    // The program's variables are set from inside, where none can change how the jail is started.
    let start = |profile: &str, words: Vec<std::ffi::OsString>, stdin: Bytes| {
        let mut command = Command::new("/usr/bin/sandbox-exec");
        command
            .env_clear()
            .current_dir(&sentence.cwd)
            .args(&parameters)
            .args(["-p", profile, "/usr/bin/env"])
            .args(words);
        Process::spawn(command, stdin, sentence.output_limit, None)
    };

    // `env` runs, and without the plan may not start a program, which it says with 126.
    for (profile, words, code) in [(&*profile, vec![], 0), (BASE, vec!["/usr/bin/true".into()], 126)] {
        let stop = match start(profile, words, Bytes::new()) {
            Ok(process) => process.finish_with_its_group().await.stop,
            Err(error) => return Outcome::NoJail(format!("cannot start sandbox-exec: {error}")),
        };
        if stop != Stop::Exited(code) {
            return Outcome::NoJail("it failed its own test".into());
        }
    }

    let variables = sentence.variables(false).map(|(name, value)| format!("{name}={value}").into());
    let command =
        [sentence.program.clone().into()].into_iter().chain(sentence.argv[1..].iter().map(Into::into));
    match start(&profile, variables.chain(command).collect(), sentence.stdin.clone()) {
        Ok(process) => Outcome::Finished(process.finish_with_its_group().await),
        Err(error) => Outcome::NotStarted(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_never_becomes_part_of_the_profile() {
        let path = r#"/a "))(allow default)("#;
        let (text, parameters) = profile(&Plan { reads: [path.into()].into(), ..Plan::default() });
        assert_eq!(parameters, [format!("-DP0={path}")]);
        assert_eq!(
            text.strip_prefix(BASE),
            Some("(allow file-read* (require-all (subpath (param \"P0\"))))\n")
        );
    }
}
