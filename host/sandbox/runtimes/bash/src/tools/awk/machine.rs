//! Runs a compiled program.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::code::{self, Op, Place, Program, Variable};
use super::input::Inputs;
use super::lacks;
use super::output::Channel;
use super::record::{Record, Splitter};
use super::strings::Ruler;
use super::value::{Key, Text, Value};
use super::variables::{SPECIALS, SUBSEP, number_format};
use crate::format::Spec;
use crate::process::{Outcome, Process, Stop};
use crate::regex::Regex;
use crate::task;

/// How many operations it runs before other tasks, such as `timeout`, have a turn.
const TURN: u32 = 1 << 16;
/// How many of the patterns that a program computes stay compiled.
const REGEXES_KEPT: usize = 1024;

pub struct Machine<'a> {
    pub process: &'a mut Process,
    pub program: &'a Program,
    pub utf8: bool,
    pub globals: Vec<Value>,
    pub stack: Vec<Value>,
    pub frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
    pub record: Record,
    pub splitter: Splitter,
    pub conversion_format: Spec,
    pub output_format: Spec,
    pub inputs: Inputs,
    /// The files and commands that are open, in the order of their opening.
    pub channels: Vec<(Text, Channel)>,
    pub ruler: Ruler,
    /// The time at which `srand` was last called, if it took that for its seed.
    pub seed: Option<f64>,
    regexes: BTreeMap<Text, Rc<Regex>>,
    turn_left: u32,
    exit_code: u8,
}

#[derive(Default)]
pub struct Frame<'a> {
    code: &'a [Op],
    next: usize,
    /// Where on the stack its parameters start.
    pub base: usize,
    loops: Vec<std::vec::IntoIter<Key>>,
}

#[derive(PartialEq)]
enum Ending {
    Done,
    Next,
    Exit,
}

impl<'a> Machine<'a> {
    pub fn new(process: &'a mut Process, program: &'a Program, operands: Vec<String>) -> Self {
        let format = number_format(b"%.6g").unwrap_or_default();
        let mut machine = Self {
            utf8: process.is_utf8(),
            process,
            program,
            globals: vec![Value::Unset; program.globals.len()],
            stack: Vec::new(),
            frame: Frame::default(),
            callers: Vec::new(),
            record: Record::default(),
            splitter: Splitter::default(),
            conversion_format: format,
            output_format: format,
            inputs: Inputs::default(),
            channels: Vec::new(),
            ruler: Ruler::default(),
            seed: None,
            regexes: BTreeMap::new(),
            turn_left: TURN,
            exit_code: 0,
        };
        machine.set_up(operands);
        machine
    }

    pub async fn run(&mut self) -> Outcome {
        let program = self.program;
        let first = self.execute(&program.begin).await?;
        if first == Ending::Done && program.reads_input {
            while let Some(record) = self.next_record().await? {
                self.set_record(record);
                if self.execute(&program.rules).await? == Ending::Exit {
                    break;
                }
            }
        }
        if first == Ending::Next || self.execute(&program.end).await? == Ending::Next {
            return lacks("`next` with no record");
        }
        Ok(self.exit_code)
    }

    async fn execute(&mut self, code: &'a [Op]) -> Result<Ending, Stop> {
        self.frame = Frame { code, ..Frame::default() };
        self.callers.clear();
        self.stack.clear();
        while let Some(op) = self.frame.code.get(self.frame.next) {
            self.frame.next += 1;
            self.turn_left -= 1;
            if self.turn_left == 0 {
                self.turn_left = TURN;
                task::pause().await;
            }
            let result = match *op {
                Op::Next => return Ok(Ending::Next),
                Op::NextFile => {
                    self.inputs.skip_file();
                    return Ok(Ending::Next);
                }
                Op::Exit { has_code } => {
                    if has_code {
                        self.exit_code = self.pop().number() as i64 as u8;
                    }
                    return Ok(Ending::Exit);
                }
                Op::Print { arguments, has_format, to } => {
                    self.print(arguments, has_format, to).await.map(|()| None)?
                }
                Op::Getline { from, into } => Some(self.getline(from, into).await?),
                Op::Close => Some(self.close().await?),
                Op::Flush { arguments } => Some(self.flush(arguments).await?),
                Op::System => Some(self.system().await?),
                _ => self.step(op)?,
            };
            self.stack.extend(result);
        }
        Ok(Ending::Done)
    }

    /// Runs an operation that never waits, and returns what to push.
    fn step(&mut self, op: &Op) -> Result<Option<Value>, Stop> {
        match *op {
            Op::Pop => _ = self.pop(),
            Op::Delete(array) => _ = self.array(array)?.borrow_mut().remove(&self.pop_key()),
            Op::Clear(array) => self.array(array)?.borrow_mut().clear(),
            Op::Jump(distance) => self.jump(distance),
            Op::JumpIf(truth, distance) => {
                if self.pop().is_true() == truth {
                    self.jump(distance);
                }
            }
            Op::Keys(array) => {
                let keys: Vec<Key> = self.array(array)?.borrow().keys().cloned().collect();
                self.frame.loops.push(keys.into_iter());
            }
            Op::NextKey(distance) => match self.frame.loops.last_mut().and_then(Iterator::next) {
                Some(key) => return Ok(Some(key.into())),
                None => self.jump(distance),
            },
            Op::DropKeys => _ = self.frame.loops.pop(),
            Op::Call { function, arguments } => {
                let (function, base) = (&self.program.functions[function], self.stack.len() - arguments);
                self.stack.resize(base + function.parameters, Value::Unset);
                let frame = Frame { code: &function.body, base, ..Frame::default() };
                self.callers.push(std::mem::replace(&mut self.frame, frame));
            }
            Op::Return => {
                let result = self.pop();
                self.stack.truncate(self.frame.base);
                self.frame = self.callers.pop().unwrap_or_default();
                return Ok(Some(result));
            }
            _ => return self.evaluate(op).map(Some),
        }
        Ok(None)
    }

    fn evaluate(&mut self, op: &Op) -> Result<Value, Stop> {
        Ok(match *op {
            Op::Push(ref value) => value.clone(),
            Op::Share(variable) => self.share(variable),
            Op::Load(place) => self.target(place).and_then(|target| self.load(&target))?,
            Op::Store(place) => {
                let (target, value) = (self.target(place)?, self.pop());
                self.store(&target, value.clone())?;
                value
            }
            Op::Update(place, operator) => {
                let (target, operand) = (self.target(place)?, self.pop().number());
                let value = arithmetic(self.load(&target)?.number(), operator, operand)?;
                self.store(&target, value.clone())?;
                value
            }
            Op::Step(place, step) => {
                let target = self.target(place)?;
                let old = self.load(&target)?.number();
                self.store(&target, Value::Number(old + step))?;
                Value::Number(old)
            }
            Op::Arithmetic(operator) => {
                let right = self.pop().number();
                arithmetic(self.pop().number(), operator, right)?
            }
            Op::Compare(test) => test(self.compare()).into(),
            Op::Concatenate(count) => self.concatenate(count),
            Op::Subscripts(count) => {
                let parts = self.pop_many(count);
                Value::Text(self.join(&parts, SUBSEP))
            }
            Op::Not => (!self.pop().is_true()).into(),
            Op::Matches => {
                let (pattern, text) = (self.pop(), self.pop_text());
                self.regex(pattern)?.is_match(&text)?.into()
            }
            Op::MatchesRecord(ref regex) => {
                regex.is_match(&self.whole_record().into_text(&self.conversion_format))?.into()
            }
            Op::Contains(array) => self.array(array)?.borrow().contains_key(&self.pop_key()).into(),
            Op::Builtin(builtin, count) => {
                let arguments = self.pop_many(count);
                self.builtin(builtin, &arguments)?
            }
            Op::Substitute { place, is_global } => self.substitute(place, is_global)?,
            _ => unreachable!("the callers run all others"),
        })
    }

    fn jump(&mut self, distance: isize) {
        self.frame.next = self.frame.next.wrapping_add_signed(distance);
    }

    pub fn pop(&mut self) -> Value {
        self.stack.pop().unwrap_or_default()
    }

    pub fn pop_text(&mut self) -> Text {
        self.pop().into_text(&self.conversion_format)
    }

    pub fn pop_many(&mut self, count: usize) -> Vec<Value> {
        self.stack.split_off(self.stack.len() - count)
    }

    fn compare(&mut self) -> Ordering {
        let (right, left) = (self.pop(), self.pop());
        match left.numeric().zip(right.numeric()) {
            Some((left, right)) => left.partial_cmp(&right).unwrap_or(Ordering::Equal),
            None => self.text(left).cmp(&self.text(right)),
        }
    }

    fn concatenate(&mut self, count: usize) -> Value {
        // In `all = all $0`, the variable lets go of its text, which can then grow where it is.
        if let Some(&Op::Store(Place::Variable(variable))) = self.frame.code.get(self.frame.next)
            && !matches!(variable, Variable::Global(index) if index < SPECIALS.len())
            && let slot @ Value::Text(_) = self.slot(variable)
        {
            *slot = Value::Unset;
        }
        let start = self.stack.len() - count;
        let mut parts = self.stack.drain(start..).map(|part| part.into_text(&self.conversion_format));
        let mut text = parts.next().unwrap_or_default();
        parts.for_each(|part| Rc::make_mut(&mut text).extend_from_slice(&part));
        Value::Text(text)
    }

    pub fn regex(&mut self, pattern: Value) -> Result<Rc<Regex>, Stop> {
        if let Value::Regex(regex) = pattern {
            return Ok(regex);
        }
        let pattern = self.text(pattern);
        if let Some(regex) = self.regexes.get(&pattern) {
            return Ok(regex.clone());
        }
        if self.regexes.len() == REGEXES_KEPT {
            self.regexes.pop_first();
        }
        let regex = code::regex(&pattern, self.utf8)?;
        self.regexes.insert(pattern, regex.clone());
        Ok(regex)
    }
}

fn arithmetic(left: f64, operator: u8, right: f64) -> Result<Value, Stop> {
    number(match operator {
        b'+' => left + right,
        b'-' => left - right,
        b'*' => left * right,
        b'/' | b'%' if right == 0.0 => return lacks("a division by zero"),
        b'/' => left / right,
        b'%' => left % right,
        _ if f64::from(right as i32) == right => left.powi(right as i32),
        _ => left.powf(right),
    })
}

pub fn number(number: f64) -> Result<Value, Stop> {
    if number.is_nan() { lacks("a result that is no number") } else { Ok(Value::Number(number)) }
}
