//! What a variable holds. All of it is shared until it is changed, so a subshell copies nothing.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use super::table::Table;

pub type Text = Rc<Vec<u8>>;

pub fn text(value: impl ToString) -> Text {
    Rc::new(value.to_string().into_bytes())
}

/// It remembers the last text that was, since a loop may take each character of a long one in turn.
pub fn is_ascii(text: &Text) -> bool {
    thread_local! {
        // A text that is changed in place moves away from its weak references.
        static KNOWN: RefCell<Weak<Vec<u8>>> = const { RefCell::new(Weak::new()) };
    }
    let is_ascii = KNOWN.with_borrow(Weak::as_ptr) == Rc::as_ptr(text) || text.is_ascii();
    if is_ascii && text.len() > 256 {
        KNOWN.set(Rc::downgrade(text));
    }
    is_ascii
}

#[derive(Clone, Default)]
pub enum Value {
    /// It has only been declared.
    #[default]
    Unset,
    Scalar(Text),
    Array(Rc<BTreeMap<i64, Text>>),
    Table(Rc<Table>),
}

#[derive(Clone)]
pub enum Key {
    Index(i64),
    Name(Text),
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = Text>) -> Self {
        Self::Array(Rc::new((0..).zip(items).collect()))
    }

    /// With no key, an array stands for its element 0.
    pub fn get(&self, key: Option<&Key>) -> Option<&Text> {
        match (self, key) {
            (Self::Scalar(text), None | Some(Key::Index(0))) => Some(text),
            (Self::Array(array), None) => array.get(&0),
            (Self::Array(array), Some(Key::Index(index))) => array.get(index),
            (Self::Table(table), None) => table.get(b"0"),
            (Self::Table(table), Some(Key::Name(name))) => table.get(name),
            _ => None,
        }
    }

    /// The place for a value, which is made if need be.
    pub fn slot(&mut self, key: Option<Key>) -> &mut Text {
        match self {
            Self::Unset if key.is_none() => *self = Self::Scalar(Text::default()),
            Self::Unset | Self::Scalar(_) if key.is_some() => self.make_array(),
            _ => {}
        }
        match (self, key) {
            (Self::Scalar(text), _) => text,
            (Self::Array(array), Some(Key::Index(index))) => Rc::make_mut(array).entry(index).or_default(),
            (Self::Array(array), _) => Rc::make_mut(array).entry(0).or_default(),
            (Self::Table(table), Some(Key::Name(name))) => Rc::make_mut(table).entry(name),
            (Self::Table(table), _) => Rc::make_mut(table).entry(text(0)),
            (Self::Unset, _) => unreachable!("it has just been set"),
        }
    }

    pub fn make_array(&mut self) {
        if !self.is_array() {
            *self = Self::list(self.get(None).cloned());
        }
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Table(_))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Unset => 0,
            Self::Scalar(_) => 1,
            Self::Array(array) => array.len(),
            Self::Table(table) => table.len(),
        }
    }

    /// The index after the highest.
    pub fn end(&self) -> i64 {
        match self {
            Self::Array(array) => array.last_key_value().map_or(0, |(last, _)| last.saturating_add(1)),
            _ => self.len() as i64,
        }
    }

    pub fn keys(&self) -> Vec<Text> {
        match self {
            Self::Array(array) => array.keys().map(text).collect(),
            Self::Table(table) => table.iter().map(|(key, _)| key.clone()).collect(),
            _ => (0..self.len()).map(text).collect(),
        }
    }

    pub fn items(&self) -> Vec<Text> {
        match self {
            Self::Array(array) => array.values().cloned().collect(),
            Self::Table(table) => table.iter().map(|(_, value)| value.clone()).collect(),
            _ => self.get(None).into_iter().cloned().collect(),
        }
    }
}
