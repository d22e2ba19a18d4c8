//! Feeds the shell's own standard input to `read` and `mapfile`.

use std::sync::atomic::{AtomicBool, Ordering};

use bashkit::{Builtin, BuiltinContext, ExecResult, ExecutionPlan, Result, SubCommand, async_trait};

use crate::stdin;

/// Set between a feeder and the real builtin that it runs, which must not be fed again.
static FED: AtomicBool = AtomicBool::new(false);

/// Stands in for the builtin and runs it with input. Only the real one can set variables.
pub struct Feeder {
    name: String,
    record: Record,
}

impl Feeder {
    /// Returns `None` if the builtin can do without.
    pub fn new(name: &str, args: &[String]) -> Option<Self> {
        if FED.swap(false, Ordering::Relaxed) || stdin::is_exhausted() {
            return None;
        }
        let record = Record::parse(args)?;
        Some(Self { name: name.into(), record: if name == "read" { record } else { Record::WHOLE } })
    }
}

#[async_trait]
impl Builtin for Feeder {
    async fn execution_plan(&self, ctx: &BuiltinContext<'_>) -> Result<Option<ExecutionPlan>> {
        let input = ctx.stdin.cloned().unwrap_or_else(|| stdin::take(|rest| self.record.length(rest)).into());
        FED.store(true, Ordering::Relaxed);
        let (name, args) = (self.name.clone(), ctx.args.to_vec());
        let command = SubCommand { name, args, stdin: Some(input), assignments: Vec::new() };
        Ok(Some(ExecutionPlan::Batch { commands: vec![command] }))
    }

    async fn execute(&self, _: BuiltinContext<'_>) -> Result<ExecResult> {
        unreachable!("there is always a plan")
    }
}

/// How much one call consumes.
struct Record {
    delimiter: Option<u8>,
    limit: usize,
    /// Whether a backslash is an ordinary character.
    raw: bool,
}

impl Record {
    const WHOLE: Self = Self { delimiter: None, limit: usize::MAX, raw: true };

    /// Reads the builtin's options. Returns `None` if they name another descriptor.
    fn parse(args: &[String]) -> Option<Self> {
        let mut record = Self { delimiter: Some(b'\n'), limit: usize::MAX, raw: false };
        let mut args = args.iter();
        while let Some(letters) = args.next().and_then(|arg| arg.strip_prefix('-')) {
            let valued = letters.find(['a', 'd', 'i', 'n', 'N', 'p', 't', 'u']);
            let (flags, option) = letters.split_at(valued.unwrap_or(letters.len()));
            record.raw |= flags.contains('r');
            let Some((letter, attached)) = option.split_at_checked(1) else { continue };
            let value = if attached.is_empty() { args.next().map_or("", String::as_str) } else { attached };
            match letter {
                "d" => record.delimiter = Some(value.bytes().next().unwrap_or(0)),
                "n" => record.limit = value.parse().unwrap_or(usize::MAX),
                "N" => (record.limit, record.delimiter) = (value.parse().unwrap_or(usize::MAX), None),
                "t" if value == "0" => record.limit = 0,
                "u" if value != "0" => return None,
                _ => {}
            }
        }
        Some(record)
    }

    fn length(&self, input: &[u8]) -> usize {
        let mut escaped = false;
        let end = input.iter().position(|&byte| {
            let ends = !escaped && Some(byte) == self.delimiter;
            escaped = !escaped && !self.raw && byte == b'\\';
            ends
        });
        end.map_or(input.len(), |at| at + 1).min(self.limit)
    }
}
