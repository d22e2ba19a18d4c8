//! Changes of our own to a crate that an interpreter is built on. They are made to a copy, at each build.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::cli::tools::{self, RUST_TARGET};

/// What to find, and what to put in its place.
type Edit = (String, String);

/// Copies the crate `name`, which the workspace in `sources` depends on, to `copy` with `edits` applied.
pub(super) fn apply(sources: &Path, name: &str, edits: &str, copy: &Path) -> Result<()> {
    let (original, mut edits) = (locate(sources, name)?, parse(edits)?);
    for entry in ignore::WalkBuilder::new(&original).standard_filters(false).build() {
        let entry = entry?;
        let file = entry.path().strip_prefix(&original)?;
        if entry.path().is_dir() {
            continue;
        }
        let bytes = match edits.remove(file) {
            Some(edits) => edited(fs::read_to_string(entry.path())?, &edits)
                .with_context(|| format!("{name}: {}", file.display()))?
                .into(),
            None => fs::read(entry.path())?,
        };
        tools::write_if_changed(&copy.join(file), &bytes)?;
    }
    edits.keys().next().map_or(Ok(()), |file| bail!("{name} has no {}", file.display()))
}

fn locate(sources: &Path, name: &str) -> Result<PathBuf> {
    let mut cargo = tools::cargo()?;
    cargo.args(["metadata", "--locked", "--format-version", "1", "--filter-platform", RUST_TARGET]);
    let output = cargo.current_dir(sources).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cargo cannot fetch {name}");
    let metadata: Value = serde_json::from_slice(&output.stdout)?;
    let package =
        metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == name);
    let manifest = package
        .and_then(|package| package["manifest_path"].as_str())
        .with_context(|| format!("cargo knows no {name}"))?;
    Ok(Path::new(manifest).with_file_name(""))
}

fn parse(text: &str) -> Result<HashMap<PathBuf, Vec<Edit>>> {
    let (mut files, mut file, mut last) = (HashMap::<_, Vec<Edit>>::new(), PathBuf::new(), "");
    for line in text.lines() {
        let (sign, rest) = line.split_at_checked(1).unwrap_or_default();
        match sign {
            "@" => file = rest.trim().into(),
            "-" | "+" => {
                let edits = files.entry(file.clone()).or_default();
                edits.extend((sign == "-" && last != "-").then(Edit::default));
                let (old, new) = edits.last_mut().context("an edit has no `-` line")?;
                (if sign == "-" { old } else { new }).extend([rest, "\n"]);
            }
            _ => {}
        }
        last = sign;
    }
    Ok(files)
}

fn edited(text: String, edits: &[Edit]) -> Result<String> {
    edits.iter().try_fold(text, |text, (old, new)| {
        ensure!(text.matches(old).count() == 1, "this is not there exactly once:\n{old}");
        Ok(text.replace(old, new))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_applies_only_to_text_that_is_there_once() {
        let edits =
            parse("# why\n@ a.rs\n-one\n-two\n+three\n\n-four\n").unwrap().remove(Path::new("a.rs")).unwrap();
        assert_eq!(edited("one\ntwo\nfour\nfive\n".into(), &edits).unwrap(), "three\nfive\n");
        assert!(edited("one\ntwo\nfour\nfour\n".into(), &edits).is_err());
        assert!(edited("four\n".into(), &edits).is_err());
    }
}
