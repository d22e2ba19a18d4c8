//! What a name stands for. Asking the host is what gets a program that it withholds reported.

use std::path::Path;

use bstr::ByteSlice;

use super::{Call, find};
use crate::io::files;
use crate::shell::syntax::RESERVED;
use crate::shell::{Flow, Jump, Shell, as_string};
use crate::{system, tools};

enum Meaning {
    Keyword,
    Function,
    Builtin,
    File(String),
}

impl Shell {
    /// The first file of this name that `fits`, in the folders that the script has put before the system's on `PATH`.
    /// The error says whether the system's come next.
    pub(super) fn search_path(&self, name: &str, fits: fn(&Path) -> bool) -> Result<String, bool> {
        let Some(path) = self.variables.plain("PATH").filter(|_| !name.contains('/')) else {
            return Err(true);
        };
        let is_under = |file: &Path, variable| {
            self.variables.plain(variable).is_some_and(|folder| file.starts_with(&*folder.to_str_lossy()))
        };
        for folder in path.to_str_lossy().split(':') {
            if matches!(folder, "/bin" | "/usr/bin") {
                return Err(true);
            } else if folder.starts_with("/usr/") || folder.starts_with("/opt/") {
                continue;
            }
            let file = Path::new(if folder.is_empty() { "." } else { folder }).join(name);
            let full = self.cwd.join(&file);
            // The rest of the home is out of sight, and looking there would only be reported.
            let is_in_sight = is_under(&full, "CLAUDE_PROJECT_DIR")
                || is_under(&full, "CLAUDE_PLUGIN_ROOT")
                || !is_under(&full, "HOME");
            if is_in_sight && fits(&full) {
                return Ok(file.display().to_string());
            }
        }
        Err(false)
    }

    /// What to have started for a name.
    pub fn program_for(&self, name: &str) -> Option<String> {
        self.search_path(name, is_executable).map_or_else(|is_systems| is_systems.then(|| name.into()), Some)
    }

    fn locate(&self, name: &str) -> Option<String> {
        let program = self.program_for(name).filter(|program| !program.is_empty())?;
        if !program.contains('/') {
            let is_only_a_builtin = find(name.as_bytes()).is_some() && tools::find(name).is_none();
            return system::which(&program).filter(|_| !is_only_a_builtin);
        }
        let path = self.cwd.join(&program);
        system::which(&path.to_string_lossy())
            .filter(|_| path.starts_with("/usr") || !path.is_dir())
            .map(|_| program)
    }

    fn meaning(&self, name: &str) -> Option<Meaning> {
        match name {
            _ if RESERVED.contains(&name) => Some(Meaning::Keyword),
            _ if self.functions.contains_key(name) => Some(Meaning::Function),
            _ if find(name.as_bytes()).is_some() => Some(Meaning::Builtin),
            _ => self.locate(name).map(Meaning::File),
        }
    }

    async fn explain(&self, name: &str) -> Flow {
        let meaning =
            match self.meaning(name).ok_or_else(|| Jump::Failed(format!("type: {name}: not found")))? {
                Meaning::Keyword => "a shell keyword".into(),
                Meaning::Function => return self.print_function(),
                Meaning::Builtin => "a shell builtin".into(),
                Meaning::File(path) => path,
            };
        self.print(format!("{name} is {meaning}\n")).await
    }
}

fn is_executable(path: &Path) -> bool {
    path.is_file() && files::mode(path).is_some_and(|mode| mode & 0o111 != 0)
}

pub async fn command(shell: &mut Shell, call: Call) -> Flow {
    let (parsed, mut status) = (call.parse("pvV")?, 1);
    match parsed.operands {
        [name, ..] if parsed.has(b'p') && shell.search_path(as_string(name)?, is_executable) != Err(true) => {
            return Err(call.lacking());
        }
        [exec] if exec == b"exec" && parsed.options.is_empty() => return Err(call.lacking()),
        [] => return Ok(0),
        [name, ..] if call.name() == "builtin" && find(name).is_none() => {
            return Err(Jump::Failed(format!("builtin: {}: not a shell builtin", name.as_bstr())));
        }
        args if !parsed.has(b'v') && !parsed.has(b'V') => {
            return shell.call(Call { args: args.to_vec(), ..Call::default() }).await;
        }
        _ => {}
    }
    for name in parsed.operands {
        let name = as_string(name)?;
        status &= match shell.meaning(name) {
            _ if parsed.has(b'V') => shell.settle(shell.explain(name).await).await?,
            Some(Meaning::File(path)) => shell.print(path + "\n").await?,
            Some(_) => shell.print(format!("{name}\n")).await?,
            None => 1,
        };
    }
    Ok(status)
}

pub async fn type_of(shell: &mut Shell, call: Call) -> Flow {
    let (parsed, mut status) = (call.parse("pPt")?, 0);
    for name in parsed.operands {
        let name = as_string(name)?;
        let meaning =
            if parsed.has(b'P') { shell.locate(name).map(Meaning::File) } else { shell.meaning(name) };
        status |= match (meaning, parsed.has(b't')) {
            _ if parsed.options.is_empty() => shell.settle(shell.explain(name).await).await?,
            (None, _) => 1,
            (Some(Meaning::File(path)), false) => shell.print(path + "\n").await?,
            (Some(_), false) => 0,
            (Some(Meaning::Keyword), true) => shell.print("keyword\n").await?,
            (Some(Meaning::Function), true) => shell.print("function\n").await?,
            (Some(Meaning::Builtin), true) => shell.print("builtin\n").await?,
            (Some(Meaning::File(_)), true) => shell.print("file\n").await?,
        };
    }
    Ok(status)
}

/// There is nothing to remember, but scripts use it as a probe.
pub async fn hash(shell: &mut Shell, call: Call) -> Flow {
    if call.args.len() == 1 {
        return Err(call.lacking());
    }
    for name in call.parse("r")?.operands.iter().filter(|name| !name.contains(&b'/')) {
        let name = as_string(name)?;
        let meaning = shell.meaning(name).filter(|meaning| !matches!(meaning, Meaning::Keyword));
        meaning.ok_or_else(|| Jump::Failed(format!("hash: {name}: not found")))?;
    }
    Ok(0)
}

pub async fn which(shell: &Shell, call: Call) -> Flow {
    let names = call.parse("")?.operands;
    let mut status = names.is_empty().into();
    for name in names {
        status |= match shell.locate(as_string(name)?) {
            Some(path) => shell.print(path + "\n").await?,
            None => 1,
        };
    }
    Ok(status)
}

/// Only `compgen -G`, with which scripts ask whether a glob matches.
pub async fn compgen(shell: &mut Shell, call: Call) -> Flow {
    let parsed = call.parse("G:")?;
    let pattern = parsed.get(b'G').filter(|_| parsed.operands.is_empty()).ok_or_else(|| call.lacking())?;
    let exists = shell.path(pattern)?.is_ok_and(|path| path.symlink_metadata().is_ok());
    match &shell.glob(pattern)?.unwrap_or_else(|| Vec::from_iter(exists.then(|| pattern.into())))[..] {
        [] => Ok(1),
        // bash lists them in an order of its own.
        [_, _, ..] if !shell.descriptors.get(1).is_ok_and(|stdout| stdout.is_device()) => Err(call.lacking()),
        [path, ..] => shell.print([path, &b"\n"[..]].concat()).await,
    }
}
