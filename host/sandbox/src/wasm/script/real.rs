//! The real interpreter, in the jail, for a script that needs a package which ours lacks.

use std::path::PathBuf;

use bytes::Bytes;

use super::Command;
use crate::programs::{Errand, NotRun, Output};
use crate::wasm::state::ComponentState;

/// Each exits with 0 if it could import its argument.
const FINDS_IN_PYTHON: &str =
    "import importlib.util, sys; sys.path.remove(''); sys.exit(not importlib.util.find_spec(sys.argv[1]))";
const FINDS_IN_NODE: &str = "require.resolve(process.argv[1])";

/// Ends an instance, so that its script starts again with this program.
#[derive(Debug, thiserror::Error)]
#[error("it needs {0}")]
pub(super) struct Handover(pub String);

impl ComponentState {
    /// The real interpreter that has `module`, if one does. A project's environment is where `uv run` would look.
    pub(super) async fn interpreter_with(&mut self, module: &str, command: &Command) -> Option<String> {
        let environment = self.cell.files.project().join(".venv/bin/python").display().to_string();
        let (programs, probe) = match &**command.argv.first()? {
            "python3" => (vec!["python3".to_owned(), environment], ["-c", FINDS_IN_PYTHON]),
            "node" => (vec!["node".to_owned()], ["-e", FINDS_IN_NODE]),
            _ => return None,
        };
        for program in programs {
            let is_there = match program.contains('/') {
                true => PathBuf::from(&program).exists(),
                false => self.cell.programs.has(&program, &self.cell.grant) == Ok(true),
            };
            let argv = [&program, probe[0], probe[1], module].map(String::from).to_vec();
            let probe = errand(Command { argv, ..command.clone() }, Bytes::new());
            if is_there
                && !module.starts_with('-')
                && self.run_program(probe).await.is_ok_and(|output| output.code == 0)
            {
                return Some(program);
            }
        }
        None
    }

    pub(super) async fn hand_over(
        &mut self,
        program: String,
        mut command: Command,
        stdin: Bytes,
    ) -> Result<Output, NotRun> {
        command.argv[0] = program;
        self.run_program(errand(command, stdin)).await
    }
}

pub(super) fn errand(Command { argv, env, cwd }: Command, stdin: Bytes) -> Errand {
    let runs_a_file = |word: &String| {
        [".py", ".js", ".mjs", ".cjs"].iter().any(|end| word.ends_with(end))
            && !word.contains("node_modules/")
    };
    let is_inline = |word: &str| matches!(word, "-" | "-c" | "-e");
    let is_interpreter = |name: &str| name.starts_with("python") || name == "node";
    let is_script = argv.first().and_then(|program| program.rsplit('/').next()).is_some_and(is_interpreter)
        && argv[1..]
            .iter()
            .find(|word| is_inline(word) || !word.starts_with('-'))
            .is_some_and(|word| is_inline(word) || runs_a_file(word));
    Errand { argv, env, cwd: cwd.into(), stdin, is_script }
}
