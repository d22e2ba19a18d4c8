//! What a WebAssembly file says of itself, read without compiling it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use wasm_encoder::Section;
use wasmparser::{Parser, Payload};

use super::format::Format;
use hookcell_core::{digest, text};

const CONTRACT: &str = "hookcell:hook/handler@";

/// A description of a component or module. Its texts are safe to print.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// How hookcell would call it.
    pub kind: GuestKind,
    /// The contract that it was built for, such as `hookcell:hook@0.1.0` or `wasi:cli@0.2.0`.
    pub contract: String,
    /// The interfaces that it imports, or for a module the functions.
    pub imports: Vec<String>,
    /// In bytes.
    pub size: u64,
    /// As a hook's `sha256` field takes it.
    pub sha256: String,
}

/// The ways in which a guest gets its event and gives its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GuestKind {
    /// A component with a WIT event in and a WIT answer out.
    Typed,
    /// A component with JSON on stdin, and an exit code.
    Command,
    /// A WASI preview 1 module, likewise.
    Preview1,
}

/// Why some bytes are not a hook.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct InspectError(String);

impl Inspection {
    /// The size of the largest file that a hook may be.
    pub const MAX_BYTES: u64 = hookcell_core::MAX_CODE_BYTES;

    /// Describes a guest. Nothing in it is compiled or run.
    pub fn of(bytes: &[u8]) -> Result<Self, InspectError> {
        if bytes.len() as u64 > Self::MAX_BYTES {
            return Err(InspectError(format!(
                "it is larger than {} MiB; make it smaller",
                Self::MAX_BYTES >> 20
            )));
        }
        let format = Format::of(bytes).map_err(InspectError)?;
        let Outline { imports, exports, .. } = outline(bytes).map_err(|error| {
            InspectError(format!(
                "it is truncated or damaged ({}); build or copy it again",
                text::excerpt(error.message(), 200)
            ))
        })?;
        let version = |prefix| exports.iter().find_map(|name| name.strip_prefix(prefix));
        let (kind, contract) = match (format, version(CONTRACT), version("wasi:cli/run@")) {
            (Format::Component, Some(version), _) => (GuestKind::Typed, format!("hookcell:hook@{version}")),
            (Format::Component, _, Some(version)) => (GuestKind::Command, format!("wasi:cli@{version}")),
            (Format::Module, ..) if exports.contains("_start") => {
                (GuestKind::Preview1, "wasi_snapshot_preview1".to_owned())
            }
            _ => return Err(InspectError(
                "it is not a hook: it exports none of `hookcell:hook/handler`, `wasi:cli/run` and `_start`"
                    .into(),
            )),
        };
        let printable = |name: &str| text::spelled_out(text::prefix(name, 200));
        Ok(Self {
            kind,
            contract: printable(&contract),
            imports: imports.iter().map(|name| printable(name)).collect(),
            size: bytes.len() as u64,
            sha256: digest::sha256(bytes),
        })
    }
}

pub fn exports(bytes: &[u8]) -> BTreeSet<&str> {
    outline(bytes).unwrap_or_default().exports
}

/// The contents of the last custom section with this name.
pub fn custom_section<'a>(bytes: &'a [u8], name: &str) -> Option<&'a [u8]> {
    outline(bytes).ok()?.sections.remove(name)
}

pub fn append_custom_section(bytes: &mut Vec<u8>, name: &str, data: &[u8]) {
    // Components and modules encode one alike.
    wasm_encoder::CustomSection { name: name.into(), data: data.into() }.append_to(bytes);
}

/// What the outermost component or module has.
#[derive(Default)]
struct Outline<'a> {
    imports: BTreeSet<String>,
    exports: BTreeSet<&'a str>,
    sections: BTreeMap<&'a str, &'a [u8]>,
}

fn outline(bytes: &[u8]) -> wasmparser::Result<Outline<'_>> {
    let (Outline { mut imports, mut exports, mut sections }, mut depth) = (Outline::default(), 0);
    for payload in Parser::new(0).parse_all(bytes) {
        match payload? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            _ if depth > 1 => {}
            Payload::CustomSection(section) => drop(sections.insert(section.name(), section.data())),
            Payload::ComponentImportSection(section) => {
                for import in section {
                    imports.insert(import?.name.name.to_owned());
                }
            }
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    imports.insert(import.map(|import| format!("{}.{}", import.module, import.name))?);
                }
            }
            Payload::ComponentExportSection(section) => {
                for export in section {
                    exports.insert(export?.name.name);
                }
            }
            Payload::ExportSection(section) => {
                for export in section {
                    exports.insert(export?.name);
                }
            }
            _ => {}
        }
    }
    Ok(Outline { imports, exports, sections })
}
