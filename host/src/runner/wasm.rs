//! The `wasm` kind.

use std::io;
use std::path::Path;
use std::sync::Arc;

use hookcell_core::config::{REGISTRY, WasmHook, open_named_by};
use hookcell_core::grant::Grant;
use hookcell_core::run::{End, Run};
use hookcell_core::{files, text};
use hookcell_sandbox::{Cell, Code, Program};

use super::{Job, cell, contained};

fn failure(path: &Path, cause: &str) -> Box<Run> {
    End::Failed(format!("{}: {cause}", path.display())).into()
}

pub(crate) async fn read(job: &Job, hook: &WasmHook, path: &Path) -> Result<Code, Box<Run>> {
    let source = &job.hook().source;
    let unread = |error: io::Error| {
        let cause = match error.kind() {
            io::ErrorKind::NotFound if hook.component.starts_with(REGISTRY) => {
                format!("{} has not been fetched; run `hookcell fetch`", text::quoted(&hook.component))
            }
            io::ErrorKind::NotFound => format!(
                "there is no such file; build it, or correct `component` in {}",
                source.path.display()
            ),
            io::ErrorKind::FileTooLarge => format!("{error}; make it smaller"),
            _ => format!("cannot read it: {error}"),
        };
        failure(path, &cause)
    };
    job.services.watch(path);
    let file = open_named_by(source, path, &job.services.places).map_err(unread)?;
    let is_small = file.metadata().map_err(unread)?.len() < 1 << 20;
    let read = move |_: &Job| files::read_limited(file, Code::MAX_BYTES).map(Code::new);
    let code = if is_small { read(job) } else { job.aside(read).await? }.map_err(unread)?;

    if let Some(pin) = hook.sha256.as_ref().filter(|_| !hook.accepts(code.sha256())) {
        let (actual, pin) = (code.sha256(), text::quoted(pin));
        let cause =
            format!("its sha256 is {actual}, not the pinned {pin}; if the change is yours, update `sha256`");
        return Err(failure(path, &cause));
    }
    Ok(code)
}

pub(crate) async fn load(
    job: &Job,
    hook: &WasmHook,
    path: &Path,
    code: &Code,
    grant: &Grant,
) -> Result<Arc<Cell>, Box<Run>> {
    let sandbox = job.services.sandbox().map_err(End::Failed)?;
    let guest = sandbox.load(code, !grant.is_under_ceiling()).await.map_err(|cause| failure(path, &cause))?;

    let name = path.file_name().unwrap_or_default().display().to_string();
    let args = hook.args.iter().map(|arg| job.hook().expand(arg, &job.services.places.project));
    let config = hook.config.as_ref().map(ToString::to_string);
    let variables = Vec::from_iter(config.clone().map(|config| ("HOOKCELL_CONFIG".to_owned(), config)));
    let (env, files) = cell::surroundings(job, grant, variables);
    Ok(cell::new(
        job,
        grant,
        Program::Wasm { guest, args: [name].into_iter().chain(args).collect(), config },
        env,
        files,
    ))
}

pub(super) async fn run(job: &Job, hook: &WasmHook, cell: &Arc<Cell>) -> Run {
    let mut run = contained::run(job, cell, None).await.unwrap_or_else(|run| *run);
    if let End::Failed(cause) = &mut run.end {
        let path = job.hook().component_path(&hook.component, &job.services.places.supplier().project);
        *cause = format!("{}: {cause}", path.display());
    }
    run
}
