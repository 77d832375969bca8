//! Reads each module of a tree once, and finds the modules that it calls.

use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Dialect;
use super::budget::is_past;
use super::module::{Module, is_local_source};
use super::once_map::OnceMap;
use super::syntax::{ParseError, SourceFile};
use super::tree::{
    FileEntry, FileTree, ModuleFetcher, RemoteModule, entry_at, file_name, is_terraform_file, join,
};
use super::values::Digest;
use super::version::{Comparison, Version, parse_constraint};

/// Why a called folder is no module.
pub const NO_FILES: &str = "no Terraform files are there";
const MAX_FILES_PER_MODULE: usize = 5_000;
const MAX_BYTES_PER_MODULE: usize = 64 << 20;

/// A file that keeps its module from being analysed.
#[derive(Clone, Debug)]
pub struct Unreadable {
    pub path: String,
    pub error: ParseError,
}

pub type Loaded = Result<Arc<Module>, Vec<Unreadable>>;
pub type Parsed = Result<Arc<SourceFile>, Unreadable>;

/// What the loaders of a base and a head share.
#[derive(Default)]
pub struct ParseCache {
    files: OnceMap<(String, String), Parsed>,
    /// The Terraform files by their name and content. Many repositories copy one into every module.
    copies: OnceMap<Digest, Parsed>,
    remotes: OnceMap<(String, Option<String>), Result<RemoteModule, String>>,
    remote_modules: OnceMap<(String, String), Loaded>,
}

/// Where a module's files are.
#[derive(Clone)]
pub enum Origin {
    /// In the tree, and so the user's to change.
    Local,
    /// In the tree's `.terraform/modules`.
    Installed,
    Remote(RemoteModule),
}

/// A module call, with what is needed to find its module.
pub struct ModuleRequest<'a> {
    pub source: &'a str,
    pub version: Option<&'a str>,
    pub caller_folder: &'a str,
    pub caller_origin: &'a Origin,
    pub root_folder: &'a str,
    /// The names of the calls from the root down to this one.
    pub call_names: &'a [String],
}

pub struct Loader<'a> {
    pub tree: &'a dyn FileTree,
    pub dialect: Option<Dialect>,
    /// When the review must be done.
    pub deadline: Option<Instant>,
    fetcher: Option<&'a dyn ModuleFetcher>,
    shared: &'a ParseCache,
    /// The loader that this one differs from, and the files in which it does.
    edited: Option<(&'a Loader<'a>, FxHashMap<String, Arc<SourceFile>>)>,
    files: OnceMap<String, Parsed>,
    modules: OnceMap<String, Loaded>,
    manifests: OnceMap<String, Arc<FxHashMap<String, Installed>>>,
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Installed {
    key: String,
    source: String,
    version: Option<String>,
    dir: String,
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<Installed>,
}

impl<'a> Loader<'a> {
    pub fn new(
        tree: &'a dyn FileTree,
        dialect: Option<Dialect>,
        fetcher: Option<&'a dyn ModuleFetcher>,
        shared: &'a ParseCache,
    ) -> Self {
        let (files, modules, manifests) = Default::default();
        Self {
            tree,
            dialect,
            deadline: None,
            fetcher,
            shared,
            edited: None,
            files,
            modules,
            manifests,
        }
    }

    /// The same tree with some files replaced. Nothing else is parsed again.
    pub fn with_files(&'a self, files: Vec<Arc<SourceFile>>) -> Self {
        let files = files
            .into_iter()
            .map(|file| (file.path.clone(), file))
            .collect();
        let mut loader = Self::new(self.tree, self.dialect, self.fetcher, self.shared);
        loader.deadline = self.deadline;
        loader.edited = Some((self, files));
        loader
    }

    /// Parses the files of these folders on every core.
    pub fn preload(&self, folders: &[String]) {
        let lists: Vec<_> = folders
            .par_iter()
            .map(|folder| self.entries(self.tree, folder))
            .collect();
        let within_limit = lists.iter().filter(|it| it.len() <= MAX_FILES_PER_MODULE);
        // Files differ much in size, so each is a job of its own.
        (Vec::from_iter(within_limit.flatten()).into_par_iter())
            .with_max_len(1)
            .filter(|_| !is_past(self.deadline))
            .for_each(|entry| drop(self.file(entry)));
    }

    pub fn module(&self, folder: &str) -> Loaded {
        self.modules.get(folder.to_owned(), || match &self.edited {
            None => assemble(folder, &self.entries(self.tree, folder), |entry| {
                self.file(entry)
            }),
            Some((original, edited)) => {
                let module = original.module(folder)?;
                if !module
                    .files
                    .iter()
                    .any(|file| edited.contains_key(&file.path))
                {
                    return Ok(module);
                }
                let files = module
                    .files
                    .iter()
                    .map(|old| edited.get(&old.path).unwrap_or(old).clone());
                Ok(Arc::new(Module::new(folder, files.collect())))
            }
        })
    }

    /// A file that belongs to no module, such as a tfvars file or one of Terragrunt's.
    pub fn file_at(&self, path: &str) -> Parsed {
        match &self.edited {
            None => match entry_at(&self.tree.files(), path) {
                Some(entry) => self.file(entry),
                None => self
                    .files
                    .get(path.to_owned(), || self.shared.parse(self.tree, path)),
            },
            Some((_, edited)) if edited.contains_key(path) => Ok(edited[path].clone()),
            Some((original, _)) => original.file_at(path),
        }
    }

    fn file(&self, entry: &FileEntry) -> Parsed {
        match &entry.content_id {
            Some(id) => self.shared.files.get((entry.path.clone(), id.clone()), || {
                self.shared.parse(self.tree, &entry.path)
            }),
            None => self.files.get(entry.path.clone(), || {
                self.shared.parse(self.tree, &entry.path)
            }),
        }
    }

    /// OpenTofu prefers `x.tofu` to `x.tf`; Terraform ignores it.
    fn entries(&self, tree: &dyn FileTree, folder: &str) -> Vec<FileEntry> {
        let mut entries = tree.list(folder);
        let as_tf = |path: &str| {
            let plain = path.strip_suffix(".tofu").map(|stem| format!("{stem}.tf"));
            plain.or_else(|| {
                path.strip_suffix(".tofu.json")
                    .map(|stem| format!("{stem}.tf.json"))
            })
        };
        if self.dialect == Some(Dialect::Terraform) {
            entries.retain(|entry| as_tf(&entry.path).is_none());
        }
        let shadowed: FxHashSet<String> = entries
            .iter()
            .filter_map(|entry| as_tf(&entry.path))
            .collect();
        entries.retain(|entry| !shadowed.contains(&entry.path));
        entries
    }

    /// The module that a call names, or why it cannot be had.
    pub fn called(&self, request: &ModuleRequest) -> Result<(Arc<Module>, Origin), String> {
        let ModuleRequest {
            source, version, ..
        } = *request;
        let (folder, origin) = if is_local_source(source) {
            (
                join(request.caller_folder, source),
                request.caller_origin.clone(),
            )
        } else if let Some(folder) = self.installed(request) {
            (folder, Origin::Installed)
        } else {
            let fetcher = self
                .fetcher
                .ok_or("it is a remote module, and was not fetched")?;
            let key = (source.to_owned(), version.map(str::to_owned));
            let remote = self
                .shared
                .remotes
                .get(key, || fetcher.fetch(source, version))?;
            (remote.folder.clone(), Origin::Remote(remote))
        };
        let loaded = match &origin {
            Origin::Local | Origin::Installed => self.module(&folder),
            Origin::Remote(RemoteModule { tree, label, .. }) => {
                self.shared
                    .remote_modules
                    .get((label.clone(), folder.clone()), || {
                        assemble(&folder, &self.entries(&**tree, &folder), |entry| {
                            self.shared.parse(&**tree, &entry.path)
                        })
                    })
            }
        };
        match loaded {
            Ok(module) if module.files.is_empty() => Err(NO_FILES.into()),
            Ok(module) => Ok((module, origin)),
            Err(files) => Err(format!(
                "`{}` cannot be read: {}",
                files[0].path, files[0].error.reason
            )),
        }
    }

    /// The folder in which `terraform init` put a module, if the call still asks for that one.
    fn installed(&self, request: &ModuleRequest) -> Option<String> {
        let root = request.root_folder;
        let manifest = self.manifests.get(root.to_owned(), || {
            let bytes = self
                .tree
                .read(&join(root, ".terraform/modules/modules.json"))
                .unwrap_or_default();
            let modules = serde_json::from_slice(&bytes)
                .map_or(Vec::new(), |manifest: Manifest| manifest.modules);
            Arc::new(
                modules
                    .into_iter()
                    .map(|module| (module.key.clone(), module))
                    .collect(),
            )
        });
        let module = manifest.get(&request.call_names.join("."))?;
        (module.has_source(request.source) && module.has_major_of(request.version))
            .then(|| join(root, &module.dir))
    }
}

impl Installed {
    /// Terraform stores the source in full: with the registry's host, or as a `git::` URL.
    fn has_source(&self, source: &str) -> bool {
        let comparable = |source: &str| source.replace(".git", "").replace(':', "/");
        comparable(&self.source).ends_with(&comparable(source))
    }

    /// False if a constraint pins another major version than the installed one.
    fn has_major_of(&self, constraint: Option<&str>) -> bool {
        let Some(installed) = self.version.as_deref().and_then(Version::parse) else {
            return true;
        };
        let clauses = constraint.and_then(parse_constraint).unwrap_or_default();
        clauses.iter().all(|clause| {
            let pins = matches!(
                clause.comparison,
                Comparison::Exactly | Comparison::Pessimistic
            );
            !pins || clause.bound.major() == installed.major()
        })
    }
}

impl Drop for Loader<'_> {
    /// Freeing a large repository's syntax takes a while, and nobody need wait for it.
    fn drop(&mut self) {
        if self.edited.is_none() {
            let syntax = (
                std::mem::take(&mut self.files),
                std::mem::take(&mut self.modules),
            );
            rayon::spawn(move || drop(syntax));
        }
    }
}

impl Drop for ParseCache {
    /// As for a loader, nobody need wait for this.
    fn drop(&mut self) {
        let syntax = (
            std::mem::take(&mut self.files),
            std::mem::take(&mut self.copies),
        );
        rayon::spawn(move || drop(syntax));
    }
}

impl ParseCache {
    fn parse(&self, tree: &dyn FileTree, path: &str) -> Parsed {
        let unreadable = |error| Unreadable {
            path: path.to_owned(),
            error,
        };
        let whole_file = |reason| unreadable(ParseError { line: None, reason });
        let bytes = tree
            .read(path)
            .map_err(|error| whole_file(format!("it cannot be read: {error}")))?;
        let parse = || match std::panic::catch_unwind(|| SourceFile::parse(path, &bytes)) {
            Ok(parsed) => parsed.map(Arc::new).map_err(unreadable),
            Err(_) => Err(whole_file("the parser failed on it".into())),
        };
        if !is_terraform_file(path) {
            return parse();
        }
        match self
            .copies
            .get(Digest::of((file_name(path), &bytes)), parse)
        {
            Ok(file) if file.path == path => Ok(file),
            Ok(file) => Ok(Arc::new(file.copied_to(path))),
            Err(first) => Err(unreadable(first.error)),
        }
    }
}

fn assemble(folder: &str, entries: &[FileEntry], parse: impl Fn(&FileEntry) -> Parsed) -> Loaded {
    let refuse = |reason| {
        Err(vec![Unreadable {
            path: folder.to_owned(),
            error: ParseError { line: None, reason },
        }])
    };
    if entries.len() > MAX_FILES_PER_MODULE {
        return refuse(format!(
            "it is past the limit of {MAX_FILES_PER_MODULE} files in a module"
        ));
    }
    let (mut files, mut unreadable, mut bytes) = (Vec::new(), Vec::new(), 0);
    for entry in entries {
        match parse(entry) {
            Ok(file) => {
                bytes += file.text.len();
                files.push(file);
            }
            Err(file) => unreadable.push(file),
        }
        if bytes > MAX_BYTES_PER_MODULE {
            return refuse(format!(
                "it is past the limit of {} MiB for a module",
                MAX_BYTES_PER_MODULE >> 20
            ));
        }
    }
    // With a file missing, its declarations would be too, and the rules would reason from a part.
    if unreadable.is_empty() {
        Ok(Arc::new(Module::new(folder, files)))
    } else {
        Err(unreadable)
    }
}
