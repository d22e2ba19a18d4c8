//! The native and jailed programs of one call.
//!
//! They are driven beside the first process, and not by the one that started them. That one
//! may be suspended, and a program must still be read from, ended, and give up its turn.

use std::convert::identity;
use std::future::pending;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::{BoxFuture, FutureExt};
use futures_util::stream::{self, StreamExt};
use tokio::sync::{mpsc, oneshot};

use super::hookcell::runtime::system::Error;
use super::input::Input;
use super::output::Printed;
use super::{Command, Family};
use crate::programs::{Errand, NotRun, Output};
use crate::view::Filesystem;

/// What a shell reports for a program that it could not start, and for one that it did not find.
const NOT_STARTED: u8 = 126;
const NOT_FOUND: u8 = 127;

pub(super) struct Outside(mpsc::UnboundedSender<BoxFuture<'static, ()>>);

/// With the future that drives the programs. It never ends, and dropping it ends them.
pub(super) fn new<T>() -> (Outside, impl Future<Output = T>) {
    let (sender, mut programs) = mpsc::unbounded_channel();
    let drive = stream::poll_fn(move |cx| programs.poll_recv(cx)).for_each_concurrent(None, identity);
    (Outside(sender), drive.then(|()| pending()))
}

impl Family {
    /// Dropping the future ends the program.
    pub(super) async fn run_outside(&self, errand: Errand, files: Filesystem) -> Result<Output, NotRun> {
        let (cell, errands) = (self.cell.clone(), self.errands.clone());
        let (mut finish, finished) = oneshot::channel();
        let run = async move {
            tokio::select! {
                biased;
                () = finish.closed() => {}
                output = cell.programs.run(errand, &cell.grant, files, &errands) => drop(finish.send(output)),
            }
        };
        self.outside.0.send(run.boxed()).map_err(|_| NotRun::Failed)?;
        finished.await.unwrap_or(Err(NotRun::Failed))
    }

    /// Whether it reads its input is not known, so that stays for the next program too.
    pub(super) async fn spawn_outside(
        &self,
        command: Command,
        stdin: &Input,
        files: Filesystem,
    ) -> Result<Output, Error> {
        let errand = self.admitted(command, &files)?;
        self.feed_and_run(errand, stdin, files).await
    }

    pub(super) fn start_outside(
        self: &Arc<Self>,
        command: Command,
        stdin: Input,
        printed: Printed,
        files: Filesystem,
    ) -> Result<BoxFuture<'static, u8>, Error> {
        let errand = self.admitted(command, &files)?;
        let seat = self.seat().map_err(|refusal| {
            files.refusals.add(*refusal);
            Error::Denied
        })?;
        let family = self.clone();
        let life = async move {
            let (_seat, name) = (seat, errand.argv[0].clone());
            let failure =
                |code, why| Output { code, stdout: Vec::new(), stderr: format!("{name}: {why}\n").into() };
            let output = match family.feed_and_run(errand, &stdin, files).await {
                Ok(output) => output,
                Err(Error::NotFound) => failure(NOT_FOUND, "command not found"),
                Err(Error::Denied) => failure(NOT_STARTED, "Permission denied"),
            };
            printed.replace(output.stdout, output.stderr);
            output.code
        };
        Ok(life.boxed())
    }

    /// No input is gathered for a program that the grant rules out.
    fn admitted(&self, command: Command, files: &Filesystem) -> Result<Errand, Error> {
        let mut errand = errand(command, Bytes::new());
        match self.cell.programs.admit(&mut errand, &self.cell.grant, &files.refusals) {
            Ok(_) => Ok(errand),
            Err(why) => Err(self.error_of(why, errand.argv.first().map_or("", |name| name))),
        }
    }

    async fn feed_and_run(&self, errand: Errand, stdin: &Input, files: Filesystem) -> Result<Output, Error> {
        let (name, stdin) = (errand.argv[0].clone(), stdin.rest().await);
        self.run_outside(Errand { stdin, ..errand }, files).await.map_err(|why| self.error_of(why, &name))
    }

    /// As for `which`, a program that is not granted is not there.
    fn error_of(&self, why: NotRun, name: &str) -> Error {
        let capabilities = &self.cell.grant.capabilities;
        match why {
            NotRun::Denied | NotRun::Failed if capabilities.jail || capabilities.runs(name) => Error::Denied,
            _ => Error::NotFound,
        }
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
