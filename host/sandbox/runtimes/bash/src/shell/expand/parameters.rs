//! `$x` and `${…}`: finding the value, and adding it to a word.

use bstr::ByteSlice;

use super::Setting;
use super::fields::Fields;
use crate::locale;
use crate::shell::options::Flag;
use crate::shell::syntax::{self, Operation, Parameter, Reference, Word};
use crate::shell::variables::{Text, Value, is_ascii, text};
use crate::shell::{Flow, Jump, Shell, lacking};

pub(super) enum Found {
    Nothing,
    One(Text),
    /// With the `@` or `*` that asked for them.
    Many(Vec<Text>, u8),
}

impl Shell {
    /// It says whether this was a `"$@"` with no items.
    pub(super) async fn parameter(
        &mut self,
        parameter: &Parameter,
        is_quoted: bool,
        fields: &mut Fields,
    ) -> Flow<bool> {
        let found = match parameter {
            Parameter {
                reference: Reference { subscript: None, .. },
                is_indirect: false,
                operation: Operation::Value,
            } => {
                let found = self.find_variable(&parameter.reference)?;
                self.require(found, &parameter.reference)?
            }
            _ => Box::pin(self.operated(parameter, is_quoted, fields)).await?,
        };
        if let Found::Many(items, sign) = &found
            && items.len() > 1
            && !self.joins_by_rule(
                items,
                *sign,
                matches!(parameter.operation, Operation::Value),
                is_quoted,
                fields,
            )
        {
            return Err(lacking("a list in this place, with an empty item or a changed `IFS`").abandon());
        }
        Ok(self.add(found, is_quoted, fields))
    }

    /// Whether bash would join these items as its manual says. In the other cases it follows no rule.
    fn joins_by_rule(
        &self,
        items: &[Text],
        sign: u8,
        is_plain: bool,
        is_quoted: bool,
        fields: &Fields,
    ) -> bool {
        let is_split = fields.separators.is_some();
        match self.separators().first() {
            _ if fields.is_inner && items.iter().any(|item| item.is_empty()) => false,
            b" " => true,
            _ if fields.is_inner => is_plain && sign == b'@',
            b"\n" | b"\t" if is_split => true,
            _ => is_plain || is_quoted && (is_split || sign == b'*'),
        }
    }

    fn add(&self, found: Found, is_quoted: bool, fields: &mut Fields) -> bool {
        let (items, sign) = match found {
            Found::Many(items, sign) => (items, sign),
            Found::One(text) if !text.is_empty() => (vec![text], b'@'),
            _ => return false,
        };
        let is_joined = || match (is_quoted, &fields.separators) {
            (false, Some(separators)) => !separators.text.is_empty(),
            _ => sign == b'*',
        };
        let separators = (items.len() > 1 && is_joined()).then(|| self.separators());
        for (at, item) in items.iter().enumerate() {
            match &separators {
                _ if at == 0 => {}
                Some(separators) => fields.push(separators.first(), is_quoted),
                None => fields.part(),
            }
            fields.push(item, is_quoted);
        }
        items.is_empty() && sign == b'@'
    }

    fn find_variable(&self, reference: &Reference) -> Flow<Found> {
        let value = self.value(&reference.name)?;
        Ok(match reference.whole() {
            Some(sign) => Found::Many(value.items(), sign),
            None => value.get(None).cloned().map_or(Found::Nothing, Found::One),
        })
    }

    async fn find(&mut self, reference: &Reference) -> Flow<Found> {
        if reference.subscript.is_none() || reference.whole().is_some() {
            return self.find_variable(reference);
        }
        match self.place(reference).await {
            Ok(place) => Ok(self.get(&place)?.map_or(Found::Nothing, Found::One)),
            Err(Jump::Failed(message)) if self.options.has(Flag::ErrExit) => Err(Jump::Fatal(message)),
            Err(jump) => self.settle(Err(jump)).await.map(|_| Found::Nothing),
        }
    }

    /// With a bad subscript, whether bash goes on depends on what kind of variable it is.
    async fn find_to_measure(&mut self, reference: &Reference) -> Flow<Found> {
        if reference.subscript.is_none() {
            return self.find_variable(reference);
        }
        match self.place(reference).await {
            Ok(place) => Ok(self.get(&place)?.map_or(Found::Nothing, Found::One)),
            Err(Jump::Failed(_)) => Err(crate::shell::lacking("the length of an item that cannot exist")),
            Err(jump) => Err(jump),
        }
    }

    fn require(&self, found: Found, reference: &Reference) -> Flow<Found> {
        match found {
            Found::Nothing if self.options.has(Flag::NoUnset) => Err(Jump::unbound(&reference.name)),
            found => Ok(found),
        }
    }

    /// What `${!name}` leads to.
    async fn target(&mut self, reference: &Reference) -> Flow<Option<Reference>> {
        let message = match self.find(reference).await? {
            Found::One(name) => match syntax::reference(&name) {
                None => format!("{}: invalid variable name", name.as_bstr()),
                target => return Ok(target),
            },
            _ if syntax::as_name(reference.name.as_bytes()).is_none()
                || self.variables.get(&reference.name).is_some() =>
            {
                return Ok(None);
            }
            _ => format!("{}: invalid indirect expansion", reference.name),
        };
        Err(self.rejection(Jump::Failed(message)))
    }

    async fn operated(&mut self, parameter: &Parameter, is_quoted: bool, fields: &mut Fields) -> Flow<Found> {
        let Parameter { reference, is_indirect, operation } = parameter;
        let mut target = None;
        let found =
            match (self.variables.get(&reference.name).filter(|variable| variable.is_reference), is_indirect)
            {
                (Some(variable), true) => {
                    variable.value.get(None).cloned().map_or(Found::Nothing, Found::One)
                }
                (None, true) => match self.target(reference).await? {
                    Some(reference) => self.find(target.insert(reference)).await?,
                    None => Found::Nothing,
                },
                (_, false) => match self.survey(reference, operation).await? {
                    Some(found) => return Ok(found),
                    None => self.find(reference).await?,
                },
            };
        let reference = target.as_ref().unwrap_or(reference);
        if let Operation::Default { sign, counts_empty, word } = operation {
            let is_there = match &found {
                Found::Nothing => false,
                Found::One(text) => !(*counts_empty && text.is_empty()),
                Found::Many(items, sign) => {
                    let has_gaps =
                        items.len() > 1 && !(*sign == b'*' && is_quoted && self.separators().text.is_empty());
                    !(items.is_empty()
                        || *counts_empty && !has_gaps && items.iter().all(|item| item.is_empty()))
                }
            };
            return match (is_there, sign) {
                (false, b'+') if matches!(&found, Found::Many(items, _) if items.is_empty()) => Ok(found),
                (false, b'+') => Ok(Found::Nothing),
                (true, b'-' | b'=' | b'?') => Ok(found),
                _ => self.instead(reference, *sign, word, is_quoted, fields).await,
            };
        }
        let found = self.require(found, reference)?;
        self.apply(operation, reference, found).await
    }

    /// The result of an operation that needs no copy of the values.
    async fn survey(&mut self, reference: &Reference, operation: &Operation) -> Flow<Option<Found>> {
        Ok(Some(match (operation, reference.whole()) {
            (Operation::Names(sign), _) => {
                let visible =
                    self.variables.visible().into_iter().filter(|(_, variable)| {
                        !variable.is_hollow && !matches!(variable.value, Value::Unset)
                    });
                let names = visible.map(|(name, _)| name).filter(|name| name.starts_with(&reference.name));
                Found::Many(names.map(text).collect(), *sign)
            }
            (Operation::Keys, Some(sign)) => Found::Many(self.value(&reference.name)?.keys(), sign),
            (Operation::Length, Some(_)) if reference.subscript.is_none() => {
                Found::One(text(self.arguments.len()))
            }
            (Operation::Length, Some(_)) => {
                let value = self.value(&reference.name)?;
                let is_hollow = self
                    .variables
                    .get(self.referent(&reference.name)?)
                    .is_some_and(|variable| variable.is_hollow);
                if (is_hollow || !value.is_array()) && self.options.has(Flag::NoUnset) {
                    return Err(self.rejection(Jump::Failed(format!("{}: unbound variable", reference.name))));
                }
                Found::One(text(value.len()))
            }
            (Operation::Length, None) => match self.find_to_measure(reference).await? {
                Found::One(value) if is_ascii(&value) => Found::One(text(value.len())),
                Found::One(value) => Found::One(text(locale::characters(&value, self.is_utf8()).count())),
                _ if reference.subscript.is_some() => Found::One(text(0)),
                found => self.require(found, reference).map(|_| Found::One(text(0)))?,
            },
            _ => return Ok(None),
        }))
    }

    /// Uses the word of `${x-word}` or its like.
    async fn instead(
        &mut self,
        reference: &Reference,
        sign: u8,
        word: &Word,
        is_quoted: bool,
        fields: &mut Fields,
    ) -> Flow<Found> {
        let setting = if is_quoted { Setting::Quoted } else { Setting::Operand };
        if matches!(sign, b'-' | b'+') {
            return self.parts(&word.parts, setting, fields).await.map(|_| Found::Nothing);
        }
        let value = self.field(word, setting).await?.text;
        let name = &reference.name;
        if sign == b'?' {
            let message =
                if word.parts.is_empty() { "parameter null or not set".into() } else { value.to_str_lossy() };
            return Err(Jump::Fatal(format!("{name}: {message}")));
        } else if syntax::as_name(name.as_bytes()).is_none() {
            return Err(self.rejection(Jump::Failed(format!("${name}: cannot assign in this way"))));
        }
        let place = self.place(reference).await?;
        self.assign(place.clone(), value, false).map_err(|jump| self.rejection(jump))?;
        Ok(self.get(&place)?.map_or(Found::Nothing, Found::One))
    }
}
