//! The programs of an `exec` grant, which run with all the user's rights: no shell, a fixed
//! environment, and nothing of the repository's choosing.

use std::io;
use std::path::Path;

use bytes::Bytes;
use hookcell_core::files;
use tokio::process::Command;

use super::{Programs, git};
use crate::process::{Finished, Process, Stop};

/// Not the hook's own home, where it could write a configuration, and no folder that anyone can make.
const NO_HOME: &str = "/dev/null";

impl Programs {
    /// Runs until the program ends or the future is dropped: in `cwd` if that is in the project, and else in the project.
    pub(super) async fn run_natively(
        &self,
        argv: &[String],
        cwd: &Path,
        stdin: Bytes,
        output_limit: usize,
    ) -> io::Result<Finished> {
        let (name, args) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let path = self.clean_path();
        let program = self.find(name).ok_or(io::ErrorKind::NotFound)?;
        let cwd = Some(files::real_path(cwd)).filter(|cwd| cwd.starts_with(&self.project) && cwd.is_dir());
        let run = async |args: &[String], settings: &[(String, &str)], stdin, output_limit| {
            let mut command = Command::new(&program);
            command
                .args(args)
                .current_dir(cwd.as_ref().unwrap_or(&self.project))
                .env_clear()
                .envs([("PATH", &*path), ("HOME", NO_HOME), ("PYTHONSAFEPATH", "1")])
                .envs(git::variables(settings));
            io::Result::Ok(Process::spawn(command, stdin, output_limit, None)?.finish().await)
        };

        // Many programs call git, so all get its overrides.
        let mut settings = Vec::new();
        let mut args = args.to_vec();
        if program.ends_with("git") {
            let subcommand = git::subcommand_index(&args);
            let listing =
                [&args[..subcommand], &["config", "--list", "--name-only", "-z"].map(String::from)].concat();
            let listed = run(&listing, &settings, Bytes::new(), 1 << 20).await?;
            if listed.stop != Stop::Exited(0) {
                return Ok(Finished { stdout: Vec::new(), ..listed });
            }
            for key in String::from_utf8(listed.stdout).map_err(io::Error::other)?.split('\0') {
                settings.extend(git::harmless_value(key).map(|value| (key.to_owned(), value)));
            }
            // A submodule has settings of its own, which were not listed.
            let flags: &[&str] = match args.get(subcommand).map(String::as_str) {
                Some("diff") => &["--no-ext-diff", "--ignore-submodules=dirty"],
                Some("status" | "diff-files" | "diff-index") => &["--ignore-submodules=dirty"],
                _ => &[],
            };
            let after = args.len().min(subcommand + 1);
            args.splice(after..after, flags.iter().map(ToString::to_string));
        }
        run(&args, &settings, stdin, output_limit).await
    }
}
