//! Which of a project's findings are shown, and where.

use std::collections::{HashMap, HashSet};
use std::iter;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use gen_lsp_types::{
    Code, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Range, Uri,
};

use super::documents::{Document, Documents, Uris, behind_links, in_real_folder};
use super::positions::{Lines, MovedLines, as_buffer};
use crate::cli::inventory::read_file;
use crate::finding::{Finding, Fix, Place, Severity, SkipKind, Skipped};
use crate::report::{location, printable, story};
use crate::rules::{self, Rule};

const SOURCE: &str = "firstapply";

/// A diagnostic, with what hover and code actions need to know of it.
#[derive(Clone)]
pub struct Shown {
    pub diagnostic: Diagnostic,
    pub rule: Option<&'static Rule>,
    /// Its edits name files by their absolute paths, behind all links.
    pub fix: Option<Fix>,
}

pub struct ShownInFile {
    /// As it was analysed.
    pub text: Arc<str>,
    pub all: Vec<Shown>,
}

impl ShownInFile {
    /// They follow their lines in a buffer that was edited since. Those on an edited line are left out.
    pub fn in_text(&self, present: &str) -> Vec<Shown> {
        if *self.text == *present {
            return self.all.clone();
        }
        let moved = MovedLines::between(&self.text, present);
        let follow = |mut shown: Shown| {
            shown.diagnostic.range = moved.range(shown.diagnostic.range)?;
            Some(shown)
        };
        self.all.iter().cloned().filter_map(follow).collect()
    }
}

/// Turns one project's report into diagnostics.
pub struct Diagnostics<'a> {
    root: &'a Path,
    modules: HashSet<PathBuf>,
    /// The project's open files, by the folder of their module.
    open: HashMap<PathBuf, Vec<&'a Document>>,
    buffers: HashMap<&'a Path, &'a Document>,
    uris: Uris<'a>,
    texts: HashMap<PathBuf, (Arc<str>, Rc<Lines>)>,
    pub files: HashMap<Uri, ShownInFile>,
}

impl<'a> Diagnostics<'a> {
    pub fn new(
        root: &'a Path,
        modules: &[String],
        in_project: &[&'a Document],
        documents: &'a Documents,
    ) -> Self {
        let mut diagnostics = Self {
            root,
            modules: modules.iter().map(|folder| root.join(folder)).collect(),
            open: HashMap::new(),
            buffers: documents.by_real_path(),
            uris: Uris::new(documents),
            texts: HashMap::new(),
            files: HashMap::new(),
        };
        for &document in in_project {
            let module = diagnostics.module_of(&document.path);
            diagnostics.open.entry(module).or_default().push(document);
        }
        diagnostics
    }

    /// A file such as `app/env/prod.tfvars` counts to the nearest module around it.
    fn module_of(&self, path: &Path) -> PathBuf {
        let module = path.ancestors().find(|it| self.modules.contains(*it));
        module.unwrap_or(path).to_owned()
    }

    fn path(&self, file: &str) -> PathBuf {
        in_real_folder(&self.root.join(file))
    }

    /// It is shown if any of its places is in a module with an open file. So whoever edits a
    /// module sees what that breaks in its callers.
    pub fn add_finding(&mut self, finding: &Finding) {
        let others = || finding.related.iter().chain(&finding.member_places);
        let files = iter::once(&finding.place)
            .chain(others())
            .map(|it| &it.file);
        let is_open = |file: &String| self.open.contains_key(&self.module_of(&self.path(file)));
        if !files.chain([&finding.module]).any(is_open) {
            return;
        }

        let mut listed = HashSet::new();
        let distinct = others().filter(|it| listed.insert((&it.file, it.line, it.column)));
        let related: Vec<_> = distinct.filter_map(|it| self.related(it)).collect();
        let severity = match finding.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Note => DiagnosticSeverity::Information,
        };
        let path = self.path(&finding.place.file);
        let range = self.text_of(&path).1.range(&finding.place);
        let mut shown = remark(range, severity, story(finding));
        shown.diagnostic.code = Some(Code::String(finding.rule.clone()));
        shown.diagnostic.related_information = Some(related);
        shown.rule = rules::find(&finding.rule);
        shown.fix = finding.fix.clone();
        for edit in shown.fix.iter_mut().flat_map(|fix| &mut fix.edits) {
            let real = behind_links(&self.root.join(&edit.file));
            edit.file = real.to_string_lossy().into_owned();
        }
        self.show(&path, shown);
    }

    fn related(&mut self, place: &Place) -> Option<DiagnosticRelatedInformation> {
        let path = self.path(&place.file);
        let range = self.text_of(&path).1.range(place);
        Some(DiagnosticRelatedInformation {
            location: Location::new(self.uris.of(&path)?, range),
            message: printable(&place.label),
        })
    }

    /// It stands on its own line if its file is open. Otherwise it stands at the top of its
    /// module's open files, which would else look sound.
    pub fn add_skipped(&mut self, skipped: &Skipped) {
        if skipped.kind == SkipKind::OpaqueModule {
            return;
        }
        let path = self.path(&skipped.file);
        let mut open = (self.open.get(&self.module_of(&path)).cloned()).unwrap_or_default();
        let mut line = 1;
        if open.iter().any(|document| document.path == path) {
            open.retain(|document| document.path == path);
            line = skipped.line.unwrap_or(1);
        }
        for document in open {
            let range = self.text_of(&document.path).1.whole_line(line);
            let shown = remark(range, DiagnosticSeverity::Information, describe(skipped));
            self.show(&document.path, shown);
        }
    }

    /// The buffer, or else the file as the editor would open it.
    fn text_of(&mut self, path: &Path) -> (Arc<str>, Rc<Lines>) {
        let read = || {
            let text: Arc<str> = match self.buffers.get(behind_links(path).as_path()) {
                Some(document) => document.text.clone(),
                None => as_buffer(&read_file(path).unwrap_or_default()).into(),
            };
            let lines = Rc::new(Lines::of(&text));
            (text, lines)
        };
        let known = self.texts.entry(path.to_owned()).or_insert_with(read);
        known.clone()
    }

    fn show(&mut self, path: &Path, shown: Shown) {
        let (text, _) = self.text_of(path);
        if let Some(uri) = self.uris.of(path) {
            let all = Vec::new();
            let file = self.files.entry(uri).or_insert(ShownInFile { text, all });
            file.all.push(shown);
        }
    }
}

pub fn describe(skipped: &Skipped) -> String {
    let (place, reason) = (location(skipped), &skipped.reason);
    printable(&format!("Skipped {place}: {reason}"))
}

fn remark(range: Range, severity: DiagnosticSeverity, message: String) -> Shown {
    let diagnostic = Diagnostic {
        range,
        severity: Some(severity),
        source: Some(SOURCE.to_owned()),
        message: message.into(),
        ..Diagnostic::default()
    };
    Shown {
        diagnostic,
        rule: None,
        fix: None,
    }
}
