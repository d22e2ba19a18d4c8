//! Turns words into text.

pub mod braces;
mod fields;
mod glob;
mod operations;
mod parameters;
mod substitutions;

use bstr::ByteSlice;

pub use self::fields::Separators;
use self::fields::{Field, Fields};
use super::options::Flag;
use super::syntax::{self, Bytes, Element, Operation, Part, Word};
use super::variables::text;
use super::{Flow, Jump, Shell, lacking};
use crate::task::Boxed;

/// How the bare text of a word is to be taken.
#[derive(Clone, Copy, PartialEq)]
enum Setting {
    Word,
    /// One that looks like an assignment has its `~` treated as in one.
    Argument,
    /// A `~` counts after a colon too.
    Assigned,
    /// That of an unquoted `${x:-word}`, which is split like the value that it stands in for.
    Operand,
    Quoted,
}

impl Shell {
    /// One string, with no splitting and no globs.
    pub async fn expand(&mut self, word: &Word) -> Flow<Bytes> {
        Ok(self.field(word, Setting::Word).await?.text)
    }

    pub async fn expand_assigned(&mut self, word: &Word) -> Flow<Bytes> {
        Ok(self.field(word, Setting::Assigned).await?.text)
    }

    pub async fn expand_document(&mut self, word: &Word) -> Flow<Bytes> {
        Ok(self.inner_field(word).await?.text)
    }

    async fn inner_field(&mut self, word: &Word) -> Flow<Field> {
        let mut fields = Fields::default();
        fields.is_inner = true;
        self.parts(&word.parts, Setting::Word, &mut fields).await?;
        Ok(fields.into_one())
    }

    pub async fn expand_pattern(&mut self, word: &Word) -> Flow<Bytes> {
        Ok(self.field(word, Setting::Word).await?.pattern())
    }

    pub async fn expand_regex(&mut self, word: &Word) -> Flow<Bytes> {
        let (field, mut regex, mut brackets) =
            (self.field(word, Setting::Word).await?, Bytes::new(), Brackets::default());
        for (piece, is_bare) in field.pieces() {
            for &byte in piece {
                if !is_bare && !brackets.is_open() && b"\\.[*^$()|+?{".contains(&byte) {
                    regex.push(b'\\');
                }
                regex.push(byte);
                brackets.follow(&regex, is_bare);
            }
        }
        Ok(regex)
    }

    pub async fn expand_number(&mut self, word: &Word) -> Flow<i64> {
        match word.bare() {
            Some(expression) => self.calculate(expression),
            None => {
                let expression = self.field(word, Setting::Quoted).await?.text;
                self.calculate(&expression)
            }
        }
    }

    async fn field(&mut self, word: &Word, setting: Setting) -> Flow<Field> {
        let mut fields = Fields::default();
        self.parts(&word.parts, setting, &mut fields).await?;
        Ok(fields.into_one())
    }

    /// Adds all that a word comes to as an argument.
    pub async fn expand_into(&mut self, word: &Word, out: &mut Vec<Bytes>) -> Flow<()> {
        self.multiply(word, Setting::Argument, out).await
    }

    async fn multiply(&mut self, word: &Word, setting: Setting, out: &mut Vec<Bytes>) -> Flow<()> {
        let Some(source) = word.braces.as_ref().filter(|_| self.options.has(Flag::BraceExpand)) else {
            return self.split(word, setting, out).await;
        };
        for source in braces::expand(source)? {
            let word = syntax::word(&source).ok_or_else(|| lacking("braces that make no word"))?;
            self.split(&word, Setting::Word, out).await?;
        }
        Ok(())
    }

    async fn split(&mut self, word: &Word, setting: Setting, out: &mut Vec<Bytes>) -> Flow<()> {
        if let Some(text) = word.bare().filter(|text| text.find_byteset("~*?[(").is_none() || *text == b"[") {
            out.push(text.into());
            return Ok(());
        }
        let mut fields = Fields::split_by(self.separators());
        self.parts(&word.parts, setting, &mut fields).await?;
        let fields = fields.into_all();
        if fields.len() > 1 && ends_in_plain_dollar(&word.parts) {
            return Err(lacking("splitting a word whose last `$` is plain text").abandon());
        }
        for field in fields {
            let is_glob = field.may_be_glob() && !self.options.has(Flag::NoGlob);
            match is_glob.then(|| self.glob(&field.pattern())).transpose()?.flatten() {
                Some(paths) if !paths.is_empty() => out.extend(paths),
                Some(_) if self.options.has(Flag::FailGlob) => {
                    return Err(self.rejection(Jump::Failed(format!("no match: {}", field.text.as_bstr()))));
                }
                Some(_) if self.options.has(Flag::NullGlob) => {}
                _ => out.push(field.text),
            }
        }
        Ok(())
    }

    /// With `is_table`, no value is split.
    pub async fn expand_elements(
        &mut self,
        elements: &[Element<Word>],
        is_table: bool,
    ) -> Flow<Vec<Element<Bytes>>> {
        let mut expanded = Vec::new();
        for Element { key, appends, value } in elements {
            let (mut subscript, mut values) = (None, Vec::new());
            if let Some(key) = key {
                subscript = Some(self.expand(key).await?);
            }
            match (is_table, key) {
                (true, _) => values.push(self.field(value, Setting::Quoted).await?.text),
                (false, Some(_)) => values.push(self.expand_assigned(value).await?),
                (false, None) => self.multiply(value, Setting::Word, &mut values).await?,
            }
            expanded.extend(values.into_iter().map(|value| Element {
                key: subscript.take(),
                appends: *appends,
                value,
            }));
        }
        Ok(expanded)
    }

    pub fn separators(&self) -> Separators {
        let own = self.variables.get("IFS").and_then(|variable| variable.value.get(None)).cloned();
        let text = own.unwrap_or_else(|| text(" \t\n"));
        Separators { utf8: !text.is_ascii() && self.is_utf8(), text }
    }

    /// It says whether there was a `"$@"` with no items, which makes no field.
    fn parts<'a>(
        &'a mut self,
        parts: &'a [Part],
        setting: Setting,
        fields: &'a mut Fields,
    ) -> Boxed<'a, Flow<bool>> {
        Box::pin(async move {
            let (is_quoted, mut had_empty_list) = (setting == Setting::Quoted, false);
            if !is_quoted && is_garbled(parts) {
                return Err(lacking("a changed list beside an unquoted expansion").abandon());
            }
            for (at, part) in parts.iter().enumerate() {
                match part {
                    Part::Bare(text) if !is_quoted => {
                        self.bare(text, setting, at == 0, at + 1 == parts.len(), fields)?
                    }
                    Part::Bare(text) | Part::Quoted(text) => fields.push_quoted(text),
                    Part::DoubleQuoted(parts) => {
                        if !self.parts(parts, Setting::Quoted, fields).await? {
                            fields.push_quoted(b"");
                        }
                    }
                    Part::Parameter(parameter) => {
                        had_empty_list |= self.parameter(parameter, is_quoted, fields).await?
                    }
                    Part::Command(list) => fields.push(&Box::pin(self.output_of(list)).await?, is_quoted),
                    Part::Arithmetic(expression) => {
                        let value = self.expand_number(expression).await.map_err(Jump::abandon)?;
                        fields.push(value.to_string().as_bytes(), is_quoted);
                    }
                    Part::Process { is_written, list } => {
                        fields.push_quoted(self.pipe_to(list, *is_written).as_bytes())
                    }
                    Part::Bad(source) => {
                        return Err(
                            self.rejection(Jump::Failed(format!("{}: bad substitution", source.as_bstr())))
                        );
                    }
                }
            }
            Ok(had_empty_list)
        })
    }

    /// Adds bare text, with a home for each `~` that stands for one.
    fn bare(
        &self,
        text: &[u8],
        setting: Setting,
        is_first: bool,
        is_last: bool,
        fields: &mut Fields,
    ) -> Flow<()> {
        let push = |fields: &mut Fields, text| match setting {
            Setting::Operand => fields.push(text, false),
            _ => fields.push_bare(text),
        };
        let value_start = Some(syntax::name_length(text))
            .filter(|length| {
                is_first && setting == Setting::Argument && *length > 0 && text.get(*length) == Some(&b'=')
            })
            .map(|length| length + 1);
        let has_colons = setting == Setting::Assigned || value_start.is_some();
        let mut done = 0;
        for at in memchr::memchr_iter(b'~', text) {
            let starts =
                at == 0 && is_first || Some(at) == value_start || has_colons && text[..at].ends_with(b":");
            let end =
                text[at..].find_byteset("/:").map(|length| at + length).or(is_last.then_some(text.len()));
            let Some(end) = end.filter(|_| starts && at >= done) else { continue };
            let name = match &text[at + 1..end] {
                b"" => "HOME",
                b"+" => "PWD",
                b"-" => "OLDPWD",
                user if user[0].is_ascii_alphanumeric() => return Err(lacking("`~` before a user's name")),
                _ => continue,
            };
            let Some(folder) = self.variables.plain(name) else { continue };
            push(fields, &text[done..at]);
            fields.push_quoted(folder);
            done = end;
        }
        push(fields, &text[done..]);
        Ok(())
    }
}

/// bash 5.2 then forgets that there was anything to split.
fn ends_in_plain_dollar(parts: &[Part]) -> bool {
    let dollar = |part: &Part| match part {
        Part::Bare(text) => text.contains(&b'$').then_some(true),
        Part::Quoted(_) | Part::DoubleQuoted(_) => None,
        _ => Some(false),
    };
    parts.iter().rev().find_map(dollar).unwrap_or(false)
}

/// bash loses track of quotes in a word that has both something like `${a[@]#x}` and an unquoted expansion.
fn is_garbled(parts: &[Part]) -> bool {
    fn changes_list(part: &Part) -> bool {
        match part {
            Part::DoubleQuoted(parts) => parts.iter().any(changes_list),
            Part::Parameter(parameter) => {
                !matches!(parameter.operation, Operation::Value | Operation::Length)
                    && parameter.reference.whole().is_some()
            }
            _ => false,
        }
    }
    let Some(list) = parts.iter().position(changes_list) else { return false };
    let is_unquoted = |part: &Part| matches!(part, Part::Parameter(_) | Part::Command(_));
    parts.iter().enumerate().any(|(at, part)| at != list && is_unquoted(part))
}

/// Whether a regex that is being written is inside `[…]`, where a backslash would be a member.
#[derive(Default)]
struct Brackets {
    /// Where the members start.
    start: Option<usize>,
    is_escaped: bool,
}

impl Brackets {
    fn is_open(&self) -> bool {
        self.start.is_some()
    }

    /// Takes note of the last byte of `regex`.
    fn follow(&mut self, regex: &[u8], is_bare: bool) {
        let was_escaped = std::mem::take(&mut self.is_escaped);
        match (self.start.map(|start| &regex[start..]), regex.last()) {
            (None, Some(b'\\')) => self.is_escaped = is_bare && !was_escaped,
            (None, Some(b'[')) if is_bare && !was_escaped => self.start = Some(regex.len()),
            (Some(b"]" | b"^]"), _) => {}
            (Some(members), Some(b']')) if members.ends_with(b":]") && members.contains_str("[:") => {}
            (Some(_), Some(b']')) => self.start = None,
            _ => {}
        }
    }
}
