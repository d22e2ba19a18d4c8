//! Looking at an agent's arguments. What follows `--` is a prompt, and no option.

use std::ffi::OsString;

use anyhow::{Result, bail};

pub struct Words(Vec<String>);

impl Words {
    pub fn of(words: &[OsString]) -> Self {
        Self::new(words.iter().map(|word| word.to_string_lossy().into_owned()))
    }

    pub fn new(words: impl IntoIterator<Item = String>) -> Self {
        Self(words.into_iter().take_while(|word| word != "--").collect())
    }

    /// Where more options can go.
    pub fn end(&self) -> usize {
        self.0.len()
    }

    /// Whether one of these options is there. A letter counts anywhere in a cluster, such as `-yp`.
    pub fn has(&self, options: &[&str]) -> bool {
        let is = |word: &String, option: &str| {
            let name = word.split('=').next().unwrap_or(word);
            match (option.strip_prefix("--"), name.strip_prefix('-')) {
                (None, Some(letters)) if letters.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
                    letters.contains(&option[1..])
                }
                _ => name == option,
            }
        };
        self.0.iter().any(|word| options.iter().any(|option| is(word, option)))
    }

    /// Each value of an option that has these names.
    pub fn values<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let value = |(at, word): (usize, &'a String)| {
            names.iter().find_map(|name| match word.strip_prefix(name)? {
                "" => self.0.get(at + 1).map(String::as_str),
                attached if name.starts_with("--") => attached.strip_prefix('='),
                attached => Some(attached.trim_start_matches('=')),
            })
        };
        self.0.iter().enumerate().filter_map(value)
    }

    /// The first word that is neither an option nor the value of one of those that are `valued`.
    pub fn subcommand(&self, valued: &[&str]) -> &str {
        let is_value = |at: usize| at > 0 && valued.contains(&&*self.0[at - 1]);
        let found = self.0.iter().enumerate().find(|(at, word)| !word.starts_with('-') && !is_value(*at));
        found.map_or("", |(_, word)| word)
    }

    /// Fails for an option under which hookcell could not keep the project's code from running.
    pub fn refuse(&self, options: &[&str]) -> Result<()> {
        match options.iter().find(|option| self.has(&[option])) {
            Some(option) => {
                bail!("with `{option}` the session would be out of hookcell's reach; leave it out")
            }
            None => Ok(()),
        }
    }
}
