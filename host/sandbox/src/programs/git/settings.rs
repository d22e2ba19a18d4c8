//! git's configuration files, without credentials and without what starts a program.
//!
//! A file is written anew from the settings that were understood, so nothing slips through as a comment or a mistake.

use hookcell_core::text::wildcard;

/// What may be a credential, or leads to one.
const WITHHELD: &[&str] = &[
    "credential.*",
    "http.*",
    "url.*",
    "sendemail.*",
    "imap.*",
    "core.askpass",
    "core.gitproxy",
    "remote.*.proxy",
];
const WITHHELD_NAMES: &[&str] =
    &["*token*", "*pass*", "*secret*", "*key*", "*auth", "*header*", "*cookie*", "*credential*"];

/// All that is shown of the user's own settings: those that change what git prints.
const OF_THE_USERS: &[&str] = &[
    "blame.*",
    "branch.sort",
    "core.abbrev",
    "core.attributesfile",
    "core.autocrlf",
    "core.eol",
    "core.excludesfile",
    "core.filemode",
    "core.hookspath",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.quotepath",
    "core.whitespace",
    "diff.*",
    "format.pretty",
    "grep.*",
    "i18n.*",
    "init.defaultbranch",
    "log.*",
    "pretty.*",
    "safe.directory",
    "status.*",
    "tag.sort",
    "user.email",
    "user.name",
];

/// Each key repeats its header, so both are bounded.
const MAX_HEADER_BYTES: usize = 512;
const MAX_SETTINGS: usize = 20_000;

/// Whose file it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Repository,
    User,
}

#[derive(Debug, PartialEq)]
pub struct Setting {
    /// As git lists it: `section.subsection.name`.
    pub key: String,
    /// `None` for a name that stands alone.
    pub value: Option<String>,
}

/// The text of a file that has only the settings which may be shown.
pub fn cleaned(text: &str, owner: Owner) -> String {
    let quoted = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let mut clean = String::new();
    for Setting { key, value } in parse(text) {
        // Outside a section, it means nothing to git.
        let Some((group, name)) = key.rsplit_once('.').filter(|_| !key.starts_with('.')) else { continue };
        let is_in = |patterns: &[&str], text| patterns.iter().any(|pattern| wildcard(pattern, text));
        let is_plain_alias = group == "alias" && value.as_ref().is_some_and(|value| !value.starts_with('!'));
        if is_in(WITHHELD, &key)
            || is_in(WITHHELD_NAMES, name)
            || (super::harmless_value(&key).is_some() && !is_plain_alias)
            || (owner == Owner::User && !is_in(OF_THE_USERS, &key))
        {
            continue;
        }
        clean += &match group.split_once('.') {
            Some((section, subsection)) => format!("[{section} \"{}\"]", quoted(&without_login(subsection))),
            None => format!("[{group}]"),
        };
        let value = value.map(|value| format!(" = \"{}\"", quoted(&without_login(&value))));
        clean += &format!("\n\t{name}{}\n", value.unwrap_or_default());
    }
    clean
}

/// Takes the user, the password and the query out of a URL. An SSH user is no secret.
fn without_login(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("://") else { return text.to_owned() };
    let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
    let user = if scheme.ends_with("ssh") && !login.is_empty() && !login.contains(':') {
        format!("{login}@")
    } else {
        String::new()
    };
    format!("{scheme}://{user}{}", place.split(['?', '#']).next().unwrap_or_default())
}

/// The settings up to the first mistake, or limit.
pub fn parse(text: &str) -> Vec<Setting> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let (mut rest, mut group, mut settings) = (text.as_str(), String::new(), Vec::new());
    let mut step = || {
        rest = rest.trim_start();
        if rest.starts_with(['#', ';']) {
            rest = rest.split_once('\n')?.1;
        } else if let Some(header) = rest.strip_prefix('[') {
            let section;
            (section, rest) = word(header)?;
            group = section.to_ascii_lowercase();
            if let Some(quoted) = rest.trim_start_matches([' ', '\t']).strip_prefix('"') {
                let subsection;
                (subsection, rest) = until_quote(quoted)?;
                group = format!("{group}.{subsection}");
            }
            rest = rest.strip_prefix(']').filter(|_| group.len() <= MAX_HEADER_BYTES)?;
        } else {
            let is_name = |name: &str| name.starts_with(char::is_alphabetic) && !name.contains('.');
            let (name, after) = word(rest).filter(|(name, _)| is_name(name))?;
            let value;
            (value, rest) = match after.trim_start_matches([' ', '\t']) {
                after if let Some(text) = after.strip_prefix('=') => {
                    value_of(text).map(|(value, rest)| (Some(value), rest))?
                }
                after if after.is_empty() || after.starts_with(['\n', '#', ';']) => (None, after),
                _ => return None,
            };
            settings.push(Setting { key: format!("{group}.{}", name.to_ascii_lowercase()), value });
        }
        (settings.len() < MAX_SETTINGS).then_some(())
    };
    while step().is_some() {}
    settings
}

fn word(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.').unwrap_or(text.len());
    (end > 0).then(|| text.split_at(end))
}

fn until_quote(text: &str) -> Option<(String, &str)> {
    let (mut chars, mut inside) = (text.chars(), String::new());
    loop {
        match chars.next()? {
            '"' => return Some((inside, chars.as_str())),
            '\n' => return None,
            '\\' => inside.push(chars.next().filter(|next| *next != '\n')?),
            other => inside.push(other),
        }
    }
}

fn value_of(text: &str) -> Option<(String, &str)> {
    let (mut chars, mut value, mut in_quotes) =
        (text.trim_start_matches([' ', '\t', '\r']).chars(), String::new(), false);
    // Its length without the spaces that only trail it.
    let mut length = 0;
    loop {
        let rest = chars.as_str();
        match (chars.next(), in_quotes) {
            (None | Some('\n'), true) => return None,
            (None | Some('\n' | '#' | ';'), false) => return Some((value[..length].to_owned(), rest)),
            (Some(space @ (' ' | '\t' | '\r')), false) => {
                value.push(space);
                continue;
            }
            (Some('"'), _) => in_quotes = !in_quotes,
            (Some('\\'), _) => value.extend(match chars.next()? {
                '\n' => None,
                'n' => Some('\n'),
                't' => Some('\t'),
                'b' => Some('\u{8}'),
                other => Some(other),
            }),
            (Some(other), _) => value.push(other),
        }
        length = value.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str, owner: Owner) -> Vec<String> {
        let line =
            |Setting { key, value }| [Some(key), value].into_iter().flatten().collect::<Vec<_>>().join("=");
        parse(&cleaned(text, owner)).into_iter().map(line).collect()
    }

    #[test]
    fn settings_keep_their_meaning() {
        let text = "\u{feff}[Core]\r\n\tBare = false ; no\r\n\tflag\r\n[branch \"a\\\"B.c\"] x = \" a#\" b \\\n c \r \n";
        assert_eq!(
            shown(text, Owner::Repository),
            ["core.bare=false", "core.flag", "branch.a\"B.c.x= a# b  c"]
        );
    }

    #[test]
    fn nothing_is_written_that_git_would_refuse_or_read_otherwise() {
        for text in ["a = 1", "[a]\nb. = 1", "[a]\n1b = 1", "[a \"b\\\nc\"]\nd = 1"] {
            assert_eq!(cleaned(text, Owner::Repository), "", "{text}");
        }
    }

    #[test]
    fn a_file_cannot_grow_much_in_the_reading() {
        let file = |header| format!("[a \"{}\"]\n{}", "b".repeat(header), "c\n".repeat(100_000));
        assert_eq!([500, 600].map(|header| parse(&file(header)).len()), [MAX_SETTINGS, 0]);
    }

    #[test]
    fn credentials_and_programs_are_left_out() {
        let text = r#"
            # https://me:hunter2@a.test
            [remote "a"] url = https://hunter2@a.test/r.git?key=hunter2
            [remote "b"] url = ssh://git@b.test/r.git
            [lfs "https://me:hunter2@a.test/lfs"] access = basic
            [http] extraHeader = hunter2
            [url "https://hunter2@a.test"] insteadOf = a:
            [github] oauth-token = hunter2
            [filter "x"] clean = run
            [alias] a = !run
            b = status
            [broken hunter2
        "#;
        let left = [
            "remote.a.url=https://a.test/r.git",
            "remote.b.url=ssh://git@b.test/r.git",
            "lfs.https://a.test/lfs.access=basic",
            "alias.b=status",
        ];
        assert_eq!(shown(text, Owner::Repository), left);
        assert_eq!(shown("[user]\nname = A\nnote = hunter2", Owner::User), ["user.name=A"]);
    }
}
