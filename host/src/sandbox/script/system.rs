//! The `system` import: starting programs, loading code, and telling of what is missing.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use wasmtime_wasi::p2::pipe::MemoryInputPipe;

use super::Process;
use super::hookcell::runtime::system::{Command, Error, Host, Need, Output};
use crate::approval::Pins;
use crate::sandbox::engine::MAX_NESTING;
use crate::sandbox::filesystem::Filesystem;
use crate::sandbox::native::NotRun;
use crate::sandbox::output::Capture;
use crate::sandbox::state::ComponentState;
use crate::sandbox::{Refusal, Stop};
use crate::script::{self, Route, Runtime};
use crate::{files, lock, text};

/// How many interpreters one call may start in all.
const MAX_STARTED: usize = 256;
/// What a shell reports for a program that aborted.
const ABORTED: u8 = 134;

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { Self::NotFound } else { Self::Denied }
    }
}

/// As [`script::route`], but a file is followed to the interpreter that its first line names.
pub(super) fn resolve(
    argv: &[String],
    cwd: &Path,
    files: &Filesystem,
    pins: Option<&Pins>,
) -> io::Result<Route> {
    let argv = match script::route(argv) {
        Route::File(argv) => argv,
        route => return Ok(route),
    };
    if files.mode(cwd, &argv[0])? & 0o111 == 0 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    // The first line can hold code too.
    let line = match pins {
        Some(_) => {
            files.load(cwd, &argv[0], pins)?.into_iter().take_while(|byte| *byte != b'\n').take(512).collect()
        }
        None => files.first_line(cwd, &argv[0])?,
    };
    let line = String::from_utf8_lossy(&line);
    let interpreter = match line.trim_start_matches('\u{feff}').strip_prefix("#!") {
        Some(shebang) => shebang,
        None if line.contains('\0') => return Ok(Route::Native(argv)),
        None => "sh",
    };
    Ok(script::route(&interpreter.split_whitespace().map(String::from).chain(argv).collect::<Vec<_>>()))
}

/// Makes `git -C FOLDER --no-pager status` the `git status` that a grant would name.
fn fold_git_options(argv: &mut Vec<String>, cwd: &mut PathBuf, project: &Path) {
    loop {
        match &argv[..] {
            [git, option, ..] if git == "git" && option == "--no-pager" => drop(argv.remove(1)),
            [git, option, folder, ..]
                if git == "git"
                    && option == "-C"
                    && files::real_path(&cwd.join(folder)).starts_with(project) =>
            {
                cwd.push(folder);
                argv.drain(1..3);
            }
            _ => return,
        }
    }
}

pub(super) fn missing_script(path: &str) -> String {
    format!("the script {}, which is not there", text::quoted(path))
}

impl ComponentState {
    fn process(&self) -> &Process {
        self.process.as_ref().expect("only runtimes are linked to `system`")
    }

    fn refuse(&self, refusal: Refusal, error: Error) -> Result<Output, Error> {
        self.refusals.add(refusal);
        Err(error)
    }

    async fn sibling(
        &mut self,
        runtime: Runtime,
        command: Command,
        stdin: Option<Vec<u8>>,
    ) -> Result<Output, Error> {
        let parent = self.process();
        let child = Process {
            family: parent.family.clone(),
            stdin: stdin.map_or_else(|| parent.stdin.clone(), MemoryInputPipe::new),
            depth: parent.depth + 1,
        };
        let family = child.family.clone();
        if child.depth > MAX_NESTING as usize {
            let what = format!("interpreters nested more than {MAX_NESTING} deep");
            return self.refuse(Refusal::for_good(what), Error::Denied);
        } else if family.started.fetch_add(1, Ordering::Relaxed) >= MAX_STARTED {
            let what = format!("more than {MAX_STARTED} interpreters in one call");
            return self.refuse(Refusal::for_good(what), Error::Denied);
        }
        let name = text::quoted(&command.argv[0]);
        let pre = match family.sandbox.runtime(runtime).await {
            Ok(pre) => pre,
            Err(why) => {
                return self.refuse(Refusal::for_good(format!("running {name}: {why}")), Error::NotFound);
            }
        };

        let [stdout, stderr] = [(); 2].map(|()| Capture::new(family.limits.output));
        let _slot = family.sandbox.sibling_slots.acquire().await;
        let stop =
            child.run(pre, command, self.files.clone(), self.limiter.memory.left, [&stdout, &stderr]).await;
        let code = match stop {
            Stop::Exited(code) => code as u8,
            Stop::Trapped(cause, remedy) => {
                self.refusals.add(Refusal { what: format!("the rest of {name}: {cause}"), remedy });
                ABORTED
            }
            _ => ABORTED,
        };
        Ok(Output { code, stdout: stdout.take(), stderr: stderr.take() })
    }
}

impl Host for ComponentState {
    async fn spawn(&mut self, command: Command, stdin: Option<Vec<u8>>) -> Result<Output, Error> {
        let program = command.argv.first().ok_or(Error::NotFound)?;
        let (runtime, argv) =
            match resolve(&command.argv, Path::new(&command.cwd), &self.files, self.profile.pins()) {
                Ok(Route::Interpreter(runtime, argv)) => (runtime, argv),
                Ok(Route::Utility(argv)) => (
                    Runtime::Bash,
                    ["bash", "-c", r#""$@""#, "bash"].map(String::from).into_iter().chain(argv).collect(),
                ),
                Ok(Route::Native(mut argv) | Route::File(mut argv)) => {
                    let mut cwd = PathBuf::from(&command.cwd);
                    if !self.profile.granted.exec.iter().any(|pattern| pattern.matches(&argv)) {
                        fold_git_options(&mut argv, &mut cwd, self.profile.files.project());
                    }
                    let is_known = argv.first().is_some_and(|name| self.profile.granted.runs(name));
                    return match self.run_native(&argv, Some(&cwd), stdin.unwrap_or_default()).await {
                        Ok((code, stdout, stderr)) => Ok(Output { code, stdout, stderr }),
                        // As for `which`, a program that is not granted is not there.
                        Err(NotRun::Denied | NotRun::Failed) if is_known => Err(Error::Denied),
                        Err(_) => Err(Error::NotFound),
                    };
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    self.lacks(Need::Script(program.clone()));
                    return Err(Error::NotFound);
                }
                Err(_) => {
                    let what =
                        format!("running {}, which is not a file that it may execute", text::quoted(program));
                    return self.refuse(Refusal::for_good(what), Error::Denied);
                }
            };
        self.sibling(runtime, Command { argv, ..command }, stdin).await
    }

    fn which(&mut self, name: String) -> Option<String> {
        if name.contains('/') {
            let is_executable =
                || self.files.mode(&self.files.cwd, &name).is_ok_and(|mode| mode & 0o111 != 0);
            let route = script::route(std::slice::from_ref(&name));
            return (matches!(route, Route::Interpreter(..) | Route::Utility(_)) || is_executable())
                .then_some(name);
        }
        let is_installed =
            || self.profile.programs.as_ref().is_some_and(|programs| programs.find(&name).is_some());
        if script::is_built_in(&name) || (self.profile.granted.runs(&name) && is_installed()) {
            return Some(format!("/usr/bin/{name}"));
        }
        let what = format!("the program {}, which it looked for", text::quoted(&name));
        self.refusals.add(match self.profile.granted.runs(&name) {
            true => Refusal::for_good(format!("{what} and which is not installed outside the project")),
            false => Refusal::for_lack_of(what, "exec", [[&*text::excerpt(&name, 100), "**"]]),
        });
        None
    }

    fn load(&mut self, path: String) -> Result<Vec<u8>, Error> {
        Ok(self.files.load(&self.files.cwd, &path, self.profile.pins())?)
    }

    fn names(&mut self, folder: String) -> Vec<String> {
        self.files.names(&folder).unwrap_or_default()
    }

    fn mode(&mut self, path: String) -> Option<u32> {
        self.files.mode(&self.files.cwd, &path).ok()
    }

    fn lacks(&mut self, need: Need) {
        self.refusals.add(match need {
            Need::Script(path) => {
                let refusal = Refusal::for_good(missing_script(&path));
                *lock(&self.process().family.missing) = Some(path);
                refusal
            }
            Need::Module(name) => {
                Refusal::native_only(format!("the module {}, which the sandbox lacks", text::quoted(&name)))
            }
            Need::Feature(what) => Refusal::native_only(format!(
                "{}, which the sandbox lacks",
                text::excerpt(&what, 200).replace('\n', " ")
            )),
            Need::Variable(name)
                if self.profile.script.as_ref().is_some_and(|script| script.withheld.contains(&name)) =>
            {
                Refusal::for_lack_of(format!("the variable {}", text::quoted(&name)), "env", [name])
            }
            Need::Variable(_) => return,
        });
    }
}
