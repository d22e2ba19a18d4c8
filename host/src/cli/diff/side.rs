//! What one folder has that starts programs, as the commit or the working tree has it.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookcell_core::config::{Findings, Hook};
use hookcell_core::grant::Pins;
use hookcell_core::places::Places;
use hookcell_core::repository::submodule_of;
use hookcell_core::trust::beyond_ceiling;
use hookcell_core::trust::code::Search;
use serde_json::json;

use super::change::{Item, Kind};
use crate::agents::extra::Extra;
use crate::{Host, Severity, agents};

/// Its paths are from the repository's top.
#[derive(Default)]
pub struct Side {
    pub items: Vec<Item>,
    /// The files of which each hook is among the items, as it was written.
    pub understood: Vec<PathBuf>,
    /// The scripts that hooks start, or the folders for hooks that those are in.
    pub own: Vec<PathBuf>,
}

struct Reader<'a> {
    places: &'a Places,
    known: &'a BTreeSet<PathBuf>,
    /// The copy of the commit.
    base: &'a Path,
}

impl Side {
    pub fn read(host: &Host, known: &BTreeSet<PathBuf>, base: &Path) -> Result<Self> {
        let (snapshot, mut side) = (host.snapshot(), Self::default());
        let (config, reader) =
            (&snapshot.policy().config, Reader { places: host.places().supplier(), known, base });
        let errors =
            Vec::from_iter(config.diagnostics.iter().filter(|found| found.severity == Severity::Error));
        for file in config.hooks.chunk_by(|a, b| a.source.path == b.source.path) {
            let source = &file[0].source;
            let Some(name) = reader.compared(&source.path) else { continue };
            let findings = Findings::new(source);
            for hook in file {
                side.items.push(Item { line: findings.line_of(&hook.path), ..reader.hook(hook, &name) });
                side.own.extend(
                    Search::from_project(hook, reader.places)
                        .own()
                        .iter()
                        .filter_map(|path| reader.name(path)),
                );
            }
            if source.dialect.is_none() && errors.iter().all(|error| error.file != source.path) {
                side.understood.push(name);
            }
        }
        for agent in agents::ALL {
            side.items.extend(agent.holdings(host)?.extras.iter().filter_map(|extra| reader.extra(extra)));
        }
        side.items.extend(errors.into_iter().filter_map(|error| {
            let item = Item::new(Kind::Problem, &reader.name(&error.file)?, "", json!(error.message));
            Some(Item { line: error.line, summary: error.message.clone(), ..item })
        }));
        Ok(side)
    }
}

impl Reader<'_> {
    /// `None` for a path that git does not know of.
    fn name(&self, path: &Path) -> Option<PathBuf> {
        let path = path.strip_prefix(self.places.root()).ok()?.to_owned();
        let is_folder =
            || self.known.range(path.clone()..).next().is_some_and(|next| next.starts_with(&path));
        // It may be behind a link, or in a submodule.
        (path.ancestors().any(|part| self.known.contains(part)) || is_folder()).then_some(path)
    }

    /// A submodule's files are on one side alone, so it is compared as a whole.
    fn compared(&self, path: &Path) -> Option<PathBuf> {
        self.name(path).filter(|name| submodule_of(&self.base.join(name), self.base).is_none())
    }

    /// A script that may no longer be run has changed too.
    fn code(&self, pins: Pins) -> Pins {
        let root = self.places.root();
        let portable = |(path, pin): (String, String)| {
            let path = root.join(path);
            let may_run = path.metadata().is_ok_and(|found| found.permissions().mode() & 0o100 != 0);
            let pin = pin.replace(&*root.to_string_lossy(), "");
            Some((self.compared(&path)?.display().to_string(), format!("{pin} {may_run}")))
        };
        pins.into_iter().filter_map(portable).collect()
    }

    fn hook(&self, hook: &Hook, file: &Path) -> Item {
        let content =
            json!({"event": hook.event, "matcher": hook.matcher.pattern(), "hook": hook.definition});
        let on = Some(hook.matcher.pattern()).filter(|pattern| !pattern.is_empty());
        let on = on.map(|pattern| format!(" on {pattern}")).unwrap_or_default();
        Item {
            identity: hook.handler.summary(),
            summary: format!("{}{on}, {}: {}", hook.event, hook.handler.kind(), hook.handler.summary()),
            asks: beyond_ceiling(&hook.handler.request(), None),
            code: self.code(Search::from_project(hook, self.places).pin(&[]).pins),
            ..Item::new(Kind::Hook, file, &hook.id, content)
        }
    }

    fn extra(&self, extra: &Extra) -> Option<Item> {
        Some(Item {
            asks: vec![extra.effect().to_owned()],
            code: self.code(extra.code.pins.clone()),
            ..Item::new(
                Kind::Extra,
                &self.compared(&extra.file)?,
                &extra.id,
                extra.portable(&extra.content, "."),
            )
        })
    }
}
