//! Printing, and the files and commands that a program opens.

use super::code::Redirection;
use super::input::{Records, file_name};
use super::lacks;
use super::machine::Machine;
use super::value::{Text, Value};
use super::variables::{OFS, ORS};
use crate::io::{Access, Stream, Writer, describe};
use crate::process::{BROKEN_PIPE, Stop};
use crate::task::Task;

/// Each has a task if it is a command.
pub enum Channel {
    Input(Records, Option<Task>),
    Output(Writer, Option<Task>),
}

impl Channel {
    async fn close(self) -> Result<u8, Stop> {
        let task = match self {
            Self::Input(records, task) => {
                drop(records);
                task
            }
            Self::Output(mut writer, task) => writer.flush().await.map(|()| task).or_else(unread)?,
        };
        Ok(if let Some(task) = task { task.wait().await } else { 0 })
    }
}

fn unread<T>(error: std::io::Error) -> Result<T, Stop> {
    if error.kind() == std::io::ErrorKind::BrokenPipe {
        lacks("a command that does not read all that it is given")
    } else {
        Err(error.into())
    }
}

impl Machine<'_> {
    pub fn channel(&mut self, name: &Text) -> Option<&mut Channel> {
        self.channels.iter_mut().rfind(|(known, _)| known == name).map(|(_, channel)| channel)
    }

    /// Starts a command, with one of its descriptors a pipe.
    pub fn start(&self, command: &[u8], pipe: Option<(u32, Stream)>) -> Result<Task, Stop> {
        let Ok(command) = String::from_utf8(command.into()) else {
            return lacks("a command that is not UTF-8");
        };
        let mut heritage = self.process.heritage.clone();
        if let Some((number, stream)) = pipe {
            heritage.descriptors.set(number, Some(stream));
        }
        Ok(Task::spawn(heritage.run(vec!["sh".into(), "-c".into(), command])))
    }

    pub async fn print(
        &mut self,
        count: usize,
        has_format: bool,
        to: Option<Redirection>,
    ) -> Result<(), Stop> {
        let name = to.map(|_| self.pop_text());
        let values = if count == 0 { vec![self.whole_record()] } else { self.pop_many(count) };
        let text = if has_format { self.format(&values)? } else { self.line(values) };
        match name.zip(to) {
            Some((name, to)) if to == Redirection::Command || !matches!(&name[..], b"/dev/stdout" | b"-") => {
                let is_eager = *name == b"/dev/stderr";
                let writer = self.sink(name, to).await?;
                writer.write(text).await.or_else(unread)?;
                if is_eager {
                    writer.flush().await?;
                }
            }
            _ => self.process.out.write(text).await?,
        }
        Ok(())
    }

    fn line(&self, values: Vec<Value>) -> Vec<u8> {
        let (mut line, last) = (Vec::new(), values.len() - 1);
        for (index, value) in values.into_iter().enumerate() {
            let (text, separator) =
                (value.into_text(&self.output_format), self.special(if index == last { ORS } else { OFS }));
            line.reserve(text.len() + separator.len());
            line.extend_from_slice(&text);
            line.extend_from_slice(&separator);
        }
        line
    }

    async fn sink(&mut self, name: Text, to: Redirection) -> Result<&mut Writer, Stop> {
        if self.channel(&name).is_none() {
            let (stream, task) = match to {
                Redirection::Command => {
                    self.flush_all().await?;
                    let (source, sink) = Stream::pipe();
                    (sink, Some(self.start(&name, Some((0, source)))?))
                }
                _ => (self.create(file_name(&name)?, to)?, None),
            };
            self.channels.push((name.clone(), Channel::Output(Writer::new(Some(stream)), task)));
        }
        match self.channel(&name) {
            Some(Channel::Output(writer, task)) if task.is_some() == (to == Redirection::Command) => {
                Ok(writer)
            }
            _ => lacks("one name for two redirections"),
        }
    }

    fn create(&self, name: &str, to: Redirection) -> Result<Stream, Stop> {
        let access = if to == Redirection::Append { Access::Append } else { Access::Write };
        let opened = self
            .process
            .heritage
            .descriptors
            .special(name)
            .unwrap_or_else(|| self.process.open(name, access));
        opened.map_err(|error| {
            Stop::Failed(format!("fatal: cannot redirect to `{name}': {}", describe(&error)))
        })
    }

    async fn flush_all(&mut self) -> Result<(), Stop> {
        self.process.out.flush().await?;
        for (_, channel) in self.channels.iter_mut().rev() {
            if let Channel::Output(writer, _) = channel {
                writer.flush().await.or_else(unread)?;
            }
        }
        Ok(())
    }

    pub async fn flush(&mut self, arguments: usize) -> Result<Value, Stop> {
        let name = if arguments == 0 { Text::default() } else { self.pop_text() };
        match self.channel(&name) {
            Some(Channel::Output(writer, _)) => writer.flush().await.or_else(unread)?,
            _ if name.is_empty() => self.flush_all().await?,
            _ if *name == b"/dev/stdout" => self.process.out.flush().await?,
            _ if *name == b"/dev/stderr" => {}
            _ => return Ok(Value::Number(-1.0)),
        }
        Ok(Value::Number(0.0))
    }

    pub async fn system(&mut self) -> Result<Value, Stop> {
        let command = self.pop_text();
        self.flush_all().await?;
        Ok(Value::Number(self.start(&command, None)?.wait().await.into()))
    }

    pub async fn close(&mut self) -> Result<Value, Stop> {
        let name = self.pop_text();
        let Some(index) = self.channels.iter().position(|(known, _)| *known == name) else {
            return Ok(Value::Number(-1.0));
        };
        self.process.out.flush().await?;
        // gawk gives 256 and the number of the signal.
        let code = self.channels.remove(index).1.close().await?;
        Ok(Value::Number(if code == BROKEN_PIPE { 269.0 } else { code.into() }))
    }

    /// What is still buffered for standard output comes after all that the commands print.
    pub async fn close_all(&mut self) -> Result<(), Stop> {
        while let Some((_, channel)) = self.channels.pop() {
            channel.close().await?;
        }
        Ok(())
    }
}
