//! Analyses each project that has an open file.
//!
//! A project is analysed whole, as `check` does it. A module's findings depend on its callers, on
//! the roots whose state it reads and on those that claim the same objects, so a part would not do.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use gen_lsp_types::Uri;

use super::buffered::{BufferedTree, Sources};
use super::diagnostics::{Diagnostics, Shown, ShownInFile, describe};
use super::documents::{Document, Documents};
use super::flags::Args;
use crate::analysis::{self, Report};
use crate::cli::baseline::with_baseline;
use crate::cli::disk::DiskTree;
use crate::cli::options::SettingsFile;
use crate::cli::paths::{project_root, relative};
use crate::settings;
use crate::terraform::tree::{
    FileTree, Overlay, UNIT_FILE, folder_of, is_input_file, join, marks_module,
};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Project {
    root: PathBuf,
    /// It is just the folder of a file, with no repository, settings or workspace around it. That
    /// may be a home folder, so no other modules are looked for.
    is_lone_folder: bool,
}

/// One project's part of what the editor shows.
#[derive(Default)]
pub struct Analysis {
    files: HashMap<Uri, ShownInFile>,
    sources: Sources,
    /// Mistakes in the settings or the baseline, or why there is no result.
    pub warnings: Vec<String>,
    /// All that was skipped in the project.
    pub skipped: Vec<String>,
}

/// Each project's analysis, with the files that were open in it.
#[derive(Clone, Default)]
pub struct Analyses(BTreeMap<Project, (HashSet<Uri>, Arc<Analysis>)>);

pub struct Job {
    pub documents: Documents,
    /// Their real paths.
    pub workspace_folders: Vec<PathBuf>,
    /// The projects of these files are analysed even if nothing seems to have changed.
    pub touched: HashSet<Uri>,
    pub previous: Analyses,
}

/// The open files of one project, and all open files.
pub struct OpenFiles<'a> {
    in_project: Vec<&'a Document>,
    all: &'a Documents,
}

impl Job {
    pub fn run(self, analyse: impl Fn(&Project, &OpenFiles) -> Result<Analysis>) -> Analyses {
        let mut projects = BTreeMap::<Project, Vec<&Document>>::new();
        for document in self.documents.iter().filter(|it| is_analysed(&it.path)) {
            let project = Project::around(&document.path, &self.workspace_folders);
            projects.entry(project).or_default().push(document);
        }
        let mut analyses = Analyses::default();
        for (project, in_project) in projects {
            let uris: HashSet<Uri> = in_project.iter().map(|it| it.uri.clone()).collect();
            let all = &self.documents;
            let analysis = match self.previous.0.get(&project) {
                Some((before, analysis))
                    if *before == uris
                        && uris.is_disjoint(&self.touched)
                        && analysis.sources.are_unchanged(all) =>
                {
                    analysis.clone()
                }
                _ => Arc::new(contained(&project, || {
                    analyse(&project, &OpenFiles { in_project, all })
                })),
            };
            analyses.0.insert(project, (uris, analysis));
        }
        analyses
    }
}

/// Other open files, such as templates, only stand in for their files on disk.
fn is_analysed(path: &Path) -> bool {
    let text = path.to_string_lossy();
    let is_in_a_copy = !marks_module(&join(folder_of(&text), "main.tf"));
    !is_in_a_copy
        && (marks_module(&text) || is_input_file(&text) || path.ends_with(settings::FILE_NAME))
}

/// An error or a panic costs one project its findings, until the next save.
fn contained(project: &Project, analyse: impl FnOnce() -> Result<Analysis>) -> Analysis {
    let outcome = panic::catch_unwind(AssertUnwindSafe(analyse)).unwrap_or_else(|_| {
        Err(anyhow!(
            "firstapply has a bug. Run `check` there with FIRSTAPPLY_DEBUG=1, and report what it prints"
        ))
    });
    outcome.unwrap_or_else(|error| Analysis {
        warnings: vec![format!(
            "cannot analyse {}: {error:#}",
            project.root.display()
        )],
        ..Analysis::default()
    })
}

impl Project {
    /// A workspace folder plays the part that the working directory has for `check`.
    fn around(file: &Path, workspace_folders: &[PathBuf]) -> Self {
        let around = workspace_folders.iter().filter(|it| file.starts_with(it));
        let workspace = around.max().map(PathBuf::as_path);
        let root = project_root(file, workspace.or(file.parent()).unwrap_or(file));
        let is_marked = root.join(".git").exists() || root.join(settings::FILE_NAME).exists();
        Self {
            is_lone_folder: workspace.is_none() && !is_marked,
            root,
        }
    }

    pub fn analyse(&self, open: &OpenFiles, args: &Args) -> Result<Analysis> {
        let unsaved = open.in_project.iter().filter(|it| !it.path.exists());
        let unsaved: HashSet<String> = unsaved.map(|it| relative(&it.path, &self.root)).collect();
        let disk = self.on_disk(&unsaved, !args.no_ignore);
        let buffered = BufferedTree::new(&disk, &self.root, open.all);
        let mut tree = Overlay {
            under: Some(&buffered),
            files: BTreeMap::new(),
        };
        for path in &unsaved {
            tree.files.insert(path.clone(), buffered.read(path)?);
        }

        let (mut report, warnings) = self.check(&tree, args)?;

        let is_ignored = |path: &str| disk.git_ignores(path) && !unsaved.contains(path);
        let modules = disk.module_folders();
        let mut diagnostics = Diagnostics::new(&self.root, &modules, &open.in_project, open.all);
        for finding in &mut report.findings {
            (finding.fix).take_if(|fix| fix.edits.iter().any(|edit| is_ignored(&edit.file)));
            if !is_ignored(&finding.place.file) {
                diagnostics.add_finding(finding);
            }
        }
        for skipped in &report.skipped {
            diagnostics.add_skipped(skipped);
        }
        Ok(Analysis {
            files: diagnostics.files,
            sources: buffered.into_sources(),
            warnings,
            skipped: report.skipped.iter().map(describe).collect(),
        })
    }

    /// Also returns the mistakes in the settings and the baseline.
    fn check(&self, tree: &dyn FileTree, args: &Args) -> Result<(Report, Vec<String>)> {
        let settings_file = self.settings_file(tree)?;
        let (settings, mut warnings) = args.analysis.settings_and_warnings(settings_file)?;
        let file = args.baseline_of(&self.root).unwrap_or_else(|error| {
            warnings.push(format!("{error:#} (going on without it)"));
            None
        });
        let mut report = args.analysis.analyse(&settings, |options| {
            with_baseline(file.as_ref(), &self.root, options, |options| {
                analysis::check(tree, options)
            })
        })?;
        args.severity.sift(&mut report);
        Ok((report, warnings))
    }

    fn on_disk(&self, unsaved: &HashSet<String>, obey_gitignore: bool) -> DiskTree {
        let mut disk = DiskTree::new(&self.root);
        if !self.is_lone_folder {
            disk.add_modules_under(&self.root, obey_gitignore);
        } else if !disk.list("").is_empty() || self.root.join(UNIT_FILE).exists() {
            disk.add_module(&self.root);
        }
        let known = disk.module_folders();
        for path in unsaved.iter().filter(|path| marks_module(path)) {
            if known.binary_search(&folder_of(path).to_owned()).is_err() {
                disk.add_module(&self.root.join(folder_of(path)));
            }
        }
        disk
    }

    fn settings_file(&self, tree: &dyn FileTree) -> Result<Option<SettingsFile>> {
        let name = self.root.join(settings::FILE_NAME).display().to_string();
        match tree.read(settings::FILE_NAME) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => {
                let bytes = read.with_context(|| format!("cannot read {name}"))?;
                Ok(Some((name, bytes)))
            }
        }
    }
}

impl Analyses {
    pub fn iter(&self) -> impl Iterator<Item = &Analysis> {
        self.0.values().map(|(_, analysis)| &**analysis)
    }

    /// The files that were open, and the others that have a diagnostic.
    pub fn uris(&self) -> HashSet<Uri> {
        let all = self.0.values();
        let uris = all.flat_map(|(open, analysis)| open.iter().chain(analysis.files.keys()));
        uris.cloned().collect()
    }

    fn files<'a>(&'a self, uri: &'a Uri) -> impl Iterator<Item = &'a ShownInFile> {
        self.iter().filter_map(|analysis| analysis.files.get(uri))
    }

    /// A file's diagnostics, where they stand now.
    pub fn shown(&self, uri: &Uri, documents: &Documents) -> Vec<Shown> {
        let present = documents.get(uri).map(|document| &document.text);
        let files = self.files(uri);
        let mut all = Vec::from_iter(files.flat_map(|it| it.in_text(present.unwrap_or(&it.text))));
        // Two projects that call one module both report its faults.
        let mut seen = HashSet::new();
        all.retain(|it| seen.insert((it.diagnostic.range, it.diagnostic.message.clone())));
        all
    }

    pub fn has_fix_in(&self, uri: &Uri) -> bool {
        let mut all = self.files(uri).flat_map(|file| &file.all);
        all.any(|shown| shown.fix.is_some())
    }

    /// Whether nothing has changed that the fixes in this file were proved with.
    pub fn are_current_for(&self, uri: &Uri, documents: &Documents) -> bool {
        let mut concerned = self.iter().filter(|it| it.files.contains_key(uri));
        concerned.all(|analysis| analysis.sources.are_unchanged(documents))
    }
}
