//! curl's command line, as far as hooks use it.

use std::io::Read;
use std::path::Path;

/// Each option's letter, if it has one, and its long name. A name that ends in `=` takes a value.
#[rustfmt::skip]
const KNOWN: &[(char, &str)] = &[
    ('s', "silent"), ('S', "show-error"), ('f', "fail"), ('L', "location"), ('i', "include"), ('I', "head"),
    ('G', "get"), ('V', "version"), ('g', "globoff"), ('N', "no-buffer"), ('4', "ipv4"), ('q', "disable"),
    ('X', "request="), ('H', "header="), ('d', "data="), ('o', "output="), ('w', "write-out="), ('m', "max-time="),
    ('u', "user="), ('A', "user-agent="), ('e', "referer="),
    (' ', "data-ascii="), (' ', "data-binary="), (' ', "data-raw="), (' ', "data-urlencode="), (' ', "json="),
    (' ', "url="), (' ', "connect-timeout="), (' ', "retry="), (' ', "retry-delay="), (' ', "retry-max-time="),
    (' ', "noproxy="), (' ', "fail-with-body"), (' ', "compressed"), (' ', "no-progress-meter"), (' ', "http1.1"),
];

#[derive(Default)]
pub struct Options {
    pub urls: Vec<String>,
    pub headers: Vec<String>,
    pub data: Option<Vec<u8>>,
    /// The others, by their long names.
    given: Vec<(&'static str, String)>,
}

pub enum Error {
    Unknown(String),
    Unreadable(String),
}

impl Options {
    pub fn parse(args: &[String], cwd: &Path) -> Result<Self, Error> {
        let (mut options, mut rest) = (Self::default(), args.iter());
        while let Some(arg) = rest.next() {
            let unknown = || Error::Unknown(arg.clone());
            if let Some(long) = arg.strip_prefix("--") {
                let (_, name) =
                    KNOWN.iter().find(|(_, name)| name.trim_end_matches('=') == long).ok_or_else(unknown)?;
                let value = if name.ends_with('=') { rest.next().ok_or_else(unknown)? } else { "" };
                options.set(name, value, cwd)?;
            } else if let Some(letters) = arg.strip_prefix('-') {
                for (at, letter) in letters.char_indices() {
                    let (_, name) = KNOWN
                        .iter()
                        .find(|(known, _)| *known == letter && letter != ' ')
                        .ok_or_else(unknown)?;
                    match &letters[at + 1..] {
                        _ if !name.ends_with('=') => {
                            options.set(name, "", cwd)?;
                            continue;
                        }
                        "" => options.set(name, rest.next().ok_or_else(unknown)?, cwd)?,
                        attached => options.set(name, attached, cwd)?,
                    }
                    break;
                }
            } else {
                options.urls.push(arg.clone());
            }
        }
        Ok(options)
    }

    fn set(&mut self, name: &'static str, value: &str, cwd: &Path) -> Result<(), Error> {
        let read = |file: &str| match file {
            "-" => std::io::stdin()
                .lock()
                .bytes()
                .collect::<Result<_, _>>()
                .map_err(|_| Error::Unreadable(file.to_owned())),
            _ => std::fs::read(cwd.join(file)).map_err(|_| Error::Unreadable(file.to_owned())),
        };
        let name = name.trim_end_matches('=');
        self.given.push((name, value.to_owned()));
        let piece = match (name, value.strip_prefix('@')) {
            ("url", _) | ("header", None) => {
                (if name == "url" { &mut self.urls } else { &mut self.headers }).push(value.to_owned());
                return Ok(());
            }
            ("header" | "write-out", Some(_)) => return Err(Error::Unknown(format!("--{name} @FILE"))),
            ("data" | "data-ascii", Some(file)) => {
                read(file)?.into_iter().filter(|byte| !b"\r\n".contains(byte)).collect()
            }
            ("data-binary" | "json", Some(file)) => read(file)?,
            ("data" | "data-ascii" | "data-binary" | "data-raw" | "json", _) => value.into(),
            ("data-urlencode", _) => {
                let (key, content) = match (value.split_once('='), value.split_once('@')) {
                    (Some((key, text)), _) => (key, text.into()),
                    (None, Some((key, file))) => (key, read(file)?),
                    (None, None) => ("", value.into()),
                };
                format!("{key}{}{}", if key.is_empty() { "" } else { "=" }, form_encoded(&content)).into()
            }
            _ => return Ok(()),
        };
        self.data.iter_mut().filter(|_| name != "json").for_each(|data| data.push(b'&'));
        self.data.get_or_insert_default().extend(piece);
        Ok(())
    }

    /// The last value of an option.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.given.iter().rev().find(|(given, _)| *given == name).map(|(_, value)| &**value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }
}

fn form_encoded(bytes: &[u8]) -> String {
    let encoded = |byte: &u8| match byte {
        b' ' => "+".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"-._~".contains(byte) => char::from(*byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    bytes.iter().map(encoded).collect()
}
