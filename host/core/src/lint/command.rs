//! The mistakes in a `command` hook's line, and in the script that it names.

use std::collections::HashSet;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::bash::{INTERPRETERS, Script, Word};
use crate::config::{CommandHook, Hook, Scope, Severity, Shell, open_named_by};
use crate::places::{Environment, Places};
use crate::text;

pub const USER_CONFIG_IN_SHELL: &str = "`${user_config.…}` is not expanded in a shell command; \
    use `args`, or the variable CLAUDE_PLUGIN_OPTION_<KEY>";

const PATH_VARIABLES: &[&str] = &["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];

const BUILTINS: &[&str] = &[
    ".", ":", "[", "[[", "alias", "break", "builtin", "cd", "command", "continue", "declare", "disown",
    "echo", "eval", "exec", "exit", "export", "false", "hash", "kill", "let", "local", "mapfile", "popd",
    "printf", "pushd", "pwd", "read", "readonly", "return", "set", "shift", "shopt", "source", "test",
    "time", "trap", "true", "type", "ulimit", "umask", "unset", "wait",
];

pub struct Problem {
    pub severity: Severity,
    pub message: String,
}

fn warning(message: String) -> Problem {
    Problem { severity: Severity::Warning, message }
}

/// Whether an interpreter is saying that it could not open its script.
pub fn is_missing_file_message(stderr: &str) -> bool {
    let first = text::prefix(stderr, 1000).to_ascii_lowercase();
    ["no such file", "can't open", "cannot open"].iter().any(|phrase| first.contains(phrase))
}

/// A variable that authors expect to hold the event, and that is never set.
pub fn unset_variable(code: &str) -> Option<&'static str> {
    let names = [
        "CLAUDE_TOOL_INPUT",
        "CLAUDE_TOOL_OUTPUT",
        "CLAUDE_TOOL_RESULT",
        "CLAUDE_TOOL_NAME",
        "CLAUDE_TOOL_ARGS",
        "CLAUDE_FILE_PATH",
        "CLAUDE_USER_PROMPT",
    ];
    names.into_iter().find(|name| code.contains(name))
}

/// What is wrong with a command and with the script that it names.
pub fn command(hook: &Hook, body: &CommandHook, places: &Places, env: &Environment) -> Vec<Problem> {
    let mut lints = CommandLints { hook, places, env, problems: Vec::new() };
    lints.reads_unset_variable(&body.command, "the command");
    match (&body.args, body.shell) {
        (Some(args), _) => {
            let words = [&body.command].into_iter().chain(args);
            lints.simple_command(
                &words.map(|text| Word { text: text.clone(), ..Word::default() }).collect::<Vec<_>>(),
                true,
            );
        }
        (None, _) if body.command.contains("${user_config.") => {
            lints
                .problems
                .push(Problem { severity: Severity::Error, message: USER_CONFIG_IN_SHELL.to_owned() });
        }
        (None, Some(Shell::Powershell)) => lints.program("pwsh"),
        (None, _) => {
            let script = Script::parse(&body.command);
            // After a `cd`, or beside a fallback, a missing or relative file may be meant.
            let lone = script.commands.len() == 1;
            script.commands.iter().take(64).for_each(|words| lints.simple_command(words, lone));
        }
    }
    let mut seen = HashSet::new();
    lints.problems.retain(|problem| seen.insert(problem.message.clone()));
    lints.problems
}

struct CommandLints<'a> {
    hook: &'a Hook,
    places: &'a Places,
    env: &'a Environment,
    problems: Vec<Problem>,
}

impl CommandLints<'_> {
    fn simple_command(&mut self, words: &[Word], lone: bool) {
        for word in words {
            if let Some(name) = PATH_VARIABLES.iter().find(|name| word.splits && word.text.contains(**name)) {
                self.problems.push(warning(format!(
                    r#"`${name}` is unquoted, so a space in the path breaks it; quote it: "${name}""#
                )));
            }
            if ["/home/", "/Users/", "C:\\Users\\", "C:/Users/"]
                .iter()
                .any(|home| word.text.starts_with(home))
                && self.is_shared()
            {
                let path = text::quoted(&word.text);
                let fix = "use `$CLAUDE_PROJECT_DIR` or `$HOME`";
                self.problems
                    .push(warning(format!("{path} is a hard-coded home path, which others lack; {fix}")));
            }
        }
        let Some((program, args)) = words.split_first() else { return };
        if program.text.contains('/') {
            self.script(&program.text, true, lone);
        } else if !program.dynamic && !BUILTINS.contains(&program.text.as_str()) {
            self.program(&program.text);
        }
        let operand = args.iter().find(|word| word.text != "run" && !word.text.starts_with("--"));
        let is_file = |word: &&Word| !word.text.starts_with('-') && word.text.contains(['/', '.']);
        if let Some(script) =
            operand.filter(is_file).filter(|_| INTERPRETERS.contains(&program.text.as_str()))
        {
            self.script(&script.text, false, lone);
        }
    }

    fn is_shared(&self) -> bool {
        matches!(self.hook.source.scope, Scope::Project | Scope::Plugin | Scope::Settings)
    }

    fn program(&mut self, name: &str) {
        if which::which_in(name, self.env.get("PATH"), &self.places.project).is_err() {
            self.problems.push(warning(format!(
                "{} is not on PATH; install it, or correct its name",
                text::quoted(name)
            )));
        }
    }

    fn script(&mut self, word: &str, executed: bool, lone: bool) {
        let Some(path) = self.hook.expand_shell_word(word, self.places) else { return };
        if path.is_relative() && lone {
            let (word, fix) = (text::quoted(word), r#"start it with "$CLAUDE_PROJECT_DIR"/"#);
            self.problems.push(warning(format!(
                "{word} is a relative path, so it is lost once the agent changes directory; {fix}"
            )));
        }
        let path: PathBuf = self.places.project.join(path);
        let name = text::excerpt(&path.to_string_lossy(), 300);
        let Some((code, mode)) = self.read(&path) else {
            if lone && !path.exists() {
                self.problems.push(warning(format!("{name} does not exist; correct the path")));
            }
            return;
        };
        let shebang = code.lines().next().filter(|line| line.starts_with("#!"));
        if code.split('\n').next().is_some_and(|line| line.ends_with('\r'))
            && shebang.is_some_and(|line| executed || line.ends_with("sh"))
        {
            let message = format!("{name} has CRLF line ends, so it could not start; save it with LF");
            self.problems.push(Problem { severity: Severity::Error, message });
        } else if executed && mode & 0o111 == 0 {
            self.problems.push(warning(format!("{name} is not executable; run `chmod +x` on it")));
        }
        self.reads_unset_variable(&code, &name);
    }

    fn read(&self, path: &Path) -> Option<(String, u32)> {
        let file = open_named_by(&self.hook.source, path, self.places).ok()?;
        let metadata = file.metadata().ok().filter(std::fs::Metadata::is_file)?;
        let mut start = Vec::new();
        file.take(256 << 10).read_to_end(&mut start).ok()?;
        Some((String::from_utf8_lossy(&start).into_owned(), metadata.permissions().mode()))
    }

    fn reads_unset_variable(&mut self, code: &str, place: &str) {
        if let Some(name) = unset_variable(code) {
            self.problems.push(warning(format!(
                "{place} reads `{name}`, which is never set; the event comes on stdin as JSON"
            )));
        }
    }
}
