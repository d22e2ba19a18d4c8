//! Reading and assigning variables: references, attributes, and those that the shell computes.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use super::{Key, Text, Value, Variable, text};
use crate::shell::options::Flag;
use crate::shell::syntax::{self, Bytes, Element, Reference};
use crate::shell::{Flow, Jump, Shell, lacking};
use crate::system::{self, Need};

/// What bash has and this shell does not, or acts on and this shell would not.
const UNKNOWN: &[&str] =
    &["BASHOPTS", "BASH_ALIASES", "BASH_ARGC", "BASH_ARGV", "BASH_CMDS", "GROUPS", "SHELLOPTS"];
const UNHEEDED: &[&str] = &[
    "BASH_COMPAT",
    "BASH_ENV",
    "BASH_XTRACEFD",
    "FUNCNEST",
    "GLOBIGNORE",
    "POSIXLY_CORRECT",
    "RANDOM",
    "SHELLOPTS",
];

thread_local! {
    /// The variables that the host has been asked about.
    static MISSED: RefCell<BTreeSet<String>> = RefCell::default();
}

/// A variable or one of its elements, with references followed.
#[derive(Clone)]
pub struct Place {
    pub name: String,
    pub key: Option<Key>,
}

impl Shell {
    /// The name that a chain of references ends in.
    pub fn referent<'a>(&'a self, mut name: &'a str) -> Flow<&'a str> {
        for _ in 0..8 {
            let variable = self.variables.get(name).filter(|variable| variable.is_reference);
            let Some(target) = variable.and_then(|variable| variable.value.get(None)) else {
                return Ok(name);
            };
            name = syntax::as_name(target).ok_or_else(|| lacking("a name that refers to an element"))?;
        }
        Err(lacking("a name that refers to itself"))
    }

    pub fn value(&self, name: &str) -> Flow<Value> {
        if let Some(value) = self.computed(name) {
            return Ok(value);
        }
        match self.variables.get(name) {
            Some(variable) if !variable.is_reference => Ok(variable.value.clone()),
            Some(variable) => match self.referent(name)? {
                other if other != name => self.value(other),
                _ => Ok(variable.value.clone()),
            },
            None if UNKNOWN.contains(&name) => Err(lacking(format_args!("the variable `{name}`"))),
            None => {
                if MISSED.with_borrow_mut(|missed| !missed.contains(name) && missed.insert(name.into())) {
                    system::lacks(&Need::Variable(name.into()));
                }
                Ok(Value::Unset)
            }
        }
    }

    fn computed(&self, name: &str) -> Option<Value> {
        let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let frames = || self.frames.iter().rev();
        let scalar = |text: Option<Text>| text.map_or(Value::Unset, Value::Scalar);
        Some(Value::Scalar(match name {
            _ if name.starts_with(|c: char| c.is_ascii_lowercase()) => return None,
            "@" | "*" => return Some(Value::list(self.arguments.iter().cloned())),
            "#" => text(self.arguments.len()),
            "?" => text(self.status),
            "-" => text(self.options.letters()),
            "$" => text(self.main_id),
            "!" => return Some(scalar(self.last_job.map(text))),
            "_" => self.last_argument.clone(),
            "BASHPID" => text(self.id),
            "BASH_COMMAND" => Rc::new(self.command.as_ref()?.text.bytes().into()),
            "BASH_LINENO" => return Some(Value::list(frames().map(|frame| text(frame.line)))),
            "BASH_SOURCE" => return Some(Value::list(frames().map(|frame| frame.source.clone()))),
            "BASH_SUBSHELL" => text(self.depth),
            "DIRSTACK" => return Some(Value::list(self.folder_stack().map(text))),
            "EPOCHREALTIME" => text(format_args!("{}.{:06}", now().as_secs(), now().subsec_micros())),
            "EPOCHSECONDS" => text(now().as_secs()),
            "FUNCNAME" if self.variables.local_depth() == 0 => return Some(Value::Unset),
            "FUNCNAME" => return Some(Value::list(frames().map(|frame| frame.name.clone()))),
            "LINENO" => text(self.line),
            "PIPESTATUS" => return Some(Value::list(self.pipe_status.iter().map(text))),
            "RANDOM" => text(crate::random() % 32768),
            "SECONDS" => text((self.clock.0.elapsed() + self.clock.1).as_secs()),
            "SRANDOM" => text(crate::random() as u32),
            _ if name.starts_with(|c: char| c.is_ascii_digit()) => match name.parse::<usize>() {
                Ok(0) => self.name.clone(),
                number => {
                    return Some(scalar(
                        number.ok().and_then(|number| self.arguments.get(number - 1).cloned()),
                    ));
                }
            },
            _ => return None,
        }))
    }

    /// What an expanded subscript means for this variable.
    pub fn key(&mut self, name: &str, subscript: Bytes) -> Flow<Key> {
        let bad = || Jump::Failed(format!("{name}: bad array subscript"));
        if matches!(self.value(name)?, Value::Table(_)) {
            return if subscript.is_empty() { Err(bad()) } else { Ok(Key::Name(subscript.into())) };
        }
        match self.calculate(&subscript).map_err(Jump::abandon)? {
            index @ 0.. => Ok(Key::Index(index)),
            _ if !self.value(name)?.is_array() => Err(bad()),
            back => Some(self.value(name)?.end() + back)
                .filter(|index| *index >= 0)
                .map(Key::Index)
                .ok_or_else(bad),
        }
    }

    pub async fn place(&mut self, Reference { name, subscript }: &Reference) -> Flow<Place> {
        let Some(subscript) = subscript else { return self.place_of(name) };
        let subscript = self.expand(subscript).await?;
        Ok(Place { key: Some(self.key(name, subscript)?), ..self.place_of(name)? })
    }

    pub fn place_of(&self, name: &str) -> Flow<Place> {
        Ok(Place { name: self.referent(name)?.into(), key: None })
    }

    /// The place that an argument such as `x` or `a[i]` names.
    pub async fn place_named(&mut self, argument: &[u8]) -> Flow<Place> {
        if let Some(name) = syntax::as_name(argument) {
            return self.place_of(name);
        }
        match syntax::reference(argument).filter(|reference| reference.subscript.is_some()) {
            Some(reference) => self.place(&reference).await,
            None => Err(Jump::not_a_name(argument)),
        }
    }

    pub fn get(&self, place: &Place) -> Flow<Option<Text>> {
        Ok(self.value(&place.name)?.get(place.key.as_ref()).cloned())
    }

    pub fn set(&mut self, name: &str, value: impl Into<Bytes>) -> Flow<()> {
        self.assign(self.place_of(name)?, value.into(), false)
    }

    pub fn check_writable(&self, name: &str) -> Flow<()> {
        match self.variables.get(name) {
            Some(variable) if variable.is_readonly => Err(Jump::Failed(format!("{name}: readonly variable"))),
            _ if UNHEEDED.contains(&name) => Err(lacking(format_args!("setting `{name}`"))),
            _ => Ok(()),
        }
    }

    pub fn assign(&mut self, place: Place, mut value: Bytes, mut appends: bool) -> Flow<()> {
        self.check_writable(&place.name)?;
        let variable = self.variables.get(&place.name);
        let (is_integer, to_upper) =
            variable.map_or((false, None), |variable| (variable.is_integer, variable.to_upper));
        if is_integer {
            let before = self.get(&place)?.filter(|_| std::mem::take(&mut appends)).unwrap_or_default();
            let mut calculate = |text: &[u8]| self.calculate(text).map_err(Jump::abandon);
            value = calculate(&before)?.wrapping_add(calculate(&value)?).to_string().into();
        } else if let Some(upper) = to_upper {
            value = crate::locale::text_in_case(&value, upper, self.is_utf8());
        }
        match &*place.name {
            "OPTIND" => self.option_offset = 0,
            "SECONDS" => {
                self.clock = (Instant::now(), Duration::from_secs(self.calculate(&value)?.unsigned_abs()))
            }
            _ => {}
        }
        let variable = self.variables.entry(&place.name);
        variable.is_hollow = false;
        variable.is_exported |= self.options.has(Flag::AllExport);
        let slot = variable.value.slot(place.key);
        if appends {
            Rc::make_mut(slot).extend(value)
        } else {
            *slot = value.into()
        }
        Ok(())
    }

    pub fn set_list(&mut self, name: &str, items: impl IntoIterator<Item = Bytes>) -> Flow<()> {
        let elements = items.into_iter().map(|value| Element { key: None, appends: false, value });
        self.assign_array(name, elements, false)
    }

    pub fn assign_array(
        &mut self,
        name: &str,
        elements: impl IntoIterator<Item = Element<Bytes>>,
        appends: bool,
    ) -> Flow<()> {
        let name = &self.place_of(name)?.name;
        self.check_writable(name)?;
        let Variable { value, is_hollow, .. } = self.variables.entry(name);
        *is_hollow = false;
        let is_table = matches!(value, Value::Table(_));
        match appends {
            true => value.make_array(),
            false => *value = if is_table { Value::Table(Rc::default()) } else { Value::list([]) },
        }
        let (mut next, mut elements) = (value.end(), elements.into_iter());
        let mut has_keys = None;
        while let Some(Element { key, appends, mut value }) = elements.next() {
            if is_table && *has_keys.get_or_insert(key.is_some()) != key.is_some() {
                return Err(lacking("an associative array with keys on only some of its values"));
            }
            let key = match key {
                Some(subscript) => self.key(name, subscript)?,
                // Keys and values take turns.
                None if is_table => {
                    let following = elements.next().map(|element| element.value).unwrap_or_default();
                    self.key(name, std::mem::replace(&mut value, following))?
                }
                None => Key::Index(next),
            };
            if let Key::Index(index) = key {
                next = index.saturating_add(1);
            }
            self.assign(Place { name: name.clone(), key: Some(key) }, value, appends)?;
        }
        Ok(())
    }

    pub fn unset(&mut self, Place { name, key }: Place) -> Flow<()> {
        if self.variables.get(&name).is_some_and(|variable| variable.is_readonly) {
            return Err(Jump::Failed(format!("{name}: cannot unset: readonly variable")));
        }
        match (&mut self.variables.entry(&name).value, key) {
            (Value::Array(array), Some(Key::Index(index))) => _ = Rc::make_mut(array).remove(&index),
            (Value::Table(table), Some(Key::Name(key))) => Rc::make_mut(table).remove(&key),
            (Value::Scalar(_), Some(Key::Index(1..))) => {
                return Err(Jump::Failed(format!("{name}: not an array variable")));
            }
            _ => self.variables.remove(&name),
        }
        // Whatever the host withheld would be gone too.
        MISSED.with_borrow_mut(|missed| missed.insert(name));
        Ok(())
    }
}
