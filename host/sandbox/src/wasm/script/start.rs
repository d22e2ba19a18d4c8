//! Where a command goes: to a sibling interpreter, or outside the sandbox.

use std::io;
use std::path::Path;

use hookcell_core::grant::{Grant, Refusal, Refused};
use hookcell_core::text;

use super::hookcell::runtime::system::{Command, Error, Host, Need};
use crate::interpreter::{self, Route, Runtime};
use crate::view::Filesystem;
use crate::wasm::state::ComponentState;

/// What a shell reports for a program that aborted.
pub(super) const ABORTED: u8 = 134;

pub(super) enum Way {
    Inside(Runtime, Command),
    Outside(Command),
}

impl ComponentState {
    pub(super) fn way(&mut self, mut command: Command) -> Result<Way, Error> {
        let program = command.argv.first().ok_or(Error::NotFound)?;
        match resolve(&command.argv, &mut command.cwd, &self.files, &self.cell.grant) {
            Ok(Route::Interpreter(runtime, argv)) => Ok(Way::Inside(runtime, Command { argv, ..command })),
            Ok(Route::Utility(argv)) => Ok(Way::Inside(Runtime::Bash, Command { argv, ..command })),
            Ok(Route::Native(argv) | Route::File(argv)) => Ok(Way::Outside(Command { argv, ..command })),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.lacks(Need::Script(program.clone()));
                Err(Error::NotFound)
            }
            Err(_) => {
                let refusal = Refusal::of(Refused::Code(text::excerpt(program, 400)));
                self.refusals.add(refusal.which("is not a file that it may execute"));
                Err(Error::Denied)
            }
        }
    }
}

/// As [`interpreter::route`], but a file is followed to the interpreter that its first line names.
/// A launcher may change `cwd`.
pub(super) fn resolve(
    argv: &[String],
    cwd: &mut String,
    files: &Filesystem,
    grant: &Grant,
) -> io::Result<Route> {
    let (route, folder) = follow(argv, Path::new(cwd), files, grant)?;
    if let Some(folder) = folder {
        *cwd = files.locate(Path::new(cwd), &folder, true)?.real().display().to_string();
    }
    Ok(route)
}

fn follow(
    argv: &[String],
    cwd: &Path,
    files: &Filesystem,
    grant: &Grant,
) -> io::Result<(Route, Option<String>)> {
    let is_for_the_jail = grant.capabilities.jail
        && interpreter::is_installed_in_project(argv)
        && !argv[0].ends_with("node_modules/.bin/tsx")
        && !matches!(interpreter::route(argv), Route::Utility(_) | Route::Interpreter(Runtime::Bash, _));
    let is_granted = grant.capabilities.exec.iter().any(|pattern| pattern.matches(argv));
    if is_for_the_jail || (is_granted && interpreter::yields_to_exec(&argv[0])) {
        return Ok((Route::Native(argv.to_vec()), None));
    }
    let pins = grant.pins.as_ref();
    let argv = match interpreter::route_with_folder(argv) {
        // The shell's runtime has a `curl` for granted origins, unless the real one is granted.
        (Route::Native(argv), _)
            if argv.first().is_some_and(|name| name == "curl") && !grant.capabilities.runs("curl") =>
        {
            return Ok((Route::Interpreter(Runtime::Bash, argv), None));
        }
        (Route::File(argv), _) => argv,
        routed => return Ok(routed),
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
        None if line.contains('\0') => return Ok((Route::Native(argv), None)),
        None => "bash",
    };
    let argv = Vec::from_iter(interpreter.split_whitespace().map(String::from).chain(argv));
    Ok(interpreter::route_with_folder(&argv))
}
