//! The builtins that run other code, or leave it.

use std::path::Path;
use std::rc::Rc;

use bstr::ByteSlice;

use super::{Call, integer};
use crate::shell::options::Flag;
use crate::shell::variables::text;
use crate::shell::{Flow, Frame, Jump, Shell, as_string};

pub async fn constant(_: &mut Shell, call: Call) -> Flow {
    Ok((call.name() == "false").into())
}

pub async fn exit(shell: &mut Shell, call: Call) -> Flow {
    let status = match call.operands() {
        [] if call.name() == "exit" => shell.trapped.unwrap_or(shell.status),
        [] => shell.status,
        [code] if let Some(code) = integer(code) => code as u8,
        [code] => {
            shell
                .settle(Err(Jump::Misused(format!(
                    "{}: {}: numeric argument required",
                    call.name(),
                    code.as_bstr()
                ))))
                .await?
        }
        _ => return Err(call.lacking()),
    };
    match call.name() {
        "exit" => Err(Jump::Exit(status)),
        _ if shell.frames.last().is_some_and(|frame| frame.line > 0) || shell.options.has(Flag::Sh) => {
            Err(Jump::Return(status))
        }
        _ => Err(Jump::Misused("return: can only `return' from a function or sourced script".into())),
    }
}

pub async fn leave_loop(shell: &mut Shell, call: Call) -> Flow {
    let levels = match call.operands() {
        _ if shell.loops == 0 => {
            shell
                .warn(format_args!("{}: only meaningful in a `for', `while', or `until' loop", call.name()))
                .await;
            return Ok(0);
        }
        [] => 1,
        [count] if let Some(count @ 1..) = integer(count) => count.min(shell.loops.into()) as u32,
        _ => return Err(call.lacking()),
    };
    Err(if call.name() == "break" { Jump::Break(levels) } else { Jump::Continue(levels) })
}

pub async fn eval(shell: &mut Shell, call: Call) -> Flow {
    shell.evaluate(&call.parse("")?.operands.join(&b' '), shell.line).await
}

pub async fn source(shell: &mut Shell, call: Call) -> Flow {
    let Some((file, arguments)) = call.operands().split_first() else {
        return Err(Jump::Misused(format!("{}: filename argument required", call.name())));
    };
    let name = as_string(file)?;
    let name = &shell.search_path(name, Path::is_file).unwrap_or_else(|_| name.into());
    let code = match shell.load(name).await {
        Ok(code) => code,
        Err(error) if shell.options.has(Flag::Sh) => {
            return Err(Jump::Fatal(format!(".: cannot open {name}: {error}")));
        }
        Err(error) => return Err(Jump::about(name, &error)),
    };
    let given = Rc::new(arguments.iter().cloned().map(Rc::new).collect());
    let outer = (!arguments.is_empty()).then(|| std::mem::replace(&mut shell.arguments, given));
    shell.frames.push(Frame { name: text("source"), source: text(name), line: shell.line });
    let flow = shell.evaluate(&code, 1).await;
    shell.line = shell.frames.pop().map_or(shell.line, |frame| frame.line);
    shell.arguments = outer.unwrap_or_else(|| shell.arguments.clone());
    shell.returned(flow).await
}

/// With no command, the caller has kept the redirections.
pub async fn exec(shell: &mut Shell, call: Call) -> Flow {
    let argv = call.parse("")?.operands;
    if argv.is_empty() {
        return Ok(0);
    }
    shell.traps = Rc::default();
    shell.keep_promise();
    Err(Jump::Exit(shell.run_program(argv.to_vec()).await?))
}

pub async fn calculate(shell: &mut Shell, call: Call) -> Flow {
    let last = call.operands().iter().try_fold(0, |_, expression| shell.calculate(expression))?;
    Ok((last == 0).into())
}

pub async fn caller(shell: &mut Shell, call: Call) -> Flow {
    let Some(depth) = call.operands().first().map_or(Some(0), |depth| integer(depth)?.try_into().ok()) else {
        return Err(call.lacking());
    };
    let mut frames = shell.frames.iter().rev().skip(depth);
    let line = match (frames.next(), frames.next(), call.operands()) {
        (Some(called), caller, []) => {
            format!(
                "{} {}\n",
                called.line,
                caller.map_or(b"NULL".as_bstr(), |caller| caller.source.as_bstr())
            )
        }
        (Some(called), Some(caller), _) => {
            format!("{} {} {}\n", called.line, caller.name.as_bstr(), caller.source.as_bstr())
        }
        _ => return Ok(1),
    };
    shell.print(line).await
}
