//! The `flock` utility, on the host's locks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait};

use crate::program;
use crate::system::{self, Need};

/// The file of each descriptor, and whether it is locked.
static DESCRIPTORS: Mutex<BTreeMap<i32, (String, bool)>> = Mutex::new(BTreeMap::new());

/// What `flock` exits with for a bad command line, and for a file that it cannot open.
const USAGE: i32 = 64;
const NO_INPUT: i32 = 66;

/// A descriptor has been opened on `path`, or closed. Either ends its lock.
pub fn note(number: i32, path: Option<PathBuf>) {
    let mut descriptors = DESCRIPTORS.lock().unwrap();
    if let Some((path, true)) = descriptors.remove(&number) {
        system::unlock(&path);
    }
    descriptors.extend(path.map(|path| (number, (path.to_string_lossy().into_owned(), false))));
}

pub struct Flock;

struct Options<'a> {
    exclusive: bool,
    unlocks: bool,
    wait_ms: Option<u32>,
    on_conflict: i32,
    operands: &'a [String],
}

impl<'a> Options<'a> {
    fn parse(args: &'a [String]) -> Option<Self> {
        let mut options =
            Self { exclusive: true, unlocks: false, wait_ms: None, on_conflict: 1, operands: &[] };
        let mut rest = args.iter();
        while let Some(arg) = rest.as_slice().first().filter(|arg| arg.starts_with('-')) {
            rest.next();
            let (name, attached) = arg.split_once('=').unwrap_or((arg, ""));
            let letters = match name {
                "--shared" => "s",
                "--exclusive" | "--close" | "--no-fork" => "x",
                "--unlock" => "u",
                "--nb" | "--nonblock" | "--nonblocking" => "n",
                "--wait" | "--timeout" => "w",
                "--conflict-exit-code" => "E",
                short => &short[1..],
            };
            for (at, letter) in letters.char_indices() {
                let mut value = || {
                    [&letters[at + 1..], attached]
                        .into_iter()
                        .find(|text| !text.is_empty())
                        .or_else(|| Some(rest.next()?))
                };
                match letter {
                    's' => options.exclusive = false,
                    'x' | 'e' | 'o' | 'F' => {}
                    'u' => options.unlocks = true,
                    'n' => options.wait_ms = Some(0),
                    'w' => options.wait_ms = Some((value()?.parse::<f64>().ok()? * 1e3) as u32),
                    'E' => options.on_conflict = value()?.parse().ok()?,
                    _ => return None,
                }
                if matches!(letter, 'w' | 'E') {
                    break;
                }
            }
        }
        Some(Self { operands: rest.as_slice(), ..options })
    }

    /// The error is the utility's own end.
    fn lock(&self, path: &str) -> std::result::Result<(), Box<ExecResult>> {
        match system::lock(path, self.exclusive, self.wait_ms) {
            Ok(true) => Ok(()),
            Ok(false) => Err(ExecResult::err("", self.on_conflict).into()),
            Err(_) => Err(ExecResult::err(format!("flock: cannot open lock file {path}\n"), NO_INPUT).into()),
        }
    }

    fn run(&self, ctx: &BuiltinContext<'_>) -> Option<std::result::Result<ExecResult, Box<ExecResult>>> {
        let (file, argv) = match self.operands {
            [number] => {
                let mut descriptors = DESCRIPTORS.lock().unwrap();
                let (path, is_locked) = descriptors.get_mut(&number.parse().ok()?)?;
                let done = if self.unlocks {
                    system::unlock(path);
                    Ok(())
                } else {
                    self.lock(path)
                };
                *is_locked = done.is_ok() && !self.unlocks;
                return Some(done.map(|()| ExecResult::ok("")));
            }
            [file, flag, line] if flag == "-c" || flag == "--command" => {
                (file, vec!["sh".into(), "-c".into(), line.clone()])
            }
            [file, argv @ ..] => (file, argv.to_vec()),
            [] => return None,
        };
        let path = ctx.cwd.join(file).to_string_lossy().into_owned();
        Some(self.lock(&path).map(|()| {
            let result = program::spawn(argv, ctx);
            system::unlock(&path);
            result
        }))
    }
}

#[async_trait]
impl Builtin for Flock {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let Some(result) = Options::parse(ctx.args).and_then(|options| options.run(&ctx)) else {
            system::lacks(&Need::Feature(format!("a feature of `flock` ({})", ctx.args.join(" "))));
            return Ok(ExecResult::err("flock: bad usage\n", USAGE));
        };
        Ok(result.unwrap_or_else(|end| *end))
    }
}
