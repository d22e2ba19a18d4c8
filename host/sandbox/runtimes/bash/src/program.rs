//! Runs what would be a separate process: it sees the exported variables and nothing else of the shell.

use bashkit::{Builtin, BuiltinContext, ExecOptions, ExecResult, Result, StreamData, async_trait};

use crate::system::{self, Need};
use crate::{Command, arguments, field, filters, shell, stdin, utilities};

/// How bashkit's utilities word the rejection of something that they do not implement.
const REJECTIONS: &[&str] = &[
    "invalid option",
    "is not defined",
    "not implemented",
    "not supported",
    "unexpected argument",
    "unknown option",
    "unknown predicate",
    "unrecognized option",
    "unsupported",
];

/// Portable scripts try BSD's options on these before GNU's, so a rejection is expected.
const PROBED: &[&str] = &["base64", "date", "stat"];

/// Where a utility sees the files of the shell that started it.
const PARENT: &str = "/proc/parent";

/// A utility, or anything that the host can start.
pub struct Program {
    name: String,
}

impl Program {
    pub fn new(name: &str) -> Self {
        Self { name: utilities::at(name).unwrap_or(name).into() }
    }

    /// bashkit's utilities can be reached only through a shell, so each run gets a small one.
    async fn run_utility(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let (name, args) = arguments::substitute(&self.name, ctx.args);
        let inherits = ctx.stdin.is_none() && filters::reads_stdin(name, ctx.args);
        let input = if inherits { Some(StreamData::from(stdin::take_all())) } else { ctx.stdin.cloned() };
        if name == "cat" && ctx.args.is_empty() {
            return Ok(ExecResult::ok(input.unwrap_or_default()));
        }
        if name == "jq"
            && let Some(text) = input.as_ref().and_then(|json| field::pick(&args, json.as_bytes()))
        {
            return Ok(ExecResult::ok(text));
        }
        // The small shell has a `/dev/fd` of its own, which would hide this one's `<(...)`.
        let reroot = |arg: &String| if is_substitution(arg) { format!("{PARENT}{arg}") } else { arg.clone() };
        let mut options = ExecOptions::new().arg0(name).positional(args.iter().map(reroot));
        if let Some(input) = input {
            options = options.stdin(input);
        }
        let mut shell = shell::new(ctx.env.clone(), ctx.cwd, Some(name));
        if ctx.args.iter().any(|arg| is_substitution(arg)) {
            shell.mount(PARENT, ctx.fs)?;
        }
        let result = shell.exec_with_options(r#""$0" "$@""#, options).await?;
        if !result.is_success() && !PROBED.contains(&name) {
            report_rejection(name, &result.stderr.text_lossy());
        }
        Ok(output(result.exit_code, result.stdout, result.stderr))
    }
}

/// Has the host start a program, with the shell's variables, folder and input.
pub fn spawn(argv: Vec<String>, ctx: &BuiltinContext<'_>) -> ExecResult {
    let command =
        Command { argv, env: ctx.env.clone().into_iter().collect(), cwd: ctx.cwd.to_string_lossy().into() };
    let input = ctx.stdin_bytes().map(<[u8]>::to_vec).or_else(stdin::buffered);
    let name = &command.argv[0];
    let (reason, code) = match system::spawn(&command, input.as_deref()) {
        Ok(done) => return output(done.code.into(), done.stdout.into(), done.stderr.into()),
        Err(system::Error::NotFound) if name.contains('/') => ("No such file or directory", 127),
        Err(system::Error::NotFound) => ("command not found", 127),
        Err(system::Error::Denied) => ("Permission denied", 126),
    };
    ExecResult::err(format!("bash: {name}: {reason}\n"), code)
}

#[async_trait]
impl Builtin for Program {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        if utilities::is_offered(&self.name) {
            return self.run_utility(ctx).await;
        }
        Ok(spawn([&self.name].into_iter().chain(ctx.args).cloned().collect(), &ctx))
    }
}

fn output(exit_code: i32, stdout: StreamData, stderr: StreamData) -> ExecResult {
    ExecResult { stdout, stderr, exit_code, ..ExecResult::default() }
}

fn is_substitution(arg: &str) -> bool {
    arg.strip_prefix("/dev/fd/").and_then(|fd| fd.parse::<u32>().ok()).is_some_and(|fd| fd > 2)
}

fn report_rejection(utility: &str, stderr: &str) {
    let is_rejection = |line: &&str| REJECTIONS.iter().any(|sign| line.to_lowercase().contains(sign));
    if let Some(line) = stderr.lines().find(is_rejection) {
        system::lacks(&Need::Feature(format!("a feature of `{utility}` ({line})")));
    }
}
