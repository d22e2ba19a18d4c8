//! A child as a coroutine: a future that is polled only while its parent resumes it.

use std::future::poll_fn;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt, MaybeDone, maybe_done};
use hookcell_core::grant::{Limit, Refusal};
use tokio::time::timeout;
use wasmtime::component::Resource;

use super::hookcell::runtime::system::{Command, Error, HostChild, Step};
use super::input::{Input, Want};
use super::output::{Pipe, Printed, Stream};
use super::start::{ABORTED, Way};
use crate::wasm::limiter::Room;
use crate::wasm::state::ComponentState;

pub struct Child {
    /// It gives the exit code.
    life: MaybeDone<BoxFuture<'static, u8>>,
    stdin: Input,
    pipe: Pipe,
    /// What the parent has been asked for, and has yet to give.
    asked: Option<Want>,
    /// The host holds the copy of its input, so that counts as memory of the call's.
    copy: Room,
}

impl Child {
    fn poll_step(&mut self, cx: &mut Context<'_>) -> Poll<Step> {
        if let Some(step) = self.waiting_step() {
            return Poll::Ready(step);
        }
        // Whether it has ended shows in the next step, after its last output.
        let _ = self.life.poll_unpin(cx);
        self.waiting_step().map_or(Poll::Pending, Poll::Ready)
    }

    fn waiting_step(&mut self) -> Option<Step> {
        if self.asked.is_none() {
            match (self.pipe.take(), &self.life) {
                (Some((Stream::Stdout, bytes)), _) => return Some(Step::Stdout(bytes)),
                (Some((Stream::Stderr, bytes)), _) => return Some(Step::Stderr(bytes)),
                (None, MaybeDone::Done(code)) => return Some(Step::Exited(*code)),
                (None, _) => self.asked = self.stdin.take_want(),
            }
        }
        self.asked.map(|want| match want {
            Want::AtMost(count) => Step::WantsInput(count as u32),
            Want::Copy => Step::WantsCopy,
        })
    }
}

impl HostChild for ComponentState {
    async fn start(&mut self, command: Command) -> wasmtime::Result<Result<Resource<Child>, Error>> {
        let (stdin, pipe) = (Input::fed(self.cell.grant.capabilities.jail), Pipe::default());
        let way = self.way(command);
        let (process, files) = (self.process(), self.files.clone());
        let (input, printed) = (stdin.clone(), Printed::Piped(pipe.clone()));
        let life = match way {
            Ok(Way::Inside(runtime, command)) => {
                process.start_sibling(runtime, command, input, printed, files).await
            }
            Ok(Way::Outside(command)) => process.family.start_outside(command, input, printed, files),
            Err(error) => Err(error),
        };
        let copy = self.process().family.memory.share();
        match life {
            Ok(life) => {
                let child = Child { life: maybe_done(life), stdin, pipe, asked: None, copy };
                Ok(Ok(self.table.push(child)?))
            }
            Err(error) => Ok(Err(error)),
        }
    }

    async fn resume(
        &mut self,
        child: Resource<Child>,
        input: Option<Vec<u8>>,
        wait_ms: Option<u32>,
    ) -> wasmtime::Result<Step> {
        let child = self.table.get_mut(&child)?;
        if let Some(bytes) = input {
            match child.asked.take() {
                Some(Want::Copy) if !child.copy.hold_only(bytes.len()) => {
                    self.refusals.add(Refusal::over(Limit::MemoryMb, self.cell.grant.limits));
                    child.life = MaybeDone::Done(ABORTED);
                }
                Some(Want::AtMost(count)) if bytes.len() > count => {
                    wasmtime::bail!("it gave a child more input than was asked for")
                }
                Some(want) => child.stdin.answer(want, bytes.into()),
                None => wasmtime::bail!("it gave a child input that was not asked for"),
            }
        }
        Ok(match wait_ms {
            None => poll_fn(|cx| child.poll_step(cx)).await,
            // A timer would round this up to a millisecond.
            Some(0) => match poll_fn(|cx| Poll::Ready(child.poll_step(cx))).await {
                Poll::Ready(step) => step,
                Poll::Pending => Step::Running,
            },
            Some(millis) => {
                let step = poll_fn(|cx| child.poll_step(cx));
                timeout(Duration::from_millis(millis.into()), step).await.unwrap_or(Step::Running)
            }
        })
    }

    fn drop(&mut self, child: Resource<Child>) -> wasmtime::Result<()> {
        Ok(self.table.delete(child).map(drop)?)
    }
}
