//! Questions from a running hook to the user, by way of the embedder.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use hookcell_core::protocol::Event;
use hookcell_core::text;

const MAX_OPTIONS: usize = 16;

/// What a hook wants to know. Its texts are safe to print.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Question {
    /// The id of the hook that asks.
    pub hook: String,
    /// The session of the event that it is answering.
    pub session_id: String,
    /// The question.
    pub message: String,
    /// The answers to choose from. With none, any text will do.
    pub options: Vec<String>,
}

/// The embedder's way to reach its user.
#[derive(Clone)]
pub(crate) struct User(Arc<dyn Fn(Question) -> BoxFuture<'static, Option<String>> + Send + Sync>);

impl User {
    pub fn new<F>(ask: impl Fn(Question) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<String>> + Send + 'static,
    {
        Self(Arc::new(move |question| Box::pin(ask(question))))
    }

    /// `None` if the user dismissed the question.
    pub fn ask(
        &self,
        hook: &str,
        event: &Event,
        message: &str,
        options: &[String],
    ) -> BoxFuture<'static, Option<String>> {
        let question = Question {
            hook: hook.to_owned(),
            session_id: event.str("session_id").unwrap_or_default().to_owned(),
            message: text::excerpt(message, 2000),
            options: options.iter().take(MAX_OPTIONS).map(|option| text::excerpt(option, 200)).collect(),
        };
        (self.0)(question)
    }
}
