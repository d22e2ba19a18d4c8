//! `hookcell new`: a working guard, with its own copy of the SDK and the contract.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Language;
use crate::cli::tools;

/// Links to the templates, the SDKs and the contract, by which Cargo packages them with this crate.
#[derive(rust_embed::Embed)]
#[folder = "kit"]
#[exclude = "*__pycache__*"]
#[exclude = "*node_modules/*"]
struct Kit;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell new my-guard --lang python
  cd my-guard && hookcell build && hookcell test && hookcell add my-guard.wasm")]
pub struct Args {
    /// The folder to make, whose name is the hook's
    name: PathBuf,

    /// The language to write it in
    #[arg(long, short, default_value = "rust")]
    lang: Language,
}

/// The files under `from`, as they are to stand under `to`.
fn files(from: &str, to: &str) -> Vec<(String, Vec<u8>)> {
    let file =
        |name: &str| Some((format!("{to}{}", name.strip_prefix(from)?), Kit::get(name)?.data.into_owned()));
    Kit::iter().filter_map(|name| file(&name)).collect()
}

pub fn run(Args { name: folder, lang }: Args) -> Result<u8> {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    ensure!(
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
        "{name:?} cannot name a hook; start with a letter, and use only ASCII letters, digits, `-` and `_`"
    );
    let is_free = !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_free, "{} already exists and is not an empty folder; choose another name", folder.display());

    let (sdk, ignored) = match lang {
        Language::Rust => (files("rust/", "sdk/"), "/target\n"),
        Language::Python => (files("python/", "hookcell_sdk/"), "/bindings\n__pycache__\n.mypy_cache\n"),
        Language::Js | Language::Ts => (files("javascript/", "sdk/"), "/build\n/node_modules\n"),
        Language::Go | Language::C => (Vec::new(), ""),
    };
    let contract = match lang {
        Language::Rust => files("wit/", "sdk/wit/"),
        Language::Python | Language::Js | Language::Ts => {
            [files("wit/", "wit/"), files("wasi.wit", "wit/wasi.wit")].concat()
        }
        Language::Go | Language::C => Vec::new(),
    };
    let write =
        |path: &str, bytes: &[u8]| tools::write_if_changed(&folder.join(path.trim_end_matches(".in")), bytes);
    sdk.iter().chain(&contract).try_for_each(|(path, bytes)| write(path, bytes))?;
    for (path, bytes) in [files("templates/shared/", ""), files(&format!("templates/{lang}/"), "")].concat() {
        let text = String::from_utf8(bytes).context("a template is not text")?;
        write(&path, text.replace("{{name}}", name).as_bytes())?;
    }
    write(".gitignore", format!("/{name}.wasm\n{ignored}").as_bytes())?;

    tools::step("Created", format_args!("the {lang} hook `{name}`"))?;
    tools::step("Next", format_args!("cd {} && hookcell build && hookcell test", quoted(&folder)))?;
    Ok(0)
}

fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}
