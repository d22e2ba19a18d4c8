//! Hosts for the `hookcell` program itself, as against one that embeds the library.

use std::io;
use std::path::Path;

use crate::{Host, HostBuilder, Trust};

/// The variable that gives a resident host its token.
pub const TOKEN: &str = "HOOKCELL_TOKEN";

/// A host for one command. A release package has its runtimes beside the program.
pub fn builder(project: &Path, trust: Trust) -> HostBuilder {
    let bundled =
        hookcell_core::os::own_program().ok().and_then(|program| hookcell_sandbox::folder_beside(&program));
    bundled.iter().fold(Host::builder(project, trust).one_shot(true), HostBuilder::bundled_runtimes)
}

/// A host for a command that is about no project, so that no folder is refused for being inside one.
pub fn without_project() -> anyhow::Result<Host> {
    Ok(builder(tempfile::tempdir()?.path(), Trust::Untrusted).discover(false).build()?)
}

/// One thread is enough for one event, and quicker to start.
pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
