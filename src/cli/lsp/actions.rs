//! Proved fixes as quick fixes.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use gen_lsp_types::{
    CodeAction, CodeActionKind, DocumentChange, OptionalVersionedTextDocumentIdentifier, Range,
    TextDocumentEdit, TextDocumentIdentifier, TextEdit, Uri, WorkspaceEdit,
};

use super::diagnostics::Shown;
use super::documents::{Documents, Uris};
use super::positions::{Lines, as_buffer};
use crate::cli::inventory::read_file;
use crate::finding::{Edit, Fix, apply_edits};
use crate::report::printable;

/// A fix's edits of one file.
struct FileEdits {
    uri: Uri,
    /// A file that is not open has none.
    version: Option<i32>,
    edits: Vec<TextEdit>,
}

/// The fixes of the findings on the lines of a range. The cursor may be anywhere on such a line.
pub fn on_lines(
    range: Range,
    shown: &[Shown],
    documents: &Documents,
    with_versions: bool,
) -> Vec<CodeAction> {
    let is_near = |shown: &&Shown| {
        let own = shown.diagnostic.range;
        own.start.line <= range.end.line && range.start.line <= own.end.line
    };
    let mut offered = HashSet::new();
    let action = |shown: &Shown, fix: &Fix| {
        let edit = workspace_edit(edits_by_file(fix, documents)?, with_versions);
        Some(CodeAction {
            title: printable(&fix.title),
            kind: Some(CodeActionKind::QuickFix),
            diagnostics: Some(vec![shown.diagnostic.clone()]),
            is_preferred: Some(true),
            edit: Some(edit),
            ..CodeAction::default()
        })
    };
    let mut actions = Vec::new();
    for shown in shown.iter().filter(is_near) {
        if let Some(fix) = &shown.fix
            && offered.insert(&fix.edits)
        {
            actions.extend(action(shown, fix));
        }
    }
    actions
}

/// `None` if any edit does not apply, since they work only together.
fn edits_by_file(fix: &Fix, documents: &Documents) -> Option<Vec<FileEdits>> {
    let mut by_file = BTreeMap::<&Path, Vec<&Edit>>::new();
    for edit in &fix.edits {
        let of_file = by_file.entry(Path::new(&edit.file)).or_default();
        // Two names of one file may each have the same edit.
        if !of_file.contains(&edit) {
            of_file.push(edit);
        }
    }
    let buffers = documents.by_real_path();
    let mut files = Vec::new();
    for (real, edits) in by_file {
        let document = buffers.get(real);
        let (uri, text) = match document {
            Some(document) => (document.uri.clone(), document.text.to_string()),
            None => (
                Uris::new(documents).of(real)?,
                as_buffer(&read_file(real).ok()?),
            ),
        };
        // Editors disagree on whether a carriage return alone ends a line.
        if text.matches('\r').count() != text.matches("\r\n").count() {
            return None;
        }
        apply_edits(text.as_bytes(), edits.iter().copied())?;
        let lines = Lines::of(&text);
        files.push(FileEdits {
            uri,
            version: document.map(|document| document.version),
            edits: edits.iter().map(|edit| lines.text_edit(edit)).collect(),
        });
    }
    Some(files)
}

/// With versions, the editor itself refuses the edit if a buffer changes before it is chosen.
fn workspace_edit(files: Vec<FileEdits>, with_versions: bool) -> WorkspaceEdit {
    let versioned = |file: FileEdits| {
        DocumentChange::TextDocumentEdit(TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier {
                version: file.version,
                text_document_identifier: TextDocumentIdentifier { uri: file.uri },
            },
            edits: file.edits.into_iter().map(Into::into).collect(),
        })
    };
    let mut edit = WorkspaceEdit::default();
    if with_versions {
        edit.document_changes = Some(files.into_iter().map(versioned).collect());
    } else {
        edit.changes = Some(files.into_iter().map(|it| (it.uri, it.edits)).collect());
    }
    edit
}
