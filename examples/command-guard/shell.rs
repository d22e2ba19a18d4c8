//! Splits a shell line into the commands that it runs, in one pass.
//!
//! A guard starts afresh on every call, so it keeps to what it needs: quoting,
//! operators, substitutions and here-documents. It expands nothing.

use std::mem::take;

const MAX_DEPTH: usize = 16;

#[derive(Default)]
pub struct Command {
    words: Vec<String>,
    /// Whether it reads from the command before it.
    pub piped: bool,
}

impl Command {
    /// The program's name and arguments, past assignments, keywords and wrappers.
    pub fn program(&self) -> Option<(&str, &[String])> {
        let mut words = &self.words[..];
        let mut wrapped = false;
        loop {
            let (word, rest) = words.split_first()?;
            let name = word.rsplit('/').next()?;
            words = rest;
            match name {
                "sudo" | "env" | "nohup" | "time" | "timeout" | "nice" | "command" | "exec" | "xargs" => {
                    wrapped = true
                }
                "if" | "then" | "elif" | "else" | "while" | "until" | "do" | "!" | "{" => {}
                "-u" | "-g" | "-s" if wrapped => words = words.get(1..)?,
                _ if word.contains('=') => {}
                _ if wrapped && word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => {}
                _ => return Some((name, rest)),
            }
        }
    }
}

/// `None` if the line is incomplete or nested too deeply.
pub fn parse(line: &str, depth: usize) -> Option<Vec<Command>> {
    let mut parser = Parser { rest: line, commands: Vec::new(), depth };
    parser.list(None)?;
    Some(parser.commands)
}

struct Parser<'a> {
    rest: &'a str,
    commands: Vec<Command>,
    depth: usize,
}

struct Heredoc {
    delimiter: String,
    expands: bool,
}

impl Parser<'_> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn skip(&mut self, set: &[char]) {
        self.rest = self.rest.trim_start_matches(set);
    }

    /// Reads commands up to `closer`, or to the end.
    fn list(&mut self, closer: Option<char>) -> Option<()> {
        self.depth = Some(self.depth + 1).filter(|depth| *depth <= MAX_DEPTH)?;
        let mut command = Command::default();
        let mut heredocs = Vec::new();
        loop {
            self.skip(&[' ', '\t']);
            match self.rest.chars().next() {
                end if end == closer => break,
                None => return None,
                Some('#') => self.rest = self.rest.trim_start_matches(|c| c != '\n'),
                Some('<' | '>') => heredocs.extend(self.redirect(closer)?),
                Some('(') => self.next().and_then(|_| self.list(Some(')')))?,
                Some(';' | '&' | '|' | '\n' | ')') => {
                    self.commands.push(take(&mut command));
                    command.piped = !self.eat("||") && self.rest.starts_with('|');
                    if self.eat("\n") {
                        take(&mut heredocs).iter().try_for_each(|heredoc| self.heredoc(heredoc))?;
                    }
                    self.skip(&[';', '&', '|']);
                    if closer != Some(')') {
                        self.eat(")");
                    }
                }
                Some(_) if self.eat("\\\n") => {}
                Some(_) => {
                    let word = self.word(closer)?;
                    let is_descriptor =
                        self.rest.starts_with(['<', '>']) && word.bytes().all(|byte| byte.is_ascii_digit());
                    command.words.extend((!is_descriptor).then_some(word));
                }
            }
        }
        self.next();
        self.commands.push(command);
        self.depth -= 1;
        Some(())
    }

    fn redirect(&mut self, closer: Option<char>) -> Option<Option<Heredoc>> {
        let is_heredoc = !self.eat("<<<") && (self.eat("<<-") || self.eat("<<"));
        self.skip(&['<', '>', '&', '|']);
        self.skip(&[' ', '\t']);
        let before = self.rest;
        let target = self.word(closer)?;
        let expands = before.len() - self.rest.len() == target.len();
        Some(is_heredoc.then_some(Heredoc { delimiter: target, expands }))
    }

    fn heredoc(&mut self, heredoc: &Heredoc) -> Option<()> {
        while !self.rest.is_empty() {
            let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
            let is_last = line.trim_start_matches('\t') == heredoc.delimiter;
            if heredoc.expands && !is_last {
                self.quoted('\n', &mut String::new())?;
                continue;
            }
            self.rest = rest;
            if is_last {
                break;
            }
        }
        Some(())
    }

    fn word(&mut self, closer: Option<char>) -> Option<String> {
        let mut word = String::new();
        while self.rest.starts_with(|c| !" \t\n;&|<>()".contains(c) && Some(c) != closer) {
            match self.next()? {
                '\'' => {
                    let (text, rest) = self.rest.split_once('\'')?;
                    word.push_str(text);
                    self.rest = rest;
                }
                '"' => self.quoted('"', &mut word)?,
                '$' if self.rest.starts_with(['\'', '"']) => {}
                c => self.character(c, &mut word)?,
            }
        }
        Some(word)
    }

    fn quoted(&mut self, closer: char, word: &mut String) -> Option<()> {
        loop {
            match self.next()? {
                c if c == closer => return Some(()),
                c => self.character(c, word)?,
            }
        }
    }

    fn character(&mut self, c: char, word: &mut String) -> Option<()> {
        match c {
            '\\' => word.extend(self.next().filter(|escaped| *escaped != '\n')),
            '`' => self.list(Some('`'))?,
            '$' if self.eat("(") => self.list(Some(')'))?,
            c => word.push(c),
        }
        Some(())
    }
}
