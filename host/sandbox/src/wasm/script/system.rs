//! The `system` import: starting programs, loading code, and telling of what is missing.

use std::io;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hookcell_core::grant::{Authority, Grant, Refusal, Refused, Remedy, variables};
use hookcell_core::run::End;
use hookcell_core::{lock, text};

use super::Process;
use super::hookcell::runtime::system::{
    Command, Error, Failure, Host, Need, Output, Request, Response, ZoneTime,
};
use super::real::{self, Handover};
use crate::interpreter::{self, Route, Runtime};
use crate::programs::NotRun;
use crate::refusals::lacking;
use crate::view::Filesystem;
use crate::wasm::Program;
use crate::wasm::engine::MAX_NESTING;
use crate::wasm::input::Input;
use crate::wasm::output::Capture;
use crate::wasm::state::ComponentState;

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
pub(super) fn resolve(argv: &[String], cwd: &Path, files: &Filesystem, grant: &Grant) -> io::Result<Route> {
    if grant.capabilities.jail
        && interpreter::is_installed_in_project(argv)
        && !matches!(interpreter::route(argv), Route::Utility(_) | Route::Interpreter(Runtime::Bash, _))
    {
        return Ok(Route::Native(argv.to_vec()));
    }
    let pins = grant.pins.as_ref();
    let argv = match interpreter::route(argv) {
        // The shell's runtime has a `curl` for granted origins, unless the real one is granted.
        Route::Native(argv)
            if argv.first().is_some_and(|name| name == "curl") && !grant.capabilities.runs("curl") =>
        {
            return Ok(Route::Interpreter(Runtime::Bash, argv));
        }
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

impl ComponentState {
    fn process(&self) -> &Process {
        self.process.as_ref().expect("only runtimes are linked to `system`")
    }

    fn process_mut(&mut self) -> &mut Process {
        self.process.as_mut().expect("only runtimes are linked to `system`")
    }

    /// Whether it reads what it inherits is not known, so that stays for the next program too.
    async fn outside(&mut self, command: Command, stdin: Option<Vec<u8>>) -> Result<Output, Error> {
        let stdin = stdin.map_or_else(|| self.process().stdin.rest(), Into::into);
        let capabilities = &self.cell.grant.capabilities;
        let is_known = capabilities.jail || command.argv.first().is_some_and(|name| capabilities.runs(name));
        match self.run_program(real::errand(command, stdin)).await {
            Ok(output) => Ok(Output { code: output.code, stdout: output.stdout, stderr: output.stderr }),
            // As for `which`, a program that is not granted is not there.
            Err(NotRun::Denied | NotRun::Failed) if is_known => Err(Error::Denied),
            Err(_) => Err(Error::NotFound),
        }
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
        let stdin = stdin.map_or_else(|| parent.stdin.clone(), Input::new);
        let name = text::excerpt(&command.argv[0], 200);
        let child = Process::new(parent.family.clone(), command, stdin, parent.depth + 1);
        let family = child.family.clone();
        if child.depth > MAX_NESTING as usize {
            let what = format!("interpreters nested more than {MAX_NESTING} deep");
            return self.refuse(lacking(what), Error::Denied);
        } else if family.started.fetch_add(1, Ordering::Relaxed) >= MAX_STARTED {
            let what = format!("more than {MAX_STARTED} interpreters in one call");
            return self.refuse(lacking(what), Error::Denied);
        }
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
        let run = child.run(pre, self.files.clone(), self.limiter.memory.left, [&stdout, &stderr]).await;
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
            match resolve(&command.argv, Path::new(&command.cwd), &self.files, &self.cell.grant) {
                Ok(Route::Interpreter(runtime, argv)) => (runtime, argv),
                Ok(Route::Utility(argv)) => (Runtime::Bash, interpreter::in_shell(&argv)),
                Ok(Route::Native(argv) | Route::File(argv)) => {
                    return self.outside(Command { argv, ..command }, stdin).await;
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
        // A program that is not installed is not there natively either.
        let has =
            || self.cell.programs.has(&name, &self.cell.grant).map_err(|refusal| self.refusals.add(*refusal));
        // The sandbox stands in for `uv run`, but a script that asks has another way for a machine without.
        let is_stood_in_for =
            interpreter::is_built_in(&name) || (name == "uv" && self.cell.programs.is_installed("uv"));
        (is_stood_in_for || has() == Ok(true)).then(|| format!("/usr/bin/{name}"))
    }

    async fn misses(&mut self, module: String) -> wasmtime::Result<()> {
        if !self.cell.grant.capabilities.jail {
            return Ok(());
        }
        let command = self.process().command.clone();
        self.interpreter_with(&module, &command).await.map_or(Ok(()), |program| Err(Handover(program).into()))
    }

    async fn send(&mut self, request: Request) -> Result<Response, Failure> {
        self.request(request).await
    }

    fn zone_at(&mut self, zone: Option<String>, seconds: i64) -> ZoneTime {
        self.process_mut().zones.at(zone, seconds)
    }

    async fn lock(&mut self, path: String, exclusive: bool, wait_ms: Option<u32>) -> Result<bool, Error> {
        let place = self.files.locate(&self.files.cwd, &path, true)?;
        let file = self.refusals.watch(true, || self.files.lock_file(&place))?;
        let (family, depth) = (self.process().family.clone(), self.process().depth);
        let patience = wait_ms.map(|millis| Duration::from_millis(millis.into()));
        let taken = family.locks.take(place.real().to_owned(), file, exclusive, patience, depth).await;
        Ok(self.refusals.watch(false, || taken)?)
    }

    fn unlock(&mut self, path: String) {
        if let Ok(place) = self.files.locate(&self.files.cwd, &path, true) {
            self.process().family.locks.release(place.real());
        }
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
                    let refusal = Refusal::of(Refused::Variable(name.clone()));
                    // A hook can provoke any refusal, so a secret comes with no command to copy.
                    match variables::is_secret(&name) && self.cell.grant.authority <= Authority::Approval {
                        true => refusal
                            .which("is named like a secret, and so is for you alone to grant, as `env`"),
                        false => refusal.unless_granted(|wanted| wanted.env.push(name)),
                    }
                }
                _ => return,
            },
        };
        self.refusals.add(refusal);
    }
}
