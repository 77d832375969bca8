//! A changed file that Terraform cannot parse.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Check, FileDraft, FileMark, Rule};
use crate::environments::{has_placeholder, is_fragment_path, is_value_file};
use crate::finding::Severity;
use crate::terraform::loader::{Loader, Unreadable};
use crate::terraform::syntax::{Lexeme, Lexemes, SourceFile, names_in};
use crate::terraform::tree::{file_name, folder_of};

pub static RULE: Rule = Rule {
    id: "syntax-error",
    summary: "A changed file that Terraform cannot parse",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/syntax-error.md"),
    check: Check::ChangedFile,
};

/// `before` is the file's path in the base, where it need not exist.
pub fn check(head: &Loader, path: &str, base: &Loader, before: &str) -> Option<FileDraft> {
    if path.contains("{{") || is_fragment_path(folder_of(path)) {
        return None;
    }
    let Fault { line, problem } = fault(head, path)?;
    // A file that was broken already is not this change's fault, and may be beyond our parser.
    if base.tree.read(before).is_ok() && fault(base, before).is_some() {
        return None;
    }
    let text = String::from_utf8(head.tree.read(path).ok()?).ok()?;
    let file = &Arc::new(SourceFile::plain(path, &text));
    let line = line?.min(file.line_of(file.text.trim_end().len() as u32));
    let conflict = conflict_marker(file);
    if conflict.is_none() && is_filled_in_later(file, line) {
        return None;
    }
    let (line, problem, advice) = match conflict {
        Some(line) => (
            line,
            "it holds the markers of a merge conflict".into(),
            "Finish the merge.",
        ),
        None => (line, problem, "Correct the syntax."),
    };
    let message = format!(
        "Nothing can be planned with `{}`: {problem}.",
        file_name(path)
    );
    let mut draft = FileDraft::new(
        Severity::Error,
        folder_of(path),
        whole_line(file, line),
        message,
    );
    draft.detail = file_name(path).to_owned();
    draft.why = format!("The parser stops at line {line}. The mistake may stand earlier.");
    draft.advice = advice.to_owned();
    draft.causes.push(FileMark::whole(path, "changed here"));
    Some(draft)
}

struct Fault {
    /// `None` if it is one of our limits that the file is past.
    line: Option<u32>,
    problem: String,
}

fn fault(loader: &Loader, path: &str) -> Option<Fault> {
    match loader.file_at(path) {
        Err(Unreadable { error, .. }) => Some(Fault {
            line: error.line.filter(|_| {
                !["limit", "at most"]
                    .iter()
                    .any(|it| error.reason.contains(it))
            }),
            problem: error.reason,
        }),
        Ok(file) if is_value_file(path) && !file.is_json() => {
            set_twice(&file).or_else(|| refers(&file))
        }
        Ok(_) => None,
    }
}

fn set_twice(file: &SourceFile) -> Option<Fault> {
    let mut lines = BTreeMap::new();
    file.arguments.iter().find_map(|argument| {
        let line = file.line_of(argument.span.start);
        let first = lines.insert(&argument.name, line)?;
        Some(Fault {
            line: Some(line),
            problem: format!("it sets `{}` again, after line {first}", argument.name),
        })
    })
}

fn refers(file: &SourceFile) -> Option<Fault> {
    // A word in capitals is one that a pipeline replaces.
    let mut names = file.arguments.iter().flat_map(names_in);
    let (_, span) = names.find(|(name, _)| name.contains(char::is_lowercase))?;
    Some(Fault {
        line: Some(file.line_of(span.start)),
        problem: "it has a name where only a value can stand".into(),
    })
}

fn whole_line(file: &Arc<SourceFile>, line: u32) -> FileMark {
    let start = file.line_start(line);
    FileMark::new(
        file,
        file.span(start, start + file.line(line).len() as u32),
        "the parser stops here",
    )
}

/// The line of one that stands in code, and not in a heredoc or a comment.
fn conflict_marker(file: &SourceFile) -> Option<u32> {
    Lexemes::of(&file.text).find_map(|(lexeme, range)| {
        let (start, rest) = (range.start as u32, file.text.get(range.start..)?);
        let is_marker = rest.starts_with("<<<<<<< ") || rest.starts_with(">>>>>>> ");
        (lexeme == Lexeme::Code && is_marker && file.line_before(start).is_empty())
            .then(|| file.line_of(start))
    })
}

/// Whether a pipeline may replace what the parser stops at.
fn is_filled_in_later(file: &SourceFile, line: u32) -> bool {
    let text = file.line(line);
    let mut unquoted = text.split('"').step_by(2);
    let has_tag = |code: &str| {
        ["{{", "{%", "<%", "#{"]
            .iter()
            .any(|tag| code.contains(tag))
    };
    let has_value = |code: &str| has_placeholder(code.rsplit('=').next().unwrap_or(code).trim());
    unquoted.any(|code| has_tag(code) || (is_value_file(&file.path) && has_value(code)))
}
