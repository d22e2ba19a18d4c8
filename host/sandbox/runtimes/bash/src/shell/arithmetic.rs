//! Integer expressions, evaluated as they are read.

use bstr::ByteSlice;

use super::options::Flag;
use super::syntax::name_length;
use super::variables::Place;
use super::{Flow, Jump, Shell, lacking};
use crate::nesting;

/// With their precedence. Those that begin alike come longest first.
const OPERATORS: &[(&str, u8)] = &[
    ("||", 1),
    ("&&", 2),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("==", 6),
    ("!=", 6),
    ("<<", 8),
    (">>", 8),
    ("<=", 7),
    (">=", 7),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("**", 11),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];
/// What may stand before the `=` of an assignment.
const ASSIGNING: &[&str] = &["", "+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"];
/// How deep variables may name one another.
const MAX_DEPTH: u32 = 1024;

impl Shell {
    pub fn calculate(&mut self, expression: &[u8]) -> Flow<i64> {
        evaluate(self, expression, 0)
    }
}

fn evaluate(shell: &mut Shell, whole: &[u8], depth: u32) -> Flow<i64> {
    let mut reader = Reader { shell, whole, rest: whole.trim_ascii(), is_live: true, depth };
    if depth > MAX_DEPTH {
        return Err(reader.error("expression recursion level exceeded"));
    }
    let value = if reader.rest.is_empty() { 0 } else { reader.sequence()? };
    if reader.rest.is_empty() { Ok(value) } else { Err(reader.error("syntax error in expression")) }
}

struct Reader<'a> {
    shell: &'a mut Shell,
    whole: &'a [u8],
    /// It never starts with a blank.
    rest: &'a [u8],
    /// It is false in the branch that `&&`, `||` or `?` does not take.
    is_live: bool,
    depth: u32,
}

/// A name, and the text of its subscript.
type Operand<'a> = (&'a str, Option<&'a [u8]>);

impl<'a> Reader<'a> {
    fn error(&self, what: &str) -> Jump {
        Jump::Failed(format!("{}: {what} (error token is \"{}\")", self.whole.as_bstr(), self.rest.as_bstr()))
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(count);
        self.rest = rest.trim_ascii_start();
        taken
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.starts_with(text.as_bytes()) && !self.take(text.len()).is_empty()
    }

    fn only_if(&mut self, is_taken: bool, read: impl FnOnce(&mut Self) -> Flow<i64>) -> Flow<i64> {
        let was_live = self.is_live;
        self.is_live &= is_taken;
        let value = read(self);
        self.is_live = was_live;
        value
    }

    /// The limit on variables that name one another is bash's own, so that way down does not count.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let _level = nesting::deeper().map_err(lacking)?;
        read(self)
    }

    fn sequence(&mut self) -> Flow<i64> {
        let mut value = self.assignment()?;
        while self.eat(",") {
            value = self.assignment()?;
        }
        Ok(value)
    }

    fn assignment(&mut self) -> Flow<i64> {
        let start = self.rest;
        if let Some(operand) = self.operand()
            && let Some(operator) = self.assigning()
        {
            let place = self.place(operand)?;
            let before = if operator.is_empty() { 0 } else { self.load(&place)? };
            let value = self.nested(Self::assignment)?;
            let value = if operator.is_empty() { value } else { self.apply(operator, before, value)? };
            return self.store(place, value);
        }
        self.rest = start;
        self.choice()
    }

    fn assigning(&mut self) -> Option<&'static str> {
        let is_here = |operator: &&&str| {
            self.rest.strip_prefix(operator.as_bytes()).is_some_and(|rest| rest.starts_with(b"="))
        };
        let operator = ASSIGNING.iter().find(is_here).filter(|_| !self.rest.starts_with(b"=="))?;
        self.take(operator.len() + 1);
        Some(operator)
    }

    fn choice(&mut self) -> Flow<i64> {
        let condition = self.binary(1)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let first = self.only_if(condition != 0, |reader| reader.nested(Self::sequence))?;
        if !self.eat(":") {
            return Err(self.error("`:' expected for conditional expression"));
        }
        let second = self.only_if(condition == 0, |reader| reader.nested(Self::choice))?;
        Ok(if condition != 0 { first } else { second })
    }

    fn binary(&mut self, least: u8) -> Flow<i64> {
        let mut left = self.unary()?;
        while let Some(&(operator, rank)) =
            OPERATORS.iter().find(|(operator, _)| self.rest.starts_with(operator.as_bytes()))
            && rank >= least
        {
            self.take(operator.len());
            let is_settled = operator == "&&" && left == 0 || operator == "||" && left != 0;
            let right = match operator {
                "**" => self.nested(|reader| reader.binary(rank))?,
                _ => self.only_if(!is_settled, |reader| reader.binary(rank + 1))?,
            };
            left = self.apply(operator, left, right)?;
        }
        Ok(left)
    }

    fn apply(&self, operator: &str, left: i64, right: i64) -> Flow<i64> {
        Ok(match operator {
            "/" | "%" if right == 0 && self.is_live => return Err(self.error("division by 0")),
            "/" | "%" if right == 0 => 0,
            "**" if right < 0 => return Err(self.error("exponent less than 0")),
            "**" => left.wrapping_pow(right.try_into().map_err(|_| lacking("so large an exponent"))?),
            "/" => left.wrapping_div(right),
            "%" => left.wrapping_rem(right),
            "*" => left.wrapping_mul(right),
            "+" => left.wrapping_add(right),
            "-" => left.wrapping_sub(right),
            "<<" => left.wrapping_shl(right as u32),
            ">>" => left.wrapping_shr(right as u32),
            "&" => left & right,
            "^" => left ^ right,
            "|" => left | right,
            "&&" => (left != 0 && right != 0).into(),
            "||" => (left != 0 || right != 0).into(),
            "==" => (left == right).into(),
            "!=" => (left != right).into(),
            "<" => (left < right).into(),
            "<=" => (left <= right).into(),
            ">" => (left > right).into(),
            _ => (left >= right).into(),
        })
    }

    fn step(&mut self) -> Option<i64> {
        if self.eat("++") { Some(1) } else { self.eat("--").then_some(-1) }
    }

    fn unary(&mut self) -> Flow<i64> {
        let start = self.rest;
        let step_before = self.step();
        if let Some(operand) = self.operand() {
            let place = self.place(operand)?;
            let value = self.load(&place)?;
            let Some(step) = step_before.or_else(|| self.step()) else { return Ok(value) };
            let stepped = self.store(place, value.wrapping_add(step))?;
            return Ok(if step_before.is_some() { stepped } else { value });
        }
        self.rest = start;
        match self.rest.first() {
            Some(b'0'..=b'9') => self.number(),
            Some(b'(' | b'!' | b'~' | b'-' | b'+') => self.nested(Self::prefixed),
            _ => Err(self.error("syntax error: operand expected")),
        }
    }

    fn prefixed(&mut self) -> Flow<i64> {
        match self.take(1) {
            b"!" => Ok((self.unary()? == 0).into()),
            b"~" => Ok(!self.unary()?),
            b"-" => Ok(self.unary()?.wrapping_neg()),
            b"+" => self.unary(),
            _ => {
                let value = self.sequence()?;
                if self.eat(")") { Ok(value) } else { Err(self.error("missing `)'")) }
            }
        }
    }

    fn number(&mut self) -> Flow<i64> {
        let length =
            self.rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"#@_".contains(byte)).count();
        let token = &self.rest[..length];
        let (radix, digits) = match (token, token.split_once_str("#")) {
            ([b'1'..=b'9', ..], Some((radix, digits @ [_, ..]))) => {
                (radix.to_str_lossy().parse().unwrap_or(0), digits)
            }
            ([b'0', b'x' | b'X', digits @ ..], _) => (16, digits),
            ([b'0', digits @ ..], _) => (8, digits),
            _ => (10, token),
        };
        let value = digits.iter().try_fold(0i64, |value, byte| {
            let byte = if radix > 36 { *byte } else { byte.to_ascii_lowercase() };
            let digit =
                b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_".find_byte(byte)? as i64;
            ((2..=64).contains(&radix) && digit < radix)
                .then(|| value.wrapping_mul(radix).wrapping_add(digit))
        });
        let value = value.ok_or_else(|| self.error("value too great for base"))?;
        self.take(length);
        Ok(value)
    }

    fn operand(&mut self) -> Option<Operand<'a>> {
        let (name, after) = self.rest.split_at(name_length(self.rest));
        let name = str::from_utf8(name).ok().filter(|name| !name.is_empty())?;
        let mut depth = 0;
        let closes = |byte: &u8| {
            depth += i32::from(*byte == b'[') - i32::from(*byte == b']');
            depth == 0
        };
        let end = after.starts_with(b"[").then(|| after.iter().position(closes)).flatten();
        self.take(name.len() + end.map_or(0, |end| end + 1));
        Some((name, end.map(|end| &after[1..end])))
    }

    /// There is none in a branch that is not taken.
    fn place(&mut self, (name, subscript): Operand) -> Flow<Option<Place>> {
        let key = match subscript {
            _ if !self.is_live => return Ok(None),
            Some([]) => return Err(lacking("an empty subscript in arithmetic")),
            // bash would expand some of these again, depending on where they came from.
            Some(subscript)
                if subscript.find_byteset("$`'\"\\[").is_some()
                    && !self.is_nested_index(name, subscript)? =>
            {
                return Err(lacking("quotes or `$` in a subscript in arithmetic"));
            }
            Some(subscript) => Some(self.nested(|reader| reader.shell.key(name, subscript.into())).map_err(
                |jump| match jump {
                    Jump::Failed(_) => lacking("a bad subscript in arithmetic"),
                    _ => jump,
                },
            )?),
            None => None,
        };
        Ok(Some(Place { key, ..self.shell.place_of(name)? }))
    }

    fn is_nested_index(&self, name: &str, subscript: &[u8]) -> Flow<bool> {
        let is_table = matches!(self.shell.value(name)?, super::variables::Value::Table(_));
        Ok(!is_table && subscript.find_byteset("$`'\"\\").is_none())
    }

    fn load(&mut self, place: &Option<Place>) -> Flow<i64> {
        let Some(place) = place else { return Ok(0) };
        match self.shell.get(place)? {
            Some(text) => evaluate(self.shell, &text, self.depth + 1),
            None if self.shell.options.has(Flag::NoUnset) && !self.shell.value(&place.name)?.is_array() => {
                Err(Jump::unbound(&place.name))
            }
            None => Ok(0),
        }
    }

    fn store(&mut self, place: Option<Place>, value: i64) -> Flow<i64> {
        place
            .map_or(Ok(()), |place| self.shell.assign(place, value.to_string().into(), false))
            .map(|()| value)
    }
}
