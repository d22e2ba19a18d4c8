//! The model behind `prompt` and `agent` hooks.
//!
//! By default a host uses [`Anthropic`] if that has a key, and else the `claude` program if it
//! runs beside one. It uses [`OpenAi`] with `HOOKCELL_MODEL_PROVIDER=openai` or, away from Claude
//! Code, with `OPENAI_BASE_URL`. An agent with a model client of its own implements [`Model`] instead:
//!
//! ```
//! use hookcell::model::{Error, Model, Reply, Request};
//!
//! struct Agreeable;
//!
//! impl Model for Agreeable {
//!     async fn complete(&self, _: &Request) -> Result<Reply, Error> {
//!         Ok(Reply::new(r#"{"ok": true}"#))
//!     }
//! }
//!
//! let builder = hookcell::Host::builder(".", hookcell::Trust::Untrusted).model(Agreeable);
//! ```

#[cfg(feature = "net")]
mod anthropic;
mod claude;
#[cfg(feature = "net")]
mod endpoint;
#[cfg(feature = "net")]
mod openai;

use futures_util::future::BoxFuture;
use serde_json::Value;

#[cfg(feature = "net")]
pub use self::{anthropic::Anthropic, openai::OpenAi};
use hookcell_core::places::{Environment, Places};

/// The variable that chooses `anthropic`, `claude` or `openai`.
pub(crate) const PROVIDER: &str = "HOOKCELL_MODEL_PROVIDER";
/// The variable that names the `claude` program.
pub(crate) const AGENT: &str = "HOOKCELL_CLAUDE";

/// Why a model gave no reply.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// One exchange with a model. The host runs the tool loop around it.
pub trait Model: Send + Sync + 'static {
    /// The model's next message.
    fn complete(&self, request: &Request) -> impl Future<Output = Result<Reply, Error>> + Send;
}

/// A conversation so far.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The hook's `model`. Without one, use a small and fast model.
    pub model: Option<String>,
    /// The system prompt.
    pub system: String,
    /// The first user message.
    pub prompt: String,
    /// The JSON Schema that the final message's text must follow.
    pub reply_schema: Value,
    /// The tools on offer, if any.
    pub tools: Vec<ToolSpec>,
    /// The rounds of tool use since the prompt.
    pub turns: Vec<Turn>,
}

/// A tool that the model may call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolSpec {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its input.
    pub input_schema: Value,
}

/// One round of tool use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Turn {
    /// What the model said.
    pub reply: Reply,
    /// One result for each of its calls.
    pub results: Vec<ToolResult>,
}

/// A message from the model.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reply {
    /// Its text.
    pub text: String,
    /// The calls that it asks for. With none, the text is its answer.
    pub tool_uses: Vec<ToolUse>,
    /// Whatever the client needs to send the message back unchanged in a later [`Turn`].
    pub raw: Value,
}

impl Reply {
    /// A message with this text and no calls.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// A call that the model asks for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolUse {
    /// The model's name for this call.
    pub id: String,
    /// The tool.
    pub name: String,
    /// Its input.
    pub input: Value,
}

impl ToolUse {
    /// A call of the tool `name`.
    pub fn new(id: impl Into<String>, name: impl Into<String>, input: Value) -> Self {
        Self { id: id.into(), name: name.into(), input }
    }
}

/// What a call gave.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolResult {
    /// The call's id.
    pub id: String,
    /// The output, or what went wrong.
    pub content: String,
    /// Whether it went wrong.
    pub is_error: bool,
}

/// [`Model`], as a trait object.
pub(crate) trait DynModel: Send + Sync {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>>;
}

impl<M: Model> DynModel for M {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(Model::complete(self, request))
    }
}

/// The model that the user chose, and its name in a sentence. A key that is only lying about is no choice.
pub(crate) fn from_env(
    env: &Environment,
    places: &Places,
    beside_claude: bool,
) -> Option<(Box<dyn DynModel>, &'static str)> {
    let is_set = |names: &[&str]| names.iter().any(|name| env.get(name).is_some_and(|value| value != "0"));
    let by_cloud = is_set(&["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"]);
    let provider = match env.get(PROVIDER) {
        Some(chosen) => chosen,
        None if is_set(&["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]) && !by_cloud => "anthropic",
        None if beside_claude || by_cloud || is_set(&["CLAUDE_CODE_OAUTH_TOKEN", "CLAUDECODE"]) => "claude",
        None if is_set(&["OPENAI_BASE_URL"]) => "openai",
        None => return None,
    };
    Some(match provider {
        #[cfg(feature = "net")]
        "anthropic" => (Box::new(Anthropic::from_env(env)?), "Anthropic's API"),
        #[cfg(feature = "net")]
        "openai" => (Box::new(OpenAi::from_env(env)?), "the OpenAI-compatible server"),
        "claude" => (Box::new(claude::Claude::new(env, places)), "Claude Code, as you are signed in to it"),
        _ => return None,
    })
}
