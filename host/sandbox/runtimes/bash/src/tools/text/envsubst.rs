//! `envsubst`.

use std::ops::Range;

use crate::io::Reader;
use crate::process::{Outcome, Process};
use crate::tools::args::{Args, failed};
use crate::tools::system::env::look_up;

pub async fn run(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "")?;
    let allowed: Option<Vec<_>> = match &args.operands[..] {
        [] => None,
        [format] => Some(references(format.as_bytes()).map(|(_, name)| name).collect()),
        _ => return Err(failed("too many arguments")),
    };
    let mut reader = Reader::new(process.input("-")?);
    while let Some(lines) = reader.lines(b'\n').await? {
        let mut done = 0;
        for (range, name) in references(lines) {
            if allowed.as_ref().is_none_or(|allowed| allowed.contains(&name)) {
                process.out.push(&lines[done..range.start]);
                process.out.push(look_up(process, name).unwrap_or_default());
                done = range.end;
            }
        }
        process.out.write(&lines[done..]).await?;
    }
    Ok(0)
}

/// Each `$NAME` and `${NAME}`.
fn references(text: &[u8]) -> impl Iterator<Item = (Range<usize>, &str)> {
    memchr::memchr_iter(b'$', text).filter_map(|at| {
        let braces = usize::from(text.get(at + 1) == Some(&b'{'));
        let rest = &text[at + 1 + braces..];
        let (name, after) = rest
            .split_at(rest.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count());
        let is_whole = !name.first()?.is_ascii_digit() && (braces == 0 || after.starts_with(b"}"));
        is_whole.then_some((at..at + 1 + name.len() + 2 * braces, str::from_utf8(name).ok()?))
    })
}
