//! The working directory.

use std::path::{Component, Path, PathBuf};

use super::Call;
use crate::io::files::not_a_folder;
use crate::shell::options::Flag;
use crate::shell::{Flow, Jump, Shell, as_string, lacking};

impl Shell {
    /// `DIRSTACK`.
    pub fn folder_stack(&self) -> impl Iterator<Item = impl std::fmt::Display> {
        [&*self.cwd].into_iter().chain(self.folders.iter().rev().map(PathBuf::as_path)).map(Path::display)
    }

    fn enter_folder(&mut self, name: &str, is_physical: bool) -> Flow<()> {
        if self.variables.plain("CDPATH").is_some_and(|path| !path.is_empty())
            && !name.starts_with(['/', '.'])
        {
            return Err(lacking("`CDPATH`"));
        }
        let enter = || {
            let mut path = PathBuf::new();
            for component in self.cwd.join(name).components() {
                match component {
                    Component::ParentDir if !is_physical && path.is_dir() => _ = path.pop(),
                    _ => path.push(component),
                }
            }
            match path.metadata()?.is_dir() {
                true if is_physical => path.canonicalize(),
                true => Ok(path),
                false => Err(not_a_folder()),
            }
        };
        let path = enter().map_err(|error| Jump::about(format_args!("cd: {name}"), &error))?;
        let old = std::mem::replace(&mut self.cwd, path.as_path().into());
        self.export("OLDPWD", old.display());
        self.set("PWD", path.display().to_string())
    }
}

fn is_physical(shell: &Shell, options: &super::Parsed) -> bool {
    options.options.last().map_or(shell.options.has(Flag::Physical), |(letter, _)| *letter == b'P')
}

pub async fn cd(shell: &mut Shell, call: Call) -> Flow {
    let parsed = call.parse("LP")?;
    let named_by =
        |name| shell.variables.plain(name).ok_or_else(|| Jump::Failed(format!("cd: {name} not set")));
    let target = match parsed.operands {
        [] => named_by("HOME")?,
        [back] if back == b"-" => named_by("OLDPWD")?,
        [folder] => folder,
        _ => return Err(Jump::Failed("cd: too many arguments".into())),
    };
    let target = as_string(target)?.to_owned();
    shell.enter_folder(&target, is_physical(shell, &parsed))?;
    if parsed.operands == [b"-"] { shell.print(target + "\n").await } else { Ok(0) }
}

pub async fn pwd(shell: &mut Shell, call: Call) -> Flow {
    let path = match is_physical(shell, &call.parse("LP")?) {
        true => shell.cwd.canonicalize().map_err(|error| Jump::about("pwd", &error))?,
        false => shell.cwd.to_path_buf(),
    };
    shell.print(format!("{}\n", path.display())).await
}

pub async fn stack(shell: &mut Shell, call: Call) -> Flow {
    match (call.name(), call.parse("")?.operands) {
        ("dirs", []) => {}
        ("pushd", [folder]) if !folder.starts_with(b"+") && folder != b"-" => {
            let old = shell.cwd.to_path_buf();
            shell.enter_folder(as_string(folder)?, shell.options.has(Flag::Physical))?;
            shell.folders.push(old);
        }
        ("popd", []) => {
            let folder = shell.folders.last().ok_or(Jump::Failed("popd: directory stack empty".into()))?;
            shell.enter_folder(&folder.display().to_string(), false)?;
            shell.folders.pop();
        }
        _ => return Err(call.lacking()),
    }
    let home = as_string(shell.variables.plain("HOME").unwrap_or_default())?;
    let shorten = |path: String| match path.strip_prefix(home).filter(|_| home.len() > 1) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("~{rest}"),
        _ => path,
    };
    let folders = Vec::from_iter(shell.folder_stack().map(|folder| shorten(folder.to_string())));
    shell.print(folders.join(" ") + "\n").await
}
