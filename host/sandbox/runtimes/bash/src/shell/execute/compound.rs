//! Compound commands.

use std::ops::ControlFlow;
use std::rc::Rc;

use crate::shell::options::Flag;
use crate::shell::syntax::{AfterArm, Arm, Kind, List, Word};
use crate::shell::{Flow, Function, Jump, Shell};
use crate::task;

/// How many rounds a loop makes before the other tasks have a turn, since it may be waiting for one.
const ROUNDS_IN_A_TURN: u32 = 256;

#[derive(Default)]
struct Loop {
    status: u8,
    rounds: u32,
}

impl Shell {
    pub(super) async fn compound(&mut self, kind: &Kind) -> Flow {
        match kind {
            Kind::Simple { .. } => unreachable!("it expands its words before its redirections"),
            Kind::Group(list) => self.list(list).await,
            Kind::Subshell(list) => Ok(Box::pin(self.subshell().run_alone(list)).await),
            Kind::If { branches, otherwise } => {
                for (condition, body) in branches {
                    if self.succeeds(condition).await? {
                        return self.list(body).await;
                    }
                }
                self.list(otherwise).await
            }
            Kind::Case { subject, arms } => self.case(subject, arms).await,
            Kind::Arithmetic(expression) => Ok((self.expand_number(expression).await? == 0).into()),
            Kind::Test(condition) => self.test(condition).await,
            Kind::Function { name, body } => {
                let source = self
                    .frames
                    .last()
                    .map_or_else(|| Rc::new("environment".into()), |frame| frame.source.clone());
                let is_exported = self.options.has(Flag::AllExport)
                    || self.functions.get(name).is_some_and(|old| old.is_exported);
                Rc::make_mut(&mut self.functions)
                    .insert(name.clone(), Function { body: body.clone(), source, is_exported });
                Ok(0)
            }
            Kind::While { .. } | Kind::For { .. } | Kind::Counted { .. } => {
                let mut state = Loop::default();
                self.loops += 1;
                let flow = Box::pin(self.repeat(kind, &mut state)).await;
                self.loops -= 1;
                flow.map(|()| state.status)
            }
        }
    }

    async fn run_alone(mut self, list: &List) -> u8 {
        let flow = self.list(list).await;
        self.finish(flow).await
    }

    async fn repeat(&mut self, kind: &Kind, state: &mut Loop) -> Flow<()> {
        match kind {
            Kind::While { is_until, condition, body } => loop {
                let flow = match self.succeeds(condition).await {
                    Ok(succeeds) if succeeds == *is_until => break,
                    Ok(_) => self.list(body).await,
                    Err(jump) => Err(jump),
                };
                if state.after(flow).await?.is_break() {
                    break;
                }
            },
            Kind::For { name, words, body } => {
                let mut items = Vec::from_iter(
                    self.arguments.iter().filter(|_| words.is_none()).map(|item| item.to_vec()),
                );
                for word in words.iter().flatten() {
                    self.expand_into(word, &mut items).await?;
                }
                if self.variables.get(name).is_some_and(|variable| variable.is_reference) {
                    return Err(crate::shell::lacking("a loop whose variable is a reference"));
                }
                for item in items {
                    self.set(name, item)?;
                    if state.after(self.list(body).await).await?.is_break() {
                        break;
                    }
                }
            }
            Kind::Counted { start, condition, step, body } => {
                let is_endless = condition.parts.is_empty()
                    || condition.bare().is_some_and(|text| text.trim_ascii().is_empty());
                self.expand_number(start).await?;
                while (is_endless || self.expand_number(condition).await? != 0)
                    && state.after(self.list(body).await).await?.is_continue()
                {
                    self.expand_number(step).await?;
                }
            }
            _ => unreachable!("it is no loop"),
        }
        Ok(())
    }

    async fn case(&mut self, subject: &Word, arms: &[Arm]) -> Flow {
        let (subject, mut status, mut is_chosen) = (self.expand(subject).await?, 0, false);
        for Arm { patterns, body, then } in arms {
            for pattern in patterns {
                is_chosen =
                    is_chosen || self.pattern(pattern, Some(Flag::NoCaseMatch)).await?.matches(&subject);
            }
            if is_chosen {
                status = self.list(body).await?;
                is_chosen = *then == AfterArm::RunNext;
                if *then == AfterArm::Stop {
                    break;
                }
            }
        }
        Ok(status)
    }
}

impl Loop {
    /// Whether to go on, after a round that ended so.
    async fn after(&mut self, flow: Flow) -> Flow<ControlFlow<()>> {
        self.rounds = (self.rounds + 1) % ROUNDS_IN_A_TURN;
        if self.rounds == 0 {
            task::pause().await;
        }
        let next;
        (self.status, next) = match flow {
            Ok(status) => (status, ControlFlow::Continue(())),
            Err(Jump::Continue(1)) => (0, ControlFlow::Continue(())),
            Err(Jump::Break(1)) => (0, ControlFlow::Break(())),
            Err(Jump::Continue(levels)) => return Err(Jump::Continue(levels - 1)),
            Err(Jump::Break(levels)) => return Err(Jump::Break(levels - 1)),
            Err(jump) => return Err(jump),
        };
        Ok(next)
    }
}
