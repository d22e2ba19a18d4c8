//! `test` and `[`. Up to four arguments, their number decides what each is.

use bstr::ByteSlice;

use super::{Call, integer};
use crate::nesting;
use crate::shell::syntax::{BINARY, UNARY};
use crate::shell::{Flow, Jump, Shell, lacking};
use crate::task::Boxed;

pub async fn test(shell: &mut Shell, call: Call) -> Flow {
    let mut args = Vec::from_iter(call.args[1..].iter().map(Vec::as_slice));
    if call.name() == "[" && args.pop() != Some(b"]") {
        return Err(Jump::Misused("[: missing `]'".into()));
    }
    match counted(shell, &args).await {
        Err(Jump::Misused(message)) => Err(Jump::Misused(format!("{}: {message}", call.name()))),
        holds => Ok((!holds?).into()),
    }
}

fn unary(operator: &[u8]) -> Option<u8> {
    if let [b'-', letter] = operator { UNARY.contains(letter).then_some(*letter) } else { None }
}

fn binary(operator: &[u8]) -> Option<&'static str> {
    BINARY.iter().copied().find(|known| known.as_bytes() == operator)
}

fn expected(what: &str, found: &[u8]) -> Jump {
    Jump::Misused(format!("{}: {what} expected", found.as_bstr()))
}

fn compare(shell: &mut Shell, left: &[u8], operator: &str, right: &[u8]) -> Flow<bool> {
    shell.compare(left, operator, right, |_, text| {
        integer(text).ok_or_else(|| expected("integer expression", text))
    })
}

fn counted<'a>(shell: &'a mut Shell, args: &'a [&[u8]]) -> Boxed<'a, Flow<bool>> {
    Box::pin(async move {
        match *args {
            [] => Ok(false),
            [only] => Ok(!only.is_empty()),
            [left, operator, right] if let Some(operator) = binary(operator) => {
                compare(shell, left, operator, right)
            }
            [left, b"-a", right] => Ok(!left.is_empty() && !right.is_empty()),
            [left, b"-o", right] => Ok(!left.is_empty() || !right.is_empty()),
            [b"!", ..] if args.len() <= 4 => Ok(!counted(shell, &args[1..]).await?),
            [b"(", _, b")"] | [b"(", _, _, b")"] => counted(shell, &args[1..args.len() - 1]).await,
            [operator, operand] => {
                shell.has(unary(operator).ok_or_else(|| expected("unary operator", operator))?, operand).await
            }
            [_, operator, _] => Err(expected("binary operator", operator)),
            _ => {
                let mut rest = args;
                let holds = expression(shell, &mut rest).await?;
                if rest.is_empty() { Ok(holds) } else { Err(Jump::Misused("too many arguments".into())) }
            }
        }
    })
}

/// Terms joined by `-a` and `-o`, of which all are evaluated.
async fn expression(shell: &mut Shell, rest: &mut &[&[u8]]) -> Flow<bool> {
    let (mut any, mut all) = (false, true);
    loop {
        all &= Box::pin(term(shell, rest)).await?;
        match rest.first().copied() {
            Some(b"-a") => {}
            Some(b"-o") => (any, all) = (any || all, true),
            _ => return Ok(any || all),
        }
        *rest = &rest[1..];
    }
}

async fn term(shell: &mut Shell, rest: &mut &[&[u8]]) -> Flow<bool> {
    let _level = nesting::deeper().map_err(lacking)?;
    let first = *rest.split_off_first().ok_or(Jump::Misused("argument expected".into()))?;
    let (holds, used) = match (first, *rest) {
        (b"!", _) => (!Box::pin(term(shell, rest)).await?, 0),
        (b"(", _) => match (expression(shell, rest).await?, rest.first().copied()) {
            (holds, Some(b")")) => (holds, 1),
            _ => return Err(Jump::Misused("`)' expected".into())),
        },
        (_, [operator, right, ..]) if let Some(operator) = binary(operator) => {
            (compare(shell, first, operator, right)?, 2)
        }
        (_, [operand, ..]) if let Some(letter) = unary(first) => (shell.has(letter, operand).await?, 1),
        _ => (!first.is_empty(), 0),
    };
    *rest = &rest[used..];
    Ok(holds)
}
