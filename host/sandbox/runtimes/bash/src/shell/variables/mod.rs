//! Variables, in scopes that follow the calls in progress.

mod access;
mod table;
mod value;

use std::collections::BTreeMap;
use std::rc::Rc;

pub use self::access::Place;
pub use self::value::{Key, Text, Value, is_ascii, text};

#[derive(Clone, Default)]
pub struct Variable {
    pub value: Value,
    /// Whether it is an array that has been declared, and never assigned.
    pub is_hollow: bool,
    pub is_exported: bool,
    pub is_readonly: bool,
    pub is_integer: bool,
    /// Whether its value is the name of the variable that it stands for.
    pub is_reference: bool,
    /// Whether what is assigned goes to upper case, or to lower.
    pub to_upper: Option<bool>,
}

#[derive(Clone)]
struct Scope {
    variables: Rc<BTreeMap<Rc<str>, Variable>>,
    /// Whether it holds the `NAME=value` before a command, and not a function's locals or the globals.
    is_temporary: bool,
}

#[derive(Clone)]
pub struct Variables(Vec<Scope>);

impl Variables {
    pub fn new() -> Self {
        Self(vec![Scope { variables: Rc::default(), is_temporary: false }])
    }

    pub fn enter(&mut self, is_temporary: bool) {
        self.0.push(Scope { variables: Rc::default(), is_temporary });
    }

    pub fn leave(&mut self) {
        self.0.pop();
    }

    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.0.iter().rev().find_map(|scope| scope.variables.get(name))
    }

    /// The value, with no references followed and nothing computed.
    pub fn plain(&self, name: &str) -> Option<&[u8]> {
        self.get(name)?.value.get(None).map(|text| &text[..])
    }

    fn depth_of(&self, name: &str) -> Option<usize> {
        self.0.iter().rposition(|scope| scope.variables.contains_key(name))
    }

    /// The depth of the innermost function's scope, or 0.
    pub fn local_depth(&self) -> usize {
        self.0.iter().rposition(|scope| !scope.is_temporary).unwrap_or(0)
    }

    pub fn innermost_depth(&self) -> usize {
        self.0.len() - 1
    }

    pub fn is_hiding(&self, name: &str) -> bool {
        self.depth_of(name) > Some(0)
    }

    pub fn is_at(&self, depth: usize, name: &str) -> bool {
        self.0[depth].variables.contains_key(name)
    }

    /// The variable of this name in one scope, which is added if need be.
    pub fn at(&mut self, depth: usize, name: &str) -> &mut Variable {
        let variables = Rc::make_mut(&mut self.0[depth].variables);
        if !variables.contains_key(name) {
            variables.insert(name.into(), Variable::default());
        }
        variables.get_mut(name).expect("it has just been added")
    }

    /// The variable that is in sight, or else a new global.
    pub fn entry(&mut self, name: &str) -> &mut Variable {
        self.at(self.depth_of(name).unwrap_or(0), name)
    }

    /// A function's own local stays local. Any other gives way to the one that it hid.
    pub fn remove(&mut self, name: &str) {
        match self.depth_of(name) {
            Some(depth) if depth > 0 && depth == self.local_depth() => {
                *self.at(depth, name) = Variable::default()
            }
            Some(depth) => _ = Rc::make_mut(&mut self.0[depth].variables).remove(name),
            None => {}
        }
    }

    /// Those that are in sight, by name.
    pub fn visible(&self) -> BTreeMap<&str, &Variable> {
        self.0
            .iter()
            .flat_map(|scope| scope.variables.iter())
            .map(|(name, variable)| (&**name, variable))
            .collect()
    }

    /// The values that a program is given. One that is hidden by an unexported variable still counts.
    pub fn exported(&self) -> BTreeMap<&str, &[u8]> {
        let all = self.0.iter().flat_map(|scope| scope.variables.iter());
        all.filter_map(|(name, variable)| match &variable.value {
            Value::Scalar(text) if variable.is_exported => Some((&**name, &text[..])),
            _ => None,
        })
        .collect()
    }
}
