//! Reading what [`decide`] needs to know of a hook's code, and making the hook ready to run as ruled.

use std::sync::Arc;

use hookcell_core::config::{Body, WasmHook};
use hookcell_core::run::{End, Run};
use hookcell_core::trust::{Code, Ruling, Skip, advice, decide};

use crate::runner::{self, Job, Ready};

pub(crate) struct Authorized {
    pub ruling: Arc<Ruling>,
    /// Or the run that it has come to without starting.
    pub ready: Result<Ready, Box<Run>>,
}

pub(crate) async fn authorize(job: &Job) -> Authorized {
    if let Some((ruling, ready)) = job.entry.kept.get() {
        return Authorized { ruling: ruling.clone(), ready: Ok(ready.clone()) };
    }
    let (hook, at_best) = (job.hook(), job.at_best());
    let authorized = match (&**at_best, &hook.handler.body) {
        (Ruling::Contained(..), Body::Wasm(wasm)) => Box::pin(component(job, wasm)).await,
        (Ruling::Contained(..) | Ruling::Native(_), _) if job.policy.must_read(hook) => {
            // Native code is read when it starts, so it is compared with its approval every time.
            // So is a script's, whose files depend on the working directory.
            return Box::pin(by_its_code(job)).await;
        }
        _ => prepare(job, at_best.clone()).await,
    };
    if let Some(ready) = authorized.ready.as_ref().ok().filter(|ready| ready.serves_every_call()) {
        job.entry.kept.get_or_init(|| (authorized.ruling.clone(), ready.clone()));
    }
    authorized
}

async fn by_its_code(job: &Job) -> Authorized {
    let read = |job: &Job| {
        job.policy.read_code(
            job.hook(),
            &job.real_cwd(),
            &job.services.places,
            job.ration.deadline().into_std(),
        )
    };
    match job.aside(read).await {
        Ok(code) => prepare(job, Arc::new(decide(&job.policy.facts(job.hook(), &code)))).await,
        Err(run) => Authorized { ruling: job.at_best().clone(), ready: Err(run) },
    }
}

/// A component is hashed, judged and compiled from the same bytes.
async fn component(job: &Job, wasm: &WasmHook) -> Authorized {
    let places = job.services.places.supplier();
    let path = job.hook().component_path(&wasm.component, &places.project);
    let bytes = job.ration.if_under_ceiling(job.at_best(), runner::wasm::read(job, wasm, &path)).await;
    let code = Code::of_component(&path, bytes.as_ref().ok().map(|bytes| bytes.sha256()), places);
    let ruling = Arc::new(decide(&job.policy.facts(job.hook(), &code)));
    let ready = match (bytes, ruling.grant()) {
        (Ok(bytes), Some(grant)) => {
            let load = runner::wasm::load(job, wasm, &path, &bytes, grant);
            job.ration.if_under_ceiling(&ruling, load).await.map(Ready::Contained)
        }
        (Err(run), _) => Err(run),
        (Ok(_), None) => return prepare(job, ruling).await,
    };
    Authorized { ruling, ready }
}

async fn prepare(job: &Job, ruling: Arc<Ruling>) -> Authorized {
    let hook = job.hook();
    let ready = match (&*ruling, &hook.handler.body) {
        (Ruling::Native(authority), _) => {
            runner::obstacle(job).map_or(Ok(Ready::Native(*authority)), |end| Err(end.into()))
        }
        (Ruling::Contained(grant, _), Body::Command(command)) => {
            let load = Box::pin(runner::script::load(job, command, grant));
            job.ration.if_under_ceiling(&ruling, load).await.map(Ready::Contained)
        }
        // The agent, too, takes this for a failure.
        (Ruling::Skip(skip @ Skip::UnlistedUrl, _), _) => {
            Err(End::Failed(advice::skipped(hook, skip)).into())
        }
        (Ruling::Skip(skip, _), _) => Err(End::Skipped(advice::skipped(hook, skip)).into()),
        (Ruling::Contained(..) | Ruling::LeftToAgent, _) => {
            Err(End::Skipped("it is not this host's to run".into()).into())
        }
    };
    Authorized { ruling, ready }
}
