//! Which interpreter stands in for a program.

use std::path::Path;

use super::Runtime;

const SYSTEM_FOLDERS: &[&str] = &["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];

/// The options of `uv run` that take a value.
const UV_VALUES: &[&str] = &[
    "--with",
    "--with-editable",
    "--with-requirements",
    "--python",
    "-p",
    "--project",
    "--env-file",
    "--extra",
    "--group",
    "--package",
    "--cache-dir",
    "--index",
];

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
    let mut argv = argv;
    loop {
        let Some((program, args)) = argv.split_first() else { return Route::Native(Vec::new()) };
        let Some(name) = well_known_name(program) else { return Route::File(argv.to_vec()) };
        let named = |name: &str, args: &[String]| [&[name.to_owned()], args].concat();
        let launched = match name {
            "env" => after_env(args),
            "npx" | "bunx" => {
                Some(after_options(args, &[])).filter(|rest| starts_with(rest, &["tsx", "ts-node"]))
            }
            "uv" => after_uv_run(args),
            _ => None,
        };
        match (launched, interpreter(name)) {
            (Some(script), _) if name == "uv" && script[0].ends_with(".py") => {
                return Route::Interpreter(Runtime::Python, named("python3", script));
            }
            (Some(rest), _) => argv = rest,
            (None, Some((runtime, "bun"))) => {
                let args = &args[usize::from(starts_with(args, &["run"]))..];
                // `bun test` and the scripts of a package are not files.
                let is_file =
                    args.first().is_some_and(|first| first.starts_with('-') || first.contains(['.', '/']));
                return if is_file {
                    Route::Interpreter(runtime, named("bun", args))
                } else {
                    Route::Native(named(name, &argv[1..]))
                };
            }
            (None, Some((_, known))) if runs_tests(known, args) => return Route::Native(argv.to_vec()),
            (None, Some((runtime, name))) => return Route::Interpreter(runtime, named(name, args)),
            (None, None)
                if name == "uv"
                    && let Some(script) = uv_script(args) =>
            {
                return Route::Interpreter(Runtime::Python, named("python3", script));
            }
            (None, None) if Runtime::Bash.has(name) => return Route::Utility(named(name, args)),
            (None, None) => return Route::Native(named(name, args)),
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

/// The name of a program that is found on `PATH`, in a system folder, or in a Python environment.
fn well_known_name(program: &str) -> Option<&str> {
    let Some((folder, name)) = program.rsplit_once('/') else { return Some(program) };
    let is_installed = Path::new(folder).ends_with("bin") && interpreter(name).is_some();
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
        "tsx" | "ts-node" => (Runtime::JavaScript, "tsx"),
        _ => return None,
    })
}

fn starts_with(words: &[String], choices: &[&str]) -> bool {
    words.first().is_some_and(|first| choices.contains(&first.as_str()))
}

fn after_options<'a>(mut words: &'a [String], with_values: &[&str]) -> &'a [String] {
    while words.first().is_some_and(|word| word.starts_with('-') && word != "-") {
        words = words.get(1 + usize::from(starts_with(words, with_values))..).unwrap_or_default();
    }
    words
}

/// The command that `env` only looks up. One that changes the environment is the shell's to run.
fn after_env(args: &[String]) -> Option<&[String]> {
    let rest = &args[usize::from(starts_with(args, &["-S"]))..];
    rest.first().is_some_and(|first| !first.starts_with('-') && !first.contains('=')).then_some(rest)
}

/// What follows `uv run`, if that is Python. Packages are not fetched, so a script that needs one is told so.
fn after_uv_run(args: &[String]) -> Option<&[String]> {
    let rest = uv_operands(args)?;
    let first = rest.first()?;
    (first.ends_with(".py") || matches!(interpreter(first), Some((Runtime::Python, _)))).then_some(rest)
}

/// The script of `uv run --script`, whatever its name.
fn uv_script(args: &[String]) -> Option<&[String]> {
    let rest = uv_operands(args).filter(|rest| !rest.is_empty())?;
    args[..args.len() - rest.len()]
        .iter()
        .any(|option| option == "--script" || option == "-s")
        .then_some(rest)
}

fn uv_operands(args: &[String]) -> Option<&[String]> {
    let args = after_options(args, UV_VALUES);
    starts_with(args, &["run"]).then(|| after_options(&args[1..], UV_VALUES))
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
        ] {
            let (kind, argv) = match route(&Vec::from_iter(command.split(' ').map(String::from))) {
                Route::Interpreter(runtime, argv) => (runtime.to_string(), argv),
                Route::Utility(argv) => ("utility".into(), argv),
                Route::File(argv) => ("file".into(), argv),
                Route::Native(argv) => ("native".into(), argv),
            };
            assert_eq!(format!("{kind}: {}", argv.join(" ")), expected);
        }
    }
}
