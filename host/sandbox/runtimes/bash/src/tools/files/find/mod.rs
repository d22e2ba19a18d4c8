//! `find`: the walk, and what is done on the way.

pub mod parse;
mod test;

use std::cell::OnceCell;
use std::fs::{self, Metadata};
use std::io;
use std::path::PathBuf;

use self::parse::{Action, Expression, Search};
use super::{join, kind_of, metadata, names, on_disk, resolve};
use crate::io::files::{self, Kind};
use crate::process::{Outcome, Process, Stop};
use crate::task::Boxed;
use crate::tools::args::lacks;
use crate::tools::system::xargs::{LINE_LIMIT, size};

pub async fn run(process: &mut Process) -> Outcome {
    let search = Search::parse(process)?;
    let batches = search.commands.iter().map(|command| (command.clone(), size(command))).collect();
    let mut walk = Walk { process, search: &search, batches, is_pruned: false, has_quit: false, code: 0 };
    for root in &search.roots {
        walk.start(root).await?;
    }
    for number in 0..search.commands.len() {
        walk.run_batch(number).await?;
    }
    Ok(walk.code)
}

struct Entry<'a> {
    root: &'a str,
    /// As it is printed.
    name: String,
    path: PathBuf,
    kind: Kind,
    depth: usize,
    metadata: OnceCell<Option<Metadata>>,
}

impl Entry<'_> {
    /// Each of these crosses to the host, so it is fetched only if a test needs it.
    fn metadata(&self) -> io::Result<&Metadata> {
        let fetched = self.metadata.get_or_init(|| metadata(&self.path, self.kind != Kind::Link).ok());
        fetched.as_ref().ok_or_else(files::not_found)
    }
}

enum Step<'a> {
    Enter(Entry<'a>),
    /// Visits a folder after what is in it.
    Leave(Entry<'a>),
}

struct Walk<'a> {
    process: &'a mut Process,
    search: &'a Search,
    /// The command line so far of each `-exec … +`, and its size.
    batches: Vec<(Vec<String>, usize)>,
    is_pruned: bool,
    has_quit: bool,
    code: u8,
}

impl<'a> Walk<'a> {
    async fn start(&mut self, root: &'a str) -> Result<(), Stop> {
        on_disk(self.process, root)?;
        let found =
            self.process.path(root).and_then(|path| Ok((kind_of(&fs::symlink_metadata(&path)?), path)));
        let mut steps = Vec::new();
        match found {
            _ if self.has_quit => {}
            Ok((kind, path)) => steps.push(Step::Enter(Entry {
                root,
                name: root.into(),
                path,
                kind,
                depth: 0,
                metadata: OnceCell::new(),
            })),
            Err(error) => self.warn(root, &error).await,
        }
        while let Some(step) = steps.pop().filter(|_| !self.has_quit) {
            match step {
                Step::Enter(entry) => self.enter(entry, &mut steps).await?,
                Step::Leave(entry) => self.visit(&entry).await?,
            }
        }
        Ok(())
    }

    async fn enter(&mut self, mut entry: Entry<'a>, steps: &mut Vec<Step<'a>>) -> Result<(), Stop> {
        if entry.kind == Kind::Link && entry.depth < self.search.link_depth {
            follow(&mut entry)?;
        }
        self.is_pruned = false;
        if !self.search.is_depth_first {
            self.visit(&entry).await?;
        }
        let mut inside = Vec::new();
        if entry.kind == Kind::Folder
            && entry.depth < self.search.max_depth
            && !self.is_pruned
            && !self.has_quit
        {
            match files::entries(&entry.path) {
                Ok(entries) => inside = entries,
                Err(error) => self.warn(&entry.name, &error).await,
            }
        }
        let first = steps.len();
        for (name, kind) in inside.into_iter().rev() {
            let (path, name) = (entry.path.join(&name), join(&entry.name, &name));
            steps.push(Step::Enter(Entry {
                name,
                path,
                kind,
                depth: entry.depth + 1,
                metadata: OnceCell::new(),
                ..entry
            }));
        }
        if self.search.is_depth_first {
            steps.insert(first, Step::Leave(entry));
        }
        Ok(())
    }

    async fn visit(&mut self, entry: &Entry<'_>) -> Result<(), Stop> {
        if entry.depth >= self.search.min_depth {
            self.evaluate(&self.search.expression, entry).await?;
        }
        Ok(())
    }

    async fn warn(&mut self, name: &str, error: &io::Error) {
        self.process.warn_of(format_args!("'{name}'"), error).await;
        self.code = 1;
    }

    fn evaluate<'b>(
        &'b mut self,
        expression: &'b Expression,
        entry: &'b Entry,
    ) -> Boxed<'b, Result<bool, Stop>> {
        Box::pin(async move {
            Ok(match expression {
                _ if self.has_quit => false,
                Expression::Not(inner) => !self.evaluate(inner, entry).await?,
                Expression::And(both) => {
                    self.evaluate(&both[0], entry).await? && self.evaluate(&both[1], entry).await?
                }
                Expression::Or(both) => {
                    self.evaluate(&both[0], entry).await? || self.evaluate(&both[1], entry).await?
                }
                Expression::Test(test) => match test.holds(entry) {
                    Err(Stop::Failed(_)) => return Err(lacks("a file that goes while it is tested")),
                    holds => holds?,
                },
                Expression::Action(action) => self.act(action, entry).await?,
            })
        })
    }

    async fn act(&mut self, action: &Action, entry: &Entry<'_>) -> Result<bool, Stop> {
        match action {
            Action::Print(end) => {
                self.process.out.push(&entry.name);
                self.process.out.write([*end]).await?;
            }
            Action::Format(format) => {
                let text = test::format(format, entry, self.process.variable("TZ"))?;
                self.process.out.write(text).await?;
            }
            Action::Prune => self.is_pruned = true,
            Action::Quit => self.has_quit = true,
            Action::Delete if entry.name == "." => {}
            Action::Delete
                if entry.depth == 0 && matches!(names::base(&entry.name), "." | "..")
                    || self.search.link_depth > 0 =>
            {
                return Err(lacks("`-delete` from such a start"));
            }
            Action::Delete => {
                let remove = if entry.kind == Kind::Folder { fs::remove_dir } else { fs::remove_file };
                if let Err(error) = remove(&entry.path) {
                    self.warn(&entry.name, &error).await;
                    return Ok(false);
                }
            }
            Action::Run(command) => {
                return Ok(self
                    .run(command.iter().map(|word| word.replace("{}", &entry.name)).collect())
                    .await?
                    == 0);
            }
            Action::Gather(number) => {
                if self.batches[*number].1 + entry.name.len() >= LINE_LIMIT {
                    self.run_batch(*number).await?;
                }
                let (argv, size) = &mut self.batches[*number];
                argv.push(entry.name.clone());
                *size += entry.name.len() + 1;
            }
        }
        Ok(true)
    }

    async fn run(&mut self, argv: Vec<String>) -> io::Result<u8> {
        self.process.out.flush().await?;
        Ok(self.process.heritage.clone().run(argv).await)
    }

    async fn run_batch(&mut self, number: usize) -> io::Result<()> {
        let command = &self.search.commands[number];
        let (argv, _) = std::mem::replace(&mut self.batches[number], (command.clone(), size(command)));
        if argv.len() > command.len() && self.run(argv).await? != 0 {
            self.code = 1;
        }
        Ok(())
    }
}

/// Makes a link stand for its target, if it has one.
fn follow(entry: &mut Entry) -> Result<(), Stop> {
    match fs::metadata(&entry.path) {
        Ok(target) => entry.kind = kind_of(&target),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(_) => return Err(lacks("a loop of links")),
    }
    if entry.kind == Kind::Folder {
        let target = resolve::lenient(&entry.path)?;
        let mut above = entry.path.ancestors().skip(1).take(entry.depth);
        if above.any(|folder| resolve::lenient(folder).is_ok_and(|folder| folder.starts_with(&target))) {
            return Err(lacks("a loop of links"));
        }
    }
    Ok(())
}
