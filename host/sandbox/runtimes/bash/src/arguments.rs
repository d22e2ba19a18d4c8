//! Corrects a command's expanded arguments where bashkit would misread them.

use std::borrow::Cow;

use crate::files::NOWHERE;
use crate::{repair, utilities};

/// Called with every command that a shell runs.
pub fn correct(name: &str, args: &mut Vec<String>) {
    match name {
        // No builtin can replace `bash`, so have it start `/bin/bash`, which is a program.
        _ if utilities::is_shell(name) => {
            args.splice(..0, ["-c".into(), r#""$@""#.into(), name.into(), format!("/bin/{name}")]);
        }
        "exec" if args.first().is_some_and(|program| !program.starts_with('-')) => *args = exec(args),
        "eval" => {
            if let Some(code) = args.first().and_then(|argument| repair::reveal(argument)) {
                *args = vec![code];
            }
        }
        "[" | "test" => {
            for at in 1..args.len() {
                if matches!(args[at - 1].as_str(), "-d" | "-e" | "-r" | "-s" | "-w" | "-x") {
                    point_nowhere(&mut args[at..=at]);
                }
            }
        }
        "chmod" | "cp" | "du" | "install" | "ls" | "mkdir" | "mv" | "rmdir" | "stat" | "tar" | "touch"
        | "tree" | "unlink" => point_nowhere(args),
        "readlink" | "realpath" if args.contains(&String::new()) => args.clear(),
        "rm" => {
            // The real one refuses these, and scripts count on it, as in `rm -rf "./$unset"`.
            let is_refused = |path: &&mut String| {
                matches!(path.trim_end_matches('/').rsplit('/').next(), Some("" | "." | ".."))
            };
            args.iter_mut().filter(is_refused).for_each(|path| *path = NOWHERE.into());
        }
        "find" => {
            let roots = args.iter().take_while(|arg| !arg.starts_with('-') || arg.len() == 2).count();
            point_nowhere(&mut args[..roots]);
        }
        "egrep" | "fgrep" | "grep" | "rg" => {
            let pattern = args.iter().position(|arg| !arg.starts_with('-'));
            if let Some(last) = args.len().checked_sub(1).filter(|&last| pattern.is_some_and(|at| at < last))
            {
                point_nowhere(&mut args[last..]);
            }
        }
        _ => {}
    }
}

/// The utility to run for `name`, and its arguments. bashkit's `realpath` leaves links in
/// place, which is what a guard calls it to undo, while its `readlink` resolves them.
pub fn substitute<'a>(name: &'a str, args: &'a [String]) -> (&'a str, Cow<'a, [String]>) {
    let is_shared = |arg: &String| !arg.starts_with('-') || matches!(arg.as_str(), "--" | "-e" | "-m" | "-q");
    if name != "realpath" || !args.iter().all(is_shared) {
        return (name, args.into());
    }
    // A withheld folder looks absent, so by default nothing has to exist.
    let mode = (!args.iter().any(|arg| arg == "-e" || arg == "-m")).then(|| "-m".to_owned());
    ("readlink", mode.into_iter().chain(args.iter().cloned()).collect())
}

/// To bashkit an empty path is the working directory, so `rm -rf "$unset"` would remove it.
fn point_nowhere(paths: &mut [String]) {
    for path in paths.iter_mut().filter(|path| path.is_empty()) {
        *path = NOWHERE.into();
    }
}

/// bashkit's `exec` only returns from a function. A `DEBUG` trap stops whatever would run next.
fn exec(argv: &[String]) -> Vec<String> {
    let words: Vec<_> = argv.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
    let run =
        format!(r#"trap - ERR EXIT; set +e; command {}; trap "builtin exit $?" DEBUG; :"#, words.join(" "));
    vec!["eval".into(), run]
}
