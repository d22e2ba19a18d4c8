//! The command line of `find`.

use super::test::Test;
use crate::nesting;
use crate::process::{Process, Stop};
use crate::tools::args::{failed, lacks};

pub struct Search {
    pub roots: Vec<String>,
    pub expression: Expression,
    /// That of each `-exec … +`.
    pub commands: Vec<Vec<String>>,
    pub min_depth: usize,
    pub max_depth: usize,
    /// Links above this depth are followed.
    pub link_depth: usize,
    pub is_depth_first: bool,
}

pub enum Expression {
    Not(Box<Self>),
    And(Box<[Self; 2]>),
    Or(Box<[Self; 2]>),
    Test(Test),
    Action(Action),
}

pub enum Action {
    /// The name, and then this byte.
    Print(u8),
    Format(String),
    Prune,
    Quit,
    Delete,
    Run(Vec<String>),
    /// Adds the name to the command with this number.
    Gather(usize),
}

const TRUE: Expression = Expression::Test(Test::Constant(true));

impl Search {
    pub fn parse(process: &Process) -> Result<Self, Stop> {
        let (mut rest, mut link_depth) = (&process.args[..], 0);
        while let [option, after @ ..] = rest {
            link_depth = match &**option {
                "-P" => 0,
                "-H" => 1,
                "-L" => usize::MAX,
                _ => break,
            };
            rest = after;
        }
        let is_root = |arg: &&String| !matches!(arg.as_bytes(), [b'-', _, ..] | b"(" | b"!");
        let (roots, rest) = rest.split_at(rest.iter().take_while(is_root).count());
        let search = Self {
            roots: if roots.is_empty() { vec![".".into()] } else { roots.to_vec() },
            expression: TRUE,
            commands: Vec::new(),
            min_depth: 0,
            max_depth: usize::MAX,
            link_depth,
            is_depth_first: false,
        };
        let mut parser = Parser { process, rest, search, dialect: "emacs", has_effect: false };
        let mut expression = if rest.is_empty() { TRUE } else { parser.alternatives()? };
        if !parser.rest.is_empty() {
            return Err(failed("you have too many ')'"));
        }
        let has = |word: &str| rest.iter().any(|arg| arg == word);
        if has("-delete") && has("-prune") && !has("-depth") {
            return Err(failed("-delete turns on -depth, with which -prune does nothing"));
        }
        if !parser.has_effect {
            expression = Expression::And([expression, Expression::Action(Action::Print(b'\n'))].into());
        }
        Ok(Self { expression, ..parser.search })
    }
}

struct Parser<'a> {
    process: &'a Process,
    rest: &'a [String],
    search: Search,
    /// The last `-regextype`.
    dialect: &'a str,
    /// Whether there is an action that takes the place of the default `-print`.
    has_effect: bool,
}

impl<'a> Parser<'a> {
    fn is_at(&self, words: &[&str]) -> bool {
        self.rest.first().is_some_and(|word| words.contains(&&**word))
    }

    fn skip(&mut self, words: &[&str]) -> bool {
        self.is_at(words) && self.rest.split_off_first().is_some()
    }

    fn word(&mut self) -> Result<&'a str, Stop> {
        self.rest.split_off_first().map(|word| &**word).ok_or_else(|| failed("missing argument"))
    }

    fn alternatives(&mut self) -> Result<Expression, Stop> {
        let mut expression = self.sequence()?;
        while self.skip(&["-o", "-or"]) {
            expression = Expression::Or([expression, self.sequence()?].into());
        }
        Ok(expression)
    }

    fn sequence(&mut self) -> Result<Expression, Stop> {
        let mut expression = self.primary()?;
        while !self.rest.is_empty() && !self.is_at(&["-o", "-or", ")"]) {
            self.skip(&["-a", "-and"]);
            expression = Expression::And([expression, self.primary()?].into());
        }
        Ok(expression)
    }

    fn depth(&mut self) -> Result<usize, Stop> {
        let word = self.word()?;
        word.parse().map_err(|_| lacks(format_args!("the depth `{word}`")))
    }

    fn primary(&mut self) -> Result<Expression, Stop> {
        let _level = nesting::deeper().map_err(lacks)?;
        match self.word()? {
            "!" | "-not" => return Ok(Expression::Not(self.primary()?.into())),
            "(" => {
                let inner = self.alternatives()?;
                return if self.skip(&[")"]) {
                    Ok(inner)
                } else {
                    Err(failed("invalid expression; expected ')'"))
                };
            }
            "-maxdepth" => self.search.max_depth = self.depth()?,
            "-mindepth" => self.search.min_depth = self.depth()?,
            "-depth" => self.search.is_depth_first = true,
            "-noleaf" => {}
            "-regextype" => self.dialect = self.word()?,
            word @ ("-regex" | "-iregex") => {
                let test = Test::regex(self.word()?, self.dialect, word == "-iregex", self.process.is_utf8());
                return test.map(Expression::Test);
            }
            "-prune" => return Ok(Expression::Action(Action::Prune)),
            "-quit" => return Ok(Expression::Action(Action::Quit)),
            word @ ("-print" | "-print0" | "-printf" | "-delete" | "-exec") => {
                return self.effect(word).map(Expression::Action);
            }
            word @ ("-E" | "-x" | "-s" | "-o" | "-or" | "-a" | "-and" | ")") => {
                return Err(failed(format_args!("unexpected `{word}'")));
            }
            word if !word.starts_with('-') && word != "," => {
                return Err(failed(format_args!("paths must precede expression: `{word}'")));
            }
            word => return Test::parse(word, self.process, || self.word()).map(Expression::Test),
        }
        Ok(TRUE)
    }

    fn effect(&mut self, word: &str) -> Result<Action, Stop> {
        self.has_effect = true;
        Ok(match word {
            "-print" => Action::Print(b'\n'),
            "-print0" => Action::Print(0),
            "-printf" => Action::Format(self.word()?.into()),
            "-delete" => {
                self.search.is_depth_first = true;
                Action::Delete
            }
            _ => self.command()?,
        })
    }

    fn command(&mut self) -> Result<Action, Stop> {
        let mut words: Vec<String> = Vec::new();
        loop {
            match self.word()? {
                ";" if words.is_empty() => return Err(failed("invalid argument `;' to `-exec'")),
                ";" => return Ok(Action::Run(words)),
                "+" if words.last().is_some_and(|word| word.contains("{}")) => break,
                word => words.push(word.into()),
            }
        }
        if words.pop().is_some_and(|last| last != "{}")
            || words.is_empty()
            || words.iter().any(|word| word.contains("{}"))
        {
            return Err(failed("only one instance of {} is supported with -exec ... +"));
        }
        self.search.commands.push(words);
        Ok(Action::Gather(self.search.commands.len() - 1))
    }
}
