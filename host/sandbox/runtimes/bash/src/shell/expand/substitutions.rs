//! `$(…)`, `<(…)` and `>(…)`.

use std::rc::Rc;

use crate::io::Stream;
use crate::shell::options::Flag;
use crate::shell::syntax::{Action, Bytes, Descriptor, Kind, List, Redirect};
use crate::shell::{Flow, Jump, Shell};
use crate::task::Task;

impl Shell {
    pub(super) async fn output_of(&mut self, list: &Rc<List>) -> Flow<Bytes> {
        let (source, sink) = Stream::pipe();
        let (mut shell, list) = (self.subshell(), list.clone());
        shell.descriptors.set(1, Some(sink));
        shell.loops = self.loops;
        shell
            .options
            .set(Flag::ErrExit, self.options.has(Flag::ErrExit) && self.options.has(Flag::InheritErrExit));
        let task = Task::spawn(async move { shell.substitute(&list).await });
        let mut output = source.read_all().await.map_err(|error| Jump::about("read error", &error))?;
        self.status = task.wait().await;
        self.substitution_status = Some(self.status);
        if output.contains(&0) {
            self.warn("warning: command substitution: ignored null byte in input").await;
            output.retain(|byte| *byte != 0);
        }
        output.truncate(output.iter().rposition(|byte| *byte != b'\n').map_or(0, |last| last + 1));
        Ok(output)
    }

    async fn substitute(mut self, list: &List) -> u8 {
        let flow = match only_input(list) {
            Some(redirect) => self.copy(redirect).await,
            None => self.list(list).await,
        };
        self.finish(flow).await
    }

    async fn copy(&mut self, redirect: &Redirect) -> Flow {
        self.redirect(redirect, &mut Vec::new()).await?;
        let read = async { self.descriptors.get(0)?.read_all().await };
        self.print(read.await.unwrap_or_default()).await
    }

    /// Starts `list`, and returns the path of a descriptor that leads to it until this command ends.
    pub(super) fn pipe_to(&mut self, list: &Rc<List>, is_written: bool) -> String {
        let (source, sink) = Stream::pipe();
        let (own, theirs) = if is_written { (sink, source) } else { (source, sink) };
        let (mut shell, list) = (self.subshell(), list.clone());
        shell.descriptors.set((!is_written).into(), Some(theirs));
        self.start_job(shell.id, false, async move { shell.substitute(&list).await });
        let number =
            (10..64).rev().chain(64..).find(|number| !self.descriptors.is_open(*number)).unwrap_or_default();
        self.descriptors.set(number, Some(own));
        self.substitutions.push(number);
        format!("/dev/fd/{number}")
    }
}

/// The redirection of `$(<file)`.
fn only_input(list: &List) -> Option<&Redirect> {
    let [chain] = &list[..] else { return None };
    let [(_, pipeline)] = &chain.pipelines[..] else { return None };
    let [command] = &pipeline.commands[..] else { return None };
    match (&command.kind, &command.redirects[..]) {
        (
            Kind::Simple { assignments, arguments },
            [redirect @ Redirect { descriptor: Descriptor::Number(0), action: Action::Open(..) }],
        ) if assignments.is_empty() && arguments.is_empty() => Some(redirect),
        _ => None,
    }
}
