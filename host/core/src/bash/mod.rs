//! The simple commands that a line of bash would run, by way of tree-sitter.

mod repair;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use self::repair::Repair;

/// Lines past either bound count as unparsable.
const MAX_BYTES: usize = 256 << 10;
const MAX_TIME: Duration = Duration::from_millis(500);
/// Words repeat the text of the commands nested in them, so deep nesting would cost its square.
const MAX_WORD_BYTES: usize = 8 * MAX_BYTES;

/// The programs whose first operand is a script.
pub const INTERPRETERS: &[&str] =
    &["sh", "bash", "zsh", "python", "python3", "node", "bun", "deno", "ruby", "perl", "uv", "tsx"];

/// A parsed command line.
#[derive(Debug, Default)]
pub struct Script {
    /// Every simple command, however nested, less its assignments and redirections.
    pub commands: Vec<Vec<Word>>,
    /// Whether the line may run commands that are not listed.
    pub opaque: bool,
}

/// A word with its quotes and escapes removed, and its expansions as written.
#[derive(Debug, Default)]
pub struct Word {
    pub text: String,
    /// Whether its value depends on an expansion, a glob or braces.
    pub dynamic: bool,
    /// Whether it has an expansion outside quotes, which the shell splits at spaces.
    pub splits: bool,
}

impl Script {
    pub fn parse(line: &str) -> Self {
        let deadline = Instant::now() + MAX_TIME;
        let mut script = Self::default();
        let mut lines = vec![line.to_owned()];
        while let Some(line) = lines.pop() {
            let Some(tree) = parse_tree(&line, deadline) else {
                script.opaque = true;
                break;
            };
            match repair::first(&tree, &line) {
                Repair::Made(line, cut) => lines.extend(cut.into_iter().chain([line])),
                repair => {
                    script.opaque |= matches!(repair, Repair::Impossible) || tree.root_node().has_error();
                    script.collect(&tree, &line);
                }
            }
        }
        script
    }

    fn collect(&mut self, tree: &Tree, line: &str) {
        let mut word_bytes = 0;
        // Each node comes with the redirections that the grammar hung above it.
        let mut pending = vec![(tree.root_node(), Vec::new())];
        while let Some((node, mut redirects)) = pending.pop() {
            if matches!(node.kind(), "command" | "declaration_command" | "test_command" | "expansion") {
                word_bytes += node.byte_range().len();
            }
            if word_bytes > MAX_WORD_BYTES {
                self.opaque = true;
                break;
            }
            let mut children: Vec<_> = node.named_children(&mut node.walk()).collect();
            match node.kind() {
                "command" | "declaration_command" | "unset_command" | "test_command" => {
                    self.commands.push(words(node, &redirects, line));
                    redirects.clear();
                }
                "redirected_statement" => {
                    redirects
                        .splice(..0, children.extract_if(.., |child| child.kind().ends_with("_redirect")));
                    pending.extend(redirects.iter().map(|redirect| (*redirect, Vec::new())));
                }
                _ => self.opaque |= hides_a_command(node, line),
            }
            if !matches!(node.kind(), "redirected_statement" | "list" | "pipeline" | "negated_command") {
                redirects.clear();
            }
            pending.extend(children.into_iter().rev().map(|child| (child, std::mem::take(&mut redirects))));
        }
    }
}

fn parse_tree(line: &str, deadline: Instant) -> Option<Tree> {
    if line.len() > MAX_BYTES || Instant::now() > deadline {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let mut in_time = |_: &ParseState| {
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let mut read = |offset: usize, _| line.as_bytes().get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut in_time)))
}

fn source<'a>(node: Node<'_>, line: &'a str) -> &'a str {
    line.get(node.byte_range()).unwrap_or_default()
}

/// Whether the grammar left a substitution in this node as plain text.
fn hides_a_command(node: Node<'_>, line: &str) -> bool {
    let text = source(node, line);
    let unescaped = |needle| text.replace("\\\\", "").replace("\\`", "").replace("\\$", "").contains(needle);
    match node.kind() {
        "comment" => line.get(..node.start_byte()).is_some_and(|before| before.ends_with("\\ ")),
        "raw_string" | "ansi_c_string" => false,
        "simple_expansion" => text.contains(char::is_whitespace),
        // In the default of `${a:-…}`, single quotes may not quote.
        "expansion" => {
            text.contains("<(")
                || text.contains(">(")
                || (text.contains('\'') && (text.contains("$(") || text.contains('`')))
        }
        "command_substitution" => {
            text.starts_with('`') && (text.contains("\\`") || text.matches('`').count() > 2)
        }
        _ => node.child_count() == 0 && (unescaped("`") || unescaped("$(")),
    }
}

/// The words of one simple command.
fn words(command: Node<'_>, redirects: &[Node<'_>], line: &str) -> Vec<Word> {
    let mut nodes: Vec<_> = command.children(&mut command.walk()).collect();
    if command.kind() == "command" {
        nodes.retain(|node| !matches!(node.kind(), "variable_assignment" | "comment"));
    }
    let mut redirects = redirects.to_vec();
    redirects.extend(nodes.extract_if(.., |node| node.kind().ends_with("_redirect")));
    // In `git >log push`, the grammar takes `push` for a second destination.
    for redirect in redirects {
        nodes.extend(redirect.children_by_field_name("destination", &mut redirect.walk()).skip(1));
        // And in `git push 0<file` it takes the descriptor for an argument.
        let is_descriptor =
            |text: &str| text.bytes().all(|byte| byte.is_ascii_digit()) || text.starts_with('{');
        nodes.retain(|node| node.end_byte() != redirect.start_byte() || !is_descriptor(source(*node, line)));
    }

    let mut words: Vec<Word> = Vec::new();
    let mut end = 0;
    for node in nodes {
        // It also ends a word at a line continuation, where bash does not.
        let continues =
            line.get(end..node.start_byte()).is_some_and(|gap| gap.split("\\\n").all(str::is_empty));
        let mut word = if continues { words.pop().unwrap_or_default() } else { Word::default() };
        word.push(node, line, false);
        words.push(word);
        end = node.end_byte();
    }
    words
}

impl Word {
    fn push(&mut self, node: Node<'_>, line: &str, quoted: bool) {
        let text = source(node, line);
        match node.kind() {
            "command_name" | "concatenation" | "variable_assignment" | "translated_string" => {
                node.children(&mut node.walk()).for_each(|child| self.push(child, line, quoted));
            }
            // The mark of a translated string.
            "$" if line.get(node.end_byte()..).is_some_and(|rest| rest.starts_with('"')) => {}
            "string" => {
                // Text between the expansions has no reliable node of its own.
                let mut at = node.start_byte() + 1;
                for child in
                    node.named_children(&mut node.walk()).filter(|child| child.kind() != "string_content")
                {
                    self.unescape(line.get(at..child.start_byte()).unwrap_or_default(), true);
                    self.push(child, line, true);
                    at = child.end_byte();
                }
                self.unescape(line.get(at..node.end_byte().saturating_sub(1)).unwrap_or_default(), true);
            }
            "raw_string" => self.text.push_str(text.trim_matches('\'')),
            "ansi_c_string" => {
                self.text.push_str(text.trim_start_matches('$').trim_matches('\''));
                self.dynamic |= text.contains('\\');
            }
            _ if node.child_count() == 0 => {
                self.unescape(text, false);
                self.dynamic |=
                    text.contains(['*', '?']) || (!self.text.starts_with('[') && text.contains([']', '}']));
            }
            kind => {
                self.text.push_str(text);
                self.dynamic = true;
                self.splits |= !quoted && kind.ends_with("expansion");
            }
        }
    }

    fn unescape(&mut self, text: &str, quoted: bool) {
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            match (c == '\\').then(|| chars.next()).flatten() {
                None => self.text.push(c),
                Some('\n') => {}
                Some(next) if quoted && !"$`\"\\".contains(next) => self.text.extend([c, next]),
                Some(next) => self.text.push(next),
            }
        }
    }
}
