//! Tells from a utility's arguments whether it will read standard input.

/// Whether `utility`, given `args`, reads standard input.
pub fn reads_stdin(utility: &str, args: &[String]) -> bool {
    let has = |names: &[&str]| args.iter().any(|arg| names.contains(&arg.as_str()));
    let mentions = |text: &str| args.iter().any(|arg| arg.contains(text));
    // The short options that take a value, and those of them that replace the script operand.
    let (valued, script) = match utility {
        // These leave their input to the command that they start.
        "env" | "find" | "nice" | "nohup" | "timeout" => return false,
        "envsubst" | "tee" | "tr" | "xargs" => return true,
        "dd" => return !mentions("if="),
        "cmp" | "comm" | "cp" | "diff" | "join" | "tar" => return has(&["-", "/dev/stdin"]),
        "jq" if args.iter().any(|arg| is_null_input(arg)) => {
            return mentions("input") && !has(&["--null-input"]);
        }
        "awk" | "gawk" if args.iter().any(|arg| is_begin_only(arg)) => return false,
        "egrep" | "fgrep" | "grep" | "rg" if has(&["-r", "-R", "--files"]) => return false,
        "awk" | "gawk" => ("Ffv", Some("f")),
        "egrep" | "fgrep" | "grep" | "rg" => ("ABCefgmt", Some("ef")),
        "jq" => ("fL", Some("f")),
        "sed" => ("efl", Some("ef")),
        "base32" | "base64" | "basenc" | "fmt" | "fold" => ("w", None),
        "cut" => ("bcdf", None),
        "head" | "hexdump" | "shuf" | "strings" | "tail" => ("cn", None),
        "iconv" => ("fot", None),
        "nl" => ("binsvw", None),
        "od" => ("AjNt", None),
        "column" | "tac" => ("os", None),
        "expand" | "unexpand" => ("t", None),
        "paste" => ("d", None),
        "shasum" => ("a", None),
        "sort" => ("kotST", None),
        "uniq" => ("fsw", None),
        "xxd" => ("cgls", None),
        "bc" | "cat" | "gunzip" | "gzip" | "numfmt" | "rev" | "tsort" | "wc" => ("", None),
        _ if utility.ends_with("sum") => ("", None),
        _ => return false,
    };
    let files = files(args, valued, script);
    !has(&["--help", "--version"])
        && (files.is_empty() || files.iter().any(|file| matches!(*file, "-" | "/dev/stdin" | "/dev/fd/0")))
}

fn files<'a>(args: &'a [String], valued: &str, script: Option<&str>) -> Vec<&'a str> {
    let mut operands = Vec::new();
    let mut wants_script = script.is_some();
    let mut args = args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        match arg {
            "--" => operands.extend(args.by_ref()),
            "--arg" | "--argjson" | "--rawfile" | "--slurpfile" => _ = args.nth(1),
            "--indent" => _ = args.next(),
            "--args" | "--jsonargs" => return Vec::new(),
            _ if arg.starts_with("--") => {}
            _ if arg.starts_with('-') && arg != "-" => {
                let Some((at, letter)) = arg.char_indices().find(|(_, c)| valued.contains(*c)) else {
                    continue;
                };
                wants_script &= !script.is_some_and(|options| options.contains(letter));
                if at + 1 == arg.len() {
                    args.next();
                }
            }
            _ => operands.push(arg),
        }
    }
    operands.into_iter().skip(wants_script.into()).collect()
}

fn is_null_input(arg: &str) -> bool {
    arg == "--null-input"
        || arg
            .strip_prefix('-')
            .is_some_and(|flags| flags.contains('n') && flags.chars().all(char::is_alphabetic))
}

/// Whether an awk program is one `BEGIN` block that reads nothing.
fn is_begin_only(program: &str) -> bool {
    let mut depth = 0;
    let block_end = program.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == '}' && depth == 0
    });
    program.trim_start().starts_with("BEGIN")
        && !program.contains("getline")
        && block_end.is_some_and(|end| program[end + 1..].trim().is_empty())
}
