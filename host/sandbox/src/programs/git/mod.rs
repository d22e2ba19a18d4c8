//! git with no approval. Any arguments will do: it is the jail that lets it only read, and start nothing but git.

pub(super) mod settings;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookcell_core::files;
use hookcell_core::grant::{Limit, Limits, Refusal, Refused};
use hookcell_core::repository::Repository;
use hookcell_core::text::{self, wildcard};

use super::keeper::{Keeper, Ward};
use super::{Errand, Programs, survey};
use crate::jail::{self, Outcome, Plan, Sentence};
use crate::process::Stop;
use crate::view::Filesystem;

/// The settings that start programs, each with a harmless value.
const OVERRIDES: &[(&str, &str)] = &[
    ("core.fsmonitor", "false"),
    ("core.hooksPath", "/dev/null"),
    ("core.alternateRefsCommand", "true"),
    ("credential.helper", ""),
    ("gpg.program", "false"),
    ("gpg.ssh.program", "false"),
    ("gpg.x509.program", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("safe.bareRepository", "explicit"),
    ("status.submoduleSummary", "false"),
    ("diff.submodule", "short"),
    ("submodule.recurse", "false"),
];

/// Those whose names the repository chooses.
const NAMED_OVERRIDES: &[(&str, &str)] = &[
    ("filter.*.required", "false"),
    ("filter.*", ""),
    ("diff.*.textconv", "cat"),
    ("diff.*.command", "false"),
    ("diff.external", "false"),
    ("merge.*.driver", "false"),
    ("gpg.*program", "false"),
    ("*.cmd", "false"),
    ("*command", "false"),
    ("alias.*", ""),
];

const VARIABLES: &[(&str, &str)] = &[
    ("LC_ALL", "C.UTF-8"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_PAGER", "cat"),
    ("GIT_EDITOR", "false"),
    ("GIT_SEQUENCE_EDITOR", "false"),
    ("GIT_ASKPASS", "false"),
    ("GIT_ALLOW_PROTOCOL", ""),
    ("GIT_OPTIONAL_LOCKS", "0"),
];

/// The fixed environment, with the overrides and these `more`.
pub(super) fn variables(more: &[(String, &str)]) -> Vec<(String, String)> {
    let settings = OVERRIDES.iter().copied().chain(more.iter().map(|(key, value)| (&**key, *value)));
    let mut variables = Vec::from_iter(VARIABLES.iter().map(|&(name, value)| (name.into(), value.into())));
    variables.push(("GIT_CONFIG_COUNT".into(), (OVERRIDES.len() + more.len()).to_string()));
    for (index, (key, value)) in settings.enumerate() {
        variables.push((format!("GIT_CONFIG_KEY_{index}"), key.into()));
        variables.push((format!("GIT_CONFIG_VALUE_{index}"), value.into()));
    }
    variables
}

/// For a setting that starts a program, a value that does not.
pub(super) fn harmless_value(key: &str) -> Option<&'static str> {
    NAMED_OVERRIDES.iter().find(|(pattern, _)| wildcard(pattern, key)).map(|(_, value)| *value)
}

pub(super) fn subcommand_index(args: &[String]) -> usize {
    let mut index = 0;
    while let Some(option) = args.get(index).filter(|arg| arg.starts_with('-') && *arg != "--version") {
        index +=
            1 + usize::from(matches!(&**option, "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace"));
    }
    index.min(args.len())
}

impl Programs {
    pub(super) async fn run_git(&self, errand: Errand, limits: Limits, files: Filesystem) -> Outcome {
        let Some(program) = self.find("git").map(crate::os::behind_shim) else {
            return Outcome::NotStarted(io::ErrorKind::NotFound.into());
        };
        let (repository, copies) = (Repository::of(&self.project), copies_of(&program));
        let mut plan = Plan { memory_bytes: limits.count(Limit::MemoryMb) as u64, ..Plan::default() };
        plan.runs.extend(copies.iter().cloned().chain(survey::libraries(&copies[0])));
        plan.reads.extend(survey::basics());
        if files.rules().within_ceiling(&self.project) {
            plan.lists.push(self.project.clone());
            plan.lists.extend(repository.iter().map(|repository| repository.common.clone()));
            // Objects are often hard links, which the keeper refuses. The rest it hands over one by one.
            plan.reads.extend(repository.iter().map(|repository| repository.common.join("objects")));
            if !jail::HAS_KEEPER {
                survey::without_keeper(&mut plan, &self.project, repository.as_ref(), &files.rules().names);
            }
        }

        let Errand { argv: asked, cwd, stdin, .. } = errand;
        let (mut argv, verb) = (asked.clone(), 1 + subcommand_index(&asked[1..]));
        let mut env = variables(&[]);
        // These start nothing, and would take the overrides for the repository's settings.
        if asked.get(verb).is_some_and(|verb| verb == "config" || verb == "rev-parse") {
            env.retain(|(name, _)| name != "GIT_CONFIG_COUNT");
        }
        let path = |folder: &Option<PathBuf>| folder.as_ref().map(|folder| folder.display().to_string());
        let own = [
            ("PATH", Some(self.clean_path())),
            ("HOME", path(&self.home).filter(|_| jail::HAS_KEEPER)),
            ("XDG_CONFIG_HOME", path(&self.config_home).filter(|_| jail::HAS_KEEPER)),
            ("TZ", self.time_zone.clone()),
        ];
        env.extend(own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));

        // The command is a shell script, which for this only calls the helper.
        if asked.get(verb).is_some_and(|verb| verb == "submodule")
            && asked.get(verb + 1).is_none_or(|action| action == "status")
        {
            argv.splice(verb..asked.len().min(verb + 2), ["submodule--helper", "status"].map(String::from));
        }
        let (plan, output_limit) = (Arc::new(plan), limits.count(Limit::OutputKb));
        let keeper = Keeper::new(self, Ward::Git(copies), &plan, repository, &files);
        let sentence =
            Sentence { plan, program, argv, env, unless_overlaid: Vec::new(), cwd, stdin, output_limit };
        let outcome = jail::run(&sentence, keeper.clone()).await;

        if let Outcome::Finished(finished) = &outcome {
            // Commands that only read try to freshen the index, and do not mind failing.
            let died = matches!(finished.stop, Stop::Exited(128..));
            let wanted_network =
                || died && String::from_utf8_lossy(&finished.stderr).contains("' not allowed");
            if keeper.take_unwritten().iter().any(|path| died || !path.ends_with("index.lock"))
                || wanted_network()
            {
                let command =
                    format!("git {}", text::excerpt(asked.get(verb).map_or("", String::as_str), 100));
                let refusal =
                    Refusal::of(Refused::Program(command)).which("does more than read this repository");
                files.refusals.add(super::unless_native(refusal, &asked));
            } else if !jail::HAS_KEEPER && was_kept_out(&String::from_utf8_lossy(&finished.stderr)) {
                files
                    .refusals
                    .add(Refusal::of(Refused::Program("git".into())).which("the jail kept from a file"));
            }
        }
        outcome
    }
}

/// Without a keeper, only git's own words tell that the jail refused it something.
fn was_kept_out(stderr: &str) -> bool {
    ["Operation not permitted", "xcrun: error", "xcode-select:"].iter().any(|words| stderr.contains(words))
}

/// The real path of the program, and of the copies that it starts for its own subcommands.
fn copies_of(git: &Path) -> Vec<PathBuf> {
    let git = files::real_path(git);
    let others = ["../lib/git-core/git", "../libexec/git-core/git"];
    let others = others.map(|other| files::real_path(&git.with_file_name(other)));
    [git].into_iter().chain(others).collect()
}
