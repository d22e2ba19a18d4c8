//! The real interpreter, in the jail, for a script that needs a package or a feature which ours lacks.

use std::path::Path;

use bytes::Bytes;
use hookcell_core::grant::{Refusal, Refused, Remedy, Request};
use hookcell_core::run::Run;
use hookcell_core::text;

use super::fallbacks::Role;
use super::input::joined;
use super::outside::errand;
use super::{Command, Family, Process};
use crate::interpreter;
use crate::programs::Errand;
use crate::refusals::lacking;
use crate::view::Filesystem;

/// Each exits with 0 if it could import its argument.
const FINDS_IN_PYTHON: &str =
    "import importlib.util, sys; sys.path.remove(''); sys.exit(not importlib.util.find_spec(sys.argv[1]))";
const FINDS_IN_NODE: &str = "require.resolve(process.argv[1])";

/// Ends an instance whose script the real interpreter has run, with the exit code of that.
#[derive(Debug, thiserror::Error)]
#[error("the real interpreter has run it")]
pub(super) struct HandedOver(pub u8);

impl Process {
    /// The installed programs that could take this process over. A project's are where `uv run` and `npx` would look.
    fn real_programs(&self) -> Vec<String> {
        let cell = &self.family.cell;
        let on_path = |name: &str| cell.programs.is_installed(name).then(|| name.to_owned());
        let in_project = |path: &str| Some(cell.files.project().join(path)).filter(|path| path.exists());
        match &*self.command.argv[0] {
            _ if !cell.grant.capabilities.jail => Vec::new(),
            "python3" => {
                let environment = in_project(".venv/bin/python").map(|path| path.display().to_string());
                on_path("python3").into_iter().chain(environment).collect()
            }
            "tsx" => Vec::from_iter(in_project("node_modules/tsx").and_then(|_| on_path("node"))),
            name => Vec::from_iter(on_path(name)),
        }
    }

    fn role(&self) -> Role {
        let Command { argv, cwd, .. } = &self.command;
        let operand = argv[1..].iter().find(|word| !word.starts_with('-'));
        let script =
            operand.filter(|_| interpreter::runs_scripts(&argv[0])).map(|word| Path::new(cwd).join(word));
        let (runtime, name) = (self.runtime.sha256.clone(), argv[0].clone());
        Role { runtime, name, script: script.filter(|path| path.is_file()) }
    }

    /// For a process that our interpreter cannot run faithfully. It gives what the user could do about that.
    pub(super) fn fall_back(&self) -> Option<Remedy> {
        let Family { cell, fallbacks, .. } = &*self.family;
        // The jail has neither of the ways to reach out.
        if cell.grant.capabilities.reaches_out() || self.command.argv[0] == "curl" {
            return Some(Remedy::Native);
        } else if !cell.grant.capabilities.jail {
            return Some(Remedy::Grant(Request::jail().into()));
        }
        let Some(program) = self.real_programs().into_iter().next().filter(|_| fallbacks.are_kept()) else {
            return Some(Remedy::Native);
        };
        fallbacks.add(self.role(), program);
        None
    }

    /// As [`fall_back`](Self::fall_back), for want of something.
    pub(super) fn fall_back_for(&self, refusal: Refusal) -> Refusal {
        self.fall_back().into_iter().fold(refusal, Refusal::unless)
    }

    /// If an earlier call found that our interpreter cannot run this.
    pub(super) async fn hand_over_as_remembered(&self, files: Filesystem) -> Option<HandedOver> {
        let program = self.family.fallbacks.program_for(|| self.role())?;
        self.hand_over_script(program, files).await
    }

    pub(super) async fn hand_over_now(&self, files: Filesystem) -> Option<HandedOver> {
        let program = self.real_programs().into_iter().next()?;
        self.hand_over_script(&program, files).await
    }

    /// To a real interpreter that has `module`, if there is one.
    pub(super) async fn hand_over_for(&self, module: &str, files: Filesystem) -> Option<HandedOver> {
        let probe = match &*self.command.argv[0] {
            _ if module.starts_with('-') => return None,
            "python3" => ["-c", FINDS_IN_PYTHON],
            "node" | "tsx" | "bun" => ["-e", FINDS_IN_NODE],
            _ => return None,
        };
        for program in self.real_programs() {
            let argv = [&program, probe[0], probe[1], module].map(String::from).to_vec();
            let probe = errand(Command { argv, ..self.command.clone() }, Bytes::new());
            if self.family.run_outside(probe, files.clone()).await.is_ok_and(|output| output.code == 0) {
                return self.hand_over(self.errand_for(&program), files).await;
            }
        }
        None
    }

    fn errand_for(&self, program: &str) -> Errand {
        let mut command = self.command.clone();
        if command.argv[0] == "tsx" {
            // Its own program listens on a Unix socket, which the jail refuses.
            command.argv.splice(1..1, ["--import", "tsx"].map(String::from));
        }
        command.argv[0] = program.to_owned();
        errand(command, Bytes::new())
    }

    /// The jail sees no layer, and its `/tmp` goes with the call. A script may have counted on either.
    async fn hand_over_script(&self, program: &str, files: Filesystem) -> Option<HandedOver> {
        files.note_unseen_state();
        let errand = Errand { is_script: true, ..self.errand_for(program) };
        let handed_over = self.hand_over(errand, files.clone()).await;
        if let Some(name) = self.family.errands.state_in_tmp() {
            let refusal = lacking(format!("keeping {} in `/tmp`", text::quoted(&name)));
            files.refusals.add(refusal.which("the jail empties after each call").unless(Remedy::Native));
        }
        if files.refusals.has(|what| matches!(what, Refused::Write(_))) {
            files.refusals.add(lacking("a layer for its writes").which("a real interpreter does not have"));
        }
        handed_over
    }

    /// If that gives no answer, the refusals say why. Our interpreter then goes on, since its refusal would still stand.
    async fn hand_over(&self, errand: Errand, files: Filesystem) -> Option<HandedOver> {
        let (program, refusals) = (errand.argv[0].clone(), files.refusals.clone());
        let too_late = |why| {
            refusals.add(lacking(format!("starting again with {}", text::quoted(&program))).which(why));
            self.family.fallbacks.add(self.role(), program.clone());
        };
        let Some(read) = self.stdin.read_since(self.stdin_began) else {
            too_late("cannot be given the input that it has read");
            return None;
        };
        self.family.locks.release_all(&self.lineage);
        let stdin = joined(read, self.stdin.rest().await);
        let Ok(output) = self.family.run_outside(Errand { stdin, ..errand }, files).await else {
            refusals.add(lacking(format!("an answer from {}", text::quoted(&program))));
            return None;
        };
        if !self.printed.replace(output.stdout, output.stderr) {
            too_late("does not print what it had passed on by then");
        }
        Some(HandedOver(output.code))
    }
}

impl Family {
    /// For when the call has ended.
    pub(super) fn settle_fallbacks(&self, run: &mut Run, files: &Filesystem) {
        let Some(program) = self.fallbacks.newly_needed() else { return };
        let real = format!("the real {}", text::quoted(&program));
        if let Some(path) = files.state_used() {
            run.hints.push(format!("{real} cannot take over, since the jail has no layer for {path}"));
        } else if run.refusals.iter().any(|refusal| matches!(refusal.what, Refused::Code(_))) {
            run.hints.push(format!("{real} cannot take over, since it would load the code that was refused"));
        } else if self.fallbacks.remember() {
            run.hints.push(format!("from the next call on, {real} takes over, in the jail"));
        }
    }
}
