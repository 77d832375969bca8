//! From a rule's patch, which replaces spans, to a candidate fix, which replaces whole lines.

use std::ops::RangeInclusive;

use super::masking::without_values;
use crate::finding::{Edit, Fix};
use crate::rules::{FilePatch, Patch};
use crate::settings::Settings;
use crate::terraform::edit::{Splice, keep_layout};
use crate::terraform::program::Program;
use crate::terraform::syntax::{Block, SourceFile, Span};

/// Splices this close become one edit, and so one suggestion.
const MAX_GAP_LINES: u32 = 10;
/// Each fix in a longer block would have to read all of it, so its layout is not mended.
const MAX_LINES_LAID_OUT: u32 = 5_000;

/// `None` if there is no patch, or one would edit a JSON file, an excluded one, or a line that may
/// hold a secret.
pub fn as_one_fix(mut patches: Vec<FilePatch>, settings: &Settings) -> Option<Fix> {
    patches.sort_by(|a, b| (&a.file.path, a.span.start).cmp(&(&b.file.path, b.span.start)));
    let mut edits = Vec::new();
    for of_file in patches.chunk_by(|a, b| a.file.path == b.file.path) {
        let file = &of_file[0].file;
        let texts = Vec::from_iter(of_file.iter().map(|one| (one.span, &*one.text)));
        // The lines between two patches may hold a secret, so only neighbours make one edit.
        let in_file = as_edits(file, &texts, 1, settings)?;
        if shows_a_value(file, &in_file) {
            return None;
        }
        edits.extend(in_file);
    }
    let title = patches.first()?.title.clone();
    Some(Fix { title, edits })
}

/// `None` if the patch would edit a remote module, a JSON file or an excluded one.
pub fn as_fix(
    program: &Program,
    Patch { title, mut splices }: Patch,
    settings: &Settings,
) -> Option<Fix> {
    let file_of = |splice: &Splice| program.file(splice.node, splice.span);
    let is_local = |splice: &Splice| program.is_local(program.module_instance(splice.node));
    if splices.is_empty() || !splices.iter().all(is_local) {
        return None;
    }
    splices.sort_by_key(|splice| (&file_of(splice).path, splice.span.start, splice.span.end));
    let mut edits = Vec::new();
    for of_file in splices.chunk_by(|a, b| file_of(a).path == file_of(b).path) {
        let texts = Vec::from_iter(of_file.iter().map(|one| (one.span, &*one.text)));
        edits.extend(as_edits(
            file_of(&of_file[0]),
            &texts,
            MAX_GAP_LINES,
            settings,
        )?);
    }
    Some(Fix { title, edits })
}

/// Takes the sorted splices of one file. What is at most `gap` lines apart becomes one edit.
fn as_edits(
    file: &SourceFile,
    splices: &[(Span, &str)],
    gap: u32,
    settings: &Settings,
) -> Option<Vec<Edit>> {
    if file.is_json() || settings.excludes(&file.path) {
        return None;
    }
    let are_near = |(a, _): &(Span, &str), (b, _): &(Span, &str)| {
        file.line_of(b.start) <= file.line_of(a.end) + gap
    };
    let edits = splices.chunk_by(are_near).map(|near| as_edit(file, near));
    finished(file, edits.collect::<Option<_>>()?, gap)
}

/// Makes the sorted edits of several fixes into those of one. It `quotes_gaps` as [`as_fix`] does,
/// or keeps what may be a secret out, as [`as_one_fix`] does.
pub fn as_edits_of_one_fix(
    file: &SourceFile,
    edits: Vec<Edit>,
    quotes_gaps: bool,
) -> Option<Vec<Edit>> {
    let edits = finished(file, edits, if quotes_gaps { MAX_GAP_LINES } else { 1 })?;
    (!shows_a_value(file, &edits)).then_some(edits)
}

fn shows_a_value(file: &SourceFile, edits: &[Edit]) -> bool {
    let differs = |edit: &Edit| without_values(file, edit.line..=edit.end_line()) != edit.old;
    edits.iter().any(differs)
}

/// Lays out sorted edits, and joins those that are at most `gap` lines apart.
fn finished(file: &SourceFile, edits: Vec<Edit>, gap: u32) -> Option<Vec<Edit>> {
    let mut joined = Vec::<Edit>::new();
    for edit in laid_out(file, edits)? {
        match joined.last_mut() {
            Some(last) if edit.line <= last.end_line() + gap => {
                let between = (last.end_line() + 1..edit.line).map(|line| unchanged(file, line));
                for next in between.chain([edit]) {
                    last.old.extend(next.old);
                    last.new.extend(next.new);
                }
            }
            _ => joined.push(edit),
        }
    }
    joined.into_iter().map(trimmed).collect()
}

/// The fewest whole lines that hold some sorted splices. `None` if they overlap or change nothing.
fn as_edit(file: &SourceFile, splices: &[(Span, &str)]) -> Option<Edit> {
    let (line, last_line) = file.lines_of(splices.first()?.0.to(splices.last()?.0));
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
    trimmed(Edit {
        file: file.path.clone(),
        line,
        old: file.text[start..end].lines().map(str::to_owned).collect(),
        new: edited.lines().map(str::to_owned).collect(),
    })
}

/// Lines that stay the same are left off, but an edit must replace at least one.
fn trimmed(mut edit: Edit) -> Option<Edit> {
    while edit.old.len() > 1 && edit.old.last() == edit.new.last() {
        edit.old.pop();
        edit.new.pop();
    }
    while edit.old.len() > 1 && edit.old.first() == edit.new.first() {
        edit.old.remove(0);
        edit.new.remove(0);
        edit.line += 1;
    }
    (!edit.old.is_empty() && edit.old != edit.new).then_some(edit)
}

fn unchanged(file: &SourceFile, line: u32) -> Edit {
    let text = vec![file.line(line).to_owned()];
    Edit {
        file: file.path.clone(),
        line,
        old: text.clone(),
        new: text,
    }
}

/// The edits as `terraform fmt` would have them, with one more for each other line that it would
/// then change.
fn laid_out(file: &SourceFile, edits: Vec<Edit>) -> Option<Vec<Edit>> {
    let region = whole_blocks(file, edits.first()?.line, edits.last()?.end_line());
    if region.end() - region.start() > MAX_LINES_LAID_OUT {
        return Some(edits);
    }
    let (mut pieces, mut next) = (Vec::new(), *region.start());
    for edit in edits {
        pieces.extend((next..edit.line).map(|line| unchanged(file, line)));
        next = edit.end_line() + 1;
        pieces.push(edit);
    }
    pieces.extend((next..=*region.end()).map(|line| unchanged(file, line)));

    let (mut original, mut edited) = (String::new(), String::new());
    for piece in &pieces {
        original.extend(piece.old.iter().flat_map(|line| [line, "\n"]));
        edited.extend(piece.new.iter().flat_map(|line| [line, "\n"]));
    }
    let edited = keep_layout(&original, edited);
    let new_lines = pieces.iter_mut().flat_map(|piece| &mut piece.new);
    for (line, text) in new_lines.zip(edited.split('\n')) {
        text.clone_into(line);
    }
    pieces.retain(|piece| piece.old != piece.new);
    Some(pieces)
}

/// The lines around some others whose layout does not hang on the rest of the file.
fn whole_blocks(file: &SourceFile, first: u32, last: u32) -> RangeInclusive<u32> {
    let line_of = |block: &Block| file.line_of(block.span.start);
    // A local value stands within its `locals`, and blocks of one line align their comments.
    let stands_apart = |block: &Block| {
        let line = line_of(block);
        &*block.kind != "local" && (line == 1 || matches!(file.line(line - 1), "" | "}"))
    };
    let up_to = |line: u32| file.blocks.partition_point(|block| line_of(block) <= line);
    let start = file.blocks[..up_to(first)]
        .iter()
        .rfind(|it| stands_apart(it));
    let next = file.blocks[up_to(last)..]
        .iter()
        .find(|it| stands_apart(it));
    let last_of_file = file.line_of(file.text.len() as u32);
    start.map_or(1, |it| line_of(it))..=next.map_or(last_of_file, |it| line_of(it) - 1)
}
