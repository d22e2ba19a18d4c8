//! The one place that decides whether a hook runs, and with what. It reads nothing and changes nothing.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Approval, ApprovalError, Code, ceiling};
use crate::config::{Body, ByAgent, Hook, Switches};
use crate::grant::{Authority, Effect, Grant, Origin, Pins, Request};
use crate::organisation::Organisation;
use crate::protocol::EventKind;
use crate::text;

/// How long a contained hook runs if it does not say.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// All that a ruling goes by.
#[derive(Clone, Copy, Debug)]
pub struct Facts<'a> {
    /// Its entry, which is its request, and its source.
    pub hook: &'a Hook,
    pub switches: Switches,
    pub organisation: &'a Organisation,
    /// The `env` of a trusted project.
    pub variables: &'a BTreeMap<String, String>,
    pub by_agent: ByAgent,
    /// Whether it is an `http` hook whose URL a setting rules out.
    pub url_is_unlisted: bool,
    /// Whether the user has switched it off.
    pub is_disabled: bool,
    /// The approval that is or was for it.
    pub approval: Result<Option<&'a Approval>, &'a ApprovalError>,
    pub code: &'a Code,
}

/// What becomes of a hook. Every command prints or obeys this.
#[derive(Clone, Debug, PartialEq)]
#[expect(
    clippy::large_enum_variant,
    reason = "the large one is the usual one, and a box would cost each call"
)]
pub enum Ruling {
    Skip(Skip, Authority),
    /// The agent runs it itself, natively.
    LeftToAgent,
    /// It runs with all the user's rights.
    Native(Authority),
    /// It runs in the sandbox. Under the ceiling, the second part says why.
    Contained(Grant, Option<Unapproved>),
}

/// Why a hook does not run.
#[derive(Clone, Debug, PartialEq)]
pub enum Skip {
    /// This setting switches it off, or else the user has.
    Disabled(Option<&'static str>),
    /// Its event runs no hooks of its kind.
    WrongKind,
    /// `allowedHttpHookUrls` does not have its URL.
    UnlistedUrl,
    /// No word would let it run, for this reason.
    Forbidden(&'static str),
    /// It cannot be contained, and has nobody's word.
    Unapproved(Unapproved),
}

/// Why a hook that needs an approval has none that holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Unapproved {
    Never,
    /// It had one, may have had, or used to need none. The text says what happened.
    Lapsed(String),
}

pub fn decide(facts: &Facts<'_>) -> Ruling {
    let Facts { hook, switches, by_agent, code, .. } = *facts;
    let handler = &hook.handler;
    let source = match &hook.source {
        source if source.untrusted => Authority::Ceiling,
        source if source.is_managed() => Authority::Managed,
        _ => Authority::User,
    };

    if switches.duty.leaves(by_agent) {
        return Ruling::LeftToAgent;
    }
    // Callbacks are the agent's own code, which settings do not switch off.
    if let Some(setting) =
        switches.disabling(&hook.source).filter(|_| !matches!(handler.body, Body::Callback))
    {
        return Ruling::Skip(Skip::Disabled(Some(setting)), source);
    } else if facts.is_disabled {
        return Ruling::Skip(Skip::Disabled(None), source);
    }
    if EventKind::from_name(&hook.event).traits().runs < handler.kind().needs() {
        return Ruling::Skip(Skip::WrongKind, source);
    }

    let native = |authority| match &handler.body {
        _ if facts.url_is_unlisted => Ruling::Skip(Skip::UnlistedUrl, authority),
        Body::Http(http) if !may_reach(facts, &Origin::of(&http.url.0), authority) => {
            Ruling::Skip(Skip::Forbidden("your organisation's policy does not list its origin"), authority)
        }
        _ => Ruling::Native(authority),
    };

    // The user's word covers their own entry, but not code that a repository supplies to it.
    let needs_approval = hook.source.untrusted || (may_need_approval(hook, &switches) && code.from_project);
    if !needs_approval {
        if !handler.asks_for_sandbox() {
            return native(source);
        }
        let pins = (!switches.project_is_trusted).then(Pins::new);
        return Ruling::Contained(grant(facts, handler.request(), source, pins), None);
    }

    if let Some(why) = switches.no_native.filter(|_| !handler.is_containable()) {
        return Ruling::Skip(Skip::Forbidden(why), Authority::Ceiling);
    }
    match approval_that_holds(facts) {
        Ok(approval) if approval.is_native() && !handler.asks_for_sandbox() => native(Authority::Approval),
        Ok(approval) if handler.is_containable() && !approval.is_only_the_jail() => {
            Ruling::Contained(approved(facts, approval), None)
        }
        holds if handler.is_containable() => {
            let mut request = ceiling::lower(handler.request());
            request.capabilities.jail = holds.is_ok() || switches.auto_jail;
            let why = match (holds.err().unwrap_or(Unapproved::Never), switches.no_native) {
                (Unapproved::Never, Some(why)) if !hook.source.untrusted && !handler.asks_for_sandbox() => {
                    Unapproved::Lapsed(format!("it starts the repository's code, and {why}"))
                }
                (why, _) => why,
            };
            Ruling::Contained(grant(facts, request, Authority::Ceiling, None), Some(why))
        }
        holds => Ruling::Skip(Skip::Unapproved(holds.err().unwrap_or(Unapproved::Never)), Authority::Ceiling),
    }
}

/// Whether an approval, and so the hook's code, can bear on its ruling.
pub(super) fn may_need_approval(hook: &Hook, switches: &Switches) -> bool {
    let pins_its_code = matches!(&hook.handler.body, Body::Wasm(wasm) if wasm.sha256.is_some());
    // A native command of the user's would run the repository's code as well as the repository's own would.
    let keeps_code_contained = hook.handler.asks_for_sandbox()
        || (switches.no_native.is_some() && hook.handler.is_containable() && !hook.source.is_managed());
    hook.source.untrusted || (keeps_code_contained && !switches.project_is_trusted && !pins_its_code)
}

fn may_reach(facts: &Facts<'_>, origin: &Origin, authority: Authority) -> bool {
    authority == Authority::Managed || facts.organisation.allows_origin(origin.as_str())
}

fn approval_that_holds<'a>(facts: &Facts<'a>) -> Result<&'a Approval, Unapproved> {
    let approval = facts.approval.map_err(|error| Unapproved::Lapsed(error.to_string()))?;
    let approval = approval.ok_or(Unapproved::Never)?;
    if let Some(why) = facts.switches.no_native.filter(|_| approval.is_native()) {
        return Err(Unapproved::Lapsed(why.to_owned()));
    }
    let Some(change) = approval.changes(facts.hook, facts.code).into_iter().next() else {
        return Ok(approval);
    };
    Err(Unapproved::Lapsed(format!("it has changed since it was approved ({})", text::excerpt(&change, 300))))
}

fn approved(facts: &Facts<'_>, approval: &Approval) -> Grant {
    let asked = facts.hook.handler.request();
    let keeps_the_ceiling = approval.only_added && !asked.capabilities.read.is_empty();
    let mut request = approval.amend(asked);
    request.capabilities.jail |= facts.switches.auto_jail;
    // The first release approved git commands for the sandbox one by one, and ran them natively.
    let had_git = request
        .capabilities
        .exec
        .extract_if(.., |pattern| approval.sandbox.is_some() && pattern.is_git_read())
        .count()
        > 0;

    let mut grant = grant(facts, request, Authority::Approval, Some(approval.code.clone()));
    grant.git |= had_git;
    grant.reads_project |= keeps_the_ceiling;
    if approval.variables.is_none() {
        grant.variables.clear();
    }
    grant
}

fn grant(facts: &Facts<'_>, request: Request, authority: Authority, pins: Option<Pins>) -> Grant {
    let (hook, Request { mut capabilities, limits }) = (facts.hook, request);
    capabilities.net.retain(|origin| may_reach(facts, origin, authority));
    let is_on_repositorys_entry = authority == Authority::Approval
        || (authority == Authority::User && facts.switches.project_is_trusted);
    if facts.switches.no_native.is_some() && is_on_repositorys_entry {
        capabilities.exec.clear();
    }
    let by_agent = EventKind::from_name(&hook.event).traits().timeout;
    let timeout = match (hook.handler.timeout(), capabilities.jail) {
        (own, true) => own.unwrap_or(by_agent),
        (own, false) if authority == Authority::Ceiling => own.unwrap_or(by_agent).min(ceiling::TIMEOUT),
        (own, false) => own.unwrap_or(by_agent.min(DEFAULT_TIMEOUT)),
    };
    // The jail reads the project, and so does git. A hook that could send that on must have asked to read it.
    let reads_project = hook.handler.lists_nothing() || capabilities.jail;
    let asks_for_all = capabilities.read.iter().any(|glob| glob.as_str() == "**");
    let git = reads_project || asks_for_all || (hook.source.is_repositorys() && !capabilities.reaches_out());

    // The user's own file may hold tokens, which are not for code that a repository supplies.
    let mut variables = BTreeMap::new();
    if authority != Authority::Ceiling || hook.source.untrusted {
        let projects = facts.variables.iter().filter(|_| !hook.source.is_policy());
        variables
            .extend(hook.variables.iter().chain(projects).map(|(name, value)| (name.clone(), value.clone())));
    }
    Grant { authority, capabilities, reads_project, git, variables, limits, timeout, pins }
}

impl Ruling {
    pub fn authority(&self) -> Authority {
        match self {
            Self::Skip(_, authority) | Self::Native(authority) => *authority,
            Self::Contained(grant, _) => grant.authority,
            // Whatever it says, it does not say it here.
            Self::LeftToAgent => Authority::Ceiling,
        }
    }

    pub fn is_under_ceiling(&self) -> bool {
        self.authority() == Authority::Ceiling
    }

    pub fn grant(&self) -> Option<&Grant> {
        if let Self::Contained(grant, _) = self { Some(grant) } else { None }
    }

    /// Why it has no approval, if one would give it more.
    pub fn unapproved(&self) -> Option<&Unapproved> {
        match self {
            Self::Skip(Skip::Unapproved(why), _) | Self::Contained(_, Some(why)) => Some(why),
            _ => None,
        }
    }

    pub fn allows(&self, effect: Effect) -> bool {
        self.grant().map_or(!self.is_under_ceiling(), |grant| grant.capabilities.effects.contains(&effect))
    }
}

#[cfg(test)]
mod tests;
