//! Finding out what jail this machine has, before any hook needs it.

use std::io;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use hookcell_core::files;

use super::{Answer, Attempt, Keeper, Outcome, Overlay, Plan, Sentence};
use crate::process::Stop;

#[derive(Clone)]
struct Idle;

impl Keeper for Idle {
    fn answer(&mut self, _: Attempt<'_>) -> Answer {
        Answer::AsPlanned
    }
}

/// Whether the jail can keep a program's writes private, or why there is no jail.
pub async fn try_jail() -> Result<bool, String> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    match super::run(&sentence(&files::real_path(folder.path())).map_err(|error| error.to_string())?, Idle)
        .await
    {
        Outcome::Finished(finished) => Ok(finished.stop == Stop::Exited(0)),
        Outcome::NoJail(why) => Err(why),
        Outcome::NotStarted(error) => Err(error.to_string()),
        Outcome::Over(bound) => Err(format!("it went over its bound on {bound:?}")),
    }
}

/// A shell that says if it has the overlay.
fn sentence(folder: &Path) -> io::Result<Sentence> {
    let [project, upper, work, tmp] = ["project", "upper", "work", "tmp"].map(|name| folder.join(name));
    [&project, &upper, &work, &tmp].into_iter().try_for_each(std::fs::create_dir)?;
    let system = ["/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/System"]
        .map(|path| files::real_path(Path::new(path)));
    let plan = Plan {
        runs: system.into_iter().filter(|path| path.exists()).collect(),
        overlay: Some(Overlay { project: project.clone(), hidden: Default::default(), upper, work, tmp }),
        memory_bytes: 256 << 20,
        ..Plan::default()
    };
    Ok(Sentence {
        plan: Arc::new(plan),
        program: "/bin/sh".into(),
        argv: ["sh", "-c", r#"test -z "$BARE""#].map(String::from).to_vec(),
        env: Vec::new(),
        unless_overlaid: vec![("BARE".to_owned(), "1".to_owned())],
        cwd: project,
        stdin: Bytes::new(),
        output_limit: 4096,
    })
}
