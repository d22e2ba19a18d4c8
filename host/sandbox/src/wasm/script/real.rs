//! The real interpreter, in the jail, for a script that needs a package or a feature which ours lacks.

use std::path::Path;

use bytes::Bytes;
use hookcell_core::run::{End, Run};
use hookcell_core::text;

use super::input::joined;
use super::outside::errand;
use super::{Command, Process};
use crate::refusals::lacking;
use crate::view::Filesystem;

/// Each exits with 0 if it could import its argument.
const FINDS_IN_PYTHON: &str =
    "import importlib.util, sys; sys.path.remove(''); sys.exit(not importlib.util.find_spec(sys.argv[1]))";
const FINDS_IN_NODE: &str = "require.resolve(process.argv[1])";

/// Ends an instance, so that its script starts again with this program.
#[derive(Debug, thiserror::Error)]
#[error("it needs {program}")]
pub(super) struct Handover {
    program: String,
    /// What the instance has read of its input.
    read: Bytes,
}

impl Process {
    /// The installed programs that this process stands in for. A project's environment is where `uv run` would look.
    fn real_programs(&self) -> Vec<String> {
        let (cell, name) = (&self.family.cell, &self.command.argv[0]);
        if !cell.grant.capabilities.jail {
            return Vec::new();
        }
        let in_project = match &**name {
            "python3" => Some(".venv/bin/python"),
            "tsx" => Some("node_modules/.bin/tsx"),
            _ => None,
        };
        let in_project = in_project.map(|path| cell.files.project().join(path).display().to_string());
        let on_path = cell.programs.is_installed(name).then(|| name.clone());
        on_path.into_iter().chain(in_project.filter(|path| Path::new(path).exists())).collect()
    }

    /// To the real interpreter, if the jail has one.
    pub(super) fn handover(&self) -> Option<Handover> {
        let program = self.real_programs().into_iter().next()?;
        Some(Handover { program, read: self.stdin.read_since(self.stdin_began)? })
    }

    /// To a real interpreter that has `module`, if the jail has one.
    pub(super) async fn handover_for(&self, module: &str, files: Filesystem) -> Option<Handover> {
        let probe = match &*self.command.argv[0] {
            _ if module.starts_with('-') => return None,
            "python3" => ["-c", FINDS_IN_PYTHON],
            "node" => ["-e", FINDS_IN_NODE],
            _ => return None,
        };
        for program in self.real_programs() {
            let argv = [&program, probe[0], probe[1], module].map(String::from).to_vec();
            let probe = errand(Command { argv, ..self.command.clone() }, Bytes::new());
            if self.family.run_outside(probe, files.clone()).await.is_ok_and(|output| output.code == 0) {
                let read = self.stdin.read_since(self.stdin_began);
                if read.is_none() {
                    let what = format!("starting again with {}", text::quoted(&program));
                    files.refusals.add(lacking(what).which("cannot be given the input that it has read"));
                }
                return Some(Handover { program, read: read? });
            }
        }
        None
    }

    pub(super) async fn hand_over(mut self, Handover { program, read }: Handover, files: Filesystem) -> Run {
        let (name, refusals) = (text::quoted(&program), files.refusals.clone());
        self.command.argv[0] = program;
        let errand = errand(self.command, joined(read, self.stdin.rest().await));
        let Ok(output) = self.family.run_outside(errand, files).await else {
            return End::Failed(format!("{name} gave no answer")).into();
        };
        if !self.printed.replace(output.stdout, output.stderr) {
            let what = format!("starting again with {name}");
            refusals.add(lacking(what).which("does not print what it had passed on by then"));
        }
        End::Exited(output.code.into()).into()
    }
}
