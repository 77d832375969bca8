//! From a rule's patch, which replaces spans, to a candidate fix, which replaces whole lines.

use super::masking::without_values;
use crate::finding::{Edit, Fix};
use crate::rules::{FilePatch, Patch};
use crate::settings::Settings;
use crate::terraform::edit::Splice;
use crate::terraform::program::Program;
use crate::terraform::syntax::{SourceFile, Span};

/// Splices this close become one edit, and so one suggestion.
const MAX_GAP_LINES: u32 = 10;

/// `None` if there is no patch, or one would edit a JSON file, an excluded one, or a line that may
/// hold a secret.
pub fn as_one_fix(mut patches: Vec<FilePatch>, settings: &Settings) -> Option<Fix> {
    patches.sort_by(|a, b| (&a.file.path, a.span.start).cmp(&(&b.file.path, b.span.start)));
    // The lines between two patches may hold a secret, so only neighbours make one edit.
    let are_near = |a: &FilePatch, b: &FilePatch| {
        a.file.path == b.file.path && a.file.line_of(b.span.start) <= a.file.line_of(a.span.end) + 1
    };
    let edits = patches.chunk_by(are_near).map(|near| {
        let file = &near[0].file;
        let texts: Vec<_> = near.iter().map(|one| (one.span, &*one.text)).collect();
        let shows_no_value =
            |edit: &Edit| without_values(file, edit.line..=edit.end_line()) == edit.old;
        let edit = as_edit(file, &texts).filter(shows_no_value);
        edit.filter(|_| !file.is_json() && !settings.excludes(&file.path))
    });
    Some(Fix {
        edits: edits.collect::<Option<_>>()?,
        title: patches.first()?.title.clone(),
    })
}

/// `None` if the patch would edit a remote module, a JSON file or an excluded one.
pub fn as_fix(
    program: &Program,
    Patch { title, mut splices }: Patch,
    settings: &Settings,
) -> Option<Fix> {
    let file_of = |splice: &Splice| program.file(splice.node, splice.span);
    let is_editable = |splice: &Splice| {
        program.is_local(program.module_instance(splice.node))
            && !file_of(splice).is_json()
            && !settings.excludes(&file_of(splice).path)
    };
    if splices.is_empty() || !splices.iter().all(is_editable) {
        return None;
    }
    splices.sort_by_key(|splice| (&file_of(splice).path, splice.span.start, splice.span.end));
    let are_near = |a: &Splice, b: &Splice| {
        let file = file_of(a);
        file.path == file_of(b).path
            && file.line_of(b.span.start) <= file.line_of(a.span.end) + MAX_GAP_LINES
    };
    let edits: Option<Vec<Edit>> = splices
        .chunk_by(are_near)
        .map(|near| {
            let texts: Vec<_> = near.iter().map(|one| (one.span, &*one.text)).collect();
            as_edit(file_of(&near[0]), &texts)
        })
        .collect();
    Some(Fix {
        title,
        edits: edits?,
    })
}

/// The fewest whole lines that hold some sorted splices. `None` if they overlap or change nothing.
fn as_edit(file: &SourceFile, splices: &[(Span, &str)]) -> Option<Edit> {
    let (mut line, last_line) = file.lines_of(splices.first()?.0.to(splices.last()?.0));
    let (start, end) = (
        file.line_start(line) as usize,
        file.line_start(last_line + 1) as usize,
    );
    let (mut edited, mut copied) = (String::new(), start);
    for (span, text) in splices {
        edited.push_str(file.text.get(copied..span.start as usize)?);
        edited.push_str(text);
        copied = span.end as usize;
    }
    edited.push_str(file.text.get(copied..end)?);

    // Lines that stay the same are left off, but an edit must replace at least one.
    let mut old: Vec<String> = file.text[start..end].lines().map(str::to_owned).collect();
    let mut new: Vec<String> = edited.lines().map(str::to_owned).collect();
    while old.len() > 1 && old.last() == new.last() {
        old.pop();
        new.pop();
    }
    while old.len() > 1 && old.first() == new.first() {
        old.remove(0);
        new.remove(0);
        line += 1;
    }
    if old.is_empty() || old == new {
        return None;
    }
    Some(Edit {
        file: file.path.clone(),
        line,
        old,
        new,
    })
}
