//! The mistakes that people make in hooks which are otherwise well formed.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::config::{Body, CommandHook, Environment, Findings, Hook, HookKind, Places, Severity, Shell};
use crate::protocol::{EventKind, Quirks};
use crate::shell::{INTERPRETERS, Script, Word};
use crate::{policy, text};

pub(crate) const USER_CONFIG_IN_SHELL: &str = "`${user_config.…}` is not expanded in a shell command; use `args`, or the variable CLAUDE_PLUGIN_OPTION_<KEY>";

const PATH_VARIABLES: &[&str] = &["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];

const BUILTINS: &[&str] = &[
    ".", ":", "[", "[[", "alias", "break", "builtin", "cd", "command", "continue", "declare", "disown",
    "echo", "eval", "exec", "exit", "export", "false", "hash", "kill", "let", "local", "mapfile", "popd",
    "printf", "pushd", "pwd", "read", "readonly", "return", "set", "shift", "shopt", "source", "test",
    "time", "trap", "true", "type", "ulimit", "umask", "unset", "wait",
];

const TOOLS: &[&str] =
    &["Bash", "Edit", "Write", "Read", "Glob", "Grep", "WebFetch", "WebSearch", "NotebookEdit", "Agent"];

pub(crate) struct Problem {
    pub severity: Severity,
    pub message: String,
}

fn warning(message: String) -> Problem {
    Problem { severity: Severity::Warning, message }
}

/// Reports what is wrong with one hook.
pub(crate) fn hook(hook: &Hook, places: &Places, env: &Environment, findings: &mut Findings<'_>) {
    let (handler, event) = (&hook.handler, EventKind::from_name(&hook.event));
    let at = |key| hook.path.key(key);

    if handler.kind() == HookKind::Wasm && hook.source.read_by_agent {
        let fix = "move the hook to `.hookcell/hooks.json`, or to `hookcell/hooks.json` in your configuration folder";
        findings.error(&at("type"), format!("Claude Code drops this whole file when it meets `wasm`; {fix}"));
    }
    if hook.condition.is_some() && !event.traits().has(Quirks::TOOL) {
        findings.warning(
            &at("if"),
            format!("`if` is for tool events, so on {event} this hook never runs; remove it"),
        );
    }
    if let Some(seconds) =
        handler.timeout().map(|timeout| timeout.as_secs_f64()).filter(|seconds| *seconds >= 1000.0)
    {
        let meant = seconds / 1000.0;
        findings.warning(
            &at("timeout"),
            format!("`timeout` is in seconds, not milliseconds; did you mean {meant}?"),
        );
    }
    if (handler.options.background || handler.options.async_rewake) && !handler.runs_in_background() {
        findings.warning(
            &hook.path,
            "only `command` and `wasm` hooks run in the background, so `async` is ignored",
        );
    }
    for key in hook.definition.as_object().into_iter().flat_map(|object| object.keys()) {
        if !handler.kind().has_key(key) {
            findings.warning(
                &at(key),
                format!("a `{}` hook has no {}, so it is ignored", handler.kind(), text::quoted(key)),
            );
        }
    }
    if let Body::Command(body) = &handler.body {
        for Problem { severity, message } in command(hook, body, places, env) {
            findings.add(severity, &at("command"), &message);
        }
    }
}

/// Reports what is wrong with the matcher of a hook's group.
pub(crate) fn matcher(hook: &Hook, findings: &mut Findings<'_>) {
    let (matcher, path) = (&hook.matcher, hook.group_path.key("matcher"));
    let pattern = matcher.pattern();
    let subject = EventKind::from_name(&hook.event).traits().subject;
    let rule_like =
        TOOLS.iter().any(|tool| [":", "("].iter().any(|mark| pattern.contains(&format!("{tool}{mark}"))));

    if subject.is_none() && !matches!(pattern, "" | "*" | ".*") {
        findings.warning(&path, format!("{} ignores matchers, so these hooks always run", hook.event));
    } else if subject == Some("tool_name") && (rule_like || pattern.contains("==") || pattern.contains("&&"))
    {
        let fix = r#"filter by input with the hook's `if`, as in "if": "Bash(git *)""#;
        findings
            .warning(&path, format!("a matcher tests only the tool's name, so this matches nothing; {fix}"));
    } else if let Err(cause) = matcher.matches("") {
        findings.error(&path, cause);
    }
    for name in matcher.names().filter(|_| subject == Some("tool_name")) {
        if name.strip_prefix("mcp__").is_some_and(|server| !server.contains("__")) {
            findings
                .warning(&path, format!("`{name}` is an exact name that no tool has; write `{name}__.*`"));
        } else if let Some(tool) = TOOLS.iter().find(|tool| tool.eq_ignore_ascii_case(name) && **tool != name)
        {
            findings.warning(&path, format!("matchers are case-sensitive; write `{tool}`"));
        }
    }
}

/// Whether an interpreter is saying that it could not open its script.
pub(crate) fn is_missing_file_message(stderr: &str) -> bool {
    let first = text::prefix(stderr, 1000).to_ascii_lowercase();
    ["no such file", "can't open", "cannot open"].iter().any(|phrase| first.contains(phrase))
}

/// A variable that authors expect to hold the event, and that is never set.
pub(crate) fn unset_variable(code: &str) -> Option<&'static str> {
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
pub(crate) fn command(hook: &Hook, body: &CommandHook, places: &Places, env: &Environment) -> Vec<Problem> {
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
    let mut seen = std::collections::HashSet::new();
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
                self.problems.push(warning(format!("{path} is a hard-coded home path, which others do not have; use `$CLAUDE_PROJECT_DIR` or `$HOME`")));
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
        matches!(
            self.hook.source.scope,
            crate::Scope::Project | crate::Scope::Plugin | crate::Scope::Settings
        )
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
        let file = policy::open_named_by(&self.hook.source, path, self.places).ok()?;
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
