//! The `system` import: starting programs, loading code, and telling of what is missing.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use wasmtime_wasi::p2::pipe::MemoryInputPipe;

use super::Process;
use super::hookcell::runtime::system::{Command, Error, Host, Need, Output};
use crate::interpreter::{self, Route, Runtime};
use crate::refusals::lacking;
use crate::view::Filesystem;
use crate::wasm::Program;
use crate::wasm::engine::MAX_NESTING;
use crate::wasm::exec::NotRun;
use crate::wasm::output::Capture;
use crate::wasm::state::ComponentState;
use hookcell_core::grant::{Pins, Refusal, Refused, Remedy};
use hookcell_core::run::End;
use hookcell_core::{files, lock, text};

/// How many interpreters one call may start in all.
const MAX_STARTED: usize = 256;
/// How many of one interpreter's missing modules are remembered.
const MAX_MODULES: usize = 32;
/// What a shell reports for a program that aborted.
const ABORTED: u8 = 134;

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { Self::NotFound } else { Self::Denied }
    }
}

/// As [`interpreter::route`], but a file is followed to the interpreter that its first line names.
pub(super) fn resolve(
    argv: &[String],
    cwd: &Path,
    files: &Filesystem,
    pins: Option<&Pins>,
) -> io::Result<Route> {
    let argv = match interpreter::route(argv) {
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
    Ok(interpreter::route(&interpreter.split_whitespace().map(String::from).chain(argv).collect::<Vec<_>>()))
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
        let stdin = stdin.map_or_else(|| parent.stdin.clone(), MemoryInputPipe::new);
        let child = Process::new(parent.family.clone(), stdin, parent.depth + 1);
        let family = child.family.clone();
        if child.depth > MAX_NESTING as usize {
            let what = format!("interpreters nested more than {MAX_NESTING} deep");
            return self.refuse(lacking(what), Error::Denied);
        } else if family.started.fetch_add(1, Ordering::Relaxed) >= MAX_STARTED {
            let what = format!("more than {MAX_STARTED} interpreters in one call");
            return self.refuse(lacking(what), Error::Denied);
        }
        let name = text::excerpt(&command.argv[0], 200);
        let pre = match family.sandbox.runtime(runtime).await {
            Ok(pre) => pre,
            Err(why) => {
                return self.refuse(
                    Refusal::of(Refused::Program(name)).which(&format!("cannot start: {why}")),
                    Error::NotFound,
                );
            }
        };

        let [stdout, stderr] = [(); 2].map(|()| Capture::new(family.output));
        let run =
            child.run(pre, command, self.files.clone(), self.limiter.memory.left, [&stdout, &stderr]).await;
        let code = match run.end {
            End::Exited(code) => code as u8,
            End::Failed(cause) => {
                let refusal = lacking(format!("the rest of {}: {cause}", text::quoted(&name)));
                self.refusals.add(run.remedy.into_iter().fold(refusal, Refusal::unless));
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
            match resolve(&command.argv, Path::new(&command.cwd), &self.files, self.cell.grant.pins.as_ref())
            {
                Ok(Route::Interpreter(runtime, argv)) => (runtime, argv),
                Ok(Route::Utility(argv)) => (Runtime::Bash, interpreter::in_shell(&argv)),
                Ok(Route::Native(mut argv) | Route::File(mut argv)) => {
                    let mut cwd = PathBuf::from(&command.cwd);
                    if !self.cell.grant.capabilities.exec.iter().any(|pattern| pattern.matches(&argv)) {
                        fold_git_options(&mut argv, &mut cwd, self.cell.files.project());
                    }
                    let is_known = argv.first().is_some_and(|name| self.cell.grant.capabilities.runs(name));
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
                    let refusal = Refusal::of(Refused::Code(text::excerpt(program, 400)));
                    return self.refuse(refusal.which("is not a file that it may execute"), Error::Denied);
                }
            };
        self.sibling(runtime, Command { argv, ..command }, stdin).await
    }

    fn which(&mut self, name: String) -> Option<String> {
        if name.contains('/') {
            let is_executable =
                || self.files.mode(&self.files.cwd, &name).is_ok_and(|mode| mode & 0o111 != 0);
            let route = interpreter::route(std::slice::from_ref(&name));
            return (matches!(route, Route::Interpreter(..) | Route::Utility(_)) || is_executable())
                .then_some(name);
        }
        let (programs, is_granted) = (&self.cell.programs, self.cell.grant.capabilities.runs(&name));
        if interpreter::is_built_in(&name) || (is_granted && programs.find(&name).is_some()) {
            return Some(format!("/usr/bin/{name}"));
        }
        // A program that is not installed is not there natively either.
        if programs.is_installed(&name) {
            let refusal = Refusal::of(Refused::Probe(name.clone()));
            self.refusals.add(match is_granted {
                true => refusal.which("is not installed outside the project"),
                false => {
                    refusal.unless_granted(|wanted| wanted.exec.extend(vec![name, "**".into()].try_into()))
                }
            });
        }
        None
    }

    fn load(&mut self, path: String) -> Result<Vec<u8>, Error> {
        let load = || self.files.load(&self.files.cwd, &path, self.cell.grant.pins.as_ref());
        Ok(self.refusals.watch(false, load)?)
    }

    fn names(&mut self, folder: String) -> Vec<String> {
        self.files.names(&folder).unwrap_or_default()
    }

    fn mode(&mut self, path: String) -> Option<u32> {
        self.files.mode(&self.files.cwd, &path).ok()
    }

    fn lacks(&mut self, need: Need) {
        let refusal = match need {
            Need::Script(path) => {
                let path = text::excerpt(&path, 400);
                *lock(&self.process().family.missing) = Some(path.clone());
                Refusal::of(Refused::Script(path))
            }
            Need::Module(name) => {
                let process = self.process.as_mut().filter(|process| process.modules.len() < MAX_MODULES);
                return process
                    .into_iter()
                    .for_each(|process| process.modules.push(text::excerpt(&name, 200)));
            }
            Need::Feature(what) => lacking(text::excerpt(&what, 200).replace('\n', " "))
                .which("the sandbox lacks")
                .unless(Remedy::Native),
            Need::Variable(name) => match &self.cell.program {
                Program::Script { withheld, .. } if withheld.contains(&name) => {
                    Refusal::of(Refused::Variable(name.clone()))
                        .unless_granted(|wanted| wanted.env.push(name))
                }
                _ => return,
            },
        };
        self.refusals.add(refusal);
    }
}
