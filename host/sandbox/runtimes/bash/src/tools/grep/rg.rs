//! `rg`, on standard input and on files.
//!
//! What it skips in a folder depends on ignore files above the project and in the home folder, which a hook cannot see.

use std::ffi::OsString;

use lexopt::prelude::*;
use regex_automata::meta;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, Look};

use super::matcher::Matcher;
use super::scan::{Binary, Report, Scanner, Settings};
use crate::process::{Outcome, Process, Stop};

#[derive(Default)]
struct Options {
    settings: Settings,
    patterns: Vec<String>,
    files: Vec<String>,
    is_fixed: bool,
    ignores_case: bool,
    /// What has to hold before and after a match.
    bounds: Option<(Look, Look)>,
    shows_names: Option<bool>,
    is_silent: bool,
}

pub async fn run(process: &mut Process) -> Outcome {
    process.failure = 2;
    let options = Options::read(process)?;
    let mut scanner = Scanner::new(options.matcher()?, options.settings.clone());
    let labelled = options.shows_names.unwrap_or(options.files.len() > 1);
    let (mut has_selected, mut has_failed) = (false, false);
    for file in &options.files {
        if file != "-" && process.path(file).is_ok_and(|path| path.is_dir()) {
            return Err(Stop::Lacks("searching a folder".into()));
        }
        let stream = match process.input(file) {
            Ok(stream) => stream,
            Err(error) => {
                has_failed = true;
                if !options.is_silent {
                    process.warn_of(file, &error).await;
                }
                continue;
            }
        };
        let start = stream.read(3).await?;
        if matches!(start[..], [0xEF, 0xBB, 0xBF] | [0xFE | 0xFF, ..]) {
            return Err(Stop::Lacks("a byte order mark".into()));
        }
        stream.unread(start);
        let name = if file == "-" { "<stdin>" } else { file };
        let selected = scanner.scan(&stream, &mut process.out, name, labelled).await?.selected;
        if selected > 0 {
            if options.settings.report == Report::Nothing {
                return Ok(0);
            }
            has_selected = true;
            scanner.summarize(&mut process.out, name, labelled, selected).await?;
        }
    }
    Ok(if has_failed { 2 } else { u8::from(!has_selected) })
}

impl Options {
    fn read(process: &Process) -> Result<Self, Stop> {
        let mut own =
            Self { settings: Settings { binary: Binary::Refuse, ..Settings::default() }, ..Self::default() };
        let (mut reports, mut contexts) = (Vec::new(), Vec::new());
        let count = |value: OsString| value.parse::<usize>();
        let mut parser = lexopt::Parser::from_args(&process.args);
        while let Some(arg) = parser.next()? {
            match arg {
                Short('e') | Long("regexp") => own.patterns.push(parser.value()?.string()?),
                Short('F') | Long("fixed-strings") => own.is_fixed = true,
                Short('i') | Long("ignore-case") => own.ignores_case = true,
                Short('s') | Long("case-sensitive") => own.ignores_case = false,
                Short('w') | Long("word-regexp") => {
                    own.bounds = Some((Look::WordStartHalfUnicode, Look::WordEndHalfUnicode))
                }
                Short('x') | Long("line-regexp") => own.bounds = Some((Look::Start, Look::End)),
                Short('v') | Long("invert-match") => own.settings.inverts = true,
                Short('m') | Long("max-count") => own.settings.most = count(parser.value()?)?,
                Short('q') | Long("quiet") => reports.push(Report::Nothing),
                Short('c') | Long("count") => reports.push(Report::Count),
                Short('l') | Long("files-with-matches") => reports.push(Report::NameIfAny),
                Short('o') | Long("only-matching") => own.settings.only_matches = true,
                Short('n') | Long("line-number") => own.settings.shows_numbers = true,
                Short('N') | Long("no-line-number") => own.settings.shows_numbers = false,
                Short('H') | Long("with-filename") => own.shows_names = Some(true),
                Short('I') | Long("no-filename") => own.shows_names = Some(false),
                Short('A') | Long("after-context") => contexts.push((0, count(parser.value()?)?)),
                Short('B') | Long("before-context") => contexts.push((count(parser.value()?)?, 0)),
                Short('C') | Long("context") => {
                    contexts.push(count(parser.value()?).map(|lines| (lines, lines))?)
                }
                Short('a') | Long("text") => own.settings.binary = Binary::Text,
                Long("no-messages") => own.is_silent = true,
                Long("no-heading" | "hidden" | "no-ignore") => {}
                Long("color") => {
                    if parser.value()? != "never" {
                        return Err(Stop::Lacks("colours".into()));
                    }
                }
                Value(file) => own.files.push(file.string()?),
                _ => return Err(arg.unexpected().into()),
            }
        }
        let settings = &mut own.settings;
        settings.report = reports.first().copied().unwrap_or(Report::Lines);
        (settings.before, settings.after) = contexts.first().copied().unwrap_or_default();
        let has_context = settings.before + settings.after > 0;
        settings.separator = has_context.then(|| "--".into());
        let is_mixed =
            settings.only_matches && (has_context || settings.inverts || settings.report == Report::Count);
        if is_mixed || reports.len() > 1 || contexts.len() > 1 || has_context && settings.most < usize::MAX {
            return Err(Stop::Lacks("options that its versions combine differently".into()));
        }
        if process.variable("RIPGREP_CONFIG_PATH").is_some() {
            return Err(Stop::Lacks("a file of settings".into()));
        }
        if own.patterns.is_empty() {
            own.patterns.push(
                own.files.drain(..own.files.len().min(1)).next().ok_or(Stop::Failed("no pattern".into()))?,
            );
        }
        if own.files.is_empty() {
            own.files.push(if process.input("-")?.is_device() { "." } else { "-" }.into());
        }
        Ok(own)
    }

    fn matcher(&self) -> Result<Matcher, Stop> {
        let lacks = || Stop::Lacks("that pattern".into());
        let written =
            |pattern: &String| if self.is_fixed { regex_syntax::escape(pattern) } else { pattern.clone() };
        let pattern = self.patterns.iter().map(written).collect::<Vec<_>>().join("|");
        // It refuses a newline, searches many lines at once, and takes needless escapes only from version 14 on.
        let is_unsure =
            |c: char| "nAz".contains(c) || !c.is_alphanumeric() && !regex_syntax::is_meta_character(c);
        if pattern.contains('\n')
            || pattern.replace(r"\\", "").split('\\').skip(1).any(|rest| rest.starts_with(is_unsure))
        {
            return Err(lacks());
        }
        let mut parser = ParserBuilder::new().utf8(false).case_insensitive(self.ignores_case).build();
        let mut hir = parser.parse(&pattern).map_err(|_| lacks())?;
        if hir.properties().minimum_len() == Some(0) && (self.settings.only_matches || self.bounds.is_some())
        {
            return Err(lacks());
        }
        if let Some((before, after)) = self.bounds {
            hir = Hir::concat(vec![Hir::look(before), hir, Hir::look(after)]);
        }
        let regex =
            meta::Builder::new().configure(meta::Config::new().utf8_empty(false)).build_from_hir(&hir);
        Ok(Matcher::Rust(regex.map_err(|_| lacks())?))
    }
}
