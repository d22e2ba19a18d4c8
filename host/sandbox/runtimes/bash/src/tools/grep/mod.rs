//! `grep`, `egrep` and `fgrep`.

mod matcher;
mod options;
mod perl;
pub mod rg;
mod scan;

use std::io;
use std::path::Path;

use self::options::{Folders, Options};
use self::scan::{Report, Scanner, Settings};
use crate::io::files::{self, Kind};
use crate::process::{Outcome, Process, Stop};

pub async fn run(process: &mut Process) -> Outcome {
    process.failure = 2;
    let options = Options::read(process).await?;
    if options.selects_nothing() {
        return Ok(1);
    }
    let scanner = Scanner::new(options.matcher(process.is_utf8())?, options.settings.clone());
    let mut grep = Grep { process, options: &options, scanner, has_selected: false, has_failed: false };
    match &options.files[..] {
        [] if options.folders == Folders::Recurse => grep.folder("").await?,
        [] => grep.operand("-").await?,
        operands => {
            for operand in operands {
                grep.operand(operand).await?;
            }
        }
    }
    Ok(if grep.has_failed && !grep.is_done() { 2 } else { u8::from(!grep.has_selected) })
}

struct Grep<'a> {
    process: &'a mut Process,
    options: &'a Options,
    scanner: Scanner,
    has_selected: bool,
    has_failed: bool,
}

impl Grep<'_> {
    fn is_done(&self) -> bool {
        self.has_selected && self.options.settings.report == Report::Nothing
    }

    async fn fail(&mut self, name: &str, error: &io::Error) {
        self.has_failed = true;
        if !self.options.is_silent {
            self.process.warn_of(name, error).await;
        }
    }

    async fn operand(&mut self, name: &str) -> Result<(), Stop> {
        if self.is_done() {
            return Ok(());
        }
        let is_special = name == "-" || self.process.heritage.descriptors.special(name).is_some();
        let is_folder =
            match self.process.path(name).and_then(|path| Ok(!is_special && path.metadata()?.is_dir())) {
                Ok(is_folder) => is_folder,
                Err(error) => {
                    self.fail(name, &error).await;
                    return Ok(());
                }
            };
        // A filter may match any of an operand's tails.
        let tails: Vec<&str> =
            [name].into_iter().chain(name.match_indices('/').map(|(at, _)| &name[at + 1..])).collect();
        if name != "-" && self.options.excludes(&tails, is_folder) {
            return Ok(());
        }
        match self.options.folders {
            Folders::Recurse if is_folder => self.folder(&format!("{}/", name.trim_end_matches('/'))).await,
            Folders::Skip if is_folder => Ok(()),
            Folders::Read if is_folder => {
                self.fail(name, &io::Error::other("Is a directory")).await;
                let labelled = self.options.shows_names.unwrap_or(self.options.files.len() > 1);
                Ok(self.scanner.summarize(&mut self.process.out, name, labelled, 0).await?)
            }
            _ => self.file(name, self.options.files.len() > 1).await,
        }
    }

    /// `prefix` is empty, or ends with a slash.
    async fn folder(&mut self, prefix: &str) -> Result<(), Stop> {
        let path = self.process.heritage.cwd.join(prefix);
        let entries = match files::entries(path.components().as_path()) {
            Ok(entries) => entries,
            Err(error) => {
                self.fail(prefix.trim_end_matches('/'), &error).await;
                return Ok(());
            }
        };
        for (entry, kind) in entries {
            let name = format!("{prefix}{entry}");
            let is_folder = match kind {
                _ if self.is_done() => break,
                Kind::Link if self.options.follows_links => leads_to_folder(&path, &entry)?,
                Kind::Other if self.options.follows_links => {
                    return Err(Stop::Lacks("a special file".into()));
                }
                Kind::Link | Kind::Other => continue,
                Kind::Folder => true,
                Kind::File => false,
            };
            match is_folder {
                _ if self.options.excludes(&[&entry], is_folder) => {}
                true => Box::pin(self.folder(&format!("{name}/"))).await?,
                false => self.file(if name == "-" { "./-" } else { &name }, true).await?,
            }
        }
        Ok(())
    }

    async fn file(&mut self, name: &str, is_one_of_many: bool) -> Result<(), Stop> {
        let stream = match self.process.input(name) {
            Ok(stream) => stream,
            Err(error) => {
                self.fail(name, &error).await;
                return Ok(());
            }
        };
        let shown = if name == "-" { &self.options.label } else { name };
        let Settings { report, most, .. } = self.options.settings;
        if report == Report::Lines
            && most > 1
            && let Ok(stdout) = self.process.heritage.descriptors.get(1)
            && stdout.path().is_some_and(|path| stream.path() == Some(path))
        {
            self.fail(shown, &io::Error::other("input file is also the output")).await;
            return Ok(());
        }
        let labelled = self.options.shows_names.unwrap_or(is_one_of_many);
        let tally = self.scanner.scan(&stream, &mut self.process.out, shown, labelled).await?;
        if tally.has_withheld {
            self.process.warn(format_args!("{shown}: binary file matches")).await;
            while name == "-" && !stream.read(usize::MAX).await?.is_empty() {}
        }
        self.has_selected |= tally.selected > 0;
        Ok(self.scanner.summarize(&mut self.process.out, shown, labelled, tally.selected).await?)
    }
}

fn leads_to_folder(parent: &Path, link: &str) -> Result<bool, Stop> {
    let path = parent.join(link);
    if !path.is_dir() {
        return Ok(false);
    }
    let target = path.canonicalize()?;
    if parent.ancestors().any(|ancestor| ancestor.canonicalize().is_ok_and(|ancestor| ancestor == target)) {
        return Err(Stop::Lacks("a loop of links".into()));
    }
    Ok(true)
}
