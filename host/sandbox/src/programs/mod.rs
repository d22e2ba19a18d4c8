//! The programs that a guest starts. Its grant picks one of three ways:
//!
//! | Module | Runs |
//! |---|---|
//! | [`native`] | What an `exec` pattern matches, outside the jail |
//! | [`git`] | git, in a jail where it can only read |
//! | [`tools`] | Any other program, in the jail, for a hook that has it |

mod git;
mod harvest;
mod keeper;
mod native;
mod survey;
mod tools;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use bytes::Bytes;
use hookcell_core::grant::{Grant, Limit, ProgramPattern, Refusal, Refused, Remedy};
use hookcell_core::places::{Environment, Places};
use hookcell_core::{files, text};
use tokio::sync::{Mutex, OnceCell};

use self::tools::Yard;
use crate::jail::{Bound, MAX_DISK_BYTES, MAX_PROCESSES, MAX_THREADS, Outcome};
use crate::process::Stop;
use crate::refusals::{Refusals, lacking};
use crate::view::Filesystem;

/// A call may start this many times as many programs in the jail as outside it.
const JAILED_PER_REQUEST: usize = 16;

/// What one hook's programs are found by, and run with.
pub struct Programs {
    project: PathBuf,
    /// Where a hook or a repository could have put a program.
    tainted: Vec<PathBuf>,
    /// The user's own `PATH`.
    path: String,
    time_zone: Option<String>,
    home: Option<PathBuf>,
    /// The folder that holds the user's `git` folder.
    config_home: Option<PathBuf>,
    /// The homes in which toolchains are looked for.
    homes: Vec<PathBuf>,
    /// The variables that name a toolchain's folder.
    toolchain_variables: Vec<(String, String)>,
    /// The hook's folder for what its programs in the jail write.
    yards: Option<PathBuf>,
}

/// One program to start.
#[derive(Clone)]
pub(crate) struct Errand {
    pub argv: Vec<String>,
    /// Only tools in the jail get these.
    pub env: Vec<(String, String)>,
    pub cwd: PathBuf,
    pub stdin: Bytes,
    /// Whether it is a real interpreter with the hook's own code, which should find the real home.
    pub is_script: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    Native,
    Git,
    Tool,
}

/// What all the programs and requests of one call share.
#[derive(Default)]
pub(crate) struct Errands {
    requests: AtomicUsize,
    native: AtomicUsize,
    jailed: AtomicUsize,
    has_used_jail: AtomicBool,
    yard: OnceCell<Yard>,
    /// Tools take turns, since they share the yard's overlay and one bound on memory.
    turn: Mutex<()>,
}

pub(crate) struct Output {
    pub code: u8,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Why a program gave no output. The refusals have the details.
pub(crate) enum NotRun {
    Denied,
    NotFound,
    Failed,
}

impl Errands {
    /// Returns how many there were before it.
    #[cfg_attr(not(feature = "net"), expect(dead_code))]
    pub fn count_request(&self) -> usize {
        self.requests.fetch_add(1, Ordering::Relaxed)
    }

    /// Something that a tool has left in its `/tmp`, and may look for in the next call.
    pub fn state_in_tmp(&self) -> Option<String> {
        self.yard.get()?.state_in_tmp()
    }

    pub fn has_used_jail(&self) -> bool {
        self.has_used_jail.load(Ordering::Relaxed)
    }
}

impl Programs {
    /// `private` is the hook's private folder.
    pub fn new(places: &Places, env: &Environment, private: Option<&Path>) -> Self {
        let project = Some(&places.project).filter(|project| project.parent().is_some());
        let variable = |name: &&str| Some(((*name).to_owned(), env.get(name)?.to_owned()));
        let yards = places.state.as_ref().zip(private.and_then(Path::file_name));
        Self {
            project: places.project.clone(),
            tainted: project.into_iter().chain(&places.data).cloned().collect(),
            path: env.get("PATH").unwrap_or("/usr/bin:/bin").to_owned(),
            time_zone: env.get("TZ").map(str::to_owned),
            home: places.home.clone(),
            config_home: env.folder("XDG_CONFIG_HOME"),
            homes: places.home.iter().chain(&places.account_home).cloned().collect(),
            toolchain_variables: survey::TOOLCHAIN_VARIABLES.iter().filter_map(variable).collect(),
            yards: yards.map(|(state, name)| state.join("jail-v1").join(name)),
        }
    }

    fn clean_path(&self) -> String {
        Vec::from_iter(self.path.split(':').filter(|folder| self.is_clean(Path::new(folder)))).join(":")
    }

    fn is_clean(&self, path: &Path) -> bool {
        let forms = [files::normalize(path), files::real_path(path)];
        path.is_absolute()
            && !forms.iter().any(|form| self.tainted.iter().any(|folder| form.starts_with(folder)))
    }

    /// A program that neither the repository nor a hook has supplied.
    fn find(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, Some(self.clean_path()), "/").ok().filter(|program| self.is_clean(program))
    }

    /// Whether a native hook would find a program of this name.
    pub(crate) fn is_installed(&self, name: &str) -> bool {
        which::which_in(name, Some(&self.path), &self.project).is_ok()
    }

    /// Whether a guest has a program of this name. The error is for one that a native hook would have.
    pub(crate) fn has(&self, name: &str, grant: &Grant) -> Result<bool, Box<Refusal>> {
        let is_named = grant.capabilities.runs(name) || (name == "git" && grant.git);
        if is_named && self.find(name).is_some() {
            return Ok(true);
        } else if !self.is_installed(name) {
            return Ok(false);
        }
        let refusal = Refusal::of(Refused::Probe(name.to_owned()));
        match is_named {
            true => Err(refusal.which("is not installed outside the project").into()),
            false if grant.capabilities.jail => Ok(true),
            false => Err(refusal.unless_jailed().into()),
        }
    }

    /// The way that the grant has for a program, if it has one.
    pub(crate) fn admit(
        &self,
        errand: &mut Errand,
        grant: &Grant,
        refusals: &Refusals,
    ) -> Result<Pass, NotRun> {
        let name = errand.argv.first().ok_or(NotRun::NotFound)?.clone();
        if self.fit_to_a_pattern(errand, &grant.capabilities.exec) {
            return Ok(Pass::Native);
        } else if name == "git" && grant.git {
            return Ok(Pass::Git);
        } else if grant.capabilities.jail {
            return Ok(Pass::Tool);
        }
        let own_path = errand.env.iter().rfind(|(variable, _)| variable == "PATH").map(|(_, path)| path);
        let is_absent = !name.contains('/')
            && !self.is_installed(&name)
            && which::which_in(&name, own_path, &errand.cwd).is_err();
        let name = text::excerpt(&name, 200);
        if is_absent {
            refusals.add(Refusal::of(Refused::Absent(name)));
            return Err(NotRun::NotFound);
        }
        refusals.add(ungranted(Refusal::of(Refused::Program(name)), &errand.argv, grant));
        Err(NotRun::Denied)
    }

    pub(crate) async fn run(
        &self,
        mut errand: Errand,
        grant: &Grant,
        files: Filesystem,
        errands: &Errands,
    ) -> Result<Output, NotRun> {
        let refusals = files.refusals.clone();
        let refuse = |refusal, error| {
            refusals.add(refusal);
            Err(error)
        };
        let pass = self.admit(&mut errand, grant, &refusals)?;
        let (name, is_native) = (errand.argv[0].clone(), pass == Pass::Native);
        let program = Refusal::of(Refused::Program(text::excerpt(&name, 200)));
        let paths = errand.argv.iter().map(|word| errand.cwd.join(word));
        if pass == Pass::Tool && files.would_run_changed(errand.is_script, paths) {
            return refuse(
                program.which("would run its code as the working tree has changed it"),
                NotRun::Denied,
            );
        }
        let mut limits = grant.limits;
        let (count, each) =
            if is_native { (&errands.native, 1) } else { (&errands.jailed, JAILED_PER_REQUEST) };
        if count.fetch_add(1, Ordering::Relaxed) / each >= limits.count(Limit::Requests) {
            return refuse(Refusal::over(Limit::Requests, limits), NotRun::Denied);
        }

        let outcome = if is_native {
            let Errand { argv, cwd, stdin, .. } = errand;
            let finished = self.run_natively(&argv, &cwd, stdin, limits.count(Limit::OutputKb)).await;
            finished.map_or_else(Outcome::NotStarted, Outcome::Finished)
        } else if pass == Pass::Git {
            self.run_git(errand, limits, files).await
        } else {
            limits = tools::with_room(limits);
            let _turn = errands.turn.lock().await;
            self.run_tool(errand, limits, files, &errands.yard).await
        };
        let finished = match outcome {
            Outcome::Finished(finished) => finished,
            Outcome::Over(bound) => {
                return refuse(over(bound, limits).which(&used_by(&name)), NotRun::Failed);
            }
            Outcome::NoJail(why) => {
                return refuse(
                    program.which(&format!("needs the jail, and there is none: {why}")),
                    NotRun::Failed,
                );
            }
            Outcome::NotStarted(error) if error.kind() == io::ErrorKind::NotFound => {
                let refusal = match pass {
                    Pass::Native | Pass::Git => program.which("is not installed outside the project"),
                    Pass::Tool => Refusal::of(Refused::Absent(text::excerpt(&name, 200))),
                };
                return refuse(refusal, NotRun::NotFound);
            }
            Outcome::NotStarted(error) => {
                return refuse(program.which(&format!("could not start: {error}")), NotRun::Failed);
            }
        };
        errands.has_used_jail.fetch_or(!is_native, Ordering::Relaxed);
        let code = match finished.stop {
            Stop::Exited(code) => code,
            Stop::Signalled(signal) => 128 + signal,
            Stop::TooMuchOutput => {
                let refusal =
                    Refusal::over(Limit::OutputKb, limits).which(&format!("{} printed", text::quoted(&name)));
                return refuse(refusal, NotRun::Failed);
            }
            Stop::TimedOut | Stop::Paused => return Err(NotRun::Failed),
        };
        Ok(Output { code: code as u8, stdout: finished.stdout, stderr: finished.stderr })
    }

    /// Whether a pattern matches. `git -C FOLDER --no-pager status` becomes the `git status` that one names.
    fn fit_to_a_pattern(&self, errand: &mut Errand, patterns: &[ProgramPattern]) -> bool {
        let (mut argv, mut cwd) = (errand.argv.clone(), errand.cwd.clone());
        while !patterns.iter().any(|pattern| pattern.matches(&argv)) {
            match &argv[..] {
                [git, option, ..] if git == "git" && option == "--no-pager" => drop(argv.remove(1)),
                [git, option, folder, ..]
                    if git == "git"
                        && option == "-C"
                        && files::real_path(&cwd.join(folder)).starts_with(&self.project) =>
                {
                    cwd.push(folder);
                    argv.drain(1..3);
                }
                _ => return false,
            }
        }
        (errand.argv, errand.cwd) = (argv, cwd);
        true
    }
}

/// A hook that has native programs is told of the pattern that it lacks, and any other of the jail.
fn ungranted(refusal: Refusal, argv: &[String], grant: &Grant) -> Refusal {
    if grant.capabilities.exec.is_empty() { refusal.unless_jailed() } else { unless_native(refusal, argv) }
}

fn unless_native(refusal: Refusal, argv: &[String]) -> Refusal {
    let pattern: Vec<_> = argv.iter().take(16).map(|word| text::excerpt(word, 100)).collect();
    match ProgramPattern::try_from(pattern.clone()) {
        Ok(pattern) => refusal.unless_granted(|wanted| wanted.exec.push(pattern)),
        Err(why) => {
            refusal.which(&format!(r#""exec": {} cannot allow: {why}"#, serde_json::json!([pattern])))
        }
    }
}

fn over(bound: Bound, limits: hookcell_core::grant::Limits) -> Refusal {
    match bound {
        Bound::Memory => Refusal::over(Limit::MemoryMb, limits),
        Bound::Processes => lacking(format!("more than {MAX_PROCESSES} processes or {MAX_THREADS} threads"))
            .unless(Remedy::Native),
        Bound::Disk => {
            lacking(format!("more than {} GiB of disk", MAX_DISK_BYTES >> 30)).unless(Remedy::Native)
        }
    }
}

fn used_by(name: &str) -> String {
    format!("{} took", text::quoted(name))
}
