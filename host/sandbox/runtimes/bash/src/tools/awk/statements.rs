//! Compiles rules, functions and statements.

use super::code::{Code, Function, Op, Place, Program, Redirection, Variable, choice, length, repetition};
use super::expressions::Expression;
use super::lacks;
use super::lexer::{self, Token};
use super::value::Value;
use super::variables::{self, SPECIALS};
use crate::nesting;
use crate::process::Stop;
use crate::tools::args;

pub struct Compiler<'a> {
    /// What is left.
    pub tokens: &'a [Token<'a>],
    pub program: Program,
    pub utf8: bool,
    /// Among the arguments of `print`, `>` and `|` redirect.
    pub is_printing: bool,
    /// The parameters of the function at hand.
    locals: Option<Vec<&'a str>>,
}

pub fn compile(source: &[u8], utf8: bool) -> Result<Program, Stop> {
    let tokens = lexer::tokens(source)?;
    let program = Program { globals: SPECIALS.map(String::from).into(), ..Program::default() };
    let mut compiler = Compiler { tokens: &tokens, program, utf8, is_printing: false, locals: None };
    while compiler.skip_terminators() != &Token::End {
        compiler.item()?;
    }
    let program = compiler.program;
    let is_amiss =
        |function: &&Function| function.body.is_empty() || program.globals.contains(&function.name);
    if let Some(function) = program.functions.iter().find(is_amiss) {
        return lacks(format!("the function {}", function.name));
    }
    let bodies = program.functions.iter().map(|function| &function.body);
    let is_stray = |op: &Op| matches!(op, Op::Break | Op::Continue);
    if bodies.chain([&program.begin, &program.rules, &program.end]).flatten().any(is_stray) {
        return lacks("`break` or `continue` outside a loop");
    }
    if program.functions.iter().any(|function| function.most_arguments > function.parameters) {
        return lacks("a call with too many arguments");
    }
    Ok(program)
}

impl<'a> Compiler<'a> {
    pub fn peek(&self) -> &'a Token<'a> {
        self.tokens.first().unwrap_or(&Token::End)
    }

    pub fn next(&mut self) -> &'a Token<'a> {
        self.tokens.split_off_first().unwrap_or(&Token::End)
    }

    pub fn is_at(&self, marks: &[&str]) -> bool {
        matches!(self.peek(), Token::Mark(mark) if marks.contains(mark))
    }

    pub fn eat(&mut self, mark: &str) -> bool {
        self.is_at(&[mark]) && self.tokens.split_off_first().is_some()
    }

    pub fn expect(&mut self, mark: &str) -> Result<(), Stop> {
        if self.eat(mark) { Ok(()) } else { unexpected(self.peek()) }
    }

    fn skip_newlines(&mut self) {
        while self.eat("\n") {}
    }

    fn skip_terminators(&mut self) -> &'a Token<'a> {
        while self.eat("\n") || self.eat(";") {}
        self.peek()
    }

    fn is_at_end_of_statement(&self) -> bool {
        self.is_at(&[";", "\n", "}"]) || self.tokens.is_empty()
    }

    pub fn variable(&mut self, name: &str) -> Result<Variable, Stop> {
        if let Some(index) = self.locals.iter().flatten().position(|local| *local == name) {
            return Ok(Variable::Local(index));
        }
        variables::check(name)?;
        let globals = &mut self.program.globals;
        Ok(Variable::Global(globals.iter().position(|global| global == name).unwrap_or_else(|| {
            globals.push(name.into());
            globals.len() - 1
        })))
    }

    pub fn array(&mut self) -> Result<Variable, Stop> {
        match self.next() {
            Token::Name(name) => self.variable(name),
            other => unexpected(other),
        }
    }

    pub fn function(&mut self, name: &str) -> usize {
        let functions = &mut self.program.functions;
        functions.iter().position(|function| function.name == name).unwrap_or_else(|| {
            functions.push(Function {
                name: name.into(),
                parameters: 0,
                most_arguments: 0,
                body: Vec::new(),
            });
            functions.len() - 1
        })
    }

    fn item(&mut self) -> Result<(), Stop> {
        if self.eat("function") {
            return self.definition();
        }
        if self.eat("BEGIN") {
            let block = self.block()?;
            self.program.begin.extend(block);
            return Ok(());
        }
        self.program.reads_input = true;
        if self.eat("END") {
            let block = self.block()?;
            self.program.end.extend(block);
            return Ok(());
        }
        let rule = if self.is_at(&["{"]) { self.block()? } else { self.rule()? };
        self.program.rules.extend(rule);
        Ok(())
    }

    fn rule(&mut self) -> Result<Code, Stop> {
        let mut pattern = self.value()?;
        if self.eat(",") {
            let name = format!("range {}", self.program.globals.len());
            let is_open = Place::Variable(self.variable(&name)?);
            let [yes, no] = [true, false].map(|truth| vec![Op::Push(truth.into())]);
            let has_begun = choice(vec![Op::Load(is_open)], yes.clone(), pattern);
            pattern = choice(
                has_begun,
                [self.value()?, vec![Op::Not, Op::Store(is_open), Op::Pop], yes].concat(),
                no,
            );
        }
        let action = match self.is_at_end_of_statement() {
            true => vec![Op::Print { arguments: 0, has_format: false, to: None }],
            false => self.block()?,
        };
        Ok(choice(pattern, action, Vec::new()))
    }

    fn definition(&mut self) -> Result<(), Stop> {
        let (Token::Name(name) | Token::Call(name)) = self.next() else { return unexpected(self.peek()) };
        variables::check(name)?;
        self.expect("(")?;
        let mut parameters = Vec::new();
        while !self.eat(")") {
            if !parameters.is_empty() {
                self.expect(",")?;
            }
            let Token::Name(parameter) = self.next() else { return unexpected(self.peek()) };
            variables::check(parameter)?;
            parameters.push(*parameter);
        }
        self.skip_newlines();
        let (index, count) = (self.function(name), parameters.len());
        self.locals = Some(parameters);
        let body = [self.block()?, vec![Op::Push(Value::Unset), Op::Return]].concat();
        self.locals = None;
        let function = &mut self.program.functions[index];
        function.parameters = count;
        if std::mem::replace(&mut function.body, body).is_empty() {
            Ok(())
        } else {
            lacks("a function that is defined twice")
        }
    }

    fn block(&mut self) -> Result<Code, Stop> {
        self.expect("{")?;
        let mut code = Vec::new();
        while self.skip_terminators() != &Token::Mark("}") {
            code.extend(self.statement()?);
        }
        self.next();
        Ok(code)
    }

    fn condition(&mut self) -> Result<Code, Stop> {
        self.expect("(")?;
        let code = self.value()?;
        self.expect(")")?;
        Ok(code)
    }

    fn statement(&mut self) -> Result<Code, Stop> {
        let _level = nesting::deeper().map_err(args::lacks)?;
        self.skip_newlines();
        if self.is_at(&["{"]) {
            return self.block();
        }
        if self.eat(";") {
            return Ok(Vec::new());
        }
        if self.eat("if") {
            let (condition, then) = (self.condition()?, self.statement()?);
            self.skip_newlines();
            return Ok(choice(
                condition,
                then,
                if self.eat("else") { self.statement()? } else { Vec::new() },
            ));
        }
        if self.eat("while") {
            return Ok(while_loop(self.condition()?, Vec::new(), self.statement()?));
        }
        if self.eat("for") {
            return self.for_loop();
        }
        let code = self.simple_statement()?;
        if !self.is_at_end_of_statement() {
            return unexpected(self.peek());
        }
        self.eat(";");
        Ok(code)
    }

    fn for_loop(&mut self) -> Result<Code, Stop> {
        self.expect("(")?;
        if let [Token::Name(key), Token::Mark("in"), Token::Name(array), Token::Mark(")"), rest @ ..] =
            self.tokens
        {
            self.tokens = rest;
            let (key, array) = (self.variable(key)?, self.variable(array)?);
            let body = [vec![Op::Store(Place::Variable(key)), Op::Pop], self.statement()?].concat();
            let body = [vec![Op::NextKey(length(&body) + 1)], body].concat();
            return Ok(
                [vec![Op::Keys(array)], repetition(body, Vec::new(), Op::Jump), vec![Op::DropKeys]].concat()
            );
        }
        let start = if self.is_at(&[";"]) { Vec::new() } else { self.simple_statement()? };
        self.expect(";")?;
        self.skip_newlines();
        let condition = if self.is_at(&[";"]) { vec![Op::Push(true.into())] } else { self.value()? };
        self.expect(";")?;
        self.skip_newlines();
        let step = if self.is_at(&[")"]) { Vec::new() } else { self.simple_statement()? };
        self.expect(")")?;
        Ok([start, while_loop(condition, step, self.statement()?)].concat())
    }

    fn simple_statement(&mut self) -> Result<Code, Stop> {
        let start = self.tokens;
        Ok(match self.next() {
            Token::Mark("break") => vec![Op::Break],
            Token::Mark("continue") => vec![Op::Continue],
            Token::Mark("next") => vec![Op::Next],
            Token::Mark("nextfile") => vec![Op::NextFile],
            Token::Mark("exit") if self.is_at_end_of_statement() => vec![Op::Exit { has_code: false }],
            Token::Mark("exit") => [self.value()?, vec![Op::Exit { has_code: true }]].concat(),
            Token::Mark("return") if self.locals.is_some() => {
                let value =
                    if self.is_at_end_of_statement() { vec![Op::Push(Value::Unset)] } else { self.value()? };
                [value, vec![Op::Return]].concat()
            }
            Token::Mark("do") => {
                let body = self.statement()?;
                self.skip_newlines();
                self.expect("while")?;
                repetition(body, self.condition()?, |back| Op::JumpIf(true, back))
            }
            Token::Mark("delete") => {
                let array = self.array()?;
                if self.eat("[") {
                    [self.subscripts()?, vec![Op::Delete(array)]].concat()
                } else {
                    vec![Op::Clear(array)]
                }
            }
            Token::Mark(name @ ("print" | "printf")) => self.print(*name == "printf")?,
            _ => {
                self.tokens = start;
                [self.value()?, vec![Op::Pop]].concat()
            }
        })
    }

    fn print(&mut self, has_format: bool) -> Result<Code, Stop> {
        self.is_printing = true;
        let is_bare = self.is_at_end_of_statement() || self.is_at(&[">", ">>", "|", ")"]);
        let mut list = if is_bare && !has_format { Vec::new() } else { self.list()? };
        if let [Expression::List(inner)] = &mut list[..] {
            list = std::mem::take(inner);
        }
        let arguments = list.len();
        let mut code = Expression::all(list)?;
        let marks = [(">", Redirection::File), (">>", Redirection::Append), ("|", Redirection::Command)];
        let to = marks.into_iter().find(|(mark, _)| self.eat(mark)).map(|(_, to)| to);
        if to.is_some() {
            code.extend(self.concatenation()?.code()?);
        }
        self.is_printing = false;
        code.push(Op::Print { arguments, has_format, to });
        Ok(code)
    }
}

fn while_loop(condition: Code, step: Code, body: Code) -> Code {
    let entry = vec![Op::Jump(length(&body) + length(&step))];
    [entry, repetition(body, [step, condition].concat(), |back| Op::JumpIf(true, back))].concat()
}

pub fn unexpected<T>(token: &Token) -> Result<T, Stop> {
    match token {
        Token::Mark(text) | Token::Name(text) | Token::Call(text) => lacks(format!("the syntax at {text:?}")),
        _ => lacks("this program's syntax"),
    }
}
