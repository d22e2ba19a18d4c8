//! `sleep` and `timeout`.

use std::time::Duration;

use crate::process::{Outcome, Process, Stop};
use crate::task::{self, Task};
use crate::tools::args::{Args, failed, lacks};

const TIMED_OUT: u8 = 124;

pub async fn sleep(process: &mut Process) -> Outcome {
    let mut total = Duration::ZERO;
    for operand in Args::parse(process, "")?.required()? {
        total = total.saturating_add(duration(operand)?);
    }
    task::sleep(total).await;
    Ok(0)
}

pub async fn timeout(process: &mut Process) -> Outcome {
    process.failure = 125;
    let args = Args::parse(process, "+ s|signal= k|kill-after= preserve-status foreground")?;
    let Some((limit, argv @ [_, ..])) = args.operands.split_first() else {
        return Err(failed("missing operand"));
    };
    let signal = match args.value("s").unwrap_or("TERM").trim_start_matches("SIG") {
        "HUP" | "1" => 1,
        "INT" | "2" => 2,
        "KILL" | "9" => 9,
        "TERM" | "15" => 15,
        name => return Err(lacks(format_args!("the signal {name}"))),
    };
    let limit = Some(duration(limit)?).filter(|limit| !limit.is_zero()).unwrap_or(Duration::MAX);
    let (command, group) = Task::spawn_group(process.heritage.clone().run(argv.to_vec()));
    let code = task::within(limit, command.wait()).await;
    if code.is_none() {
        group.end(128 + signal);
    }
    Ok(code.unwrap_or(if signal == 9 || args.has("preserve-status") { 128 + signal } else { TIMED_OUT }))
}

/// Such as `0.5` or `2m`.
pub fn duration(text: &str) -> Result<Duration, Stop> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86400.0)];
    let suffixed = units.iter().find_map(|&(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)));
    let (number, unit) = suffixed.unwrap_or((text, 1.0));
    match number.parse::<f64>() {
        Ok(number @ 0.0..) => Ok(Duration::try_from_secs_f64(number * unit).unwrap_or(Duration::MAX)),
        Err(_) if text.starts_with([' ', '\t', '\n']) || text.to_lowercase().contains("0x") => {
            Err(lacks(format_args!("the time `{text}`")))
        }
        _ => Err(failed(format_args!("invalid time interval '{text}'"))),
    }
}
