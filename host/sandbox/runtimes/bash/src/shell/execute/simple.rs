//! Simple commands: assignments, and calls of functions, builtins and programs.

use std::rc::Rc;

use bstr::ByteSlice;

use super::redirect::Undo;
use crate::process::Heritage;
use crate::shell::builtins::{self, Call};
use crate::shell::options::Flag;
use crate::shell::syntax::{Argument, Assigned, Assignment, Bytes, Descriptor, Redirect};
use crate::shell::variables::{Place, Value, Variable};
use crate::shell::{Flow, Frame, Function, Jump, Shell, as_string, escapes};

impl Shell {
    pub(super) async fn simple(
        &mut self,
        assignments: &[Assignment],
        arguments: &[Argument],
        redirects: &[Redirect],
        undo: &mut Undo,
    ) -> Flow {
        self.substitution_status = None;
        let mut call = Call::default();
        for argument in arguments {
            match argument {
                Argument::Word(word) => self.expand_into(word, &mut call.args).await?,
                Argument::Assignment(assignment) => {
                    Box::pin(self.expand_declaration(assignment, &mut call)).await?
                }
            }
        }
        if call.args.is_empty() {
            for assignment in assignments {
                Box::pin(self.perform(assignment)).await.map_err(|jump| self.rejection(jump))?;
            }
            self.redirect_all(redirects, undo).await?;
            self.last_argument = Rc::default();
            // To redirect the input of nothing bash forks, and the status is that child's.
            let is_forked =
                redirects.iter().any(|redirect| matches!(redirect.descriptor, Descriptor::Number(0)));
            return Ok(self.substitution_status.filter(|_| !is_forked).unwrap_or(0));
        } else if assignments.is_empty() {
            return self.start(call, redirects, undo).await;
        }
        self.variables.enter(true);
        let flow = Box::pin(async {
            for assignment in assignments {
                let flow = self.perform_for_command(assignment).await;
                self.settle(flow.map(|()| 0)).await?;
            }
            self.start(call, redirects, undo).await
        })
        .await;
        if !matches!(flow, Err(Jump::Exit(_))) {
            self.variables.leave();
        }
        flow
    }

    async fn start(&mut self, call: Call, redirects: &[Redirect], undo: &mut Undo) -> Flow {
        if self.options.has(Flag::XTrace) {
            Box::pin(self.trace(bstr::join(" ", call.args.iter().map(|arg| quoted_for_trace(arg))))).await;
        }
        let last = Rc::new(call.args.last().cloned().unwrap_or_default());
        let function = call.args[0].to_str().ok().and_then(|name| self.functions.get(name)).cloned();
        if function.is_some() || redirects.is_empty() || builtins::find(&call.args[0]).is_some() {
            self.redirect_all(redirects, undo).await?;
        } else {
            self.redirect_for_program(redirects, undo).await?;
        }
        if call.args == [b"exec"] {
            undo.clear();
        }
        let flow = match function {
            Some(function) => Box::pin(self.call_function(function, call.args)).await,
            None => self.call(call).await,
        };
        self.last_argument = last;
        flow
    }

    async fn trace(&self, line: Bytes) {
        self.print_error([self.variables.plain("PS4").unwrap_or_default(), &line, b"\n"].concat()).await;
    }

    /// Gives a builtin such as `local` its `name=value`, which is not split.
    async fn expand_declaration(&mut self, assignment: &Assignment, call: &mut Call) -> Flow<()> {
        let mut argument = Bytes::from(&*assignment.name);
        if let Some(subscript) = &assignment.subscript {
            argument.extend(
                [b"[", &escapes::backslash_quoted(&self.expand(subscript).await?, true)[..], b"]"].concat(),
            );
        }
        argument.extend(if assignment.appends { "+=" } else { "=" }.bytes());
        match &assignment.value {
            Assigned::Word(word) => argument.extend(self.expand_assigned(word).await?),
            Assigned::Array(elements) => {
                let is_table = call.args.iter().any(|arg| arg.starts_with(b"-") && arg.contains(&b'A'));
                call.arrays.insert(call.args.len(), self.expand_elements(elements, is_table).await?);
            }
        }
        call.args.push(argument);
        Ok(())
    }

    async fn perform(&mut self, Assignment { name, subscript, appends, value }: &Assignment) -> Flow<()> {
        match value {
            Assigned::Array(_) if subscript.is_some() => {
                Err(Jump::Failed(format!("{name}: cannot assign list to array member")))
            }
            Assigned::Array(elements) => {
                let is_table = matches!(
                    self.variables.get(self.referent(name)?),
                    Some(Variable { value: Value::Table(_), .. })
                );
                let elements = self.expand_elements(elements, is_table).await?;
                self.assign_array(name, elements, *appends)
            }
            Assigned::Word(word) => {
                let (value, mut place) = (self.expand_assigned(word).await?, self.place_of(name)?);
                if let Some(subscript) = subscript {
                    let subscript = self.expand(subscript).await?;
                    place.key = Some(self.key(name, subscript)?);
                }
                if self.options.has(Flag::XTrace) {
                    self.trace([name.as_bytes(), b"=", &quoted_for_trace(&value)].concat()).await;
                }
                self.assign(place, value, *appends)
            }
        }
    }

    async fn perform_for_command(
        &mut self,
        Assignment { name, subscript, appends, value }: &Assignment,
    ) -> Flow<()> {
        let (None, Assigned::Word(word)) = (subscript, value) else {
            return Err(crate::shell::lacking("an array before a command"));
        };
        let before =
            if *appends { self.get(&Place { name: name.clone(), key: None }).ok().flatten() } else { None };
        let value = [before.unwrap_or_default().to_vec(), self.expand_assigned(word).await?].concat();
        self.check_writable(name)?;
        let variable =
            Variable { value: Value::Scalar(value.into()), is_exported: true, ..Variable::default() };
        *self.variables.at(self.variables.innermost_depth(), name) = variable;
        Ok(())
    }

    async fn call_function(&mut self, function: Function, args: Vec<Bytes>) -> Flow {
        let mut args = args.into_iter().map(Rc::new);
        self.frames.push(Frame {
            name: args.next().unwrap_or_default(),
            source: function.source,
            line: self.line,
        });
        self.variables.enter(false);
        let (arguments, loops) = (
            std::mem::replace(&mut self.arguments, Rc::new(args.collect())),
            std::mem::take(&mut self.loops),
        );
        let mut set_aside = Vec::new();
        for (signal, inherits) in [("ERR", Flag::ErrTrace), ("RETURN", Flag::FuncTrace)] {
            if self.traps.contains_key(signal) && !self.options.has(inherits) {
                set_aside.extend(Rc::make_mut(&mut self.traps).remove_entry(signal));
            }
        }

        let flow = self.command(&function.body).await.map(|(status, _)| status);
        let flow = self.returned(flow).await;
        self.loops = loops;
        // A trap on the exit sees the function's variables.
        if matches!(flow, Err(Jump::Exit(_))) {
            return flow;
        }

        for (signal, code) in set_aside {
            Rc::make_mut(&mut self.traps).entry(signal).or_insert(code);
        }
        self.arguments = arguments;
        self.variables.leave();
        self.line = self.frames.pop().map_or(self.line, |frame| frame.line);
        flow
    }

    /// Ends a function or a sourced file.
    pub async fn returned(&mut self, flow: Flow) -> Flow {
        let (Ok(status) | Err(Jump::Return(status))) = flow else { return flow };
        if self.trapped.is_none() {
            self.run_trap("RETURN").await?;
        }
        Ok(status)
    }

    /// Runs a builtin or a program.
    pub async fn call(&mut self, call: Call) -> Flow {
        match builtins::find(&call.args[0]) {
            Some(builtin) => builtin(self, call).await,
            None => Box::pin(self.run_program(call.args)).await,
        }
    }

    pub async fn run_program(&self, args: Vec<Bytes>) -> Flow {
        let mut argv = args.iter().map(|arg| as_string(arg).map(str::to_owned)).collect::<Flow<Vec<_>>>()?;
        match self.program_for(&argv[0]) {
            Some(program) => argv[0] = program,
            None => {
                self.warn(format_args!("{}: command not found", argv[0])).await;
                return Ok(127);
            }
        }
        let mut env = Vec::new();
        for (name, value) in self.variables.exported() {
            env.push((name.to_owned(), as_string(value)?.to_owned()));
        }
        for (name, function) in self.functions.iter().filter(|(_, function)| function.is_exported) {
            env.push((
                format!("BASH_FUNC_{name}%%"),
                format!("() {}", as_string(function.body.text.bytes())?),
            ));
        }
        let (cwd, descriptors) = (self.cwd.clone(), self.descriptors.clone());
        Ok(Heritage { env: env.into(), cwd, descriptors, origin: self.position().into() }.run(argv).await)
    }
}

fn quoted_for_trace(text: &[u8]) -> Bytes {
    if escapes::needs_quotes(text) { escapes::single_quoted(text, true) } else { text.into() }
}
