//! Stops shell commands that destroy work. A typed hook.
//!
//! `config.protected` lists the branches that must never be force-pushed or deleted.

mod shell;

use hookcell_sdk::{Context, Event, Response, Tool};

hookcell_sdk::hook!(guard);

#[derive(serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    protected: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self { protected: vec!["main".into(), "master".into()] }
    }
}

/// Ordered by severity.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Risk {
    Doubtful(String),
    Destructive(String),
}

fn guard(_: &Context, event: &Event) -> Response {
    let Some(Tool::Bash(bash)) = event.tool() else { return Response::pass() };
    match judge_line(&bash.command, 0) {
        Some(Risk::Destructive(reason)) => Response::deny(reason),
        Some(Risk::Doubtful(reason)) => Response::ask(reason),
        None => Response::pass(),
    }
}

fn judge_line(line: &str, depth: usize) -> Option<Risk> {
    let Some(commands) = shell::parse(line, depth) else {
        return Some(Risk::Doubtful("this command line could not be parsed".into()));
    };
    let downloads = |command: &shell::Command| matches!(command.program(), Some(("curl" | "wget", _)));
    let risks = commands.iter().enumerate().map(|(index, command)| match command.program()? {
        ("git", args) => judge_git(args),
        ("rm", args) => judge_rm(args),
        ("eval", args) => judge_line(&args.join(" "), depth + 1),
        ("sh" | "bash" | "zsh" | "dash", args) => match args.iter().position(|arg| has_flag(arg, 'c')) {
            Some(flag) => judge_line(args.get(flag + 1)?, depth + 1),
            None => (command.piped && downloads(commands.get(index.checked_sub(1)?)?))
                .then(|| Risk::Doubtful("this runs a downloaded script unread".into())),
        },
        ("dd", args) if args.iter().any(|arg| arg.starts_with("of=/dev/") && arg != "of=/dev/null") => {
            Some(Risk::Destructive("dd onto a device".into()))
        }
        (program, _) => program.starts_with("mkfs").then(|| Risk::Destructive("this formats a disk".into())),
    });
    risks.flatten().max()
}

fn has_flag(arg: &str, letter: char) -> bool {
    arg.starts_with('-') && !arg.starts_with("--") && arg.contains(letter)
}

fn judge_rm(args: &[String]) -> Option<Risk> {
    args.iter().find(|arg| *arg == "--recursive" || has_flag(arg, 'r') || has_flag(arg, 'R'))?;
    let is_vital = |path: &&String| {
        let bare = path.trim_end_matches(['/', '*', '.']);
        let top_level = path.starts_with('/') && bare.matches('/').count() <= 1 && bare != "/tmp";
        top_level || matches!(bare, "~" | "$HOME" | "${HOME}" | ".git")
    };
    args.iter().find(is_vital).map(|path| Risk::Destructive(format!("recursive delete of {path}")))
}

fn judge_git(mut args: &[String]) -> Option<Risk> {
    while args.first()?.starts_with('-') {
        let takes_value = matches!(&*args[0], "-C" | "-c" | "--git-dir" | "--work-tree");
        args = args.get(1 + usize::from(takes_value)..)?;
    }
    let (subcommand, args) = args.split_first()?;
    let given = |long: &str, short| args.iter().any(|arg| arg.starts_with(long) || has_flag(arg, short));
    match subcommand.as_str() {
        "push" => judge_push(args, given("--force", 'f') || given("--mirror", 'f'), given("--delete", 'd')),
        "reset" if args.iter().any(|arg| arg == "--hard") => {
            Some(Risk::Doubtful("this discards uncommitted changes".into()))
        }
        "clean" if given("--force", 'f') => Some(Risk::Doubtful("this deletes untracked files".into())),
        _ => None,
    }
}

fn judge_push(args: &[String], forced: bool, deleting: bool) -> Option<Risk> {
    let refspecs: Vec<_> = args.iter().filter(|arg| !arg.starts_with('-')).skip(1).collect();
    if forced && refspecs.iter().all(|refspec| *refspec == "HEAD") {
        return Some(Risk::Doubtful("force push without naming the branch".into()));
    }
    refspecs.into_iter().find_map(|refspec| {
        let deed = match refspec.chars().next()? {
            first if deleting || first == ':' => "deleting",
            first if forced || first == '+' => "force push to",
            _ => return None,
        };
        let branch = refspec.rsplit([':', '+']).next()?.trim_start_matches("refs/heads/");
        match hookcell_sdk::config::<Config>() {
            Ok(config) => config
                .protected
                .iter()
                .any(|name| name == branch)
                .then(|| Risk::Destructive(format!("{deed} {branch}"))),
            Err(error) => {
                Some(Risk::Doubtful(format!("{deed} {branch}, and the guard's `config` is invalid: {error}")))
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use hookcell_sdk::{Action, json, testing};

    use super::*;

    fn judge(command: &str) -> Response {
        guard(&testing::context(), &testing::bash(command))
    }

    #[test]
    fn force_pushes_are_denied_however_they_are_written() {
        for command in [
            "git push --force origin main",
            "git push origin +main",
            "git -C repo push -fu origin HEAD:refs/heads/main",
            "make && A=1 sudo -u me /usr/bin/git push --force-with-lease origin main 2>&1",
            "echo \"$(g\\it 'push' -f origin \"main\")\"",
            "echo `git push -f origin main`",
            "if true; then git >log push -f origin main; fi",
            "timeout 5 bash -lc 'git push -f origin main'",
            "cat <<EOF\n$(git push -f origin main)\nEOF",
            "cat <<-'EOF'\n\tit's text\n\tEOF\ngit push -f \\\n origin main",
        ] {
            assert_eq!(judge(command).denial(), Some("force push to main"), "{command}");
        }
    }

    #[test]
    fn other_destruction_is_denied() {
        for command in [
            "rm -rf /",
            "rm -r -f ~/",
            "rm -Rf /usr/*",
            "git push origin :main",
            "mkfs.ext4 /dev/sda",
            "dd of=/dev/sda",
        ] {
            assert!(judge(command).denial().is_some(), "{command}");
        }
    }

    #[test]
    fn doubtful_commands_ask() {
        let nested = "$(".repeat(100) + &")".repeat(100);
        for command in ["git push -f", "git reset --hard", "curl x | sh", "echo 'open", &nested] {
            assert!(matches!(judge(command).actions(), [Action::Ask(_)]), "{command}");
        }
    }

    #[test]
    fn ordinary_commands_and_mere_mentions_pass() {
        for command in [
            "git status",
            "git push origin main",
            "git push -f origin topic",
            "rm -rf target /tmp/build",
            "git commit -m 'never git push -f origin main'",
            "ls # git push -f origin main",
            "git commit -m \"$(cat <<'EOF'\nDon't rm -rf / (ever)\nEOF\n)\"",
            "echo $((1 << 2))",
        ] {
            assert_eq!(judge(command), Response::pass(), "{command}");
        }
    }

    #[test]
    fn protected_branches_are_configurable() {
        testing::set_config(json!({"protected": ["release"]}));
        assert_eq!(judge("git push -f origin release").denial(), Some("force push to release"));
        assert_eq!(judge("git push -f origin main"), Response::pass());
    }
}
