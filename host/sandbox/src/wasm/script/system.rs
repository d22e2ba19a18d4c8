//! The `system` import: starting programs, loading code, and telling of what is missing.

use std::io;
use std::time::Duration;

use hookcell_core::grant::{Authority, Refusal, Refused, variables};
use hookcell_core::{digest, files, lock, text};

use super::Process;
use super::hookcell::runtime::system::{
    Command, Error, Failure, Host, Kind, Need, Output, Request, Response, ZoneTime,
};
use super::input::Input;
use super::output::Printed;
use super::start::Way;
use crate::interpreter::{self, Route, Runtime};
use crate::refusals::lacking;
use crate::view;
use crate::wasm::Program;
use crate::wasm::output::Capture;
use crate::wasm::state::ComponentState;

/// How many of one interpreter's missing modules are remembered.
const MAX_MODULES: usize = 32;
/// How many of the files that one call loads are.
const MAX_LOADED: usize = 1024;

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { Self::NotFound } else { Self::Denied }
    }
}

impl From<view::Kind> for Kind {
    fn from(kind: view::Kind) -> Self {
        match kind {
            view::Kind::File => Self::File,
            view::Kind::Folder => Self::Folder,
            view::Kind::Link => Self::Link,
            view::Kind::Other => Self::Other,
        }
    }
}

impl ComponentState {
    pub(super) fn process(&self) -> &Process {
        self.process.as_ref().expect("only runtimes are linked to `system`")
    }

    fn process_mut(&mut self) -> &mut Process {
        self.process.as_mut().expect("only runtimes are linked to `system`")
    }
}

/// For a shell runtime that cannot be started as one of its utilities.
fn through_shell(runtime: Runtime, command: Command) -> Command {
    let is_utility = runtime == Runtime::Bash && !matches!(&*command.argv[0], "bash" | "sh" | "curl");
    if is_utility { Command { argv: interpreter::in_shell(&command.argv), ..command } } else { command }
}

fn only_checks_syntax(command: &Command) -> bool {
    matches!(&command.argv[..], [node, flag, _] if node == "node" && (flag == "--check" || flag == "-c"))
}

impl Host for ComponentState {
    async fn spawn(&mut self, command: Command, stdin: Option<Vec<u8>>) -> Result<Output, Error> {
        let (way, files) = (self.way(command)?, self.files.clone());
        let process = self.process();
        let stdin = stdin.map_or_else(|| process.stdin.clone(), Input::whole);
        match way {
            Way::Inside(runtime, command) => {
                let command = through_shell(runtime, command);
                let kept = [(); 2].map(|()| Capture::new(process.family.output));
                let printed = Printed::Kept(kept.clone());
                let code = process.start_sibling(runtime, command, stdin, printed, files).await?.await;
                let [stdout, stderr] = kept.map(|kept| kept.take());
                Ok(Output { code, stdout, stderr })
            }
            Way::Outside(command) => {
                let output = process.family.spawn_outside(command, &stdin, files).await?;
                Ok(Output { code: output.code, stdout: output.stdout, stderr: output.stderr })
            }
        }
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
        let (process, files) = (self.process(), self.files.clone());
        process.hand_over_for(&module, files).await.map_or(Ok(()), |done| Err(done.into()))
    }

    async fn unfit(&mut self, what: String) -> wasmtime::Result<()> {
        let (process, files) = (self.process(), self.files.clone());
        if let Some(done) = process.hand_over_now(files).await {
            return Err(done.into());
        }
        self.lacks(Need::Feature(what));
        Ok(())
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
        let Process { family, lineage, .. } = self.process();
        let patience = wait_ms.map(|millis| Duration::from_millis(millis.into()));
        let taken = family.locks.take(place.real().to_owned(), file, exclusive, patience, lineage).await;
        Ok(self.refusals.watch(false, || taken)?)
    }

    fn unlock(&mut self, path: String) {
        if let Ok(place) = self.files.locate(&self.files.cwd, &path, true) {
            let Process { family, lineage, .. } = self.process();
            family.locks.release(place.real(), lineage);
        }
    }

    fn load(&mut self, path: String) -> Result<Vec<u8>, Error> {
        let (Process { family, command, .. }, cwd) = (self.process(), &self.files.cwd);
        if only_checks_syntax(command) {
            return Ok(self.refusals.watch(false, || self.files.read_unrun(cwd, &path))?);
        }
        let code =
            self.refusals.watch(false, || self.files.load(cwd, &path, self.cell.grant.pins.as_ref()))?;
        let path = files::normalize(&cwd.join(path));
        family.fallbacks.note_code(&path, &code);
        let mut loaded = lock(&family.loaded);
        if loaded.len() < MAX_LOADED {
            loaded.insert(path.display().to_string(), digest::sha256(&code));
        }
        Ok(code)
    }

    async fn compiled(&mut self, source: Vec<u8>, how: String) -> Option<Vec<u8>> {
        let (process, files) = (self.process(), self.files.clone());
        process.compiled(source, how, files).await
    }

    fn names(&mut self, folder: String) -> Vec<String> {
        self.files.names(&folder).unwrap_or_default()
    }

    fn seek_code(&mut self, on: bool) {
        self.files.seek_code(on && !only_checks_syntax(&self.process().command));
    }

    fn entries(&mut self, folder: String) -> Result<Vec<(String, Kind)>, Error> {
        let entries = self.refusals.watch(false, || self.files.entries(&folder))?;
        Ok(entries.into_iter().map(|(name, kind)| (name, kind.into())).collect())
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
            Need::Feature(what) => {
                let refusal = lacking(text::excerpt(&what, 200).replace('\n', " "));
                self.process().fall_back_for(refusal.which("the sandbox lacks"))
            }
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
