//! Between the analyser's paths, which start at a project's root, and the user's, which start where
//! they stand.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use crate::analysis::Report;
use crate::finding::SkipKind;
use crate::settings;
use crate::terraform::tree::join;

pub fn working_directory() -> Result<PathBuf> {
    real(Path::new("."))
}

/// Absolute, and through no link. A file's own name is kept, since a linked file belongs to the
/// link's module.
pub fn real(path: &Path) -> Result<PathBuf> {
    let resolved = match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.is_file() => Path::new(".")
            .join(folder)
            .canonicalize()
            .map(|real| real.join(name)),
        _ => path.canonicalize(),
    };
    resolved.with_context(|| format!("cannot read {}", path.display()))
}

/// The nearest folder with settings, or the repository's root. A finding then has the same
/// fingerprint wherever the command is run, and the same as in the App.
pub fn project_root(path: &Path, working_directory: &Path) -> PathBuf {
    let folder = if path.is_dir() {
        path
    } else {
        path.parent().unwrap_or(path)
    };
    let marked = folder.ancestors().find(|folder| {
        [settings::FILE_NAME, ".git"]
            .iter()
            .any(|name| folder.join(name).exists())
    });
    marked
        .unwrap_or(if folder.starts_with(working_directory) {
            working_directory
        } else {
            folder
        })
        .to_owned()
}

/// The top of the git repository that holds a path.
pub fn repository_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|it| it.join(".git").exists())
}

/// Both are absolute.
pub fn relative(path: &Path, from: &Path) -> String {
    let shared = path
        .components()
        .zip(from.components())
        .take_while(|(one, other)| one == other)
        .count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared))
        .collect::<PathBuf>()
        .to_string_lossy()
        .into_owned()
}

/// A path of the user's, from the top of its repository. GitLab's own word for where that is comes
/// first, since a submodule has a `.git` too and a job may have none.
pub fn in_repository(path: &str, working_directory: &Path) -> String {
    let absolute = PathBuf::from(join(&working_directory.to_string_lossy(), path));
    let of_job = std::env::var_os("CI_PROJECT_DIR").and_then(|it| real(Path::new(&it)).ok());
    let of_job = of_job.as_deref().filter(|top| absolute.starts_with(top));
    let of_git = || repository_around(&absolute);
    let view = Viewpoint {
        root: working_directory,
        working_directory: of_job.or_else(of_git).unwrap_or(working_directory),
    };
    view.path(path)
}

pub struct Viewpoint<'a> {
    pub root: &'a Path,
    pub working_directory: &'a Path,
}

impl Viewpoint<'_> {
    /// A path of the analyser's, as the user would write it.
    pub fn path(&self, path: &str) -> String {
        let absolute = if path.starts_with('/') {
            path.to_owned()
        } else {
            join(&self.root.to_string_lossy(), path)
        };
        let relative = relative(Path::new(&absolute), self.working_directory);
        if relative.is_empty() {
            ".".to_owned()
        } else {
            relative
        }
    }

    pub fn report(&self, mut report: Report) -> Report {
        for finding in report.findings.iter_mut().chain(&mut report.ignored) {
            let places = std::iter::once(&mut finding.place)
                .chain(&mut finding.related)
                .chain(&mut finding.member_places)
                .map(|place| &mut place.file);
            let edits = finding
                .fix
                .iter_mut()
                .flat_map(|fix| &mut fix.edits)
                .map(|edit| &mut edit.file);
            places.chain(edits).for_each(|file| *file = self.path(file));
        }
        for skipped in report
            .skipped
            .iter_mut()
            .filter(|skipped| skipped.kind != SkipKind::OpaqueModule)
        {
            skipped.file = self.path(&skipped.file);
        }
        report
    }
}
