//! `flock`.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use super::wait::duration;
use crate::io::{Access, Lock, describe};
use crate::process::{Outcome, Process};
use crate::task;
use crate::tools::args::{Args, failed, lacks};

const USAGE: u8 = 64;
const BAD_DESCRIPTOR: u8 = 65;
const NO_INPUT: u8 = 66;
const RETRY_AFTER: Duration = Duration::from_millis(2);

pub async fn run(process: &mut Process) -> Outcome {
    process.failure = USAGE;
    let known = "+ s|shared x|e|exclusive u|unlock n|nb|nonblock|nonblocking w|wait|timeout= E|conflict-exit-code= \
        o|close F|no-fork";
    let args = Args::parse(process, known)?;
    let kind = args.last_of(&["s", "x", "u"]).unwrap_or("x");
    let patience =
        if args.has("n") { Duration::ZERO } else { args.value("w").map_or(Ok(Duration::MAX), duration)? };
    let conflict =
        u8::try_from(args.number("E")?.unwrap_or(1)).map_err(|_| failed("exit code out of range"))?;
    let (file, argv) = match &args.operands[..] {
        [] => return Err(failed("not enough arguments")),
        [number] => {
            let number =
                number.parse().map_err(|_| failed(format_args!("bad file descriptor: '{number}'")))?;
            process.failure = BAD_DESCRIPTOR;
            let stream = process.heritage.descriptors.get(number)?;
            let path = stream.path().ok_or_else(|| lacks("a lock on what is no file"))?;
            stream.set_lock(None);
            if kind != "u" {
                let Some(lock) = take(path, kind == "x", patience).await? else { return Ok(conflict) };
                stream.set_lock(Some(lock));
            }
            return Ok(0);
        }
        _ if kind == "u" => return Err(lacks("`-u` with a command")),
        [file, flag, line] if flag == "-c" || flag == "--command" => {
            (file, vec!["sh".into(), "-c".into(), line.clone()])
        }
        [file, argv @ ..] => (file, argv.to_vec()),
    };
    process.failure = NO_INPUT;
    let path = process.path(file)?;
    if !path.exists() {
        process
            .open(file, Access::Append)
            .map_err(|error| failed(format_args!("cannot open lock file {file}: {}", describe(&error))))?;
    }
    match take(&path, kind == "x", patience).await? {
        Some(_lock) => Ok(process.heritage.clone().run(argv).await),
        None => Ok(conflict),
    }
}

async fn take(path: &Path, is_exclusive: bool, patience: Duration) -> io::Result<Option<Lock>> {
    let began = Instant::now();
    loop {
        let lock = Lock::try_take(path, is_exclusive)?;
        if lock.is_some() || began.elapsed() >= patience {
            return Ok(lock);
        }
        task::sleep(RETRY_AFTER).await;
    }
}
