//! A program that the host runs: another instance of an interpreter, or one in the jail.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::io::{CHUNK, Descriptors, Stream, describe, files};
use crate::process::{BROKEN_PIPE, Heritage};
use crate::system::{self, Child, Step};
use crate::{Command, task};

/// How long a child runs before the shell's other tasks have a turn.
const TURN_MS: u32 = 20;

pub async fn run(mut argv: Vec<String>, heritage: Heritage) -> u8 {
    let Heritage { env, cwd, descriptors, origin } = heritage;
    let name = argv[0].clone();
    let run = async {
        let _copies = Copies::make(&mut argv[1..], &descriptors).await?;
        let command = Command { argv, env: env.to_vec(), cwd: cwd.to_string_lossy().into() };
        attend(&Child::start(&command).map_err(files::error)?, &descriptors).await
    };
    let (reason, code) = match run.await {
        Ok(code) => return code,
        Err(error) => match error.kind() {
            io::ErrorKind::BrokenPipe => return BROKEN_PIPE,
            io::ErrorKind::NotFound if !name.contains('/') => ("command not found".into(), 127),
            io::ErrorKind::NotFound => (describe(&error), 127),
            io::ErrorKind::PermissionDenied => (describe(&error), 126),
            _ => (describe(&error), 1),
        },
    };
    if let Ok(stderr) = descriptors.get(2) {
        let _ = stderr.write(format!("{origin}: {name}: {reason}\n").as_bytes()).await;
    }
    code
}

/// Gives a child what it asks for, and passes on what it prints.
async fn attend(child: &Child, descriptors: &Descriptors) -> io::Result<u8> {
    let [stdin, stdout, stderr] =
        [0, 1, 2].map(|number| descriptors.get(number).unwrap_or_else(|_| Stream::null()));
    let mut input: Option<Vec<u8>> = None;
    loop {
        match child.resume(input.take().as_deref(), Some(TURN_MS)) {
            Step::WantsInput(most) => input = Some(stdin.read(most as usize).await?),
            Step::WantsCopy if stdin.is_device() => input = Some(Vec::new()),
            Step::WantsCopy => stdin.unread(input.insert(stdin.read_all().await?).clone()),
            Step::Stdout(bytes) => stdout.write(&bytes).await?,
            Step::Stderr(bytes) => stderr.write(&bytes).await?,
            Step::Running => task::pause().await,
            Step::Exited(code) => return Ok(code),
        }
    }
}

/// Files that stand in for the `<(…)` and `/dev/stdin` among a child's arguments, since it has no way to our descriptors.
struct Copies(Vec<PathBuf>);

impl Copies {
    async fn make(args: &mut [String], descriptors: &Descriptors) -> io::Result<Self> {
        let mut copies = Self(Vec::new());
        for arg in args {
            let number = Descriptors::number_at(arg).filter(|number| !matches!(number, 1 | 2));
            let Some(stream) = number.and_then(|number| descriptors.get(number).ok()) else { continue };
            if stream.has_more().await.is_err() {
                crate::lacks("`>(…)` as an argument of another program");
                return Err(files::error(system::Error::Denied));
            }
            *arg = format!("/tmp/descriptor-{:x}", crate::random());
            let mut file = std::fs::File::create(&arg)?;
            copies.0.push(arg.as_str().into());
            while stream.has_more().await? {
                file.write_all(&stream.read(CHUNK).await?)?;
            }
        }
        Ok(copies)
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        for path in &self.0 {
            // What is left in the layer's `/tmp` goes after a day.
            let _ = std::fs::remove_file(path);
        }
    }
}
