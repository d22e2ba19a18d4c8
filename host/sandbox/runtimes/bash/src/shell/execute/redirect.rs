//! Redirections.

use bstr::ByteSlice;

use crate::io::{Access, Stream};
use crate::shell::options::Flag;
use crate::shell::syntax::{Action, Bytes, Descriptor, Redirect, Word};
use crate::shell::{Flow, Jump, Shell, as_string, lacking};

/// Descriptors, and what to put back there when the command ends.
pub type Undo = Vec<(u32, Option<Stream>)>;

impl Shell {
    pub(super) async fn redirect_all(&mut self, redirects: &[Redirect], undo: &mut Undo) -> Flow<()> {
        for redirect in redirects {
            Box::pin(self.redirect(redirect, undo)).await?;
        }
        Ok(())
    }

    /// bash has forked by now, so nothing that expanding them does reaches the shell.
    pub(super) async fn redirect_for_program(&mut self, redirects: &[Redirect], undo: &mut Undo) -> Flow<()> {
        let variables = self.variables.clone();
        let flow = self.redirect_all(redirects, undo).await;
        self.variables = variables;
        flow.map_err(|jump| match jump {
            Jump::Abandoned(message) | Jump::Fatal(message) => Jump::Failed(message),
            _ => jump,
        })
    }

    pub async fn redirect(
        &mut self,
        Redirect { descriptor, action }: &Redirect,
        undo: &mut Undo,
    ) -> Flow<()> {
        let mut descriptor = descriptor;
        let stream = match action {
            Action::Open(access, word) => {
                let name = self.target_of(word).await?;
                Some(self.open(&name, *access)?)
            }
            Action::Overwrite(word) => {
                let name = self.target_of(word).await?;
                Some(self.overwrite(&name)?)
            }
            Action::Document(text) => {
                Some(Stream::text(self.expand_document(text.get().unwrap_or(&Word::default())).await?))
            }
            Action::String(word) => {
                let mut text = self.expand(word).await?;
                text.push(b'\n');
                Some(Stream::text(text))
            }
            Action::Duplicate(word) => match &self.target_of(word).await?[..] {
                b"-" => None,
                [b'0'..=b'9', .., b'-'] => return Err(lacking("moving a descriptor")),
                name => Some(match (as_string(name)?.parse(), descriptor) {
                    (Ok(number), _) => {
                        self.descriptors.get(number).map_err(|error| Jump::about(number, &error))?
                    }
                    (Err(_), Descriptor::Number(1)) => {
                        descriptor = &Descriptor::Outputs;
                        self.overwrite(name)?
                    }
                    _ => return Err(ambiguous()),
                }),
            },
        };
        match descriptor {
            Descriptor::Number(number) => undo.push((*number, self.descriptors.set(*number, stream))),
            Descriptor::Outputs => {
                undo.extend([1, 2].map(|number| (number, self.descriptors.set(number, stream.clone()))))
            }
            Descriptor::Variable(name) if stream.is_none() => {
                let number = self.variables.plain(name).and_then(|number| number.to_str().ok()?.parse().ok());
                self.descriptors.set(number.ok_or_else(ambiguous)?, None);
            }
            Descriptor::Variable(name) => {
                let number = (10..).find(|number| !self.descriptors.is_open(*number)).unwrap_or_default();
                self.descriptors.set(number, stream);
                self.set(name, number.to_string())?;
            }
        }
        Ok(())
    }

    async fn target_of(&mut self, word: &Word) -> Flow<Bytes> {
        let mut names = Vec::new();
        self.expand_into(word, &mut names).await?;
        names.pop().filter(|_| names.is_empty()).ok_or_else(ambiguous)
    }

    fn overwrite(&self, name: &[u8]) -> Flow<Stream> {
        self.open(name, if self.options.has(Flag::NoClobber) { Access::Create } else { Access::Write })
    }

    fn open(&self, name: &[u8], access: Access) -> Flow<Stream> {
        let name = as_string(name)?;
        if name.starts_with("/dev/tcp/") || name.starts_with("/dev/udp/") {
            return Err(lacking("sockets"));
        }
        self.descriptors.open(&self.cwd, name, access).map_err(|error| Jump::about(name, &error))
    }
}

fn ambiguous() -> Jump {
    Jump::Failed("ambiguous redirect".into())
}
