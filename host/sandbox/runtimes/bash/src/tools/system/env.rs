//! `env`, `printenv`, `nice` and `nohup`.

use std::rc::Rc;

use crate::process::{Outcome, Process};
use crate::system::{self, Need};
use crate::tools::args::{Args, failed, lacks};
use crate::tools::files::resolve;

/// The value of a variable. If there is none the host is told, in case it withheld one.
pub fn look_up(process: &Process, name: &str) -> Option<String> {
    let value = process.variable(name).map(String::from);
    if value.is_none() {
        system::lacks(&Need::Variable(name.into()));
    }
    value
}

pub async fn env(process: &mut Process) -> Outcome {
    process.failure = 125;
    let args = Args::parse(process, "+ i|ignore-environment u|unset= C|chdir= z|0|null !z")?;
    let (mut heritage, mut operands) = (process.heritage.clone(), &args.operands[..]);
    let variables = Rc::make_mut(&mut heritage.env);
    let has_dash = operands.first().is_some_and(|operand| operand == "-");
    operands = &operands[has_dash.into()..];
    variables.retain(|(name, _)| !has_dash && !args.has("i") && !args.values("u").any(|unset| unset == name));
    while let Some((name, value)) = operands.first().and_then(|operand| operand.split_once('=')) {
        match variables.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = value.into(),
            None => variables.push((name.into(), value.into())),
        }
        operands = &operands[1..];
    }
    if operands.is_empty() && !args.has("C") {
        for (name, value) in variables {
            process.out.push(format!("{name}={value}{}", char::from(args.delimiter())));
        }
        return Ok(0);
    }
    if operands.is_empty() || args.has("z") {
        return Err(failed("-C needs a command, and -0 takes none"));
    }
    if let Some(folder) = args.value("C") {
        heritage.cwd = resolve::existing(&process.path(folder)?.join(""))?.into();
    }
    Ok(heritage.run(operands.to_vec()).await)
}

pub async fn printenv(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "+")?;
    if args.operands.is_empty() {
        return env(process).await;
    }
    let mut code = 0;
    for name in &args.operands {
        match look_up(process, name) {
            Some(value) => process.out.line(value).await?,
            None => code = 1,
        }
    }
    Ok(code)
}

/// Neither changes what a program does here, where there is no terminal.
pub async fn nice_or_nohup(process: &mut Process) -> Outcome {
    process.failure = 125;
    let args = Args::parse(process, if process.name == "nice" { "+ n|adjustment=" } else { "+" })?;
    if args.operands.is_empty()
        || args.value("n").is_some_and(|adjustment| adjustment.parse::<i32>().is_err())
    {
        return Err(lacks("such arguments"));
    }
    Ok(process.heritage.clone().run(args.operands).await)
}
