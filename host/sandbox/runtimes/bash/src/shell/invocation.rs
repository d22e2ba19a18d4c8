//! The `bash` command line, and the state that a shell starts in.

use std::rc::Rc;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::builtins::{self, Call};
use super::options::{self, Flag, Options};
use super::syntax::{self, Bytes, Kind};
use super::variables::{Value, Variables, text};
use super::{FIRST_ID, Frame, Function, Shell, new_id};
use crate::io::{Descriptors, describe, files};
use crate::process::{Heritage, Outcome, Process, Stop};
use crate::system::{self, Need};
use crate::tools::{HOST_NAME, MACHINE, USER_ID};

const VERSION: [&str; 6] = ["5", "2", "15", "1", "release", "wasm32-unknown-linux-gnu"];
/// Set unless they are inherited.
const DEFAULTS: &[(&str, &str)] = &[
    ("BASH", "/usr/bin/bash"),
    ("BASH_VERSION", "5.2.15(1)-release"),
    ("EUID", USER_ID),
    ("HOSTNAME", HOST_NAME),
    ("HOSTTYPE", MACHINE),
    ("MACHTYPE", VERSION[5]),
    ("OPTERR", "1"),
    ("OSTYPE", "linux-gnu"),
    ("PATH", "/usr/local/bin:/usr/bin:/bin"),
    ("PS4", "+ "),
    ("UID", USER_ID),
];

pub async fn run(process: &mut Process) -> Outcome {
    let mut shell = Shell::new(process.name, &process.heritage);
    // A pipe has to close when the script closes it.
    process.release_descriptors();
    let (from_stdin, operands) = read_options(&process.args, &mut shell.options)?;
    let (code, arguments) = match operands {
        [] if shell.options.has(Flag::Inline) => {
            process.failure = 2;
            return Err(Stop::Failed("-c: option requires an argument".into()));
        }
        [code, rest @ ..] if shell.options.has(Flag::Inline) => {
            shell.name = rest.first().map_or(shell.name, text);
            (code.clone().into(), rest.get(1..).unwrap_or_default())
        }
        [file, arguments @ ..] if !from_stdin => match shell.load(file).await {
            Ok(code) => {
                shell.name = text(file);
                shell.frames.push(Frame { name: text("main"), source: text(file), line: 0 });
                (code, arguments)
            }
            Err(error) => {
                let is_missing = error.kind() == std::io::ErrorKind::NotFound;
                if is_missing {
                    system::lacks(&Need::Script(
                        shell.cwd.join(file).components().as_path().display().to_string(),
                    ));
                }
                shell.print_error(format!("{}: {file}: {}\n", process.name, describe(&error)).into()).await;
                return Ok(if is_missing { 127 } else { 126 });
            }
        },
        arguments => (shell.descriptors.get(0)?.read_all().await?, arguments),
    };
    shell.arguments = Rc::new(arguments.iter().map(text).collect());
    let script = syntax::script(&code, 1);
    if let Some(syntax::Error::Unsupported(what)) = &script.error {
        crate::unfit(format_args!("a feature of bash ({what})"));
    }
    let flow = shell.script(&script).await;
    Ok(shell.finish(flow).await)
}

/// A builtin that is also a program, as `xargs echo` needs. `which` is one in all but name.
pub async fn run_builtin(process: &mut Process) -> Outcome {
    let mut shell = Shell::new("bash", &process.heritage);
    let args =
        [process.name].into_iter().chain(process.args.iter().map(String::as_str)).map(Bytes::from).collect();
    let call = Call { args, ..Call::default() };
    let flow =
        if process.name == "which" { builtins::which(&shell, call).await } else { shell.call(call).await };
    Ok(shell.finish(flow).await)
}

/// Whether there was a `-s`, and the operands.
fn read_options<'a>(mut args: &'a [String], options: &mut Options) -> Result<(bool, &'a [String]), Stop> {
    let mut from_stdin = false;
    while let Some(arg) = args.first().filter(|arg| arg.starts_with(['-', '+'])) {
        args = &args[1..];
        match arg.as_str() {
            "-" | "--" => break,
            "--login" | "--noprofile" | "--norc" | "--noediting" => continue,
            _ => {}
        }
        for letter in arg[1..].chars() {
            let mut name = || args.split_off_first().map_or(&[][..], String::as_bytes);
            let flag = match letter {
                's' => {
                    from_stdin = true;
                    continue;
                }
                // There is no profile to read.
                'l' => continue,
                'c' => Some(Flag::Inline),
                'o' => options::by_name(name()),
                'O' => options::shopt_by_name(name()),
                _ => options::by_letter(letter),
            };
            options.set(flag.ok_or_else(|| Stop::Lacks(format!("the option {arg}")))?, arg.starts_with('-'));
        }
    }
    Ok((from_stdin, args))
}

impl Shell {
    fn new(name: &str, Heritage { env, cwd, descriptors, .. }: &Heritage) -> Self {
        let id = new_id();
        let mut shell = Self {
            variables: Variables::new(),
            name: text(name),
            arguments: Rc::default(),
            functions: Rc::default(),
            options: Options::default(),
            traps: Rc::default(),
            promise: None,
            descriptors: descriptors.clone(),
            cwd: cwd.clone(),
            folders: Vec::new(),
            umask: 0o022,
            status: 0,
            pipe_status: Vec::new(),
            substitution_status: None,
            last_argument: text(name),
            substitutions: Vec::new(),
            option_offset: 0,
            clock: (Instant::now(), Duration::ZERO),
            main_id: id,
            id,
            depth: 0,
            jobs: Vec::new(),
            last_job: None,
            frames: Vec::new(),
            command: None,
            line: 1,
            loops: 0,
            is_tested: false,
            trapped: None,
        };
        for flag in [Flag::Sh, Flag::InheritErrExit, Flag::XpgEcho] {
            shell.options.set(flag, name == "sh");
        }
        shell.inherit(env);
        shell
    }

    fn inherit(&mut self, env: &[(String, String)]) {
        for (name, value) in DEFAULTS {
            self.variables.entry(name).value = Value::Scalar(text(value));
        }
        for (name, value) in env {
            match name.strip_prefix("BASH_FUNC_").and_then(|name| name.strip_suffix("%%")) {
                Some(name) => self.import_function(name, value),
                None => self.export(name, value),
            }
        }
        let level = self.variables.plain("SHLVL").and_then(|level| level.to_str().ok()?.parse::<u16>().ok());
        self.export("SHLVL", u32::from(level.unwrap_or(0)) + 1);
        self.export("PWD", self.cwd.clone().display());
        for (name, value) in [("IFS", text(" \t\n")), ("OPTIND", text(1)), ("PPID", text(FIRST_ID))] {
            self.variables.entry(name).value = Value::Scalar(value);
        }
        self.variables.entry("BASH_VERSINFO").value = Value::list(VERSION.map(text));
        for name in ["BASH_VERSINFO", "EUID", "PPID", "UID"] {
            self.variables.entry(name).is_readonly = true;
        }
        if env.iter().any(|(name, value)| name == "BASH_ENV" && !value.is_empty()) {
            crate::lacks("a feature of bash (`BASH_ENV`)");
        }
    }

    pub(super) fn export(&mut self, name: &str, value: impl ToString) {
        let variable = self.variables.entry(name);
        (variable.value, variable.is_exported) = (Value::Scalar(text(value)), true);
    }

    fn import_function(&mut self, name: &str, definition: &str) {
        let script = syntax::script(format!("{name} {definition}").as_bytes(), 1);
        let first = script.lines.first().map(|line| &line.list[0].pipelines[0].1.commands[0].kind);
        if let Some(Kind::Function { body, .. }) = first {
            let function = Function { body: body.clone(), source: text("environment"), is_exported: true };
            Rc::make_mut(&mut self.functions).insert(name.into(), function);
        }
    }

    /// Reads code, as an editor may have saved it. A file comes from the host, which checks it against its approval.
    pub(super) async fn load(&self, file: &str) -> std::io::Result<Bytes> {
        let code = match Descriptors::special(&self.descriptors, file) {
            Some(stream) => stream?.read_all().await?,
            // What is only checked for its syntax is data.
            None if self.options.has(Flag::NoExec) => std::fs::read(files::path(&self.cwd, file)?)?,
            None => system::load(&files::path(&self.cwd, file)?.to_string_lossy()).map_err(files::error)?,
        };
        Ok(code.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&code).replace("\r\n", "\n"))
    }
}
