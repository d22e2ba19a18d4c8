//! What is wrong with a configuration, and where.

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde::Serialize;

use super::Source;
use crate::text;

/// More than this many findings in one file are only counted.
const MAX_PER_FILE: usize = 50;

/// How bad a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The hook runs, though perhaps not as its author meant.
    Warning,
    /// The entry cannot work.
    Error,
}

/// A problem in the configuration. Its texts are safe to print.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How bad it is.
    pub severity: Severity,
    /// The cause and the fix.
    pub message: String,
    /// The file or folder that has the problem.
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    /// The line, from 1, unless the problem is with the whole file.
    pub line: Option<usize>,
    /// The entry, such as `hooks.PreToolUse[0].matcher`.
    pub json_path: Option<String>,
    /// The text of the line, or part of a long one, and the bytes in it to underline.
    #[serde(skip)]
    pub excerpt: Option<(String, Range<usize>)>,
    /// Whether the message may quote an untrusted repository.
    #[serde(skip)]
    pub(crate) untrusted: bool,
}

pub fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, file: &Path, message: &str) -> Self {
        let message = text::excerpt(message, 1000);
        Self {
            severity,
            message,
            file: file.to_owned(),
            line: None,
            json_path: None,
            excerpt: None,
            untrusted: false,
        }
    }

    #[doc(hidden)]
    pub fn to_warning(&self) -> String {
        text::warning(if self.untrusted { "untrusted settings " } else { "" }, &self.to_string())
    }

    /// Points at these bytes of the file's text.
    pub(crate) fn at(mut self, source: &str, span: Range<usize>) -> Self {
        let (before, after) = source.split_at(source.floor_char_boundary(span.start));
        self.line = Some(before.matches('\n').count() + 1);
        let before = before.rsplit('\n').next().unwrap_or_default();
        let before = text::printable(&before[before.floor_char_boundary(before.len().saturating_sub(80))..]);
        let after = text::prefix(after.lines().next().unwrap_or_default(), 160);
        let (marked, rest) = after.split_at(after.floor_char_boundary(span.len()));
        let marked = text::printable(marked);
        let span = before.len()..before.len() + marked.len();
        self.excerpt = Some((before + &marked + &text::printable(rest), span));
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::printable(&self.file.to_string_lossy()))?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if let Some(path) = &self.json_path {
            write!(f, ": {path}")?;
        }
        write!(f, ": {}", self.message)
    }
}

/// The way from the top of a file to one value in it.
#[derive(Clone, Debug, Default)]
pub struct JsonPath(Vec<Step>);

#[derive(Clone, Debug)]
enum Step {
    Key(String),
    Index(usize),
}

impl JsonPath {
    pub fn key(&self, key: &str) -> Self {
        Self([&self.0[..], &[Step::Key(key.to_owned())]].concat())
    }

    pub fn index(&self, index: usize) -> Self {
        Self([&self.0[..], &[Step::Index(index)]].concat())
    }

    pub fn join(&self, rest: &Self) -> Self {
        Self([&self.0[..], &rest.0[..]].concat())
    }

    /// The span of the value, or of the nearest one above it that exists.
    fn locate(&self, mut value: &ast::Value<'_>) -> Range<usize> {
        for step in &self.0 {
            let child = match (step, value) {
                (Step::Index(index), ast::Value::Array(array)) => array.elements.get(*index),
                (Step::Key(key), ast::Value::Object(object)) => object
                    .properties
                    .iter()
                    .rfind(|member| member.name.as_str() == key)
                    .map(|member| &member.value),
                _ => None,
            };
            let Some(child) = child else { break };
            value = child;
        }
        value.start()..value.end()
    }
}

impl From<&serde_path_to_error::Path> for JsonPath {
    fn from(path: &serde_path_to_error::Path) -> Self {
        use serde_path_to_error::Segment;
        let steps = path.iter().filter_map(|segment| match segment {
            Segment::Seq { index } => Some(Step::Index(*index)),
            Segment::Map { key } => Some(Step::Key(key.clone())),
            Segment::Enum { .. } | Segment::Unknown => None,
        });
        Self(steps.collect())
    }
}

impl fmt::Display for JsonPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Index(index) => write!(f, "[{index}]"),
            Step::Key(key) => {
                write!(f, "{}{}", if position == 0 { "" } else { "." }, text::excerpt(key, 80).escape_debug())
            }
        })
    }
}

/// Collects the diagnostics of one file. Positions are worked out only if there are any.
pub struct Findings<'a> {
    source: &'a Source,
    tree: OnceCell<Option<ast::Value<'a>>>,
    found: Vec<Diagnostic>,
    /// How many more there were, and how bad.
    rest: Option<(usize, Severity)>,
}

impl<'a> Findings<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, tree: OnceCell::new(), found: Vec::new(), rest: None }
    }

    pub fn error(&mut self, path: &JsonPath, message: impl AsRef<str>) {
        self.add(Severity::Error, path, message.as_ref());
    }

    pub fn warning(&mut self, path: &JsonPath, message: impl AsRef<str>) {
        self.add(Severity::Warning, path, message.as_ref());
    }

    pub fn add(&mut self, severity: Severity, path: &JsonPath, message: &str) {
        if self.found.len() == MAX_PER_FILE {
            let (count, worst) = self.rest.unwrap_or((0, severity));
            self.rest = Some((count + 1, if severity == Severity::Error { severity } else { worst }));
            return;
        }
        let mut diagnostic = Diagnostic {
            untrusted: self.source.untrusted,
            ..Diagnostic::new(severity, &self.source.path, message)
        };
        if let Some(span) = self.span_of(path) {
            diagnostic = diagnostic.at(&self.source.text, span);
        }
        diagnostic.json_path = Some(path.to_string()).filter(|path| !path.is_empty());
        self.found.push(diagnostic);
    }

    fn span_of(&self, path: &JsonPath) -> Option<Range<usize>> {
        let parse = || {
            jsonc_parser::parse_to_ast(&self.source.text, &Default::default(), &Default::default())
                .ok()?
                .value
        };
        Some(path.locate(self.tree.get_or_init(parse).as_ref()?))
    }

    /// From 1.
    pub fn line_of(&self, path: &JsonPath) -> Option<usize> {
        Some(self.source.text.get(..self.span_of(path)?.start)?.matches('\n').count() + 1)
    }

    pub fn finish(mut self) -> Vec<Diagnostic> {
        if let Some((count, severity)) = self.rest {
            self.found.push(Diagnostic::new(
                severity,
                &self.source.path,
                &format!("and {count} more problems"),
            ));
        }
        self.found
    }
}
