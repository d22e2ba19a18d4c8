//! `xargs`. With `-P` it still runs one command at a time, which is one of the orders that GNU's may take.

use std::io;

use crate::io::{Reader, Stream};
use crate::process::{Heritage, Outcome, Process, Stop};
use crate::tools::args::{Args, escape, failed, lacks};
use crate::tools::inputs::{self, chomp};
use crate::{system, tools};

/// How many bytes a command line may take, with a NUL after each word.
pub const LINE_LIMIT: usize = 128 << 10;

pub async fn run(process: &mut Process) -> Outcome {
    let known = "+ 0|null d|delimiter= n|max-args= L= I= i|replace? r|no-run-if-empty t|verbose P|max-procs= a|arg-file= !J";
    let args = Args::parse(process, known)?;
    let marker =
        args.value("I").or(args.value("i").map(|marker| if marker.is_empty() { "{}" } else { marker }));
    let (most_words, most_lines) = (args.positive("n")?, args.positive("L")?);
    let is_one_by_one =
        marker.is_some() && args.last_of(&["I", "i", "n"]) != Some("n") || most_words == Some(1);
    if marker.is_some_and(|marker| marker.is_empty() || !is_one_by_one)
        || most_lines.is_some() && (marker.is_some() || most_words.is_some())
    {
        return Err(lacks("these options together"));
    }
    let input = inputs::required(process, args.value("a").unwrap_or("-")).await;
    let mut words = Words {
        reader: Reader::new(input.map_err(|_| lacks("an input that cannot be read"))?),
        delimiter: delimiter(&args)?,
        splits_at_blanks: marker.is_none(),
        chunk: Vec::new().into_iter(),
    };
    let mut batch = Batch::new(process, &args);
    let mut lines = 0;
    loop {
        let (word, ends_line) = match words.next().await {
            Ok(Some(word)) => word,
            Ok(None) => break,
            Err(stop) => {
                if most_lines.is_none() {
                    batch.run_pending().await?;
                }
                process.failure = batch.code.max(1);
                return Err(stop);
            }
        };
        lines += usize::from(ends_line);
        match marker {
            Some(marker) => batch.replace(marker, &word).await?,
            None if most_lines.is_some() && !batch.has_room_for(&word) => {
                return Err(failed("argument list too long"));
            }
            None => batch.push(word).await?,
        }
        if Some(batch.words.len()) == most_words || Some(lines) == most_lines {
            batch.run_pending().await?;
            lines = 0;
        }
        if batch.has_stopped() {
            return Ok(batch.code);
        }
    }
    if !batch.has_run && batch.words.is_empty() && !args.has("r") && marker.is_none() {
        batch.run(batch.command.clone()).await?;
    }
    batch.run_pending().await?;
    Ok(batch.code)
}

fn delimiter(args: &Args) -> Result<Option<u8>, Stop> {
    Ok(match (args.last_of(&["0", "d"]), args.value("d").unwrap_or_default().as_bytes()) {
        (None, _) => None,
        (Some("0"), _) => Some(0),
        (_, [byte]) => Some(*byte),
        (_, text) => {
            let mut rest = text.strip_prefix(b"\\").unwrap_or_default();
            Some(escape(&mut rest).filter(|_| rest.is_empty()).ok_or_else(|| lacks("such a delimiter"))?)
        }
    })
}

/// Gathers words for a command, and runs it.
struct Batch {
    heritage: Heritage,
    command: Vec<String>,
    is_traced: bool,
    words: Vec<String>,
    /// How many bytes the words take.
    size: usize,
    has_run: bool,
    code: u8,
}

impl Batch {
    fn new(process: &Process, args: &Args) -> Self {
        let mut heritage = process.heritage.clone();
        if !args.has("a") {
            heritage.descriptors.set(0, Some(Stream::null()));
        }
        let command = if args.operands.is_empty() { vec!["echo".into()] } else { args.operands.clone() };
        Self {
            heritage,
            command,
            is_traced: args.has("t"),
            words: Vec::new(),
            size: 0,
            has_run: false,
            code: 0,
        }
    }

    fn has_stopped(&self) -> bool {
        self.code > 123
    }

    fn has_room_for(&self, word: &str) -> bool {
        size(&self.command) + self.size + word.len() < LINE_LIMIT
    }

    async fn push(&mut self, word: String) -> Result<(), Stop> {
        if !self.has_room_for(&word) {
            self.run_pending().await?;
        }
        if !self.has_room_for(&word) {
            return Err(failed("argument line too long"));
        }
        self.size += word.len() + 1;
        self.words.push(word);
        Ok(())
    }

    async fn replace(&mut self, marker: &str, word: &str) -> Result<(), Stop> {
        let mut argv = self.command.clone();
        argv[1..].iter_mut().for_each(|arg| *arg = arg.replace(marker, word));
        if size(&argv).max(word.len()) >= LINE_LIMIT {
            Err(failed("argument list too long"))
        } else {
            self.run(argv).await
        }
    }

    async fn run_pending(&mut self) -> Result<(), Stop> {
        self.size = 0;
        let words = std::mem::take(&mut self.words);
        if words.is_empty() || self.has_stopped() {
            Ok(())
        } else {
            self.run([self.command.clone(), words].concat()).await
        }
    }

    async fn run(&mut self, argv: Vec<String>) -> Result<(), Stop> {
        if self.is_traced {
            self.heritage.descriptors.get(2)?.write((argv.join(" ") + "\n").as_bytes()).await?;
        }
        self.has_run = true;
        let program = &self.command[0];
        self.code = match self.heritage.clone().run(argv).await {
            0 => self.code,
            255 => 124,
            crate::process::BROKEN_PIPE => 125,
            code @ (126 | 127) if !is_program(program, &self.heritage) => code,
            _ => 123,
        };
        Ok(())
    }
}

fn is_program(name: &str, heritage: &Heritage) -> bool {
    let path = if name.contains('/') { heritage.cwd.join(name) } else { name.into() };
    tools::find(name).is_some() || system::which(&path.to_string_lossy()).is_some()
}

pub fn size(words: &[String]) -> usize {
    words.iter().map(|word| word.len() + 1).sum()
}

struct Words {
    reader: Reader,
    /// With one, quotes and backslashes mean nothing.
    delimiter: Option<u8>,
    splits_at_blanks: bool,
    chunk: std::vec::IntoIter<u8>,
}

impl Words {
    /// The next word, and whether it ends a line.
    async fn next(&mut self) -> Result<Option<(String, bool)>, Stop> {
        let word = match self.delimiter {
            Some(end) => self.reader.line(end).await?.map(|word| (chomp(word, end).to_vec(), true)),
            None => self.unquote().await?,
        };
        let Some((word, ends_line)) = word else { return Ok(None) };
        let word = String::from_utf8(word).ok().filter(|word| !word.contains('\0'));
        Ok(Some((word.ok_or_else(|| lacks("an argument that is not text"))?, ends_line)))
    }

    async fn byte(&mut self) -> io::Result<Option<u8>> {
        if self.chunk.len() == 0 {
            self.chunk = self.reader.chunk().await?.unwrap_or_default().to_owned().into_iter();
        }
        Ok(self.chunk.next())
    }

    async fn unquote(&mut self) -> Result<Option<(Vec<u8>, bool)>, Stop> {
        let (mut word, mut last) = (Vec::new(), None);
        while let Some(byte) = self.byte().await? {
            match byte {
                b' ' | b'\t'..=b'\r' if last.is_none() => continue,
                // A blank at the end continues a line, even if it is escaped.
                b'\n' => {
                    let is_continued = last == Some(b'\\') && matches!(word.last(), Some(b' ' | b'\t'));
                    return Ok(Some((word, !is_continued)));
                }
                b' ' | b'\t' if self.splits_at_blanks => return Ok(Some((word, false))),
                b'\\' => word.extend(self.byte().await?),
                b'\'' | b'"' => loop {
                    match self.byte().await? {
                        None if word.is_empty() => return Ok(None),
                        None | Some(b'\n') => {
                            return Err(failed("unmatched quote; by default quotes are special to xargs"));
                        }
                        Some(closing) if closing == byte => break,
                        Some(quoted) => word.push(quoted),
                    }
                },
                _ => word.push(byte),
            }
            last = Some(byte);
        }
        Ok((!word.is_empty()).then_some((word, true)))
    }
}
