//! What a script will ask of the sandbox, as far as its text shows.
//!
//! This is advice for the user, and nothing is granted on its word alone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hookcell_core::bash::Script;
use hookcell_core::config::{Body, CommandHook, Hook, Shell};
use hookcell_core::grant::variables::is_withheld;
use hookcell_core::grant::{Capabilities, Effect, Origin, PathGlob};
use hookcell_core::places::{Environment, Places};
use hookcell_core::text;
use hookcell_core::trust::code::Search;
use hookcell_sandbox::interpreter::{Route, Runtime, is_installed_in_project, route};
use regex::Regex;

/// The git commands that change the repository or reach another, which the jail does not allow.
const GIT_WRITES: &[&str] = &[
    "add",
    "am",
    "apply",
    "checkout",
    "cherry-pick",
    "clean",
    "clone",
    "commit",
    "fetch",
    "merge",
    "mv",
    "pull",
    "push",
    "rebase",
    "reset",
    "restore",
    "revert",
    "rm",
    "switch",
];

/// Programs that exist to reach the desktop or the network, which the jail does not.
const REACH_OUT: &[&str] = &[
    "afplay",
    "aplay",
    "claude",
    "docker",
    "gh",
    "notify-send",
    "open",
    "osascript",
    "paplay",
    "pbcopy",
    "say",
    "ssh",
    "terminal-notifier",
    "tmux",
    "wget",
    "xdg-open",
];

/// Shell words that go on to run their operand.
const WRAPPERS: &[&str] = &["command", "exec", "nohup", "time", "timeout", "xargs"];

const EFFECTS: &[(&str, Effect)] = &[
    (r#"(permissionDecision|behavior|decision)\W{1,8}(allow|approve)\b"#, Effect::Allow),
    ("updatedInput", Effect::RewriteInput),
    ("updated(MCP)?ToolOutput", Effect::RewriteOutput),
    ("CLAUDE_ENV_FILE", Effect::EnvFile),
];

const MAX_LISTED: usize = 32;

#[derive(Debug)]
pub(crate) struct Needs {
    pub runtimes: BTreeSet<Runtime>,
    pub capabilities: Capabilities,
    /// The programs and modules that the jail would give it, as noun phrases.
    pub jailed: BTreeSet<String>,
    /// The origins that it names beside a request.
    pub origins: Vec<Origin>,
    /// The folders for logs that it names.
    pub logs: Vec<PathGlob>,
    /// What only a native run has, as noun phrases.
    pub native: BTreeSet<String>,
}

struct Reader<'a> {
    needs: Needs,
    /// The names of the hook's own files, folders and shell functions.
    own: BTreeSet<&'a str>,
}

macro_rules! regex {
    ($pattern:literal) => {{
        static REGEX: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("a valid pattern"));
        &*REGEX
    }};
}

impl Needs {
    /// `None` for a hook that is not a command.
    pub fn of_hook(hook: &Hook, places: &Places, env: &Environment) -> Option<Self> {
        let Body::Command(command) = &hook.handler.body else { return None };
        Some(Self::of(command, &Search::from_project(hook, places).texts(), env))
    }

    fn of(hook: &CommandHook, files: &[(PathBuf, String)], env: &Environment) -> Self {
        let texts = || files.iter().map(|(_, text)| text.as_str()).chain([hook.command.as_str()]);
        let functions = texts().flat_map(|text| {
            firsts(regex!(r"(?m)(?:function\s+([\w:.-]+)|([\w:.-]+)\s*\(\s*\))\s*[({\n]"), text)
        });
        let names = files
            .iter()
            .flat_map(|(path, _)| path.iter())
            .filter_map(|name| name.to_str()?.split('.').next());
        let needs = Self {
            runtimes: BTreeSet::new(),
            capabilities: Capabilities::default(),
            jailed: BTreeSet::new(),
            origins: Vec::new(),
            logs: Vec::new(),
            native: BTreeSet::new(),
        };
        let mut reader = Reader { needs, own: functions.chain(names).collect() };

        match (&hook.args, hook.shell) {
            (Some(args), _) => reader.command(&[std::slice::from_ref(&hook.command), args].concat(), 0),
            (None, Some(Shell::Powershell)) => reader.native("PowerShell".into()),
            (None, _) => reader.shell(&hook.command, 0),
        }
        for (path, text) in files {
            match language(path, text) {
                Ok(Runtime::Bash) => reader.code(Runtime::Bash, text, 0),
                Ok(runtime) => reader.code(runtime, &without_comments(text), 0),
                Err(what) => reader.jailed(what),
            }
        }
        texts().for_each(|text| reader.mentions(&without_comments(text), env));
        reader.needs
    }

    /// The capabilities that it needs and that are not `granted`, if there are any.
    pub fn beyond(&self, granted: &Capabilities) -> Option<Capabilities> {
        let mut lacking = self.capabilities.clone();
        lacking.env.retain(|name| !granted.env.contains(name));
        lacking.effects.retain(|effect| !granted.effects.contains(effect));
        lacking.transcript &= !granted.transcript;
        (lacking != Capabilities::default()).then_some(lacking)
    }
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if list.len() < MAX_LISTED && !list.contains(&item) {
        list.push(item);
    }
}

/// The first group that took part in each match.
fn firsts<'t>(regex: &'static Regex, text: &'t str) -> impl Iterator<Item = &'t str> {
    regex.captures_iter(text).filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()))
}

fn language(path: &Path, text: &str) -> Result<Runtime, String> {
    let shebang = text.trim_start_matches('\u{feff}').lines().next().and_then(|line| line.strip_prefix("#!"));
    let argv: Vec<_> =
        shebang.into_iter().flat_map(str::split_whitespace).chain(["x.py"]).map(String::from).collect();
    match (path.extension().and_then(|extension| extension.to_str()), route(&argv)) {
        (Some("py"), _) => Ok(Runtime::Python),
        (Some("js" | "mjs" | "cjs" | "ts" | "mts" | "cts"), _) => Ok(Runtime::JavaScript),
        (_, Route::Interpreter(runtime, _)) => Ok(runtime),
        (None | Some("sh" | "bash"), _) if shebang.is_none() && !text.contains('\0') => Ok(Runtime::Bash),
        _ => Err(format!(
            "the program {}",
            text::quoted(&path.file_name().unwrap_or_default().to_string_lossy())
        )),
    }
}

/// The text less its lines that are only comments.
fn without_comments(text: &str) -> String {
    let is_comment =
        |line: &&str| ["# ", "//", "/*", "* "].iter().any(|mark| line.trim_start().starts_with(mark));
    text.lines().filter(|line| !is_comment(line)).collect::<Vec<_>>().join("\n")
}

impl Reader<'_> {
    fn native(&mut self, what: String) {
        if self.needs.native.len() < MAX_LISTED {
            self.needs.native.insert(what);
        }
    }

    fn jailed(&mut self, what: String) {
        if self.needs.jailed.len() < MAX_LISTED {
            self.needs.jailed.insert(what);
        }
    }

    fn code(&mut self, runtime: Runtime, text: &str, depth: usize) {
        self.needs.runtimes.insert(runtime);
        let (imports, network) = match runtime {
            Runtime::Bash => return self.shell(text, depth),
            // An indented import is usually an optional one.
            Runtime::Python => (
                regex!(r"(?m)^(?:import (\w[\w., ]*)\r?$|from (\w+)[\w.]* import )"),
                regex!(r"\bsocket\.socket\("),
            ),
            Runtime::JavaScript => (
                regex!(
                    r#"(?m)(?:^\S.*\brequire\(|^import\s|^(?:import (?:[^t]|t[^y]).*|\} )from )["'](?:node:)?([\w@][\w@/.:-]*)["']"#
                ),
                regex!(r"\bnet\.(?:connect|createConnection)\("),
            ),
            _ => return,
        };
        let first_name = |item: &'_ str| {
            item.split(|c| c == ' ' || (c == '.' && runtime == Runtime::Python))
                .find(|word| !word.is_empty())
                .map(str::to_owned)
        };
        for name in firsts(imports, text).flat_map(|list| list.split(',')).filter_map(first_name) {
            let name = name.as_str();
            if !runtime.has(name) && !self.own.contains(name) {
                self.jailed(format!("the module {}", text::quoted(name)));
            }
        }
        if network.is_match(text) {
            self.native("sockets".into());
        }

        let call = regex!(
            r#"(?:subprocess\.\w+|os\.system|os\.popen|(?:[^.\w]exec|\bexecSync|\b(?:execFile|spawn)(?:Sync)?))\(\s*((?:[\[\s,]*f?(?:"[^"\n]*"|'[^'\n]*'|`[^`\n]*`))+)"#
        );
        for groups in call.captures_iter(text).take(256) {
            let words: Vec<_> =
                firsts(regex!(r#""([^"]*)"|'([^']*)'|`([^`]*)`"#), &groups[1]).map(String::from).collect();
            match &words[..] {
                [line] if !groups[1].starts_with('[') && line.contains(' ') => self.shell(line, depth + 1),
                _ => {
                    let literal = words.iter().take_while(|word| !word.contains('{')).count();
                    self.command(&words[..literal], depth + 1);
                }
            }
        }
    }

    fn shell(&mut self, text: &str, depth: usize) {
        for mut words in Script::parse(text).commands {
            while words.len() > 2 && words[0].text == "git" && matches!(&*words[1].text, "-C" | "--no-pager")
            {
                words.drain(1..if words[1].text == "-C" { 3 } else { 2 });
            }
            let literal: Vec<_> =
                words.iter().take_while(|word| !word.dynamic).map(|word| word.text.clone()).collect();
            let probes =
                literal.get(1).is_some_and(|flag| flag.eq_ignore_ascii_case("-v")) && literal[0] == "command";
            let is_wrapper = |word: &&String| {
                WRAPPERS.contains(&word.as_str())
                    || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
            };
            let start = literal.iter().take_while(is_wrapper).count();
            // A variable hides the script's name, but not which interpreter it is for.
            let open = literal.len() < words.len();
            let script = (open && matches!(literal.get(start).map(String::as_str), Some("uv" | "bun")))
                .then(|| words[literal.len()].text.clone());
            if !probes {
                self.command(&[&literal[start..], script.as_slice()].concat(), depth);
            }
        }
    }

    fn command(&mut self, argv: &[String], depth: usize) {
        match route(argv) {
            Route::Interpreter(runtime, argv) => {
                self.needs.runtimes.insert(runtime);
                if let [_, flag, code, ..] = &argv[..]
                    && matches!(flag.as_str(), "-c" | "-e" | "-lc")
                    && depth < 3
                {
                    self.code(runtime, code, depth + 1);
                }
            }
            Route::Utility(_) => drop(self.needs.runtimes.insert(Runtime::Bash)),
            Route::File(argv) if is_installed_in_project(&argv) => {
                self.jailed(format!("the program {}", text::quoted(&argv[0])))
            }
            Route::File(_) => {}
            Route::Native(argv) => match argv.split_first() {
                Some((git, [verb, ..])) if git == "git" && GIT_WRITES.contains(&verb.as_str()) => {
                    self.native(format!("the command {}", text::quoted(&format!("git {verb}"))))
                }
                Some((name, _))
                    if matches!(&**name, "git" | "curl" | "[[") || self.own.contains(name.as_str()) => {}
                Some((name, _)) if REACH_OUT.contains(&name.as_str()) => {
                    self.native(format!("the program {}", text::quoted(name)))
                }
                Some((name, _)) => self.jailed(format!("the program {}", text::quoted(name))),
                None => {}
            },
        }
    }

    fn mentions(&mut self, text: &str, env: &Environment) {
        let variables =
            regex!(r#"(?:\$\{?|\benv\.|\b(?:environ|getenv|env)(?:\.get)?[(\[]["'])([A-Z][A-Z0-9_]*)"#);
        for name in firsts(variables, text).filter(|name| is_withheld(name, env)) {
            add(&mut self.needs.capabilities.env, name.to_owned());
        }
        if regex!(r"\bcurl |\burlopen\(|\bfetch\(|\bhttps?\.(?:request|get)\(").is_match(text) {
            for origin in firsts(regex!(r#"(https?://[\w.-]+(?::\d+)?)[/"'\s]"#), text) {
                origin
                    .to_owned()
                    .try_into()
                    .into_iter()
                    .for_each(|origin| add(&mut self.needs.origins, origin));
            }
        }
        if regex!(r"\bmkdir|\bmakedirs").is_match(text) {
            for found in regex!(r#"(\.claude\W{1,8})?\blogs["'/;]"#).captures_iter(text) {
                let glob = if found.get(1).is_some() { ".claude/logs/**" } else { "logs/**" };
                glob.to_owned().try_into().into_iter().for_each(|glob| add(&mut self.needs.logs, glob));
            }
        }
        self.needs.capabilities.transcript |= text.contains("transcript_path");
        static PATTERNS: LazyLock<regex::RegexSet> = LazyLock::new(|| {
            regex::RegexSet::new(EFFECTS.iter().map(|(pattern, _)| pattern)).expect("valid patterns")
        });
        for index in PATTERNS.matches(text) {
            add(&mut self.needs.capabilities.effects, EFFECTS[index].1);
        }
    }
}
