//! `hookcell serve`: the whole engine, warm, for many projects and sessions.

mod approvals;
mod hosts;
#[cfg(feature = "net")]
mod http;
mod rpc;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

use self::hosts::Hosts;
use crate::Outcome;
use crate::cli::project::Project;

#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  echo '{"jsonrpc": "2.0", "id": 1, "method": "check"}' | hookcell serve
  HOOKCELL_TOKEN=$(openssl rand -hex 16) hookcell serve --http 7878"#)]
pub struct Args {
    #[command(flatten)]
    project: Project,

    /// Speak HTTP on this port or loopback address, instead of JSON-RPC on stdio [default: any free port]
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = "0", value_parser = loopback)]
    http: Option<SocketAddr>,

    /// Trust this project: its hooks get all they ask for, native code included
    #[arg(long, value_name = "DIR")]
    trust_project: Vec<PathBuf>,

    /// Let the client on stdio approve hooks, as `hookcell trust approve` does
    #[arg(long, conflicts_with = "http")]
    approvals: bool,

    /// Exit when the parent process, which has this id, has ended
    #[arg(long, value_name = "PID")]
    exit_with: Option<u32>,
}

fn loopback(text: &str) -> Result<SocketAddr> {
    let port = text
        .strip_prefix("localhost:")
        .unwrap_or(text)
        .parse()
        .map(|port| SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), port));
    let address =
        port.or_else(|_| text.parse()).context("expected a port, or an address such as 127.0.0.1:7878")?;
    ensure!(address.ip().is_loopback(), "only loopback is served; use 127.0.0.1");
    Ok(address)
}

pub fn run(args: Args) -> Result<u8> {
    ensure!(
        args.exit_with.is_none_or(|pid| pid == std::os::unix::process::parent_id()),
        "`--exit-with` does not name the parent process"
    );
    let hosts = Arc::new(Hosts::new(args.project, &args.trust_project, args.http.is_some())?);
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let serve = async {
            match args.http {
                #[cfg(feature = "net")]
                Some(address) => http::serve(hosts, address).await,
                #[cfg(not(feature = "net"))]
                Some(_) => anyhow::bail!("this hookcell was built without its `net` feature"),
                None => rpc::serve(hosts, args.approvals).await,
            }
        };
        let (mut terminate, mut interrupt) =
            (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let mut hangup =
            crate::cli::process::heeds_hangups().then(|| signal(SignalKind::hangup())).transpose()?;
        tokio::select! {
            served = serve => served,
            _ = terminate.recv() => Ok(()),
            _ = interrupt.recv() => Ok(()),
            Some(()) = async { hangup.as_mut()?.recv().await } => Ok(()),
            () = orphaned(args.exit_with) => Ok(()),
        }
    });
    // This drops the calls in flight, which ends their processes. A read of stdin cannot be ended.
    runtime.shutdown_timeout(Duration::from_millis(500));
    served.map(|()| 0)
}

/// The outcome as the JSON of one hook that has no exit code and no plain text, or a refusal that JSON cannot express.
fn as_hook(outcome: &Outcome) -> Result<String, String> {
    let output = outcome.to_hook_output();
    match outcome.worktree_path() {
        Some(path) => {
            Ok(json!({"hookSpecificOutput": {"hookEventName": "WorktreeCreate", "worktreePath": path}})
                .to_string())
        }
        None if output.stdout.starts_with('{') && outcome.compact_instructions().next().is_none() => {
            Ok(output.stdout)
        }
        None if output.exit_code != 0 => Err(output.stderr.trim_end().to_owned()),
        None => Ok("{}".to_owned()),
    }
}

async fn orphaned(parent: Option<u32>) {
    let Some(parent) = parent else { return std::future::pending().await };
    while std::os::unix::process::parent_id() == parent {
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}
