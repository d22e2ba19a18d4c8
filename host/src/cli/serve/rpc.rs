//! JSON-RPC 2.0 on stdio, one message a line.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::{Event, Host, Outcome, Progress, Terms};
use anyhow::Result;
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{Semaphore, mpsc};
use tokio_util::sync::CancellationToken;

use super::approvals;
use super::hosts::{self, Found, Hosts};
use crate::cli::trust::TermsArgs;

const MAX_LINE_BYTES: usize = Event::MAX_BYTES + (64 << 10);
/// With this many calls in flight, the next line waits.
const MAX_CALLS: u32 = 256;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const NO_SUCH_METHOD: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const REFUSED: i32 = -32001;
const CANCELLED: i32 = -32800;

#[derive(Deserialize)]
struct Request<'a> {
    jsonrpc: String,
    /// `None` for a notification. A null is an id like any other.
    #[serde(default, deserialize_with = "present")]
    id: Option<Value>,
    method: String,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// There is no field for trust, and an unknown one is refused.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Params<'a> {
    #[serde(borrow)]
    event: Option<&'a RawValue>,
    project: Option<PathBuf>,
    progress: Option<bool>,
    id: Value,
    terms: TermsArgs,
    tickets: Option<Vec<String>>,
}

struct Failure(i32, String);

impl<E: std::fmt::Display> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(INVALID_PARAMS, format!("{error:#}"))
    }
}

enum Work {
    Dispatch {
        host: Host,
        event: Event,
        progress: bool,
        as_hook: bool,
    },
    Check(Host),
    /// With tickets, it approves.
    Review {
        host: Host,
        terms: Terms,
        tickets: Option<Vec<String>>,
    },
    Done(Value),
}

/// Holding a clone keeps the writer going.
#[derive(Clone)]
struct Session {
    hosts: Arc<Hosts>,
    may_approve: bool,
    lines: mpsc::Sender<String>,
    /// By the text of the request's id.
    calls: Arc<Mutex<HashMap<String, CancellationToken>>>,
}

pub async fn serve(hosts: Arc<Hosts>, may_approve: bool) -> Result<()> {
    let (lines, outbox) = mpsc::channel(MAX_CALLS as usize);
    tokio::try_join!(Session { hosts, may_approve, lines, calls: Arc::default() }.read(), write(outbox))
        .map(drop)
}

async fn write(mut outbox: mpsc::Receiver<String>) -> Result<()> {
    let (mut stdout, mut lines) = (tokio::io::stdout(), Vec::new());
    while outbox.recv_many(&mut lines, 64).await > 0 {
        stdout.write_all(std::mem::take(&mut lines).concat().as_bytes()).await?;
        stdout.flush().await?;
    }
    Ok(())
}

/// `None` at the end. Of a line that is too long, only enough is kept to tell.
async fn next_line(input: &mut (impl AsyncBufRead + Unpin)) -> Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    input.take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line).await?;
    let mut rest = Vec::from_iter(line.last().copied());
    while line.len() > MAX_LINE_BYTES && rest.last().is_some_and(|byte| *byte != b'\n') {
        rest.clear();
        input.take(1 << 20).read_until(b'\n', &mut rest).await?;
    }
    Ok((!line.is_empty()).then_some(line))
}

impl Session {
    async fn read(self) -> Result<()> {
        let (mut stdin, turns) = (
            BufReader::with_capacity(64 << 10, tokio::io::stdin()),
            Arc::new(Semaphore::new(MAX_CALLS as usize)),
        );
        while let Some(line) = next_line(&mut stdin).await? {
            let (id, work) = match parse(&line) {
                Ok(None) => continue,
                Ok(Some(request)) => (request.id.clone(), self.accept(&request)),
                Err(failure) => (Some(Value::Null), Err(failure)),
            };
            match work {
                Ok(Work::Done(result)) => self.reply(id, Ok(result)).await,
                Err(failure) => self.reply(id, Err::<(), _>(failure)).await,
                Ok(work) => {
                    let (turn, session, cancelled) =
                        (turns.clone().acquire_owned().await?, self.clone(), CancellationToken::new());
                    self.calls().extend(id.as_ref().map(|id| (id.to_string(), cancelled.clone())));
                    tokio::spawn(async move {
                        let result = cancelled.run_until_cancelled(session.perform(work, &id)).await;
                        id.iter().for_each(|id| drop(session.calls().remove(&id.to_string())));
                        session
                            .reply(id, result.unwrap_or_else(|| Err(Failure(CANCELLED, "cancelled".into()))))
                            .await;
                        drop(turn);
                    });
                }
            }
        }
        let _finished = turns.acquire_many(MAX_CALLS).await?;
        for host in self.hosts.all() {
            host.background_idle().await;
            // Taking the channel over ends the task that passed its results on.
            drop(host.background_results());
        }
        Ok(())
    }

    fn accept(&self, request: &Request<'_>) -> Result<Work, Failure> {
        let params =
            || request.params.map_or(Ok(Params::default()), |params| serde_json::from_str(params.get()));
        if request.id.as_ref().is_some_and(|id| !id.is_null() && self.calls().contains_key(&id.to_string())) {
            return Err(Failure(INVALID_REQUEST, "a call with this id is still running".into()));
        }
        Ok(match request.method.as_str() {
            method @ ("dispatch" | "answer") => {
                let Params { event, project, progress, .. } = params()?;
                let event = Event::from_json(event.ok_or("`params` has no `event`")?.get())?;
                Work::Dispatch {
                    host: self.subscribed(self.hosts.find(project.as_deref(), Some(&event))?),
                    event,
                    progress: progress == Some(true),
                    as_hook: method == "answer",
                }
            }
            "approve" if !self.may_approve => {
                return Err(Failure(NO_SUCH_METHOD, "`approve` needs `hookcell serve --approvals`".into()));
            }
            method @ ("review" | "approve") => {
                let Params { project, terms, tickets, .. } = params()?;
                if tickets.is_some() != (method == "approve") {
                    return Err("`approve` takes `tickets`, and `review` gives them".into());
                }
                let host = self.subscribed(self.hosts.find(project.as_deref(), None)?);
                Work::Review { host, terms: terms.try_into()?, tickets }
            }
            "check" => Work::Check(self.subscribed(self.hosts.find(params()?.project.as_deref(), None)?)),
            "cancel" | "$/cancelRequest" => {
                let id = params()?.id.to_string();
                Work::Done(self.calls().get(&id).map(CancellationToken::cancel).is_some().into())
            }
            "health" => Work::Done(hosts::health()),
            _ => {
                return Err(Failure(
                    NO_SUCH_METHOD,
                    "the methods are dispatch, answer, cancel, check, review, approve and health".into(),
                ));
            }
        })
    }

    async fn perform(&self, work: Work, id: &Option<Value>) -> Result<Box<RawValue>, Failure> {
        Ok(match work {
            Work::Done(result) => to_raw_value(&result)?,
            Work::Check(host) => to_raw_value(&host.check().await)?,
            Work::Review { host, terms, tickets } => {
                let work = move || match tickets {
                    Some(tickets) => approvals::approve(&host, &terms, &tickets),
                    None => approvals::review(&host, &terms),
                };
                to_raw_value(&tokio::task::spawn_blocking(work).await??)?
            }
            Work::Dispatch { host, event, progress, as_hook } => {
                let mut outcome =
                    if progress { self.follow(host, event, id).await } else { host.dispatch(event).await };
                if !as_hook {
                    return Ok(to_raw_value(&outcome)?);
                }
                hookcell_core::outcome::speak_for_rules(&mut outcome);
                RawValue::from_string(super::as_hook(&outcome).map_err(|reason| Failure(REFUSED, reason))?)?
            }
        })
    }

    /// Dispatches, and tells the client of each step.
    async fn follow(&self, host: Host, event: Event, id: &Option<Value>) -> Outcome {
        let mut steps = host.dispatch_stream(event);
        while let Some(step) = steps.next().await {
            let params = match step {
                Progress::Done(outcome) => return outcome,
                Progress::Started { id: hook, status_message, .. } => {
                    json!({"id": id, "started": {"id": hook, "status_message": status_message}})
                }
                Progress::Finished(report) => json!({"id": id, "finished": report}),
            };
            self.notify("progress", params).await;
        }
        unreachable!("a dispatch ends with its outcome")
    }

    /// Passes on a newly loaded host's background results.
    fn subscribed(&self, Found { host, is_new }: Found) -> Host {
        if is_new {
            let (mut results, session, project) =
                (host.background_results(), self.clone(), host.project().display().to_string());
            tokio::spawn(async move {
                while let Some(result) = results.recv().await {
                    let mut params = json!(result);
                    params["project"] = project.as_str().into();
                    session.notify("background", params).await;
                }
            });
        }
        host
    }

    async fn reply(&self, id: Option<Value>, result: Result<impl Serialize, Failure>) {
        let Some(id) = id else { return };
        let body = match result.and_then(|result| Ok(serde_json::to_string(&result)?)) {
            Ok(result) => format!(r#""result":{result}"#),
            Err(Failure(code, message)) => {
                format!(r#""error":{}"#, json!({"code": code, "message": message}))
            }
        };
        self.send(format!(r#"{{"jsonrpc":"2.0","id":{id},{body}}}"#)).await;
    }

    async fn notify(&self, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string()).await;
    }

    async fn send(&self, message: String) {
        // If the writer has failed, that ends the program.
        let _ = self.lines.send(message + "\n").await;
    }

    fn calls(&self) -> std::sync::MutexGuard<'_, HashMap<String, CancellationToken>> {
        hookcell_core::lock(&self.calls)
    }
}

/// `None` for a blank line.
fn parse(line: &[u8]) -> Result<Option<Request<'_>>, Failure> {
    let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.len() > MAX_LINE_BYTES {
        return Err(Failure(INVALID_REQUEST, "the message is larger than 64 MiB".into()));
    } else if text.is_empty() {
        return Ok(None);
    }
    match serde_json::from_slice::<Request<'_>>(text) {
        Ok(request) if request.jsonrpc == "2.0" && text.starts_with(b"{") => Ok(Some(request)),
        Err(error) if !error.is_data() => Err(Failure(PARSE_ERROR, error.to_string())),
        _ => Err(Failure(
            INVALID_REQUEST,
            r#"expected one object a line, with "jsonrpc": "2.0" and a `method`"#.into(),
        )),
    }
}
