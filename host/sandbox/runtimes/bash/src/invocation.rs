//! The `bash` command line.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bashkit::{ExecOptions, StreamData};

use crate::system::{self, Need};
use crate::{Command, code, repair, shell, stdin, variables};

/// Runs a whole shell process and returns its exit code.
pub async fn run(command: Command) -> u8 {
    variables::inherit(&command.env);
    let Some((shell, args)) = command.argv.split_first() else { return 1 };
    let script = match Options::parse(args).and_then(|options| options.script(shell, &command.cwd)) {
        Ok(script) => script,
        Err(Failure { message, code }) => {
            eprintln!("{shell}: {message}");
            return code;
        }
    };

    let misread = Arc::new(AtomicBool::new(false));
    let seen = misread.clone();
    let print = move |out: &StreamData, err: &StreamData| {
        seen.fetch_or(code::is_syntax_error(&err.text_lossy()), Ordering::Relaxed);
        // A reader that has gone away is no reason to change the script's decision.
        let _ = std::io::stdout().write_all(out.as_bytes()).and_then(|()| std::io::stdout().flush());
        let _ = std::io::stderr().write_all(err.as_bytes());
    };
    let options = ExecOptions::new().arg0(&script.name).positional(script.args).streaming(Box::new(print));
    let mut bash = shell::new(command.env, Path::new(&command.cwd), None);
    let result = bash.exec_with_options(&script.text, options).await;
    // The instance is about to be thrown away whole.
    std::mem::forget(bash);
    match result {
        // To a hook's caller, bash's code for a syntax error would mean "deny".
        Ok(result) if result.exit_code == 2 && misread.load(Ordering::Relaxed) => 1,
        Ok(result) => result.exit_code as u8,
        Err(error) => {
            eprintln!("{}: {error}", script.name);
            shell::report(&error);
            1
        }
    }
}

struct Script {
    /// `$0`.
    name: String,
    args: Vec<String>,
    text: String,
}

struct Failure {
    message: String,
    code: u8,
}

#[derive(Default)]
struct Options<'a> {
    /// `-c`.
    inline: bool,
    /// `-s`.
    from_stdin: bool,
    /// `-n`.
    check_only: bool,
    /// Commands that turn the other options on, all on one line so that line numbers hold.
    prelude: String,
    operands: &'a [String],
}

impl<'a> Options<'a> {
    fn parse(args: &'a [String]) -> Result<Self, Failure> {
        let mut options = Self::default();
        let mut rest = args.iter();
        while let Some(arg) = rest.as_slice().first().filter(|arg| arg.starts_with(['-', '+'])) {
            rest.next();
            let (sign, letters) = arg.split_at(1);
            match arg.as_str() {
                "-" | "--" => break,
                "--login" | "--noprofile" | "--norc" | "--noediting" | "--posix" => continue,
                _ => {}
            }
            for letter in letters.chars() {
                let mut name = || {
                    let is_name = |name: &&String| name.chars().all(|c| c.is_ascii_lowercase() || c == '_');
                    rest.next().filter(is_name).ok_or_else(|| unsupported(arg))
                };
                match letter {
                    'c' => options.inline = true,
                    's' => options.from_stdin = true,
                    'n' => options.check_only = true,
                    'i' | 'l' => {}
                    'o' => options.prelude += &format!("set {sign}o {}; ", name()?),
                    'O' if sign == "-" => options.prelude += &format!("shopt -s {}; ", name()?),
                    'O' => options.prelude += &format!("shopt -u {}; ", name()?),
                    _ if "abefhkmpuvxBCEHPT".contains(letter) => {
                        options.prelude += &format!("set {sign}{letter}; ");
                    }
                    _ => return Err(unsupported(arg)),
                }
            }
        }
        options.operands = rest.as_slice();
        Ok(options)
    }

    fn script(self, shell: &str, cwd: &str) -> Result<Script, Failure> {
        let (name, args, text) = match self.operands {
            [] if self.inline => {
                return Err(Failure { message: "-c: option requires an argument".into(), code: 1 });
            }
            [text] if self.inline => (shell, &[][..], code::inline(text.as_bytes())),
            [text, name, args @ ..] if self.inline => (&**name, args, code::inline(text.as_bytes())),
            [file, args @ ..] if !self.from_stdin => (&**file, args, load(file, cwd)?),
            args => (shell, args, code::inline(&stdin::take_all())),
        };
        let text = match self.check_only {
            true if code::any_unparsable() => {
                return Err(Failure { message: "syntax error".into(), code: 1 });
            }
            true => String::new(),
            false => [repair::PROLOGUE, &self.prelude, &text, repair::EPILOGUE].concat(),
        };
        Ok(Script { name: name.into(), args: args.to_vec(), text })
    }
}

fn load(file: &str, cwd: &str) -> Result<String, Failure> {
    let path = bashkit::normalize_path(&Path::new(cwd).join(file)).to_string_lossy().into_owned();
    code::load_main(&path).map_err(|error| match error {
        system::Error::NotFound => {
            system::lacks(&Need::Script(path));
            Failure { message: format!("{file}: No such file or directory"), code: 127 }
        }
        system::Error::Denied => Failure { message: format!("{file}: Permission denied"), code: 126 },
    })
}

fn unsupported(option: &str) -> Failure {
    system::lacks(&Need::Feature(format!("the shell option `{option}`")));
    Failure { message: format!("{option}: invalid option"), code: 1 }
}
