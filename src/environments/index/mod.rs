//! What a cheap scan tells of a whole repository, so that a review need load only what a change
//! can affect.

mod cache;
mod code;
mod patterns;
pub(super) mod scripts;
mod stages;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use cache::Cache;
use code::{Code, UnitSource};
use rustc_hash::FxHashMap;
use scripts::{Script, is_readme, is_script};

use super::backend::Backend;
use super::naming::words;
use super::value_files::is_value_file;
use crate::terraform::tree::{
    FileEntry, FileTree, UNIT_FILE, ancestors, below, file_name, folder_of, is_terraform_file, join,
};

const COPIES: [&str; 3] = [".terraform", ".terragrunt-cache", "node_modules"];
/// A script with such a word in its name applies only to take things away.
const TEARING_DOWN: [&str; 4] = ["cleanup", "delete", "destroy", "teardown"];
const TEMPLATE_ENDINGS: [&str; 7] = ["tpl", "tmpl", "template", "j2", "jinja", "erb", "in"];

#[derive(Default)]
pub struct Index {
    /// The folders that hold Terraform files.
    pub(super) modules: BTreeMap<String, Folder>,
    callers: FxHashMap<String, Vec<String>>,
    units: BTreeMap<String, Option<Arc<UnitSource>>>,
    /// Sorted, as are the next three.
    pub(super) value_files: Vec<String>,
    /// Such as `prod.tfbackend` or `backends/prod.hcl`.
    pub(super) backend_files: Vec<String>,
    pub(super) atlantis_files: Vec<String>,
    /// Only those that say something of Terraform's inputs or targets.
    pub(super) scripts: Vec<(String, Arc<Script>)>,
    /// The `TF_VAR_`s that Terraform files name.
    pub(super) variables: BTreeSet<String>,
}

/// What is known of a folder with Terraform files.
#[derive(Default)]
pub(super) struct Folder {
    pub backend: Option<Backend>,
    pub has_provider: bool,
    /// It has a resource, a data source, a module call or an output.
    pub has_work: bool,
    pub reads_state: bool,
    pub reads_files: bool,
    /// How the paths start that it spells and that lead out of it.
    pub reaches: BTreeSet<String>,
    pub has_readme: bool,
    /// It holds a `terraform.tfstate`.
    pub has_state: bool,
    /// It holds a file such as `main.tf.j2`.
    pub has_code_template: bool,
    /// It holds a file such as `terraform.tfvars.example` or `prod.tfvars.gpg`.
    pub has_unseen_values: bool,
}

impl Folder {
    /// One that only declares variables is there for roots to link or copy.
    pub fn is_runnable(&self) -> bool {
        self.has_work || self.backend.is_some()
    }
}

impl Index {
    pub fn new(tree: &dyn FileTree, cache: Option<&Cache>) -> Self {
        let own_cache = Cache::default();
        let cache = cache.unwrap_or(&own_cache);
        let all = tree.files();
        let is_own = |file: &&FileEntry| !file.path.split('/').any(|part| COPIES.contains(&part));
        let files: Vec<&FileEntry> = all.iter().filter(is_own).collect();
        cache.fill(tree, &files);

        let mut folders: BTreeSet<String> = tree.module_folders().into_iter().collect();
        let code = files.iter().filter(|file| is_terraform_file(&file.path));
        folders.extend(code.map(|file| folder_of(&file.path).to_owned()));
        let mut index = Self::default();
        for folder in folders {
            index.add_module(tree, cache, folder);
        }
        index.follow_links(tree);
        for file in files {
            index.add_file(tree, cache, file);
        }
        index
    }

    /// Compiles the patterns that nearly every index needs, by scanning a sample.
    pub fn get_ready() {
        Code::scan("main.tf", b"terraform backend provider file ../");
        Script::scan(b"TF_VAR_a=1 terraform apply -var b=2 -var-file=c.tfvars");
    }

    fn add_module(&mut self, tree: &dyn FileTree, cache: &Cache, folder: String) {
        let mut facts = Folder::default();
        let mut called = BTreeSet::new();
        for file in tree.list(&folder) {
            let scan = |bytes: &[u8]| Code::scan(&file.path, bytes);
            let Some(code) = cache.code.of(tree, &file, scan) else {
                continue;
            };
            called.extend(code.paths.iter().map(|path| join(&folder, path)));
            if code.backend.is_some()
                && (facts.backend.is_none() || file.path.contains("override."))
            {
                facts.backend.clone_from(&code.backend);
            }
            facts.has_provider |= code.has_provider;
            facts.has_work |= code.has_work;
            facts.reads_state |= code.reads_state;
            facts.reads_files |= code.reads_files;
            (facts.reaches).extend(code.climbs.iter().map(|path| join(&folder, path)));
            self.variables.extend(code.variables.iter().cloned());
        }
        // Many a string is `"."`.
        called.remove(&folder);
        for called in called {
            self.callers.entry(called).or_default().push(folder.clone());
        }
        self.modules.insert(folder, facts);
    }

    /// A folder that is called and is not listed may be a module's, reached through a link.
    fn follow_links(&mut self, tree: &dyn FileTree) {
        let unlisted = (self.callers).extract_if(|called, _| !self.modules.contains_key(called));
        for (called, callers) in unlisted.collect::<Vec<_>>() {
            let known = self.callers.entry(tree.real_path(&called)).or_default();
            known.extend(callers);
            known.sort();
            known.dedup();
        }
    }

    fn add_file(&mut self, tree: &dyn FileTree, cache: &Cache, file: &FileEntry) {
        let (path, folder, name) = (&file.path, folder_of(&file.path), file_name(&file.path));
        if is_terraform_file(path) {
            return;
        }
        if let Some(facts) = self.modules.get_mut(folder) {
            facts.has_readme |= is_readme(path);
            facts.has_state |= name == "terraform.tfstate";
            facts.has_code_template |= (name.rsplit_once(".tf."))
                .is_some_and(|(_, ending)| TEMPLATE_ENDINGS.contains(&ending));
            facts.has_unseen_values |= name.contains("tfvars") && !is_value_file(name);
        }
        if name == UNIT_FILE {
            let source = cache
                .units
                .of(tree, file, |bytes| UnitSource::scan(path, bytes));
            self.units.insert(folder.to_owned(), source);
        } else if is_backend_file(path) {
            self.backend_files.push(path.clone());
        } else if is_value_file(path) {
            self.value_files.push(path.clone());
        } else if is_atlantis_file(path) {
            self.atlantis_files.push(path.clone());
        } else if is_script(path)
            && (!is_readme(path) || folder.is_empty() || self.may_be_deployed(folder))
            && let Some(script) = cache.scripts.of(tree, file, Script::scan)
        {
            self.scripts.push((path.clone(), script));
        }
    }

    fn may_be_deployed(&self, folder: &str) -> bool {
        (self.modules.get(folder))
            .is_some_and(|facts| facts.backend.is_some() || facts.has_provider)
    }

    /// The modules that may call a folder: any quoted relative path counts as a call.
    pub fn callers_of(&self, folder: &str) -> &[String] {
        self.callers.get(folder).map_or(&[], Vec::as_slice)
    }

    /// The other modules that have the same parent folder.
    pub fn siblings_of<'i>(&'i self, folder: &'i str) -> impl Iterator<Item = &'i String> {
        let all = self.modules.keys();
        all.filter(move |other| *other != folder && folder_of(other) == folder_of(folder))
    }

    /// Whether a folder holds a module that is neither set up to be run nor documented for others.
    pub fn is_bare_module(&self, folder: &str) -> bool {
        let is_undocumented = self.modules.get(folder).is_some_and(|it| !it.has_readme);
        is_undocumented && !folder.is_empty() && !self.may_be_deployed(folder)
    }

    /// Whether any script applies with `-target`.
    pub fn has_stages(&self) -> bool {
        let mut stages = self.scripts.iter().flat_map(|(_, it)| &it.stages);
        stages.any(|targets| !targets.is_empty())
    }

    /// The targets of each partial apply that a script may run in a root. The applies that run one
    /// after another make one sequence.
    pub fn stages_of(&self, root: &str, with_readmes: bool) -> Vec<&[Vec<String>]> {
        let concerns_root = |path: &str| {
            let tears_down = |word: &String| TEARING_DOWN.contains(&word.as_str());
            (self.module_around(path)).is_none_or(|module| below(module, root).is_some())
                && (with_readmes || !is_readme(path))
                && !words(file_name(path)).iter().any(tears_down)
        };
        let mut sequences = Vec::new();
        for (path, script) in &self.scripts {
            if script.stages.is_empty() || !concerns_root(path) {
                continue;
            }
            if path.ends_with(".sh") {
                // After an apply of everything, the race is run.
                sequences.extend(script.stages.split(Vec::is_empty).next());
            } else if is_readme(path) {
                sequences.push(script.stages.as_slice());
            } else {
                // The goals of a Makefile and the jobs of a pipeline may stand in any order.
                sequences.extend(script.stages.chunks(1));
            }
        }
        sequences
    }

    /// The folders that hold a `terragrunt.hcl`. Some of those files are only there to be included.
    pub fn units(&self) -> impl Iterator<Item = &String> {
        self.units.keys()
    }

    /// The units, and the other folders that have a backend or a provider.
    pub fn possible_roots(&self) -> impl Iterator<Item = &String> {
        let modules = self.modules.iter().filter(|(folder, facts)| {
            (facts.backend.is_some() || facts.has_provider) && !self.has_unit_file(folder)
        });
        modules.map(|(folder, _)| folder).chain(self.units())
    }

    /// Each unit with the folder of its source, or `None` if only evaluating it tells. Those that
    /// plainly have a remote source are left out.
    pub(super) fn local_sources(&self) -> impl Iterator<Item = (&String, Option<String>)> {
        self.units
            .iter()
            .filter_map(|(unit, source)| match source.as_deref() {
                Some(UnitSource::Local(path)) => Some((unit, Some(join(unit, path)))),
                Some(UnitSource::Remote) => None,
                Some(UnitSource::Unsure) | None => Some((unit, None)),
            })
    }

    /// Some folders, and all modules that may call one of them at any depth.
    pub fn with_callers(&self, folders: impl IntoIterator<Item = String>) -> BTreeSet<String> {
        let (mut all, mut pending) = (BTreeSet::new(), Vec::from_iter(folders));
        while let Some(folder) = pending.pop() {
            if all.insert(folder.clone()) {
                pending.extend(self.callers_of(&folder).iter().cloned());
            }
        }
        all
    }

    /// The modules that may spell the path of one of these files for a function to read.
    pub fn possible_readers(&self, paths: &[&String]) -> Vec<String> {
        let reading = self.modules.iter().filter(|(_, facts)| facts.reads_files);
        let mut readers = self.with_callers(reading.map(|(folder, _)| folder.clone()));
        readers.retain(|folder| {
            // A path that names a module is a call.
            let reaches = self.modules[folder].reaches.iter();
            let reaches = reaches
                .filter(|start| !self.modules.contains_key(*start) || start.len() < folder.len());
            let mut starts = [folder].into_iter().chain(reaches);
            starts.any(|start| paths.iter().any(|path| path.starts_with(start)))
        });
        Vec::from_iter(readers)
    }

    pub(super) fn backend_files_of<'i>(
        &'i self,
        folder: &'i str,
    ) -> impl Iterator<Item = &'i String> {
        let has_backend = self
            .modules
            .get(folder)
            .is_some_and(|facts| facts.backend.is_some());
        let files = under(folder, &self.backend_files);
        files.filter(move |path| has_backend && self.module_around(path) == Some(folder))
    }

    /// The modules that name `terraform_remote_state` or `tfe_outputs`.
    pub fn state_readers(&self) -> impl Iterator<Item = &String> {
        let readers = self.modules.iter().filter(|(_, facts)| facts.reads_state);
        readers.map(|(folder, _)| folder)
    }

    pub(super) fn has_unit_file(&self, folder: &str) -> bool {
        self.units.contains_key(folder)
    }

    /// The innermost module that holds a file.
    pub(super) fn module_around<'p>(&self, path: &'p str) -> Option<&'p str> {
        ancestors(path).find(|folder| self.modules.get(*folder).is_some_and(Folder::is_runnable))
    }
}

/// Those of some sorted paths that are in a folder, at any depth.
pub(super) fn under<'p>(folder: &'p str, paths: &'p [String]) -> impl Iterator<Item = &'p String> {
    let first = paths.partition_point(|path| path.as_str() < folder);
    let near = (paths[first..].iter()).take_while(move |path| path.starts_with(folder));
    near.filter(move |path| below(folder, path).is_some())
}

pub(super) fn is_atlantis_file(path: &str) -> bool {
    matches!(
        file_name(path).trim_start_matches('.'),
        "atlantis.yaml" | "atlantis.yml"
    )
}

pub(super) fn is_backend_file(path: &str) -> bool {
    let Some((_, ending)) = file_name(path).rsplit_once('.') else {
        return false;
    };
    let is_named_so = || {
        let near = format!("{} {}", file_name(folder_of(path)), file_name(path));
        words(&near)
            .iter()
            .any(|word| word == "backend" || word == "backends")
    };
    match ending {
        "tfbackend" | "backend" => true,
        "hcl" | "conf" | "config" | "cfg" => !path.ends_with(".lock.hcl") && is_named_so(),
        _ => false,
    }
}
