//! Running a native program for a guest: no shell, a fixed environment, and nothing
//! of the repository's choosing.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use tokio::process::Command;
use tokio::time::Instant;

use crate::process::{Process, Stop};
use hookcell_core::files;
use hookcell_core::places::{Environment, Places};
use hookcell_core::text::wildcard;

/// The git settings that start programs, each with a harmless value. They are set for
/// every program, since many call git.
const GIT_SETTINGS: &[(&str, &str)] = &[
    ("core.fsmonitor", "false"),
    ("core.hooksPath", "/dev/null"),
    ("core.alternateRefsCommand", "true"),
    ("credential.helper", ""),
    ("gpg.program", "false"),
    ("gpg.ssh.program", "false"),
    ("gpg.x509.program", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("safe.bareRepository", "explicit"),
    ("status.submoduleSummary", "false"),
    ("diff.submodule", "short"),
    ("submodule.recurse", "false"),
];

/// Those whose names the repository chooses, so that git has to be asked for them.
const NAMED_GIT_SETTINGS: &[(&str, &str)] = &[
    ("filter.*.required", "false"),
    ("filter.*", ""),
    ("diff.*.textconv", "cat"),
    ("diff.*.command", "false"),
    ("diff.external", "false"),
    ("merge.*.driver", "false"),
    ("gpg.*program", "false"),
    ("*.cmd", "false"),
    ("*command", "false"),
    ("alias.*", ""),
];

const VARIABLES: &[(&str, &str)] = &[
    // Not the hook's own home: it could write a configuration there.
    ("HOME", "/nonexistent"),
    ("LC_ALL", "C.UTF-8"),
    ("PYTHONSAFEPATH", "1"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_PAGER", "cat"),
    ("GIT_EDITOR", "false"),
    ("GIT_SEQUENCE_EDITOR", "false"),
    ("GIT_ASKPASS", "false"),
    ("GIT_ALLOW_PROTOCOL", ""),
    ("GIT_OPTIONAL_LOCKS", "0"),
];

pub struct Programs {
    project: PathBuf,
    /// Where a hook or a repository could have put a program.
    tainted: Vec<PathBuf>,
    /// The user's own `PATH`.
    path: String,
}

pub(crate) struct Finished {
    pub stop: Stop,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Programs {
    pub fn new(places: &Places, env: &Environment) -> Self {
        let project = Some(&places.project).filter(|project| project.parent().is_some());
        Self {
            project: places.project.clone(),
            tainted: project.into_iter().chain(&places.data).cloned().collect(),
            path: env.get("PATH").unwrap_or("/usr/bin:/bin").to_owned(),
        }
    }

    /// Whether a native hook would find a program of this name.
    pub(crate) fn is_installed(&self, name: &str) -> bool {
        which::which_in(name, Some(&self.path), &self.project).is_ok()
    }

    fn clean_path(&self) -> io::Result<OsString> {
        let folders = std::env::split_paths(&self.path).filter(|folder| self.is_clean(folder));
        std::env::join_paths(folders).map_err(io::Error::other)
    }

    fn is_clean(&self, path: &Path) -> bool {
        let forms = [files::normalize(path), files::real_path(path)];
        path.is_absolute()
            && !forms.iter().any(|form| self.tainted.iter().any(|folder| form.starts_with(folder)))
    }

    pub(crate) fn find(&self, name: &str) -> Option<PathBuf> {
        let path = self.clean_path().ok()?;
        which::which_in(name, Some(&path), "/").ok().filter(|program| self.is_clean(program))
    }

    /// Runs until the program ends or the future is dropped: in `cwd` if that is in the project, and else in the project.
    pub(crate) async fn run(
        &self,
        argv: &[String],
        cwd: Option<&Path>,
        stdin: Bytes,
        output_limit: usize,
    ) -> io::Result<Finished> {
        let (name, args) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let path = self.clean_path()?;
        let program = self.find(name).ok_or(io::ErrorKind::NotFound)?;
        let cwd = cwd.map(files::real_path).filter(|cwd| cwd.starts_with(&self.project) && cwd.is_dir());
        let run = async |args: &[String], settings: &[(String, &str)], stdin, output_limit| {
            let mut command = Command::new(&program);
            command
                .args(args)
                .current_dir(cwd.as_ref().unwrap_or(&self.project))
                .env_clear()
                .env("PATH", &path)
                .envs(VARIABLES.iter().copied());
            command.env("GIT_CONFIG_COUNT", settings.len().to_string());
            for (index, (key, value)) in settings.iter().enumerate() {
                command
                    .env(format!("GIT_CONFIG_KEY_{index}"), key)
                    .env(format!("GIT_CONFIG_VALUE_{index}"), value);
            }
            let mut process = Process::spawn(command, stdin, output_limit, None)?;
            let stop = process.run(Instant::now() + Duration::from_secs(86_400), |_| false).await;
            let (stdout, stderr) = process.take_output();
            io::Result::Ok(Finished { stop, stdout, stderr })
        };

        let mut settings: Vec<_> =
            GIT_SETTINGS.iter().map(|(key, value)| (key.to_string(), *value)).collect();
        let mut args = args.to_vec();
        if program.ends_with("git") {
            let subcommand = subcommand_index(&args);
            let listing =
                [&args[..subcommand], &["config", "--list", "--name-only", "-z"].map(String::from)].concat();
            let listed = run(&listing, &settings, Bytes::new(), 1 << 20).await?;
            if listed.stop != Stop::Exited(0) {
                return Ok(Finished { stdout: Vec::new(), ..listed });
            }
            for key in String::from_utf8(listed.stdout).map_err(io::Error::other)?.split('\0') {
                settings.extend(
                    NAMED_GIT_SETTINGS
                        .iter()
                        .find(|(pattern, _)| wildcard(pattern, key))
                        .map(|(_, value)| (key.to_owned(), *value)),
                );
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

fn subcommand_index(args: &[String]) -> usize {
    let mut index = 0;
    while let Some(option) = args.get(index).filter(|arg| arg.starts_with('-') && *arg != "--version") {
        index +=
            1 + usize::from(matches!(&**option, "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace"));
    }
    index.min(args.len())
}
