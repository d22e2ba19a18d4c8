//! What hookcell is compared with. A peer that is missing ends the run.

pub mod bare;
pub mod extism;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::says;
use crate::world::World;

pub fn on_path(program: &str) -> PathBuf {
    which::which(program).unwrap_or_else(|_| panic!("`{program}` is not on PATH"))
}

/// The interpreter itself: a version manager's shim would flatter the comparison.
pub fn python() -> PathBuf {
    says(Command::new("python3").args(["-c", "import sys; print(sys.executable)"])).into()
}

/// Python in an empty environment, since whatever packages are installed would slow its start.
pub fn python_without_packages(world: &World) -> PathBuf {
    let venv = world.path("venv");
    says(Command::new(python()).args(["-m", "venv", "--without-pip"]).arg(&venv));
    venv.join("bin/python3")
}

/// The command line of `@anthropic-ai/sandbox-runtime`.
pub fn srt() -> PathBuf {
    installed("node_modules/.bin/srt")
}

fn installed(file: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("bench-peers").join(file);
    assert!(path.exists(), "{} is missing; scripts/bench installs it", path.display());
    path
}
