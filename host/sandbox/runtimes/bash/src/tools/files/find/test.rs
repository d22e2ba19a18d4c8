//! What `find` can ask and tell of a file.

use std::cmp::Ordering;
use std::fs;
use std::ops::Range;

use jiff::Timestamp;

use super::Entry;
use crate::io::files::{self, Kind};
use crate::pattern::{self, Pattern};
use crate::process::{Process, Stop};
use crate::regex::{self, Extent, Flavor, Regex, Syntax};
use crate::tools::args::lacks;
use crate::tools::files::{cannot, metadata, names, stat};
use crate::tools::system::date;

const SECOND: i128 = 1_000_000_000;
const KINDS: [(&str, Kind); 3] = [("f", Kind::File), ("d", Kind::Folder), ("l", Kind::Link)];

pub enum Test {
    Constant(bool),
    Name(Pattern),
    Path(Pattern),
    Regex(Box<Regex>),
    Kinds(Vec<Kind>),
    Empty,
    /// How its size, in whole units, compares with a count.
    Size {
        order: Ordering,
        count: u64,
        unit: u64,
    },
    /// In nanoseconds since the epoch.
    Modified(Range<i128>),
    /// `-` if it has all of these bits, `/` if any, and otherwise just them.
    Mode(Option<char>, u32),
    /// It, or what it links to, has any of these bits.
    Allows(u32),
}

impl Test {
    pub fn parse<'a>(
        name: &str,
        process: &Process,
        mut value: impl FnMut() -> Result<&'a str, Stop>,
    ) -> Result<Self, Stop> {
        let pattern = |text: &str| {
            let options = pattern::Options {
                ignore_case: name.starts_with("-i"),
                extglob: false,
                utf8: process.is_utf8(),
            };
            Pattern::new(text.as_bytes(), options)
        };
        let after = |time: Timestamp| Some(Self::Modified(time.as_nanosecond() + 1..i128::MAX));
        let test = match name {
            "-true" => Some(Self::Constant(true)),
            "-false" => Some(Self::Constant(false)),
            "-name" | "-iname" => Some(Self::Name(pattern(value()?))),
            "-path" | "-ipath" | "-wholename" | "-iwholename" => Some(Self::Path(pattern(value()?))),
            "-type" => {
                let kind = |letter| KINDS.iter().find(|(known, _)| *known == letter).map(|(_, kind)| *kind);
                value()?.split(',').map(kind).collect::<Option<_>>().map(Self::Kinds)
            }
            "-empty" => Some(Self::Empty),
            "-size" => Self::size(value()?),
            "-mmin" => Self::age(value()?, 60 * SECOND, 0),
            "-mtime" => Self::age(value()?, 86400 * SECOND, 1),
            "-newermt" => after(date::parse(value()?, process.variable("TZ"))?),
            "-newer" => {
                let name = value()?;
                let is_followed = process.args.first().is_some_and(|option| option == "-L" || option == "-H");
                let other = process.path(name).and_then(|path| metadata(&path, is_followed));
                after(other.map_err(cannot("stat", name))?.modified()?.try_into()?)
            }
            "-executable" => Some(Self::Allows(0o111)),
            "-readable" => Some(Self::Allows(0o444)),
            "-perm" => Self::mode(value()?),
            _ => None,
        };
        test.ok_or_else(|| lacks(format_args!("this `{name}`")))
    }

    /// `dialect` is the value of `-regextype`.
    pub fn regex(text: &str, dialect: &str, ignore_case: bool, utf8: bool) -> Result<Self, Stop> {
        let unknown = || lacks(format_args!("the {dialect} regex `{text}`"));
        let (flavor, text) = match dialect {
            _ if text.contains('\n') => return Err(unknown()),
            "posix-extended" => (Flavor::Extended, text.into()),
            "posix-basic" | "sed" => (Flavor::Basic, text.into()),
            "emacs" => (Flavor::Basic, from_emacs(text).ok_or_else(unknown)?),
            _ => return Err(unknown()),
        };
        let options = regex::Options { syntax: Syntax::Grep(flavor, Extent::Line), ignore_case, utf8 };
        Ok(Self::Regex(Regex::new(text.as_bytes(), options).map_err(|_| unknown())?.into()))
    }

    fn size(text: &str) -> Option<Self> {
        let units = [('c', 1), ('w', 2), ('b', 512), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
        let suffixed = units.iter().find_map(|&(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)));
        let (text, unit) = suffixed.unwrap_or((text, 512));
        comparison(text).map(|(order, count)| Self::Size { order, count, unit })
    }

    /// Ages in minutes are rounded up. Those in days are rounded down, which a `lag` of 1 makes up for.
    fn age(text: &str, unit: i128, lag: i128) -> Option<Self> {
        let (order, count) = comparison(text)?;
        let ago = |units| Timestamp::now().as_nanosecond() - units * unit;
        let count = i128::from(count);
        Some(Self::Modified(match order {
            Ordering::Less => ago(count) - lag * SECOND..i128::MAX,
            Ordering::Equal => ago(count + lag)..ago(count + lag - 1),
            Ordering::Greater => i128::MIN..ago(count + lag),
        }))
    }

    fn mode(text: &str) -> Option<Self> {
        let rule = text.chars().next().filter(|rule| matches!(rule, '-' | '/'));
        let bits = match &text[rule.is_some().into()..] {
            "u+x" | "u=x" => 0o100,
            "a+x" | "a=x" => 0o111,
            digits if digits.starts_with('+') => return None,
            digits => u32::from_str_radix(digits, 8).ok()?,
        };
        Some(Self::Mode(rule, bits))
    }

    pub(super) fn holds(&self, entry: &Entry) -> Result<bool, Stop> {
        Ok(match self {
            Self::Constant(truth) => *truth,
            Self::Name(pattern) => pattern.matches(names::base(&entry.name).as_bytes()),
            Self::Path(pattern) => pattern.matches(entry.name.as_bytes()),
            Self::Regex(_) if entry.name.contains('\n') => {
                return Err(lacks("a regex on a name with a newline"));
            }
            Self::Regex(regex) => regex.is_match(entry.name.as_bytes())?,
            Self::Kinds(kinds) => kinds.contains(&entry.kind),
            Self::Empty if entry.kind == Kind::Folder => files::entries(&entry.path)?.is_empty(),
            Self::Empty => entry.kind == Kind::File && entry.metadata()?.len() == 0,
            Self::Size { order, count, unit } => entry.metadata()?.len().div_ceil(*unit).cmp(count) == *order,
            Self::Modified(range) => {
                range.contains(&Timestamp::try_from(entry.metadata()?.modified()?)?.as_nanosecond())
            }
            Self::Allows(bits) => files::mode(&entry.path).is_some_and(|mode| mode & bits != 0),
            Self::Mode(rule, bits) => match (rule, stat::mode(&entry.path, entry.kind)?) {
                (None, mode) => mode == *bits,
                (Some('-'), mode) => mode & bits == *bits,
                (_, mode) => mode & bits != 0 || *bits == 0,
            },
        })
    }
}

/// The basic regex for one of Emacs, in which `+` and `?` need no backslash, and which has no counts or classes.
fn from_emacs(text: &str) -> Option<String> {
    let mut brackets = text.split('[').skip(1).map(|rest| Some(rest.split_once(']')?.0));
    let has_plain_brackets = brackets.all(|inside| {
        inside.is_some_and(|inside| !matches!(inside, "" | "^") && !inside.contains(['+', '?']))
    });
    let is_shared = has_plain_brackets && ![r"\+", r"\?", r"\{"].iter().any(|escape| text.contains(escape));
    is_shared.then(|| text.replace('+', r"\+").replace('?', r"\?"))
}

/// `+N`, `-N` or `N`.
fn comparison(text: &str) -> Option<(Ordering, u64)> {
    Some(match text.strip_prefix('-') {
        Some(count) => (Ordering::Less, count.parse().ok()?),
        None => (if text.starts_with('+') { Ordering::Greater } else { Ordering::Equal }, text.parse().ok()?),
    })
}

/// What `-printf` prints.
pub(super) fn format(format: &str, entry: &Entry, zone: Option<&str>) -> Result<Vec<u8>, Stop> {
    let Entry { root, name, path, kind, depth, .. } = entry;
    stat::expand(format, true, |letter, rest| {
        Ok(match letter {
            b'p' => name.clone(),
            b'P' => name[root.len()..].trim_start_matches('/').into(),
            b'H' => (*root).into(),
            b'f' if !name.ends_with('/') => names::base(name).into(),
            b'h' if !name.ends_with('/') => name.rsplit_once('/').map_or(".", |(folder, _)| folder).into(),
            b'd' => depth.to_string(),
            b's' => entry.metadata()?.len().to_string(),
            b'm' => format!("{:o}", stat::mode(path, *kind)?),
            b'l' if *kind == Kind::Link => fs::read_link(path)?.to_string_lossy().into(),
            b'l' => String::new(),
            b'y' => {
                KINDS.iter().find(|(_, known)| known == kind).ok_or_else(|| stat::unknown(letter))?.0.into()
            }
            b'T' => {
                let format = match rest.split_off_first() {
                    Some(b'@') => "%s.%N0".into(),
                    Some(b'+') => "%F+%T.%N0".into(),
                    Some(&part @ (b'S' | b'T')) => format!("%{}.%N0", char::from(part)),
                    Some(&part) if b"YymdHMFbBaAjZ".contains(&part) => format!("%{}", char::from(part)),
                    _ => return Err(stat::unknown(letter)),
                };
                date::show(&format, entry.metadata()?.modified()?.try_into()?, zone)?
            }
            _ => return Err(stat::unknown(letter)),
        })
    })
}
