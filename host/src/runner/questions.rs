//! How a command hook asks the user: one JSON line each way on descriptor 3.

use std::convert::Infallible;
use std::io;
use std::os::fd::OwnedFd;

use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

use super::Job;

/// For all of a call's questions together.
const MAX_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
struct Line {
    message: String,
    #[serde(default)]
    options: Vec<String>,
}

/// The host's end and the hook's.
pub(super) fn channel() -> io::Result<(UnixStream, OwnedFd)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((UnixStream::from_std(ours)?, theirs.into()))
}

/// Answers questions for as long as it is polled.
pub(super) async fn serve(job: &Job, channel: Option<UnixStream>) -> Infallible {
    if let Some(mut channel) = channel {
        let (reader, mut writer) = channel.split();
        let mut lines = BufReader::new(reader.take(MAX_BYTES)).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            let reply = match serde_json::from_str::<Line>(&line) {
                Ok(question) => {
                    serde_json::json!({"answer": job.ask(&question.message, &question.options).await})
                }
                Err(error) => serde_json::json!({"answer": null, "error": error.to_string()}),
            };
            if writer.write_all(format!("{reply}\n").as_bytes()).await.is_err() {
                break;
            }
        }
    }
    std::future::pending().await
}
