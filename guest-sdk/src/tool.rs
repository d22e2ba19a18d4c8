//! Typed access to the inputs of the built-in tools.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::events::{Event, ToolCall};

macro_rules! tools {
    ($($(#[$doc:meta])* $tool:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* })*) => {
        /// A call's input. A field that is missing or mistyped is empty, and the others
        /// are still read: no input is so odd that a guard cannot look at it.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Tool {
            $($(#[$doc])* $tool($tool),)*
            /// Any other tool. Read its input with [`ToolCall::argument`].
            Other,
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Debug, PartialEq)]
            #[non_exhaustive]
            pub struct $tool {
                $($(#[$field_doc])* pub $field: $ty,)*
            }
        )*

        impl ToolCall {
            /// The input, typed if the tool is a built-in one.
            pub fn tool(&self) -> Tool {
                match self.tool_name.as_str() {
                    $(stringify!($tool) => {
                        let input = self.members();
                        Tool::$tool($tool { $($field: member(&input, stringify!($field)).unwrap_or_default(),)* })
                    })*
                    _ => Tool::Other,
                }
            }
        }
    };
}

tools! {
    /// Runs a shell command.
    Bash {
        /// The command line.
        command: String,
        /// What the model says it does.
        description: Option<String>,
    }
    /// Reads a file.
    Read {
        /// An absolute path.
        file_path: String,
    }
    /// Writes a whole file.
    Write {
        /// An absolute path.
        file_path: String,
        /// The new contents.
        content: String,
    }
    /// Replaces text in a file.
    Edit {
        /// An absolute path.
        file_path: String,
        /// The text to replace.
        old_string: String,
        /// What replaces it.
        new_string: String,
        /// Whether every occurrence is replaced.
        replace_all: bool,
    }
    /// Changes a cell of a notebook.
    NotebookEdit {
        /// An absolute path.
        notebook_path: String,
    }
    /// Finds files by name.
    Glob {
        /// The glob.
        pattern: String,
        /// Where to look.
        path: Option<String>,
    }
    /// Finds text in files.
    Grep {
        /// The regex.
        pattern: String,
        /// Where to look.
        path: Option<String>,
    }
    /// Fetches a page.
    WebFetch {
        /// The page.
        url: String,
        /// What to take from it.
        prompt: String,
    }
    /// Starts a subagent.
    Agent {
        /// Its task.
        prompt: String,
        /// Which subagent.
        subagent_type: Option<String>,
    }
}

impl Tool {
    /// The one file that the tool reads or writes, if it has one.
    pub fn file_path(&self) -> Option<&str> {
        match self {
            Self::Read(Read { file_path })
            | Self::Write(Write { file_path, .. })
            | Self::Edit(Edit { file_path, .. }) => Some(file_path),
            Self::NotebookEdit(edit) => Some(&edit.notebook_path),
            _ => None,
        }
    }
}

impl ToolCall {
    /// One top-level field of the input, if it is there and of this type.
    pub fn argument<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        member(&self.members(), name)
    }

    /// Members stay text until asked for, so that an odd one spoils no other.
    fn members(&self) -> BTreeMap<String, &RawValue> {
        serde_json::from_str(&self.tool_input).unwrap_or_default()
    }
}

fn member<T: DeserializeOwned>(members: &BTreeMap<String, &RawValue>, name: &str) -> Option<T> {
    serde_json::from_str(members.get(name)?.get()).ok()
}

impl Event {
    /// The call, for the events that are about one.
    pub fn call(&self) -> Option<&ToolCall> {
        match self {
            Self::PreToolUse(event) => Some(&event.call),
            Self::PermissionRequest(event) => Some(&event.call),
            Self::PermissionDenied(event) => Some(&event.call),
            Self::PostToolUse(event) => Some(&event.call),
            Self::PostToolUseFailure(event) => Some(&event.call),
            _ => None,
        }
    }

    /// The typed input of [the call](Self::call).
    pub fn tool(&self) -> Option<Tool> {
        self.call().map(ToolCall::tool)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{json, testing};

    #[test]
    fn inputs_are_typed_by_the_tools_name() {
        let event = testing::pre_tool_use(
            "Edit",
            json!({"file_path": "/p/a", "new_string": "b", "replace_all": true}),
        );
        let Some(Tool::Edit(edit)) = event.tool() else { panic!("not an edit") };
        assert_eq!(
            (&*edit.file_path, &*edit.old_string, &*edit.new_string, edit.replace_all),
            ("/p/a", "", "b", true)
        );
        assert_eq!(testing::pre_tool_use("mcp__a__b", json!({})).tool(), Some(Tool::Other));
    }

    #[test]
    fn odd_members_do_not_hide_the_command() {
        let deep = "[".repeat(1000) + &"]".repeat(1000);
        let mut call = testing::bash("").call().unwrap().clone();
        call.tool_input =
            format!(r#"{{"command":"ls","description":1e999,"x":{deep},"comm\u0061nd":"rm a"}}"#);
        assert_eq!(call.tool(), Tool::Bash(Bash { command: "rm a".into(), description: None }));
    }
}
