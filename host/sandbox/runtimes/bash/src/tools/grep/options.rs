//! grep's command line.

use bstr::ByteSlice;
use lexopt::prelude::*;

use super::matcher::Matcher;
use super::perl::Perl;
use super::scan::{Binary, Report, Settings};
use crate::locale;
use crate::pattern::{self, Pattern};
use crate::process::{Process, Stop};
use crate::regex::{self, Extent, Flavor, Regex, Syntax};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Folders {
    #[default]
    Read,
    Skip,
    Recurse,
}

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Posix(Flavor),
    Perl,
}

#[derive(Default)]
pub struct Options {
    pub settings: Settings,
    pub files: Vec<String>,
    pub folders: Folders,
    pub follows_links: bool,
    pub is_silent: bool,
    pub shows_names: Option<bool>,
    /// The name of standard input.
    pub label: String,
    /// Each with a newline after it.
    patterns: Option<Vec<u8>>,
    language: Option<Language>,
    ignores_case: bool,
    whole_words: bool,
    whole_lines: bool,
    /// Each with whether it includes.
    file_filters: Vec<(Pattern, bool)>,
    excluded_folders: Vec<Pattern>,
}

fn number(text: &str, complaint: &str) -> Result<usize, Stop> {
    match text.parse::<u64>() {
        Ok(number) => Ok(number.try_into().unwrap_or(usize::MAX)),
        Err(_) if text.contains(|c: char| c.is_ascii_digit()) => {
            Err(Stop::Lacks(format!("the number {text}")))
        }
        Err(_) => Err(Stop::Failed(format!("{text}: {complaint}"))),
    }
}

impl Options {
    pub async fn read(process: &Process) -> Result<Self, Stop> {
        let mut own = Self { label: "(standard input)".into(), ..Self::default() };
        own.language = match process.name {
            "egrep" => Some(Language::Posix(Flavor::Extended)),
            "fgrep" => Some(Language::Posix(Flavor::Fixed)),
            _ => None,
        };
        own.settings.utf8 = process.is_utf8();
        let glob_options = pattern::Options { ignore_case: false, extglob: false, utf8: own.settings.utf8 };
        let glob = |text: &str| Pattern::new(text.as_bytes(), glob_options);
        let context = |text: String| number(&text, "invalid context length argument").map(Some);
        let (mut before, mut after, mut around) = (None, None, None);
        let (mut is_quiet, mut counts, mut listing) = (false, false, None);
        let mut separator = Some("--".to_owned());
        let mut parser = process.options();
        while let Some(arg) = parser.next()? {
            match arg {
                Short('E') | Long("extended-regexp") => own.speak(Language::Posix(Flavor::Extended))?,
                Short('F') | Long("fixed-strings") => own.speak(Language::Posix(Flavor::Fixed))?,
                Short('G') | Long("basic-regexp") => own.speak(Language::Posix(Flavor::Basic))?,
                Short('P') | Long("perl-regexp") => own.speak(Language::Perl)?,
                Short('e') | Long("regexp") => own.add_pattern(parser.value()?.string()?.as_bytes()),
                Short('f') | Long("file") => {
                    own.add_patterns_from(process, &parser.value()?.string()?).await?
                }
                Short('i' | 'y') | Long("ignore-case") => own.ignores_case = true,
                Long("no-ignore-case") => own.ignores_case = false,
                Short('w') | Long("word-regexp") => own.whole_words = true,
                Short('x') | Long("line-regexp") => own.whole_lines = true,
                Short('v') | Long("invert-match") => own.settings.inverts = true,
                Short('z') | Long("null-data") => own.settings.terminator = 0,
                Short('m') | Long("max-count") => {
                    own.settings.most = number(&parser.value()?.string()?, "invalid max count")?;
                }

                Short('q') | Long("quiet" | "silent") => is_quiet = true,
                Short('c') | Long("count") => counts = true,
                Short('l') | Long("files-with-matches") => listing = Some(Report::NameIfAny),
                Short('L') | Long("files-without-match") => listing = Some(Report::NameIfNone),
                Short('o') | Long("only-matching") => own.settings.only_matches = true,
                Short('n') | Long("line-number") => own.settings.shows_numbers = true,
                Short('b') | Long("byte-offset") => own.settings.shows_offsets = true,
                Short('H') | Long("with-filename") => own.shows_names = Some(true),
                Short('h') | Long("no-filename") => own.shows_names = Some(false),
                Short('Z') | Long("null") => own.settings.ends_names_with_nul = true,
                Short('s') | Long("no-messages") => own.is_silent = true,
                Long("label") => own.label = parser.value()?.string()?,
                Long("line-buffered") => own.settings.is_eager = true,
                Long("color" | "colour") => match parser.optional_value() {
                    Some(when) if when != "never" && when != "auto" => {
                        return Err(Stop::Lacks("colours".into()));
                    }
                    _ => {}
                },

                Short('A') | Long("after-context") => after = context(parser.value()?.string()?)?,
                Short('B') | Long("before-context") => before = context(parser.value()?.string()?)?,
                Short('C') | Long("context") => around = context(parser.value()?.string()?)?,
                Short(digit @ '0'..='9') => {
                    let rest = parser.optional_value().unwrap_or_default();
                    around = context(format!("{digit}{}", rest.display()))?;
                }
                Long("group-separator") => separator = Some(parser.value()?.string()?),
                Long("no-group-separator") => separator = None,

                Short('a') | Long("text") => own.settings.binary = Binary::Text,
                Short('I') => own.settings.binary = Binary::Skip,
                Short('U') | Long("binary") => {}
                Long("binary-files") => {
                    own.settings.binary = match &*parser.value()?.string()? {
                        "binary" => Binary::Withhold,
                        "text" => Binary::Text,
                        "without-match" => Binary::Skip,
                        _ => return Err(Stop::Failed("unknown binary-files type".into())),
                    }
                }
                Short('r') | Long("recursive") => own.folders = Folders::Recurse,
                Short('R') | Long("dereference-recursive") => {
                    (own.folders, own.follows_links) = (Folders::Recurse, true)
                }
                Short('d') | Long("directories") => {
                    own.folders = match &*parser.value()?.string()? {
                        "read" => Folders::Read,
                        "skip" => Folders::Skip,
                        "recurse" => Folders::Recurse,
                        other => return Err(Stop::Lacks(format!("--directories={other}"))),
                    }
                }
                Long("include") => own.file_filters.push((glob(&parser.value()?.string()?), true)),
                Long("exclude") => own.file_filters.push((glob(&parser.value()?.string()?), false)),
                Long("exclude-dir") => {
                    own.excluded_folders.push(glob(parser.value()?.string()?.trim_end_matches('/')))
                }

                Value(file) => own.files.push(file.string()?),
                _ => return Err(arg.unexpected().into()),
            }
        }
        if own.patterns.is_none() {
            if own.files.is_empty() {
                return Err(Stop::Failed("no pattern".into()));
            }
            let pattern = own.files.remove(0);
            // A backslash may keep a pattern from looking like an option.
            let is_fixed = own.language == Some(Language::Posix(Flavor::Fixed));
            own.add_pattern(&pattern.as_bytes()[usize::from(pattern.starts_with("\\-") && !is_fixed)..]);
        }
        let (before, after) = (before.or(around), after.or(around));
        own.settings.separator = separator.filter(|_| before.or(after).is_some());
        (own.settings.before, own.settings.after) = (before.unwrap_or(0), after.unwrap_or(0));
        if own.settings.only_matches && own.settings.inverts && own.settings.before + own.settings.after > 0 {
            return Err(Stop::Lacks("-o with -v and lines of context".into()));
        }
        own.settings.report = match listing {
            _ if is_quiet => Report::Nothing,
            Some(listing) => listing,
            None if counts => Report::Count,
            None => Report::Lines,
        };
        if own.patterns.as_ref().is_some_and(Vec::is_empty) {
            // No pattern at all is the opposite of the empty one.
            own.add_pattern(b"");
            (own.settings.inverts, own.whole_words, own.whole_lines) = (!own.settings.inverts, false, false);
        }
        Ok(own)
    }

    fn speak(&mut self, language: Language) -> Result<(), Stop> {
        if self.language.replace(language).is_some_and(|earlier| earlier != language) {
            return Err(Stop::Failed("conflicting matchers specified".into()));
        }
        Ok(())
    }

    fn add_pattern(&mut self, pattern: &[u8]) {
        self.patterns.get_or_insert_default().extend(pattern.iter().chain(b"\n"));
    }

    async fn add_patterns_from(&mut self, process: &Process, file: &str) -> Result<(), Stop> {
        let failed = |error| Stop::Failed(format!("{file}: {}", crate::io::describe(&error)));
        let text = process.input(file).map_err(failed)?.read_all().await.map_err(failed)?;
        self.patterns.get_or_insert_default();
        if !text.is_empty() {
            self.add_pattern(text.strip_suffix(b"\n").unwrap_or(&text));
        }
        Ok(())
    }

    /// One to a line.
    fn patterns(&self) -> &[u8] {
        self.patterns.as_deref().and_then(|all| all.strip_suffix(b"\n")).unwrap_or_default()
    }

    /// Whether grep sees that at once, and so neither reads nor prints anything.
    pub fn selects_nothing(&self) -> bool {
        let matches_all =
            self.patterns().iter().all(|&byte| byte == b'\n') && !self.whole_words && !self.whole_lines;
        (self.settings.most == 0 || matches_all && self.settings.inverts)
            && self.settings.report != Report::NameIfNone
    }

    /// When grep looks for fixed texts, it takes the end of one match for the edge of a word.
    fn has_word_that_starts_with_a_mark(&self) -> bool {
        let is_fixed = self.language == Some(Language::Posix(Flavor::Fixed));
        let is_operator = |pattern: &[u8]| {
            matches!(pattern, [b'[' | b'(' | b'.' | b'^', ..] | [b'\\', b'(' | b'<' | b'a'..=b'z', ..])
        };
        let starts_with_mark =
            |pattern: &[u8]| pattern.chars().next().is_some_and(|first| !locale::is_word(first));
        self.patterns()
            .split_str("\n")
            .any(|pattern| starts_with_mark(pattern) && (is_fixed || !is_operator(pattern)))
    }

    pub fn matcher(&self, utf8: bool) -> Result<Matcher, Stop> {
        let extent = match (self.whole_lines, self.whole_words) {
            (true, true) if self.settings.only_matches => {
                return Err(Stop::Lacks("-o with both -w and -x".into()));
            }
            (true, _) => Extent::Line,
            (false, true) if self.settings.only_matches && self.has_word_that_starts_with_a_mark() => {
                return Err(Stop::Lacks("-o and -w with a text that is no word".into()));
            }
            (false, true) => Extent::Word,
            (false, false) => Extent::Anything,
        };
        let (patterns, ignore_case) = (self.patterns(), self.ignores_case);
        match self.language.unwrap_or(Language::Posix(Flavor::Basic)) {
            Language::Posix(flavor) => {
                let options = regex::Options { syntax: Syntax::Grep(flavor, extent), ignore_case, utf8 };
                Ok(Matcher::Posix(Box::new(Regex::new(patterns, options)?)))
            }
            Language::Perl => {
                let mut lines = patterns.split_str("\n");
                let first = lines.next().unwrap_or_default();
                if lines.any(|other| other != first) {
                    return Err(Stop::Failed("the -P option only supports a single pattern".into()));
                }
                Ok(Matcher::Perl(Perl::new(first, extent, ignore_case, utf8)?))
            }
        }
    }

    /// Whether the filters leave out what goes by any of these names.
    pub fn excludes(&self, names: &[&str], is_folder: bool) -> bool {
        let matches = |pattern: &Pattern| names.iter().any(|name| pattern.matches(name.as_bytes()));
        if is_folder {
            return self.excluded_folders.iter().any(matches);
        }
        match self.file_filters.iter().rfind(|(pattern, _)| matches(pattern)) {
            Some((_, includes)) => !includes,
            None => self.file_filters.first().is_some_and(|(_, includes)| *includes),
        }
    }
}
