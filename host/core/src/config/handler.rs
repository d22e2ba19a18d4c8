//! One entry of a `hooks` list, as the files spell it. The doc comments here
//! are what editors show, by way of the JSON Schema.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::JsonPath;
use crate::grant::{Capabilities, Limits, Request};
use crate::protocol::Runs;

/// How a hook does its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HookKind {
    /// A shell command or a program.
    Command,
    /// A POST to a URL.
    Http,
    /// One question to a model.
    Prompt,
    /// A model with read-only tools.
    Agent,
    /// A tool of an MCP server.
    McpTool,
    /// A WebAssembly component or module.
    Wasm,
    /// A function in the embedding program.
    #[serde(skip_deserializing)]
    Callback,
}

impl HookKind {
    /// What an event must run for this kind to run on it.
    pub(crate) fn needs(self) -> Runs {
        match self {
            Self::Command | Self::Wasm | Self::Callback => Runs::Command,
            Self::McpTool => Runs::McpTool,
            Self::Http => Runs::Http,
            Self::Prompt => Runs::Prompt,
            Self::Agent => Runs::Agent,
        }
    }
}

impl fmt::Display for HookKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A hook.
#[derive(Debug, JsonSchema)]
pub struct Handler {
    #[serde(flatten)]
    pub options: Options,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    /// Run only for tool calls that match this one rule, such as `Bash(git *)`.
    #[serde(rename = "if")]
    pub condition: Option<String>,
    /// In seconds.
    #[schemars(with = "Option<f64>", extend("exclusiveMinimum" = 0))]
    pub timeout: Option<Seconds>,
    /// Shown while the hook runs.
    pub status_message: Option<String>,
    /// Stop running the hook in a session once it has succeeded.
    pub once: bool,
    /// Whether a failure of the hook refuses the event.
    #[schemars(with = "Option<OnFailure>")]
    pub on_failure: OnFailure,
    /// Run in the background and decide nothing (`command` and `wasm`).
    #[serde(rename = "async")]
    pub background: bool,
    /// As `async`, and exit 2 wakes the model.
    pub async_rewake: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    #[default]
    Continue,
    Block,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Seconds(pub Duration);

impl TryFrom<Value> for Seconds {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        const YEAR: f64 = 365.0 * 86_400.0;
        let seconds =
            value.as_f64().filter(|seconds| *seconds > 0.0).ok_or("expected a number of seconds above 0")?;
        Ok(Self(Duration::from_secs_f64(seconds.min(YEAR))))
    }
}

#[derive(Debug, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Body {
    Command(CommandHook),
    Http(HttpHook),
    Prompt(ModelHook),
    Agent(ModelHook),
    McpTool(McpToolHook),
    Wasm(WasmHook),
    #[serde(skip)]
    /// The embedding program holds the function.
    Callback,
}

/// Runs a shell command or, with `args`, a program.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct CommandHook {
    pub command: String,
    /// With this, even empty, `command` is a program and no shell is involved.
    pub args: Option<Vec<String>>,
    pub shell: Option<Shell>,
    /// Run in the sandbox, under `capabilities` and `limits`.
    #[serde(default)]
    pub sandbox: bool,
    pub capabilities: Option<Capabilities>,
    pub limits: Option<Limits>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Shell {
    Bash,
    Powershell,
}

/// Posts the event to a URL.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HttpHook {
    pub url: WebUrl,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// The variables that header values may expand. Others expand to nothing.
    #[serde(default)]
    pub allowed_env_vars: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct WebUrl(#[schemars(with = "String")] pub url::Url);

impl TryFrom<String> for WebUrl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let url = url::Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self).ok_or_else(|| "expected a URL that starts with http:// or https://".to_owned())
    }
}

/// Asks a model.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ModelHook {
    /// `$ARGUMENTS` becomes the event, which is appended otherwise.
    pub prompt: String,
    pub model: Option<String>,
    /// Give a refusal's reason to the model instead of ending the turn.
    #[serde(default)]
    pub continue_on_block: bool,
}

/// Calls a tool of a connected MCP server.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct McpToolHook {
    pub server: String,
    pub tool: String,
    /// Strings expand paths into the event, such as `${tool_input.file_path}`.
    #[serde(default)]
    pub input: Map<String, Value>,
}

/// Runs WebAssembly in the sandbox.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct WasmHook {
    /// A component or WASI preview 1 module, relative to this file, or `oci://HOST/NAME@sha256:DIGEST`.
    pub component: String,
    /// Refuse to run a file with any other SHA-256.
    #[schemars(pattern("^[0-9a-fA-F]{64}$"))]
    pub sha256: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
    /// Any JSON, passed to the hook.
    pub config: Option<Value>,
    pub capabilities: Option<Capabilities>,
    pub limits: Option<Limits>,
}

impl WasmHook {
    /// Whether code with this digest is what the entry pins, if it pins any.
    pub fn accepts(&self, sha256: &str) -> bool {
        self.sha256.as_ref().is_none_or(|pin| pin.eq_ignore_ascii_case(sha256))
    }
}

/// A bad entry: where in it, and what is wrong.
pub(super) type Invalid = (JsonPath, String);

pub(super) fn deserialize<'a, T: Deserialize<'a>>(value: &'a Value) -> Result<T, Invalid> {
    serde_path_to_error::deserialize(value).map_err(|error| (error.path().into(), error.inner().to_string()))
}

impl Handler {
    /// Serde's own tagged enums would lose the path to a bad field.
    pub(super) fn parse(value: &Value) -> Result<Self, Invalid> {
        #[derive(Deserialize)]
        struct Tag {
            r#type: HookKind,
        }
        if !value.is_object() {
            return Err((
                JsonPath::default(),
                r#"expected a hook, such as {"type": "command", "command": "…"}"#.into(),
            ));
        }
        let body = match deserialize::<Tag>(value)?.r#type {
            HookKind::Command => Body::Command(deserialize(value)?),
            HookKind::Http => Body::Http(deserialize(value)?),
            HookKind::Prompt => Body::Prompt(deserialize(value)?),
            HookKind::Agent => Body::Agent(deserialize(value)?),
            HookKind::McpTool => Body::McpTool(deserialize(value)?),
            HookKind::Wasm => Body::Wasm(deserialize(value)?),
            HookKind::Callback => unreachable!("`callback` is not deserialized"),
        };
        Ok(Self { options: deserialize(value)?, body })
    }

    pub fn kind(&self) -> HookKind {
        match self.body {
            Body::Command(_) => HookKind::Command,
            Body::Http(_) => HookKind::Http,
            Body::Prompt(_) => HookKind::Prompt,
            Body::Agent(_) => HookKind::Agent,
            Body::McpTool(_) => HookKind::McpTool,
            Body::Wasm(_) => HookKind::Wasm,
            Body::Callback => HookKind::Callback,
        }
    }

    pub fn timeout(&self) -> Option<Duration> {
        self.options.timeout.map(|seconds| seconds.0)
    }

    pub fn fails_closed(&self) -> bool {
        self.options.on_failure == OnFailure::Block
    }

    pub fn runs_in_background(&self) -> bool {
        matches!(self.kind(), HookKind::Command | HookKind::Wasm)
            && (self.options.background || self.options.async_rewake)
    }

    /// Whether the sandbox could run it.
    pub fn is_containable(&self) -> bool {
        matches!(self.body, Body::Command(_) | Body::Wasm(_))
    }

    /// Whether its entry keeps it in the sandbox, whoever vouches for it.
    pub fn asks_for_sandbox(&self) -> bool {
        matches!(self.body, Body::Command(CommandHook { sandbox: true, .. }) | Body::Wasm(_))
    }

    /// Whether it is a script that lists no `capabilities`, and so is taken to want the project.
    pub fn lists_nothing(&self) -> bool {
        matches!(self.body, Body::Command(CommandHook { capabilities: None, .. }))
    }

    /// What the hook asks of the sandbox.
    pub fn request(&self) -> Request {
        match &self.body {
            Body::Command(CommandHook { capabilities, limits, .. })
            | Body::Wasm(WasmHook { capabilities, limits, .. }) => Request {
                capabilities: capabilities.clone().unwrap_or_default(),
                limits: limits.unwrap_or_default(),
            },
            _ => Request::default(),
        }
    }

    /// What runs, in a few words: a command, a URL, a file.
    pub fn summary(&self) -> String {
        match &self.body {
            Body::Command(hook) => {
                [std::slice::from_ref(&hook.command), hook.args.as_deref().unwrap_or_default()]
                    .concat()
                    .join(" ")
            }
            Body::Http(hook) => hook.url.0.to_string(),
            Body::Prompt(hook) | Body::Agent(hook) => hook.prompt.clone(),
            Body::McpTool(hook) => format!("{}/{}", hook.server, hook.tool),
            Body::Wasm(hook) => hook.component.clone(),
            Body::Callback => "a callback".to_owned(),
        }
    }
}
