//! `[[ … ]]`, and the operators that it shares with `test`.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::Path;
use std::rc::Rc;

use bstr::ByteSlice;

use crate::io::files;
use crate::pattern::{self, Pattern};
use crate::regex::{self, Regex};
use crate::shell::options::{self, Flag};
use crate::shell::syntax::{self, Bytes, Condition, Word};
use crate::shell::{Flow, Jump, Shell, as_string, lacking};
use crate::system;
use crate::task::Boxed;

/// A regex, whether it ignores case, and whether text is UTF-8.
type RegexKey = (Bytes, bool, bool);

/// A guard tries each of its regexes on each line.
fn compiled(key: RegexKey) -> Result<Rc<Regex>, regex::Error> {
    const MOST_KEPT: usize = 256;
    thread_local! {
        static KEPT: RefCell<BTreeMap<RegexKey, Rc<Regex>>> = const { RefCell::new(BTreeMap::new()) };
    }
    KEPT.with_borrow_mut(|kept| {
        if let Some(regex) = kept.get(&key) {
            return Ok(regex.clone());
        } else if kept.len() == MOST_KEPT {
            kept.pop_first();
        }
        let options = regex::Options { syntax: regex::Syntax::Bash, ignore_case: key.1, utf8: key.2 };
        let regex = Rc::new(Regex::new(&key.0, options)?);
        Ok(kept.entry(key).or_insert(regex).clone())
    })
}

impl Shell {
    /// Its status, which is 2 for a regex that is none.
    pub(super) fn test<'a>(&'a mut self, condition: &'a Condition) -> Boxed<'a, Flow> {
        Box::pin(async move {
            let holds = match condition {
                Condition::Not(inner) => self.test(inner).await? != 0,
                Condition::And(sides) | Condition::Or(sides) => {
                    let first = self.test(&sides[0]).await?;
                    let goes_on = (first == 0) == matches!(condition, Condition::And(_));
                    return if goes_on { self.test(&sides[1]).await } else { Ok(first) };
                }
                Condition::Unary(letter, operand) => {
                    let operand = self.expand(operand).await?;
                    self.has(*letter, &operand).await?
                }
                Condition::Binary(left, operator, right) => {
                    let left = self.expand(left).await?;
                    match *operator {
                        "=~" => return self.rematch(&left, right).await,
                        "=" | "==" | "!=" => {
                            let options = pattern::Options {
                                extglob: true,
                                ..self.pattern_options(Some(Flag::NoCaseMatch))
                            };
                            Pattern::new(&self.expand_pattern(right).await?, options).matches(&left)
                                == (*operator != "!=")
                        }
                        _ => {
                            let right = self.expand(right).await?;
                            match self.compare(&left, operator, &right, Self::calculate) {
                                Ok(holds) => holds,
                                Err(jump) => self.settle(Err(jump)).await? == 0,
                            }
                        }
                    }
                }
            };
            Ok((!holds).into())
        })
    }

    async fn rematch(&mut self, text: &[u8], pattern: &Word) -> Flow {
        let key = (self.expand_regex(pattern).await?, self.options.has(Flag::NoCaseMatch), self.is_utf8());
        let groups = match compiled(key).and_then(|regex| regex.captures(text)) {
            Ok(groups) => groups,
            Err(regex::Error::Invalid(_)) => return Ok(2),
            Err(regex::Error::Unsupported(what)) => return Err(lacking(what)),
        };
        let status = groups.is_none().into();
        let groups = groups.into_iter().flatten().map(|group| text[group.unwrap_or_default()].into());
        self.set_list("BASH_REMATCH", groups).map(|()| status)
    }

    /// `number` reads an operand of `-eq` and its like.
    pub fn compare(
        &mut self,
        left: &[u8],
        operator: &str,
        right: &[u8],
        number: fn(&mut Self, &[u8]) -> Flow<i64>,
    ) -> Flow<bool> {
        let order = match operator {
            "=" | "==" | "!=" | "<" | ">" => left.cmp(right),
            "-nt" | "-ot" => {
                let modified =
                    |name| Ok(self.metadata(name, true)?.and_then(|metadata| metadata.modified().ok()));
                modified(left)?.cmp(&modified(right)?)
            }
            "-ef" => {
                let real = |name| Ok(self.path(name)?.and_then(std::fs::canonicalize).ok());
                return Ok(real(left)?.zip(real(right)?).is_some_and(|(left, right)| left == right));
            }
            _ => number(self, left)?.cmp(&number(self, right)?),
        };
        Ok(match operator {
            "=" | "==" | "-eq" => order == Ordering::Equal,
            "!=" | "-ne" => order != Ordering::Equal,
            "<" | "-lt" | "-ot" => order == Ordering::Less,
            ">" | "-gt" | "-nt" => order == Ordering::Greater,
            "-le" => order != Ordering::Greater,
            _ => order != Ordering::Less,
        })
    }

    /// The operator `-letter`.
    pub async fn has(&mut self, letter: u8, operand: &[u8]) -> Flow<bool> {
        match letter {
            b'n' => Ok(!operand.is_empty()),
            b'z' => Ok(operand.is_empty()),
            // A hook has no terminal.
            b't' => Ok(false),
            b'o' => options::by_name(operand)
                .map(|flag| self.options.has(flag))
                .ok_or_else(|| lacking("that option")),
            b'R' => {
                Ok(self.variables.get(&operand.to_str_lossy()).is_some_and(|variable| variable.is_reference))
            }
            b'v' => match syntax::reference(operand) {
                Some(reference) if reference.whole().is_some() => Ok(self.value(&reference.name)?.len() > 0),
                Some(reference) => match Box::pin(self.place(&reference)).await {
                    Err(Jump::Failed(_)) => Ok(false),
                    place => Ok(self.get(&place?)?.is_some()),
                },
                None => Ok(false),
            },
            _ => self.file_has(letter, operand),
        }
    }

    fn metadata(&self, name: &[u8], follows: bool) -> Flow<Option<Metadata>> {
        Ok(self
            .path(name)?
            .and_then(if follows { std::fs::metadata } else { std::fs::symlink_metadata })
            .ok())
    }

    fn file_has(&self, letter: u8, name: &[u8]) -> Flow<bool> {
        let text = as_string(name)?;
        if let Some(stream) = self.descriptors.special(text) {
            return match stream {
                Ok(stream) => {
                    match stream.path() {
                        Some(path) => self.file_has(letter, path.as_os_str().as_encoded_bytes()),
                        None => Ok(b"aerw".contains(&letter)
                            || letter == if stream.is_device() { b'c' } else { b'p' }),
                    }
                }
                Err(_) => Ok(text == "/dev/tty" && b"acerw".contains(&letter)),
            };
        }
        // Programs are not in the view, but `[ -x "$(command -v jq)" ]` has to hold.
        if let Some(program) = ["/bin/", "/usr/bin/"].iter().find_map(|folder| text.strip_prefix(folder)) {
            return Ok(b"aefrsx".contains(&letter) && system::which(program).is_some());
        }
        let Some(metadata) = self.metadata(name, !matches!(letter, b'h' | b'L'))? else { return Ok(false) };
        let has_bits = |bits| files::mode(&Path::join(&self.cwd, text)).is_some_and(|mode| mode & bits != 0);
        Ok(match letter {
            b'a' | b'e' | b'r' | b'G' | b'O' => true,
            b'd' => metadata.is_dir(),
            b'f' => metadata.is_file(),
            b'h' | b'L' => metadata.is_symlink(),
            b's' => metadata.len() > 0 || metadata.is_dir(),
            b'w' => has_bits(0o222),
            b'x' => has_bits(0o111),
            b'k' => has_bits(0o1000),
            b'g' => has_bits(0o2000),
            b'u' => has_bits(0o4000),
            b'b' | b'c' | b'p' | b'S' if metadata.is_file() || metadata.is_dir() => false,
            _ => return Err(lacking(format_args!("the test `-{}`", char::from(letter)))),
        })
    }
}
