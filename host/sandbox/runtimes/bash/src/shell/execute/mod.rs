//! Runs scripts, lists and pipelines, and decides what a failure leads to.

mod compound;
mod conditions;
mod redirect;
mod simple;

use std::rc::Rc;
use std::time::Instant;

use super::options::Flag;
use super::syntax::{self, Chain, Command, Kind, List, Pipeline, Script};
use super::{Flow, Jump, Shell, lacking};
use crate::io::Stream;
use crate::task::{Boxed, Task};

impl Shell {
    pub async fn script(&mut self, script: &Script) -> Flow {
        let mut status = 0;
        for line in &script.lines {
            if self.options.has(Flag::NoExec) {
                break;
            } else if line.needs_extglob && !self.options.has(Flag::ExtGlob) {
                return self.misread("syntax error near unexpected token `('").await;
            }
            status = match self.list(&line.list).await {
                Err(Jump::Abandoned(_)) if self.depth == 0 => {
                    self.pipe_status = vec![1];
                    1
                }
                flow => flow?,
            };
            self.status = status;
        }
        match &script.error {
            None => Ok(status),
            Some(syntax::Error::Syntax { line, message }) => {
                self.line = *line;
                self.misread(message).await
            }
            Some(syntax::Error::Unsupported(what)) => self.settle(Err(lacking(what))).await,
        }
    }

    /// The fault may be this parser's, so unless syntax is all that was asked about, the run is void.
    async fn misread(&self, message: &str) -> Flow {
        if !self.options.has(Flag::NoExec) {
            let source = String::from_utf8_lossy(self.source());
            crate::lacks(format_args!("the shell syntax in {source} (line {}: {message})", self.line));
        }
        self.warn(message).await;
        Ok(2)
    }

    /// Runs code that the script has as a string.
    pub fn evaluate<'a>(&'a mut self, code: &'a [u8], first_line: u32) -> Boxed<'a, Flow> {
        Box::pin(async move { self.script(&syntax::script(code, first_line)).await })
    }

    /// Ends a shell or a subshell, and returns its exit code.
    pub async fn finish(mut self, flow: Flow) -> u8 {
        let is_main_inline = self.options.has(Flag::Inline) && self.depth == 0;
        self.status = match self.settle(flow).await {
            Ok(code) | Err(Jump::Exit(code) | Jump::Return(code)) => code,
            Err(Jump::Break(_) | Jump::Continue(_)) => 0,
            Err(_) if self.options.has(Flag::Sh) => 2,
            Err(Jump::Fatal(_)) if is_main_inline && !self.options.has(Flag::ErrExit) => 127,
            Err(_) => 1,
        };
        (self.trapped, self.is_tested) = (None, false);
        let flow = self.run_trap("EXIT").await;
        self.keep_promise();
        match flow {
            Err(Jump::Exit(code)) => code,
            Err(Jump::Fatal(_)) => 1,
            _ => self.status,
        }
    }

    pub async fn run_trap(&mut self, signal: &str) -> Flow<()> {
        let is_nested = self.trapped.is_some() && signal == "ERR";
        let Some(code) = self.traps.get(signal).filter(|_| !is_nested).cloned() else { return Ok(()) };
        let (status, line, pipe_status) = (self.status, self.line, self.pipe_status.clone());
        let outer = self.trapped.replace(status);
        let flow = self.evaluate(&code, if signal == "EXIT" { 1 } else { line }).await;
        (self.trapped, self.status, self.line, self.pipe_status) = (outer, status, line, pipe_status);
        flow.map(drop)
    }

    pub fn list<'a>(&'a mut self, list: &'a List) -> Boxed<'a, Flow> {
        Box::pin(async move {
            let mut status = 0;
            for chain in list {
                status =
                    if chain.in_background { self.in_background(chain) } else { self.chain(chain).await? };
                self.status = status;
            }
            Ok(status)
        })
    }

    /// Runs a list whose failure is the answer to a question.
    async fn succeeds(&mut self, list: &List) -> Flow<bool> {
        let was_tested = std::mem::replace(&mut self.is_tested, true);
        let flow = self.list(list).await;
        self.is_tested = was_tested;
        Ok(flow? == 0)
    }

    fn in_background(&mut self, chain: &Rc<Chain>) -> u8 {
        let (mut shell, chain) = (self.subshell(), chain.clone());
        shell.descriptors.set(0, Some(Stream::null()));
        self.start_job(shell.id, true, async move {
            let flow = match &chain.pipelines[..] {
                [(_, only)] if !only.is_negated => shell.pipeline(only).await.map(|(status, _)| status),
                _ => shell.chain(&chain).await,
            };
            shell.finish(flow).await
        });
        0
    }

    async fn chain(&mut self, chain: &Chain) -> Flow {
        let was_tested = self.is_tested;
        for (at, (needs_success, pipeline)) in chain.pipelines.iter().enumerate() {
            if at > 0 && *needs_success != (self.status == 0) || self.options.has(Flag::NoExec) {
                continue;
            }
            // A `!` shields what is inside from a trap only together with `set -e`.
            let is_shielded = pipeline.is_negated && self.options.has(Flag::ErrExit);
            self.is_tested = was_tested || at + 1 < chain.pipelines.len() || is_shielded;
            let flow = self.judge(pipeline).await;
            self.is_tested = was_tested;
            self.status = match flow {
                Err(Jump::Break(_) | Jump::Continue(_)) if pipeline.is_negated => {
                    self.settle(Err(lacking("leaving a loop from inside `!`"))).await?
                }
                flow if pipeline.is_negated => (flow? == 0).into(),
                flow => flow?,
            };
        }
        Ok(self.status)
    }

    /// Runs a pipeline, and does what a trap or `set -e` asks for if it fails.
    async fn judge(&mut self, pipeline: &Pipeline) -> Flow {
        // A trap that the command itself sets is too late for it.
        let is_trapped = self.traps.contains_key("ERR");
        let (status, is_own) = self.pipeline(pipeline).await?;
        if status != 0 && is_own && !self.is_tested && !pipeline.is_negated {
            self.status = status;
            if is_trapped {
                if let [only] = &pipeline.commands[..]
                    && matches!(only.kind, Kind::Arithmetic(_) | Kind::Test(_))
                    && !only.redirects.is_empty()
                {
                    // bash runs the trap before it undoes them.
                    lacking("a trap on ERR for a test that has redirections");
                }
                self.line = pipeline.commands.last().map_or(self.line, |command| command.line);
                Box::pin(self.run_trap("ERR")).await?;
            }
            if self.options.has(Flag::ErrExit) {
                // Unlike after `exit`, the last trap of the main shell sees no function's variables.
                while self.depth == 0 && self.variables.innermost_depth() > 0 {
                    self.variables.leave();
                }
                return Err(Jump::Exit(status));
            }
        }
        Ok(status)
    }

    /// As [`Self::command`].
    async fn pipeline(&mut self, pipeline: &Pipeline) -> Flow<(u8, bool)> {
        let started = pipeline.is_timed.then(Instant::now);
        let result = match &pipeline.commands[..] {
            [command] => self.command(command).await?,
            commands => (Box::pin(self.stages(commands)).await?, true),
        };
        if let Some(started) = started {
            Box::pin(self.print_time(started)).await?;
        }
        Ok(result)
    }

    async fn print_time(&self, started: Instant) -> Flow<()> {
        if self.variables.get("TIMEFORMAT").is_some() {
            return self.settle(Err(lacking("`TIMEFORMAT`"))).await.map(drop);
        }
        let millis = started.elapsed().as_millis();
        let time = format!("{}m{}.{:03}s", millis / 60_000, millis / 1000 % 60, millis % 1000);
        self.print_error(format!("\nreal\t{time}\nuser\t{time}\nsys\t0m0.000s\n").into()).await;
        Ok(())
    }

    async fn stages(&mut self, commands: &[Rc<Command>]) -> Flow {
        let own = commands.last().filter(|_| self.options.has(Flag::LastPipe));
        let (mut tasks, mut input) = (Vec::new(), self.descriptors.get(0).ok());
        for (at, command) in commands[..commands.len() - usize::from(own.is_some())].iter().enumerate() {
            let (mut shell, command) = (self.subshell(), command.clone());
            shell.descriptors.set(0, input.take());
            if at + 1 < commands.len() {
                let (source, sink) = Stream::pipe();
                shell.descriptors.set(1, Some(sink));
                input = Some(source);
            }
            tasks.push(Task::spawn(async move {
                let flow = shell.command(&command).await;
                shell.finish(flow.map(|(status, _)| status)).await
            }));
        }
        let mut last = None;
        if let Some(command) = own {
            let before = self.descriptors.set(0, input);
            let flow = self.command(command).await;
            self.descriptors.set(0, before);
            last = Some(flow?.0);
        }
        self.pipe_status.clear();
        for task in tasks {
            self.pipe_status.push(task.wait().await);
        }
        self.pipe_status.extend(last);
        self.note(commands.last().expect("a pipeline has commands"));
        let counts = |status: &u8| *status != 0 || !self.options.has(Flag::PipeFail);
        Ok(self.pipe_status.iter().copied().rfind(counts).unwrap_or(0))
    }

    /// Whether bash undoes some redirections as it ends in this way. Which ones depends on its inner workings.
    fn may_unwind(&self, jump: &Jump) -> bool {
        match jump {
            Jump::Fatal(_) => !self.options.has(Flag::ErrExit),
            _ => self.options.has(Flag::Inline) && self.depth == 0,
        }
    }

    /// Keeps track for `LINENO` and `BASH_COMMAND`.
    fn note(&mut self, command: &Rc<Command>) {
        self.line = command.line;
        if self.trapped.is_none() {
            self.command = Some(command.clone());
        }
    }

    /// Its status, and whether that is its own and not that of a command inside it.
    fn command<'a>(&'a mut self, command: &'a Rc<Command>) -> Boxed<'a, Flow<(u8, bool)>> {
        Box::pin(async move {
            self.note(command);
            let (mut undo, substitutions) = (Vec::new(), self.substitutions.len());
            let mut is_own = matches!(
                command.kind,
                Kind::Subshell(_) | Kind::Arithmetic(_) | Kind::Test(_) | Kind::Simple { .. }
            );
            let mut sets_pipe_status = is_own;
            let flow = match &command.kind {
                Kind::Simple { assignments, arguments } => {
                    self.simple(assignments, arguments, &command.redirects, &mut undo).await
                }
                kind => match self.redirect_all(&command.redirects, &mut undo).await {
                    Ok(()) => Box::pin(self.compound(kind)).await,
                    Err(jump) => {
                        (is_own, sets_pipe_status) = (true, matches!(kind, Kind::Subshell(_)));
                        Err(jump)
                    }
                },
            };
            let flow = self.settle(flow).await;
            if let Err(jump @ (Jump::Exit(_) | Jump::Fatal(_))) = flow {
                // The last trap runs with the redirections of the place where the shell ended.
                if !undo.is_empty() && self.traps.contains_key("EXIT") && self.may_unwind(&jump) {
                    lacking("a trap on EXIT that starts inside a redirection");
                }
                return Err(jump);
            }
            let opened = self.substitutions.drain(substitutions..).map(|number| (number, None));
            for (number, stream) in undo.into_iter().rev().chain(opened) {
                self.descriptors.set(number, stream);
            }
            let status = flow?;
            if sets_pipe_status {
                self.pipe_status.clear();
                self.pipe_status.push(status);
            }
            Ok((status, is_own))
        })
    }
}
