//! Rewriting a line where the grammar reads it differently from bash.
//!
//! Each repair gives a line that runs the same commands. They are made one at a
//! time, from the left, since all of the tree after a misreading is in doubt.

use tree_sitter::{Node, Tree};

/// After `==`, the grammar skips several ends of a command before it takes one. Elsewhere it skips them all.
const MAX_ENDS: usize = 16;

pub(super) enum Repair {
    Needless,
    /// Parse this instead. The second line holds substitutions that were cut out of it.
    Made(String, Option<String>),
    Impossible,
}

pub(super) fn first(tree: &Tree, line: &str) -> Repair {
    let mut pending = vec![tree.root_node()];
    let (mut heredoc, mut line_end) = (usize::MAX, usize::MAX);
    while let Some(node) = pending.pop() {
        let children: Vec<_> = node.children(&mut node.walk()).collect();
        match node.kind() {
            "heredoc_start" => heredoc = heredoc.min(node.start_byte()),
            "command" | "declaration_command" | "unset_command" | "file_redirect" => {
                line_end = line_end.min(missed_line_end(&children, line).unwrap_or(usize::MAX));
            }
            _ => {}
        }
        pending.extend(children);
    }
    if heredoc < line_end {
        cut_heredoc(line, heredoc).unwrap_or(Repair::Impossible)
    } else if let Some((before, after)) = line.split_at_checked(line_end) {
        if before.ends_with(&" ;".repeat(MAX_ENDS)) {
            Repair::Impossible
        } else {
            Repair::Made(format!("{before} ;{after}"), None)
        }
    } else if tree.root_node().has_error() && (line.contains("<<<") || line.contains("<>")) {
        // The grammar takes neither after another redirection.
        Repair::Made(line.replace("<<<", "<").replace("<>", "<"), None)
    } else {
        Repair::Needless
    }
}

/// Where a command should have ended, if the grammar ran it on into the next line.
fn missed_line_end(children: &[Node<'_>], line: &str) -> Option<usize> {
    let words: Vec<_> = children.iter().filter(|child| child.kind() != "comment").collect();
    words.windows(2).find_map(|pair| {
        let end = pair[0].end_byte();
        let gap = line.get(end..pair[1].start_byte())?;
        let starts_line = line.get(pair[1].byte_range())?.starts_with('\n');
        (starts_line || gap.contains('#') || gap.replace("\\\n", "").contains('\n')).then_some(end)
    })
}

/// Replaces the here-document whose delimiter starts at `start` with a plain redirection.
fn cut_heredoc(line: &str, start: usize) -> Option<Repair> {
    let (before, rest) = line.split_at_checked(start)?;
    let (before, strips_tabs) =
        before.trim_end().strip_suffix('-').map_or((before.trim_end(), false), |before| (before, true));
    let (rest, body) = rest.split_once('\n').unwrap_or((rest, ""));

    let ends_word = |(at, _): &(usize, &str)| shlex::split(&rest[..*at]).is_some();
    let length = rest
        .match_indices(|c| " \t;&|<>()".contains(c))
        .take(16)
        .find(ends_word)
        .map_or(rest.len(), |(at, _)| at);
    let (word, rest) = rest.split_at(length);
    let delimiter = shlex::split(word)?.pop()?;
    // If a quote or a substitution runs on past the line, the body starts somewhere else.
    shlex::split(rest).filter(|_| {
        rest.matches('(').count() <= rest.matches(')').count() && rest.matches('`').count() % 2 == 0
    })?;

    let is_last = |line: &&str| {
        delimiter == line.trim_start_matches(|c| strips_tabs && c == '\t').trim_end_matches('\n')
    };
    let length = body.split_inclusive('\n').take_while(|line| !is_last(line)).map(str::len).sum();
    let (body, after) = body.split_at(length);
    let after = after.split_once('\n').map_or("", |(_, after)| after);

    let expands = !word.contains(['\'', '"', '\\']);
    if expands && body.ends_with("\\\n") {
        return None;
    }
    let substitutions = (expands && (body.contains('`') || body.contains("$("))).then(|| as_string(body));
    Some(Repair::Made(format!("{} input{rest}\n{after}", before.strip_suffix('<')?), substitutions))
}

/// A line that runs the substitutions in a here-document's body, and nothing else.
fn as_string(body: &str) -> String {
    let (mut line, mut depth, mut escaped, mut backticks) = (String::from("body=\""), 0_usize, false, false);
    for c in body.chars() {
        match c {
            _ if escaped => {}
            '(' if depth > 0 || line.ends_with('$') => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            '`' => backticks = !backticks,
            // Outside a substitution, a quote in a body is an ordinary character.
            '"' if depth == 0 && !backticks => line.push('\\'),
            _ => {}
        }
        escaped = c == '\\' && !escaped;
        line.push(c);
    }
    line + "\""
}

#[cfg(test)]
mod tests {
    use crate::bash::Script;

    #[test]
    fn a_repair_that_does_not_help_is_not_tried_until_time_is_up() {
        let script = Script::parse("first;\n[ a\n\nb:\n c");
        assert!(script.opaque);
        assert_eq!(script.commands[0][0].text, "first");
    }
}
