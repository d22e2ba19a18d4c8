//! Variables, elements and fields, and the variables that awk itself heeds.

use std::rc::Rc;

use super::code::{Place, Variable};
use super::machine::Machine;
use super::value::{Array, Key, Text, Value};
use super::{builtins, lacks, lexer};
use crate::format::Spec;
use crate::process::Stop;
use crate::system;

macro_rules! specials {
    ($($name:ident)*) => {
        #[expect(clippy::upper_case_acronyms)]
        enum Special { $($name),* }
        $(pub const $name: usize = Special::$name as usize;)*
        /// The first globals.
        pub const SPECIALS: [&str; [$($name),*].len()] = [$(stringify!($name)),*];
    };
}

specials!(ARGC ARGV CONVFMT ENVIRON FILENAME FNR FS NF NR OFMT OFS ORS RLENGTH RS RSTART SUBSEP);

/// Names that mean something to gawk alone.
const RESERVED: &str = "ARGIND BEGINFILE BINMODE ENDFILE ERRNO FIELDWIDTHS FPAT FUNCTAB IGNORECASE LINT PREC PROCINFO \
    ROUNDMODE RT SYMTAB TEXTDOMAIN and asort asorti case compl default func isarray lshift mktime or patsplit rshift \
    strtonum switch typeof xor";

/// Fails unless a program is free to give the name a meaning.
pub fn check(name: &str) -> Result<(), Stop> {
    let is_taken = RESERVED.split(' ').any(|reserved| reserved == name) || builtins::arity(name).is_some();
    if is_taken { lacks(format!("the name {name}")) } else { Ok(()) }
}

/// The two sides of an argument such as `code=2`.
pub fn assignment(argument: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    argument
        .split_once('=')
        .filter(|(name, _)| is_name(name) && name.starts_with(|c: char| !c.is_ascii_digit()))
}

/// A [`Place`] whose subscript or number has been worked out.
pub enum Target {
    Variable(Variable),
    Element(Array, Key),
    Field(usize),
}

pub fn number_format(mut text: &[u8]) -> Option<Spec> {
    let spec = (text.split_off_first() == Some(&b'%')).then(|| Spec::parse(&mut text, || 0))??;
    (text.is_empty() && b"efg".contains(&spec.conversion)).then_some(spec)
}

impl Machine<'_> {
    pub fn set_up(&mut self, operands: Vec<String>) {
        for (index, text) in [
            (FS, " "),
            (OFS, " "),
            (RS, "\n"),
            (ORS, "\n"),
            (SUBSEP, "\x1C"),
            (CONVFMT, "%.6g"),
            (OFMT, "%.6g"),
        ] {
            self.globals[index] = Value::text(text);
        }
        for index in [NR, FNR, RSTART, RLENGTH] {
            self.globals[index] = 0.into();
        }
        self.globals[ARGC] = (operands.len() + 1).into();
        let arguments = [self.process.name.to_owned()].into_iter().chain(operands).map(Value::input);
        self.globals[ARGV] =
            Value::Array(Rc::new(std::cell::RefCell::new((0..).map(Key::Whole).zip(arguments).collect())));
        let environment = Array::default();
        for (name, value) in self.process.heritage.env.iter() {
            environment.borrow_mut().insert(Text::new(name.clone().into()).into(), Value::input(&**value));
        }
        self.globals[ENVIRON] = Value::Array(environment);
    }

    /// An assignment on the command line.
    pub fn assign(&mut self, name: &str, value: &str) -> Result<(), Stop> {
        check(name)?;
        match self.program.globals.iter().position(|global| global == name) {
            Some(index) => self.store(
                &Target::Variable(Variable::Global(index)),
                Value::input(lexer::unescape(value.as_bytes())),
            ),
            None => Ok(()),
        }
    }

    pub fn text(&self, value: Value) -> Text {
        value.into_text(&self.conversion_format)
    }

    pub fn special(&self, index: usize) -> Text {
        self.text(self.globals[index].clone())
    }

    pub fn slot(&mut self, variable: Variable) -> &mut Value {
        match variable {
            Variable::Global(index) => &mut self.globals[index],
            Variable::Local(index) => &mut self.stack[self.frame.base + index],
        }
    }

    pub fn share(&mut self, variable: Variable) -> Value {
        let slot = self.slot(variable);
        if matches!(slot, Value::Unset) {
            *slot = Value::Array(Array::default());
        }
        slot.clone()
    }

    pub fn array(&mut self, variable: Variable) -> Result<Array, Stop> {
        as_array(self.share(variable))
    }

    pub fn pop_key(&mut self) -> Key {
        self.pop().into_key(&self.conversion_format)
    }

    pub fn target(&mut self, place: Place) -> Result<Target, Stop> {
        Ok(match place {
            Place::Variable(variable) => Target::Variable(variable),
            Place::Element(variable) => {
                let (array, key) = (self.array(variable)?, self.pop_key());
                if let (Variable::Global(ENVIRON), Key::Text(name)) = (variable, &key)
                    && !array.borrow().contains_key(&key)
                {
                    system::lacks(&system::Need::Variable(String::from_utf8_lossy(name).into()));
                }
                Target::Element(array, key)
            }
            Place::Field => Target::Field(count(&self.pop())?),
        })
    }

    pub fn load(&mut self, target: &Target) -> Result<Value, Stop> {
        match target {
            Target::Variable(Variable::Global(NF)) => Ok(self.record.fields()?.len().into()),
            Target::Variable(variable) => match self.slot(*variable) {
                Value::Array(array) if array.borrow().is_empty() => Ok(Value::Unset),
                Value::Array(_) => lacks("an array where a value belongs"),
                value => Ok(value.clone()),
            },
            Target::Element(array, key) => Ok(array.borrow_mut().entry(key.clone()).or_default().clone()),
            Target::Field(0) => Ok(self.whole_record()),
            Target::Field(number) => {
                Ok(self.record.fields()?.get(number - 1).cloned().unwrap_or_else(|| Value::text("")))
            }
        }
    }

    pub fn store(&mut self, target: &Target, value: Value) -> Result<(), Stop> {
        match *target {
            Target::Variable(Variable::Global(index)) if index < SPECIALS.len() => {
                self.store_special(index, value)?
            }
            Target::Variable(variable) => match self.slot(variable) {
                Value::Array(array) if !array.borrow().is_empty() => {
                    return lacks("an assignment to an array");
                }
                slot => *slot = value,
            },
            Target::Element(ref array, ref key) => _ = array.borrow_mut().insert(key.clone(), value),
            Target::Field(0) => self.set_record(value),
            Target::Field(number) => {
                let count = self.record.fields()?.len().max(number);
                self.record.resize(count)?[number - 1] = value;
            }
        }
        Ok(())
    }

    fn store_special(&mut self, index: usize, value: Value) -> Result<(), Stop> {
        if matches!(index, OFS | CONVFMT) {
            self.whole_record();
        }
        self.globals[index] = value;
        let format =
            || number_format(&self.special(index)).map_or_else(|| lacks("that format for numbers"), Ok);
        match index {
            NF => _ = self.record.resize(count(&self.globals[NF])?)?,
            FS | RS => {
                self.splitter = self.splitter(self.globals[FS].clone(), self.special(RS).is_empty())?
            }
            CONVFMT => self.conversion_format = format()?,
            OFMT => self.output_format = format()?,
            _ => {}
        }
        Ok(())
    }
}

pub fn as_array(value: Value) -> Result<Array, Stop> {
    if let Value::Array(array) = value { Ok(array) } else { lacks("a value where an array belongs") }
}

fn count(value: &Value) -> Result<usize, Stop> {
    if value.number() > -1.0 { Ok(value.number() as usize) } else { lacks("a negative field") }
}
