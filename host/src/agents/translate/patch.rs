//! The patches of OpenAI's models, as one `Write` or `Edit` for each file.

use hookcell_core::text;
use serde_json::{Value, json};

use super::{PATCH, Part};

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const MOVE: &str = "*** Move to: ";
const HEADERS: [(&str, Change); 3] = [
    ("*** Add File: ", Change::Add),
    ("*** Delete File: ", Change::Delete),
    ("*** Update File: ", Change::Update),
];

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Add,
    Delete,
    Update,
}

struct File<'a> {
    change: Change,
    path: &'a str,
    moved_to: Option<&'a str>,
    /// All its hunks together, each with its lines of context.
    old: String,
    new: String,
}

/// One agent sends a patch as a command, and another as the whole input.
pub(super) fn text_of(input: &Value) -> &str {
    [input, &input["command"], &input["input"]].into_iter().find_map(Value::as_str).unwrap_or_default()
}

/// What can be read of a patch that has a fault is judged all the same. Once it `is_over`, files that are gone are left out.
pub(super) fn parts(patch: &str, is_over: bool) -> Vec<Part> {
    let (files, fault) = parse(patch);
    let mut parts = Vec::new();
    for File { change, path, moved_to, old, new } in files {
        let edit = json!({"file_path": path, "old_string": old, "new_string": new});
        match (change, moved_to) {
            (Change::Add, _) => {
                parts.push(Part::of_many("Write", json!({"file_path": path, "content": new})))
            }
            (Change::Delete, _) if is_over => {}
            (Change::Delete, _) => {
                parts
                    .push(Part::of_many("Write", json!({"file_path": path, "content": "", "deleted": true})));
            }
            (Change::Update, None) => parts.push(Part::of_many("Edit", edit)),
            (Change::Update, Some(target)) => {
                let mut source = Part::of_many("Edit", edit);
                source.input["moved_to"] = target.into();
                parts.extend((!is_over).then_some(source));
                parts.push(Part::of_many(
                    "Write",
                    json!({"file_path": target, "content": new, "moved_from": path}),
                ));
            }
        }
    }
    if let Some(fault) = fault {
        let why = format!("the patch cannot be read, since {fault}");
        let unreadable = |tool| Part { unreadable: Some(why.clone()), ..Part::of_many(tool, json!({})) };
        parts.extend(["Edit", "Write"].map(unreadable));
    } else if parts.is_empty() {
        parts.push(Part::of_many(PATCH, json!({"command": patch})));
    }
    parts
}

/// The files, and the first thing that is wrong.
fn parse(patch: &str) -> (Vec<File<'_>>, Option<String>) {
    let all = Vec::from_iter(patch.trim().lines());
    let lines = match &all[..] {
        [first, inside @ .., last] if first.starts_with("<<") && last.ends_with("EOF") => inside,
        lines => lines,
    };
    let (body, mut fault) = match lines {
        [first, body @ .., last] if first.trim() == BEGIN && last.trim() == END => (body, None),
        _ => (lines, Some(format!("it is not between `{BEGIN}` and `{END}`"))),
    };
    let mut files: Vec<File<'_>> = Vec::new();
    for &line in body {
        let header = HEADERS.iter().find_map(|(mark, change)| Some((*change, after(mark, line)?)));
        let is_understood = match (header, files.last_mut()) {
            (Some((change, path)), last) => {
                // In a hunk, this may as well be a line of context.
                let is_plain = line.starts_with('*') || last.is_none_or(|last| last.change != Change::Update);
                files.push(File { change, path, moved_to: None, old: String::new(), new: String::new() });
                is_plain
            }
            (None, Some(file)) => file.take(line),
            (None, None) => line.trim().is_empty() || line.starts_with("*** Environment ID: "),
        };
        if !is_understood {
            fault.get_or_insert_with(|| format!("it has the line {}", text::quoted(line)));
        }
    }
    (files, fault)
}

/// Whether JavaScript's `trim` takes it off.
pub fn is_padding(letter: char) -> bool {
    letter.is_whitespace() || letter == '\u{feff}'
}

/// The path on a line that has this mark.
fn after<'a>(mark: &str, line: &'a str) -> Option<&'a str> {
    line.trim_start_matches(is_padding).trim_end().strip_prefix(mark)
}

impl<'a> File<'a> {
    fn take(&mut self, line: &'a str) -> bool {
        if self.change == Change::Update
            && self.moved_to.is_none()
            && let Some(target) = after(MOVE, line)
        {
            self.moved_to = Some(target);
            // Indented, it may as well be a line of context.
            return line.starts_with('*');
        }
        let (mark, text) = line.split_at(line.ceil_char_boundary(1));
        let (is_old, is_new) = match (self.change, mark) {
            (Change::Add | Change::Update, "+") => (false, true),
            (Change::Update, "-") => (true, false),
            (Change::Update, " " | "") => (true, true),
            (Change::Update, _) => return line.starts_with("@@") || line.trim_end() == "*** End of File",
            _ => return line.trim().is_empty(),
        };
        for (side, _) in
            [(&mut self.old, is_old), (&mut self.new, is_new)].into_iter().filter(|(_, has)| *has)
        {
            side.extend([text, "\n"]);
        }
        true
    }
}

/// A patch that makes the same change as a `Write` or an `Edit`.
pub(super) fn of(input: &Value) -> String {
    let text = |key: &str| input[key].as_str().unwrap_or_default();
    let marked = |mark, key| String::from_iter(text(key).lines().map(|line| format!("{mark}{line}\n")));
    let (header, lines) = match input.get("content") {
        Some(_) => (HEADERS[0].0, marked('+', "content")),
        None => (HEADERS[2].0, format!("@@\n{}{}", marked('-', "old_string"), marked('+', "new_string"))),
    };
    format!("{BEGIN}\n{header}{}\n{lines}{END}\n", text("file_path"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(body: &str) -> Vec<String> {
        let describe = |part: Part| match part.unreadable {
            Some(_) => format!("{}?", part.tool),
            None => format!("{} {}", part.tool, part.input).replace('"', ""),
        };
        parts(&format!("{BEGIN}\n{body}\n{END}\n"), false).into_iter().map(describe).collect()
    }

    #[test]
    fn each_file_is_a_call_and_a_rename_is_two() {
        let body = "*** Add File: a\n+1\n  *** Delete File: b c \n*** Update File: d\n*** Move to: e\n@@ f\n x\n-2\n+3\n\n\
                    *** End of File\n*** Update File: é\n-é\n+*** Add File: text";
        let expected = [
            r"Write {file_path:a,content:1\n}",
            "Write {file_path:b c,content:,deleted:true}",
            r"Edit {file_path:d,old_string:x\n2\n\n,new_string:x\n3\n\n,moved_to:e}",
            r"Write {file_path:e,content:x\n3\n\n,moved_from:d}",
            r"Edit {file_path:é,old_string:é\n,new_string:*** Add File: text\n}",
        ];
        assert_eq!(read(body), expected);
        assert_eq!(read(&body.replace('\n', "\r\n")), expected);
    }

    #[test]
    fn a_line_that_is_not_understood_makes_it_unreadable_and_hides_no_file() {
        for body in [
            "*** Copy File: a\n*** Delete File: b",
            "*** Add File: a\nno mark\n*** Delete File: b",
            "*** Update File: a\n-1\n *** Delete File: b",
            "*** Update File: a\n*** Move to: c\n*** Move to: d\n*** Delete File: b",
            "*** Update File: a\n *** Move to: c\n*** Delete File: b",
        ] {
            let read = read(body);
            assert_eq!(
                read[read.len() - 3..],
                ["Write {file_path:b,content:,deleted:true}", "Edit?", "Write?"]
            );
        }
        assert!(parts("diff --git a b", false).iter().all(|part| part.unreadable.is_some()));
    }
}
