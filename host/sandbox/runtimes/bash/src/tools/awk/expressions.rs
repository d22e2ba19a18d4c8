//! Compiles expressions, from the loosest operators to the tightest.

use std::cmp::Ordering;
use std::rc::Rc;

use super::builtins::{self, Builtin};
use super::code::{self, Code, Op, Place, Redirection, Variable, choice, joined};
use super::lacks;
use super::lexer::Token;
use super::statements::{Compiler, unexpected};
use super::value::Value;
use super::variables::NF;
use crate::nesting;
use crate::process::Stop;
use crate::regex::Regex;
use crate::tools::args;

/// What it compiles to depends on where it stands.
pub enum Expression {
    Value(Code),
    /// With the code for its subscript or number.
    Place(Code, Place),
    Regex(Rc<Regex>),
    List(Vec<Expression>),
}

type Parsed = Result<Expression, Stop>;

fn then(mut code: Code, op: Op) -> Expression {
    code.push(op);
    Expression::Value(code)
}

fn constant(value: impl Into<Value>) -> Code {
    vec![Op::Push(value.into())]
}

impl Expression {
    pub fn code(self) -> Result<Code, Stop> {
        match self {
            Self::Value(code) => Ok(code),
            Self::Place(code, place) => then(code, Op::Load(place)).code(),
            Self::Regex(regex) => Ok(vec![Op::MatchesRecord(regex)]),
            Self::List(_) => lacks("a list where a value belongs"),
        }
    }

    pub fn all(list: Vec<Self>) -> Result<Code, Stop> {
        Ok(list.into_iter().map(Self::code).collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn pattern(self) -> Result<Code, Stop> {
        if let Self::Regex(regex) = self { Ok(constant(Value::Regex(regex))) } else { self.code() }
    }

    /// As an argument that may be an array.
    fn shared(self) -> Result<Code, Stop> {
        match self {
            Self::Place(_, Place::Variable(variable)) if variable != Variable::Global(NF) => {
                Ok(vec![Op::Share(variable)])
            }
            _ => self.code(),
        }
    }

    fn place(self) -> Result<(Code, Place), Stop> {
        if let Self::Place(code, place) = self {
            Ok((code, place))
        } else {
            lacks("an assignment to a value")
        }
    }

    fn subscripts(self) -> Result<Code, Stop> {
        match self {
            Self::List(list) if list.len() > 1 => {
                let count = list.len();
                then(Self::all(list)?, Op::Subscripts(count)).code()
            }
            Self::List(list) => Self::all(list),
            _ => self.code(),
        }
    }

    fn record() -> Self {
        Self::Place(constant(0), Place::Field)
    }
}

impl Compiler<'_> {
    pub fn value(&mut self) -> Result<Code, Stop> {
        self.expression()?.code()
    }

    pub fn list(&mut self) -> Result<Vec<Expression>, Stop> {
        let mut list = vec![self.expression()?];
        while self.eat(",") {
            list.push(self.expression()?);
        }
        Ok(list)
    }

    fn enclosed(&mut self, closing: &str) -> Result<Vec<Expression>, Stop> {
        let was_printing = std::mem::take(&mut self.is_printing);
        let list = self.list()?;
        self.is_printing = was_printing;
        self.expect(closing)?;
        Ok(list)
    }

    /// What follows a `[`.
    pub fn subscripts(&mut self) -> Result<Code, Stop> {
        Expression::List(self.enclosed("]")?).subscripts()
    }

    fn expression(&mut self) -> Parsed {
        let _level = nesting::deeper().map_err(args::lacks)?;
        let condition = self.either()?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let if_true = self.value()?;
        self.expect(":")?;
        Ok(Expression::Value(choice(condition.code()?, if_true, self.value()?)))
    }

    fn either(&mut self) -> Parsed {
        let mut left = self.both()?;
        while self.eat("||") {
            let right = [self.both()?.code()?, vec![Op::Not, Op::Not]].concat();
            left = Expression::Value(choice(left.code()?, constant(true), right));
        }
        Ok(left)
    }

    fn both(&mut self) -> Parsed {
        let mut left = self.matching()?;
        while self.eat("&&") {
            let right = [self.matching()?.code()?, vec![Op::Not, Op::Not]].concat();
            left = Expression::Value(choice(left.code()?, right, constant(false)));
        }
        Ok(left)
    }

    fn matching(&mut self) -> Parsed {
        let mut left = self.comparison()?;
        loop {
            left = if self.eat("in") {
                then(left.subscripts()?, Op::Contains(self.array()?))
            } else if self.eat("~") {
                then(joined([left.code()?, self.comparison()?.pattern()?]), Op::Matches)
            } else if self.eat("!~") {
                then(joined([left.code()?, self.comparison()?.pattern()?, vec![Op::Matches]]), Op::Not)
            } else {
                return Ok(left);
            };
        }
    }

    fn comparison(&mut self) -> Parsed {
        let mut left = self.concatenation()?;
        while !self.is_printing && self.eat("|") {
            self.expect("getline")?;
            let (operand, into) = self.getline_target()?;
            left =
                then(joined([operand, left.code()?]), Op::Getline { from: Some(Redirection::Command), into });
        }
        let test = match self.peek() {
            Token::Mark("<") => Ordering::is_lt,
            Token::Mark("<=") => Ordering::is_le,
            Token::Mark("==") => Ordering::is_eq,
            Token::Mark("!=") => Ordering::is_ne,
            Token::Mark(">=") => Ordering::is_ge,
            Token::Mark(">") if !self.is_printing => Ordering::is_gt,
            _ => return Ok(left),
        };
        self.next();
        Ok(then([left.code()?, self.concatenation()?.code()?].concat(), Op::Compare(test)))
    }

    pub fn concatenation(&mut self) -> Parsed {
        let mut parts = vec![self.sum()?];
        while self.is_at(&["$", "(", "!", "++", "--"]) || !matches!(self.peek(), Token::Mark(_) | Token::End)
        {
            parts.push(self.sum()?);
        }
        let count = parts.len();
        Ok(if count == 1 { parts.remove(0) } else { then(Expression::all(parts)?, Op::Concatenate(count)) })
    }

    /// The first character of the next token, if that is one of `marks`.
    fn operator(&mut self, marks: &[&str]) -> Option<u8> {
        marks.iter().find(|mark| self.eat(mark)).map(|mark| mark.as_bytes()[0])
    }

    fn arithmetic(
        &mut self,
        marks: &[&str],
        mut left: Expression,
        operand: fn(&mut Self) -> Parsed,
    ) -> Parsed {
        while let Some(operator) = self.operator(marks) {
            left = then(joined([left.code()?, operand(self)?.code()?]), Op::Arithmetic(operator));
        }
        Ok(left)
    }

    fn sum(&mut self) -> Parsed {
        let first = self.product()?;
        self.arithmetic(&["+", "-"], first, Self::product)
    }

    fn product(&mut self) -> Parsed {
        let first = self.unary()?;
        self.arithmetic(&["*", "/", "%"], first, Self::unary)
    }

    fn unary(&mut self) -> Parsed {
        let _level = nesting::deeper().map_err(args::lacks)?;
        match self.operator(&["!", "-", "+"]) {
            Some(b'!') => Ok(then(self.unary()?.code()?, Op::Not)),
            Some(sign) => {
                let factor = constant(Value::Number(if sign == b'+' { 1.0 } else { -1.0 }));
                Ok(then([factor, self.unary()?.code()?].concat(), Op::Arithmetic(b'*')))
            }
            None => {
                let base = self.assignment()?;
                self.arithmetic(&["^"], base, Self::unary)
            }
        }
    }

    /// An assignment takes all that follows it, but only the place that precedes it.
    fn assignment(&mut self) -> Parsed {
        let (operand, place) = match self.primary()? {
            Expression::Place(operand, place) => (operand, place),
            other => return Ok(other),
        };
        if let Some(sign) = self.operator(&["++", "--"]) {
            return Ok(then(operand, Op::Step(place, if sign == b'+' { 1.0 } else { -1.0 })));
        }
        Ok(match self.operator(&["=", "+=", "-=", "*=", "/=", "%=", "^="]) {
            Some(b'=') => then([self.value()?, operand].concat(), Op::Store(place)),
            Some(operator) => then([self.value()?, operand].concat(), Op::Update(place, operator)),
            None => Expression::Place(operand, place),
        })
    }

    fn primary(&mut self) -> Parsed {
        let _level = nesting::deeper().map_err(args::lacks)?;
        if let Some(sign) = self.operator(&["++", "--"]) {
            let (operand, place) = self.primary()?.place()?;
            return Ok(then([constant(1), operand].concat(), Op::Update(place, sign)));
        }
        Ok(match self.next() {
            Token::Number(number) => Expression::Value(constant(Value::Number(*number))),
            Token::Text(text) => Expression::Value(constant(Value::text(&text[..]))),
            Token::Regex(pattern) => Expression::Regex(code::regex(pattern, self.utf8)?),
            Token::Mark("$") => Expression::Place(self.primary()?.code()?, Place::Field),
            Token::Mark("(") => match self.enclosed(")")? {
                list if list.len() > 1 => Expression::List(list),
                list => Expression::Value(Expression::all(list)?),
            },
            Token::Mark("getline") => {
                let (operand, into) = self.getline_target()?;
                let from = self.eat("<").then_some(Redirection::File);
                let name = if from.is_some() { self.primary()?.code()? } else { Vec::new() };
                then([operand, name].concat(), Op::Getline { from, into })
            }
            Token::Call(name) => self.call(name)?,
            Token::Name(name) if builtins::arity(name).is_some() => self.call(name)?,
            Token::Name(name) if self.eat("[") => {
                Expression::Place(self.subscripts()?, Place::Element(self.variable(name)?))
            }
            Token::Name(name) => Expression::Place(Vec::new(), Place::Variable(self.variable(name)?)),
            other => return unexpected(other),
        })
    }

    fn getline_target(&mut self) -> Result<(Code, Option<Place>), Stop> {
        if !matches!(self.peek(), Token::Name(_) | Token::Mark("$")) {
            return Ok((Vec::new(), None));
        }
        self.primary()?.place().map(|(operand, place)| (operand, Some(place)))
    }

    fn call(&mut self, name: &str) -> Parsed {
        let has_list = self.is_at(&["("]) || name != "length";
        if has_list {
            self.expect("(")?;
        }
        let mut list = if has_list && !self.eat(")") { self.enclosed(")")? } else { Vec::new() };
        if builtins::arity(name).is_some_and(|arity| !arity.contains(&list.len())) {
            return lacks(format!("{name} with {} arguments", list.len()));
        }
        if matches!((name, list.len()), ("length", 0) | ("sub" | "gsub", 2) | ("gensub", 3)) {
            list.push(Expression::record());
        }
        let (mut code, arguments) = (Vec::new(), list.len());
        let mut place = Place::Field;
        for (index, argument) in list.into_iter().enumerate() {
            code.extend(match (name, index) {
                ("sub" | "gsub" | "gensub", 0) | ("match", 1) | ("split", 2) => argument.pattern()?,
                ("sub" | "gsub", 2) => {
                    let target = argument.place()?;
                    place = target.1;
                    target.0
                }
                ("length", 0) | ("split", 1) | ("match", 2) => argument.shared()?,
                _ if builtins::arity(name).is_none() => argument.shared()?,
                _ => argument.code()?,
            });
        }
        let op = match (name, Builtin::named(name)) {
            (_, Some(builtin)) => Op::Builtin(builtin, arguments),
            ("sub" | "gsub", _) => Op::Substitute { place, is_global: name == "gsub" },
            ("close", _) => Op::Close,
            ("fflush", _) => Op::Flush { arguments },
            ("system", _) => Op::System,
            _ => {
                let function = self.function(name);
                let most = &mut self.program.functions[function].most_arguments;
                *most = arguments.max(*most);
                Op::Call { function, arguments }
            }
        };
        Ok(then(code, op))
    }
}
