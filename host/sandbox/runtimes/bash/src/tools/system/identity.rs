//! Who and where a script is told that it is: an ordinary user on Linux, as in the other runtimes.

use crate::process::{Outcome, Process};
use crate::tools::args::{Args, lacks};

pub const USER_ID: &str = "1000";
pub const HOST_NAME: &str = "localhost";
pub const MACHINE: &str = "wasm32";

/// The parts of `uname -a`, by their options.
const SYSTEM: [(&str, &str); 6] =
    [("s", "Linux"), ("n", HOST_NAME), ("r", "6.0.0"), ("v", "#1"), ("m", MACHINE), ("o", "GNU/Linux")];

pub async fn run(process: &mut Process) -> Outcome {
    let known = match process.name {
        "hostname" => "s|short f|fqdn",
        "id" => "u|user g|group G|groups n|name r|real",
        "nproc" => "all",
        "uname" => {
            "a|all s|kernel-name n|nodename r|kernel-release v|kernel-version m|machine o|operating-system"
        }
        "uuidgen" => "r|random",
        _ => "",
    };
    let args = Args::parse(process, known)?;
    let user = process.variable("USER").or(process.variable("LOGNAME")).unwrap_or("user");
    let answer = match process.name {
        _ if !args.operands.is_empty() => return Err(lacks("an operand")),
        "hostname" => HOST_NAME.into(),
        "id" if args.options.is_empty() => {
            ["uid", "gid", "groups"].map(|name| format!("{name}={USER_ID}({user})")).join(" ")
        }
        "id" if !args.has("n") => USER_ID.into(),
        "id" | "whoami" => user.into(),
        "nproc" => "1".into(),
        "tty" => "not a tty".into(),
        "uuidgen" => uuid(),
        _ => {
            let is_wanted = |name| args.has(name) || args.has("a") || name == "s" && args.options.is_empty();
            SYSTEM
                .iter()
                .filter(|(name, _)| is_wanted(*name))
                .map(|(_, part)| *part)
                .collect::<Vec<_>>()
                .join(" ")
        }
    };
    process.out.line(answer).await?;
    Ok((process.name == "tty").into())
}

/// `--version`, by which a portable script tells GNU's utilities from BSD's.
pub fn version(process: &mut Process) -> Outcome {
    process.out.push(format!("{} (GNU coreutils) 9.1\n", process.name));
    Ok(0)
}

fn uuid() -> String {
    let with_version = crate::random() & !0xf000 | 0x4000;
    let with_variant = crate::random() >> 2 | 1 << 63;
    let mut text = format!("{with_version:016x}{with_variant:016x}");
    [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
    text
}
