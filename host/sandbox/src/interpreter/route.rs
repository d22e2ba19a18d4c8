//! Which interpreter stands in for a program.

use std::path::Path;

use super::Runtime;
use super::launchers::{Launched, launched};

const SYSTEM_FOLDERS: &[&str] = &["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];

/// What a command comes down to, once its launchers are taken off.
#[derive(Debug, PartialEq)]
pub enum Route {
    Interpreter(Runtime, Vec<String>),
    /// One of the shell's own utilities.
    Utility(Vec<String>),
    /// A path, whose first line says what runs it.
    File(Vec<String>),
    Native(Vec<String>),
}

pub fn route(argv: &[String]) -> Route {
    route_with_folder(argv).0
}

/// With the folder that a launcher would change to first.
pub fn route_with_folder(mut argv: &[String]) -> (Route, Option<String>) {
    while let [program, args @ ..] = argv
        && well_known_name(program) == Some("env")
        && let Some(rest) = after_env(args)
    {
        argv = rest;
    }
    let name = argv.first().and_then(|program| well_known_name(program));
    if let Some(Launched { argv, folder }) = name.and_then(|name| launched(name, &argv[1..]))
        && let route @ Route::Interpreter(..) = without_launcher(&argv)
    {
        return (route, folder);
    }
    (without_launcher(argv), None)
}

fn without_launcher(argv: &[String]) -> Route {
    let Some((program, args)) = argv.split_first() else { return Route::Native(Vec::new()) };
    let Some(name) = well_known_name(program) else { return Route::File(argv.to_vec()) };
    let named = |name: &str, args: &[String]| [&[name.to_owned()], args].concat();
    match interpreter(name) {
        Some((runtime, "bun")) => match bun_script(args) {
            Some(args) => Route::Interpreter(runtime, named("bun", &args)),
            None => Route::Native(named(name, args)),
        },
        Some((_, known)) if runs_tests(known, args) => Route::Native(argv.to_vec()),
        Some((runtime, name)) => Route::Interpreter(runtime, named(name, args)),
        None if Runtime::Bash.has(name) => Route::Utility(named(name, args)),
        None => Route::Native(named(name, args)),
    }
}

/// Bun's arguments less its `run`, if they are for a file or for code. `bun test` and the scripts of a package are not.
fn bun_script(args: &[String]) -> Option<Vec<String>> {
    let mut args = args.to_vec();
    let mut index = 0;
    let mut has_verb = false;
    loop {
        match args.get(index).map(String::as_str) {
            Some("run") if !has_verb => {
                args.remove(index);
                has_verb = true;
            }
            Some("--bun" | "-b" | "--silent" | "--no-install" | "--smol") => drop(args.remove(index)),
            Some("--cwd" | "--env-file" | "--preload" | "-r") => index += 2,
            Some(option) if option.starts_with("--") && option.contains('=') => index += 1,
            Some(first) => return (first.starts_with('-') || first.contains(['.', '/'])).then_some(args),
            None => return None,
        }
    }
}

/// Whether an interpreter is asked for its own test runner, which only the real one has.
fn runs_tests(name: &str, args: &[String]) -> bool {
    match name {
        "node" => {
            args.iter().take_while(|arg| arg.starts_with('-')).any(|arg| arg == "--test" || arg == "--run")
        }
        _ => {
            name == "python3"
                && starts_with(args, &["-m"])
                && starts_with(&args[1..], &["unittest", "doctest"])
        }
    }
}

/// Whether this is the name of an interpreter, and not of a utility.
pub fn runs_scripts(name: &str) -> bool {
    interpreter(name).is_some()
}

/// Whether the sandbox has something that answers to this name.
pub fn is_built_in(name: &str) -> bool {
    name == "curl" || interpreter(name).is_some() || Runtime::Bash.has(name)
}

/// Whether a command is for a package that the project has installed, which only the real interpreter is sure to run.
pub fn is_installed_in_project(argv: &[String]) -> bool {
    let is_in_environment = |program: &String| {
        let folder = program.rsplit_once("/bin/").map(|(folder, _)| folder);
        folder.is_some_and(|folder| folder.rsplit('/').next().is_some_and(|name| name.contains("env")))
    };
    argv.first().is_some_and(is_in_environment)
        || argv.iter().take(2).any(|word| word.contains("node_modules/"))
}

/// The name of a program that is found on `PATH`, in a system folder, in a Python environment or among Node's packages.
fn well_known_name(program: &str) -> Option<&str> {
    let Some((folder, name)) = program.rsplit_once('/') else { return Some(program) };
    let holds_programs = ["bin", "node_modules/.bin"].iter().any(|end| Path::new(folder).ends_with(end));
    let is_installed = holds_programs && interpreter(name).is_some();
    (is_installed || SYSTEM_FOLDERS.contains(&folder)).then_some(name)
}

/// The runtime for a program, and the name that the runtime knows it by.
fn interpreter(name: &str) -> Option<(Runtime, &'static str)> {
    let is_python = |version: &str| version.bytes().all(|byte| byte.is_ascii_digit());
    Some(match name {
        "bash" => (Runtime::Bash, "bash"),
        "sh" | "dash" => (Runtime::Bash, "sh"),
        "python" | "python3" => (Runtime::Python, "python3"),
        _ if name.strip_prefix("python3.").is_some_and(is_python) => (Runtime::Python, "python3"),
        "node" | "nodejs" => (Runtime::JavaScript, "node"),
        "bun" => (Runtime::JavaScript, "bun"),
        "tsx" | "ts-node" | "ts-node-esm" => (Runtime::JavaScript, "tsx"),
        _ => return None,
    })
}

fn starts_with(words: &[String], choices: &[&str]) -> bool {
    words.first().is_some_and(|first| choices.contains(&first.as_str()))
}

/// The command that `env` only looks up. One that changes the environment is the shell's to run.
fn after_env(args: &[String]) -> Option<&[String]> {
    let rest = &args[usize::from(starts_with(args, &["-S"]))..];
    rest.first().is_some_and(|first| !first.starts_with('-') && !first.contains('=')).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_come_down_to_their_interpreters() {
        for (command, expected) in [
            ("/bin/sh -c x", "bash: sh -c x"),
            ("/usr/bin/env python3.12 -u x.py", "python: python3 -u x.py"),
            (".venv/bin/python x.py", "python: python3 x.py"),
            ("uv run --with a -q x.py --flag", "python: python3 x.py --flag"),
            ("uv run python -m x", "python: python3 -m x"),
            ("env -S uv run --script hook a", "python: python3 hook a"),
            ("npx -y tsx x.ts", "javascript: tsx x.ts"),
            ("bun run x.ts", "javascript: bun x.ts"),
            ("/usr/bin/jq .", "utility: jq ."),
            ("env A=1 node x", "utility: env A=1 node x"),
            ("./x.sh a", "file: ./x.sh a"),
            ("/usr/bin/git status", "native: git status"),
            ("uv run pytest", "native: uv run pytest"),
            ("uv run --with", "native: uv run --with"),
            ("bun run lint", "native: bun run lint"),
            ("npx prettier", "native: npx prettier"),
            ("uv run --project sub --frozen x.py", "python: python3 x.py"),
            ("uv run --directory sub x.py", "in sub, python: python3 x.py"),
            ("uv --directory=sub run -- python x.py", "in sub, python: python3 x.py"),
            ("uv run --directory sub pytest", "native: uv run --directory sub pytest"),
            ("uv run -m x -v", "python: python3 -m x -v"),
            ("uv run -m unittest", "native: uv run -m unittest"),
            ("uv run --env-file .env x.py", "native: uv run --env-file .env x.py"),
            ("uv run bash x.sh", "bash: bash x.sh"),
            ("uv pip list", "native: uv pip list"),
            ("uvx python@3.12 x.py", "python: python3 x.py"),
            ("poetry run python x.py", "python: python3 x.py"),
            ("hatch run python3 x.py", "python: python3 x.py"),
            ("pdm run x.py", "python: python3 x.py"),
            ("pipx run ruff", "native: pipx run ruff"),
            ("npx -y tsx@4 x.ts", "javascript: tsx x.ts"),
            ("npx -p tsx@4.19 tsx x.ts -y", "javascript: tsx x.ts -y"),
            ("npx @scope/tsx x.ts", "native: npx @scope/tsx x.ts"),
            ("npx -c tsx", "native: npx -c tsx"),
            ("npm exec -- tsx x.ts -v", "javascript: tsx x.ts -v"),
            ("npm exec tsx -- x.ts -v", "javascript: tsx x.ts -v"),
            ("npm exec tsx x.ts -v", "native: npm exec tsx x.ts -v"),
            ("npm run node", "native: npm run node"),
            ("pnpm exec tsx x.ts", "javascript: tsx x.ts"),
            ("pnpm -s dlx tsx@latest x.ts", "javascript: tsx x.ts"),
            ("pnpm -C sub tsx x.ts", "in sub, javascript: tsx x.ts"),
            ("pnpm -r exec node x.js", "native: pnpm -r exec node x.js"),
            ("yarn -s ts-node x.ts", "javascript: tsx x.ts"),
            ("yarn node x.js", "javascript: node x.js"),
            ("yarn lint", "native: yarn lint"),
            ("bunx --bun tsx x.ts", "javascript: tsx x.ts"),
            ("bun x tsx x.ts", "javascript: tsx x.ts"),
            ("bun --bun run x.ts run", "javascript: bun x.ts run"),
            ("bun run --silent --cwd sub x.ts", "javascript: bun --cwd sub x.ts"),
            ("bun --bun run lint", "native: bun --bun run lint"),
            ("./node_modules/.bin/tsx x.ts", "javascript: tsx x.ts"),
        ] {
            let (route, folder) = route_with_folder(&Vec::from_iter(command.split(' ').map(String::from)));
            let place = folder.map(|folder| format!("in {folder}, ")).unwrap_or_default();
            let (kind, argv) = match route {
                Route::Interpreter(runtime, argv) => (runtime.to_string(), argv),
                Route::Utility(argv) => ("utility".into(), argv),
                Route::File(argv) => ("file".into(), argv),
                Route::Native(argv) => ("native".into(), argv),
            };
            assert_eq!(format!("{place}{kind}: {}", argv.join(" ")), expected);
        }
    }
}
