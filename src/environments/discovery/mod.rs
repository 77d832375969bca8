//! Finds the environments of one root, and so its kind.
//!
//! | file | its job |
//! |---|---|
//! | `ownership` | which files of values are a root's |
//! | `layers` | which of those are given together |
//! | `atlantis` | the projects of `atlantis.yaml` |
//! | `workspaces` | the workspaces that the code names |
//! | `outside` | what scripts and hosts may add |
//! | `kinds` | the kind that follows from all that |

mod atlantis;
mod kinds;
mod layers;
mod outside;
mod ownership;
mod workspaces;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use atlantis::Projects;
pub use ownership::may_own;

use super::index::Index;
use super::inputs::Inputs;
use super::naming::{is_same_label, label, sounds_secret};
use super::root::{Declared, Environment, Root, Unseen, name_of};
use super::terragrunt::{Unit, Units};
use super::value_files::give;
use crate::terraform::budget::Budget;
use crate::terraform::loader::{Loader, Unreadable};
use crate::terraform::module::{Kind, Module};
use crate::terraform::syntax::ParseError;

/// A root with more is judged in the first ones, and for any inputs.
pub const MAX_ENVIRONMENTS: usize = 100;

/// All that one root is looked up in.
pub struct Discovery<'a> {
    pub loader: &'a Loader<'a>,
    pub index: &'a Index,
    pub units: &'a Units,
    pub declared: &'a [Declared],
    pub projects: &'a Projects,
    /// The units whose source is the root's folder.
    pub users: &'a [String],
    /// Some that may come to run it.
    pub possible_users: &'a [String],
    pub folder: &'a str,
}

/// An environment before its files are read.
#[derive(Clone, Default)]
struct Sketch {
    label: String,
    /// One that a person chose.
    name: Option<String>,
    var_files: Vec<String>,
    workspace: Option<String>,
    why: String,
    unseen: Unseen,
}

impl Discovery<'_> {
    pub fn root(&self) -> Root {
        let mut root = Root {
            folder: self.folder.to_owned(),
            callers: self.callers(),
            ..Root::default()
        };
        if let Some(unit) = self.units.unit(self.loader, self.folder) {
            root.environments.push(Arc::new(self.of_unit(unit)));
        } else if let Ok(module) = self.loader.module(self.folder) {
            self.add_environments(&module, &mut root);
        }
        self.add_declarations(&mut root);
        (root.kind, root.why) = self.kind(&root);
        root
    }

    fn callers(&self) -> Vec<String> {
        let tree = self.loader.tree;
        let is_here =
            |called: String| called == self.folder || tree.real_path(&called) == self.folder;
        let really_calls = |caller: &&String| match self.loader.module(caller) {
            Ok(module) => module.local_calls().any(is_here),
            Err(_) => true,
        };
        let modules = self
            .index
            .callers_of(self.folder)
            .iter()
            .filter(really_calls);
        let all = modules
            .chain(self.users)
            .filter(|caller| *caller != self.folder);
        Vec::from_iter(BTreeSet::from_iter(all.cloned()))
    }

    fn of_unit(&self, unit: Arc<Unit>) -> Environment {
        let mut environment = Environment {
            name: name_of(self.folder, ""),
            root: self.folder.to_owned(),
            var_files: unit.var_files.clone(),
            why: "it is a Terragrunt unit".into(),
            unseen: self.unseen(&unit.var_files),
            unit: Some(unit),
            ..Environment::default()
        };
        environment.inputs = environment.inputs_with(self.loader, self.units, &|_| None);
        environment
    }

    fn add_environments(&self, module: &Module, root: &mut Root) {
        let files = self.own_files(module);

        let mut sketches = self.sketches(module, &files, root);
        if sketches.len() > MAX_ENVIRONMENTS {
            // A change to the others still affects the root, which then reports the limit.
            let others = sketches.split_off(MAX_ENVIRONMENTS).into_iter();
            root.read.extend(others.flat_map(|sketch| sketch.var_files));
            root.has_more = true;
            let reason = format!("it is past the limit of {MAX_ENVIRONMENTS} environments");
            root.unreadable.push(Unreadable {
                path: self.folder.to_owned(),
                error: ParseError { line: None, reason },
            });
        }
        let budget = Budget::until(self.loader.deadline);
        let mut names = BTreeSet::new();
        for sketch in sketches {
            let mut environment = self.environment(module, sketch, &files.automatic, &budget);
            while !names.insert(environment.name.clone()) {
                environment.name += &format!("#{}", names.len());
            }
            root.read.extend(environment.inputs.read.iter().cloned());
            root.environments.push(Arc::new(environment));
        }
    }

    /// What a person wrote down wins over what we make out.
    fn sketches(
        &self,
        module: &Module,
        files: &ownership::OwnFiles,
        root: &mut Root,
    ) -> Vec<Sketch> {
        let declared = self.declared.iter().filter(|it| it.root == self.folder);
        let declared: Vec<Sketch> = declared.map(Sketch::declared).collect();
        if !declared.is_empty() {
            return declared;
        }
        let mut sketches = layers::sketches(self.folder, &files.given);
        self.projects.apply(self, &mut sketches, root);
        if sketches.is_empty() {
            sketches = self.of_backend_files();
        }
        let facts = self.index.modules.get(self.folder);
        let has_backend = facts.is_some_and(|facts| facts.backend.is_some());
        if sketches.is_empty() {
            let why = match facts {
                _ if has_backend => "it has a backend",
                _ if !files.automatic.is_empty() => "Terraform loads a file of values there",
                Some(facts) if facts.has_state => "its state is in its folder",
                _ => return Vec::new(),
            };
            sketches.push(Sketch {
                why: why.into(),
                ..Sketch::default()
            });
        }
        let automatic = files
            .automatic
            .iter()
            .flat_map(|path| self.loader.file_at(path));
        workspaces::apply(module, &Vec::from_iter(automatic), &mut sketches);
        sketches
    }

    fn of_backend_files(&self) -> Vec<Sketch> {
        let sketch = |path: &String| Sketch {
            label: label(path, self.folder),
            why: format!("`{path}` configures its backend"),
            ..Sketch::default()
        };
        let mut sketches: Vec<Sketch> = self
            .index
            .backend_files_of(self.folder)
            .map(sketch)
            .collect();
        sketches.retain(|sketch| !sketch.label.is_empty());
        sketches.dedup_by(|a, b| is_same_label(&a.label, &b.label));
        sketches
    }

    fn environment(
        &self,
        module: &Module,
        sketch: Sketch,
        automatic: &[String],
        budget: &Budget,
    ) -> Environment {
        let mut inputs = Inputs::default();
        let all: Vec<String> = automatic.iter().chain(&sketch.var_files).cloned().collect();
        for path in &all {
            match self.loader.file_at(path) {
                Ok(file) => give(&mut inputs, &file, budget),
                Err(unreadable) => inputs.override_by_unreadable(unreadable),
            }
        }
        let mut unseen = self.unseen(&all);
        unseen.add(&sketch.unseen);
        unseen.apply_to(&mut inputs);

        let (secrets, lacking): (Vec<_>, Vec<_>) = (module.of_kind(Kind::Variable))
            .filter(|variable| variable.body().argument("default").is_none())
            .filter(|variable| inputs.surely_lacks(variable.name()))
            .partition(|variable| variable.is_marked_sensitive() || sounds_secret(variable.name()));
        // Whatever sets one variable where we cannot see may set others. Secrets go their own way.
        inputs.from_outside.anything |= !lacking.is_empty();
        let names = secrets.iter().map(|variable| variable.name().to_owned());
        inputs.from_outside.names.extend(names);
        Environment {
            name: (sketch.name).unwrap_or_else(|| name_of(self.folder, &sketch.label)),
            root: self.folder.to_owned(),
            var_files: sketch.var_files,
            workspace: sketch.workspace,
            why: sketch.why,
            inputs,
            unit: None,
            lacking: lacking
                .iter()
                .map(|variable| variable.name().to_owned())
                .collect(),
            label: sketch.label,
            unseen,
        }
    }

    fn add_declarations(&self, root: &mut Root) {
        root.has_code_template =
            (self.index.modules.get(self.folder)).is_some_and(|it| it.has_code_template);
        root.gets_unseen_code = root.has_code_template || self.gets_code_from_a_script();
        let own = root.environments.iter().filter_map(|it| it.unit.clone());
        let possible = self
            .possible_users
            .iter()
            .filter(|_| root.environments.is_empty() && root.callers.is_empty());
        let users = self
            .users
            .iter()
            .chain(possible)
            .filter_map(|user| self.units.unit(self.loader, user));
        for unit in own.chain(users) {
            root.gets_unseen_code |= unit.generates_unsure;
            let added = Module::new(self.folder, unit.generated.clone()).declarations;
            root.generated
                .extend(added.iter().map(|it| it.address.to_string()));
        }
    }
}

impl Sketch {
    fn declared(declared: &Declared) -> Self {
        Self {
            label: declared.name.clone(),
            name: Some(declared.name.clone()),
            var_files: declared.var_files.clone(),
            workspace: declared.workspace.clone(),
            why: "the settings name it".into(),
            unseen: Unseen::default(),
        }
    }
}
