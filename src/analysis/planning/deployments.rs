//! Which environment of the base each one of the head goes on from.

use std::sync::Arc;

use rayon::prelude::*;

use super::Planner;
use crate::analysis::analyser::Analyser;
use crate::environments::{Backend, Environment, Kind, Root};
use crate::finding::plan::EnvironmentPlan;
use crate::terraform::module::Module;
use crate::terraform::tree::shown_folder;

/// One state, before and after the change.
pub struct Deployment {
    /// `None` if the change brings it into being.
    pub old: Option<Stand>,
    pub new: Stand,
    /// What has to be so for the plan to hold, as a sentence. The rules do not rely on that.
    pub proviso: Option<String>,
}

/// One side of a deployment.
#[derive(Clone)]
pub struct Stand {
    pub root: Arc<Root>,
    pub environment: Arc<Environment>,
    pub given: Given,
}

/// Where the values of the variables come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Given {
    ByEnvironment,
    Defaults,
    /// They may be any, and are the same on both sides.
    Anything,
}

impl Stand {
    fn of(root: &Arc<Root>, environment: &Arc<Environment>) -> Self {
        Self {
            root: root.clone(),
            environment: environment.clone(),
            given: Given::ByEnvironment,
        }
    }

    fn with(root: &Arc<Root>, given: Given) -> Self {
        Self {
            given,
            ..Self::of(root, &Arc::new(Environment::any(&root.folder)))
        }
    }
}

impl Deployment {
    fn new(old: Option<Stand>, new: Stand) -> Self {
        Self {
            old,
            new,
            proviso: None,
        }
    }

    pub fn is_ordinary(&self) -> bool {
        self.new.given != Given::Anything
    }

    /// Tells it from every other.
    pub fn key(&self) -> (String, String, bool) {
        let environment = &self.new.environment;
        (
            environment.root.clone(),
            environment.name.clone(),
            self.is_ordinary(),
        )
    }

    /// Its plan, with no changes yet.
    pub fn heading(&self) -> EnvironmentPlan {
        let environment = &self.new.environment;
        EnvironmentPlan {
            name: environment.name.clone(),
            root: shown_folder(&environment.root).to_owned(),
            var_files: environment.var_files.clone(),
            is_library: self.new.given != Given::ByEnvironment,
            ..EnvironmentPlan::default()
        }
    }
}

impl Planner<'_> {
    pub fn deployments(self, folders: &[String]) -> Vec<Deployment> {
        let wanted = folders
            .iter()
            .filter(|folder| !self.head.options.settings.excludes(folder));
        self.deployments_with_excluded(&Vec::from_iter(wanted.cloned()))
    }

    /// A called module has none, since its callers speak for it, and an example keeps no state.
    pub fn deployments_with_excluded(self, folders: &[String]) -> Vec<Deployment> {
        let of_folder = |folder: &String| {
            let Some(root) = self
                .head
                .root(folder)
                .filter(|_| is_runnable(self.head, folder))
            else {
                return Vec::new();
            };
            let moved = self
                .moves
                .iter()
                .find(|(from, to)| *to == folder && self.is_same_root(from, to));
            let old_folder = moved.map_or(folder, |(from, _)| from);
            let old = self
                .base
                .root(old_folder)
                .filter(|_| is_runnable(self.base, old_folder));
            match (root.kind, old) {
                (Kind::Called | Kind::Example, _) | (Kind::Library, None) => Vec::new(),
                (Kind::Library, Some(old)) => of_library(&old, &root),
                (Kind::Once | Kind::Many, old) => {
                    let environments = root.environments.iter().filter(|it| is_deployed(it));
                    environments
                        .map(|it| of_environment(old.as_ref(), &root, it))
                        .collect()
                }
            }
        };
        folders.par_iter().flat_map_iter(of_folder).collect()
    }

    /// Two folders may look alike only by the names of their files. To take them for one root
    /// would destroy all that is in the first.
    fn is_same_root(self, from: &str, to: &str) -> bool {
        let (base, head) = (self.base, self.head);
        let units = base
            .survey
            .units
            .unit(&base.loader, from)
            .zip(head.survey.units.unit(&head.loader, to));
        if units.is_some_and(|(old, new)| old.source.is_like(&new.source)) {
            return true;
        }
        let (Ok(old), Ok(new)) = (base.loader.module(from), head.loader.module(to)) else {
            return false;
        };
        let state = |module: &Module| {
            let backend = Backend::in_module(module)?;
            backend
                .location(&module.folder)
                .filter(|it| !it.is_generic())
        };
        if state(&old).is_some_and(|old| Some(old) == state(&new)) {
            return true;
        }
        let blocks = old
            .declarations
            .iter()
            .filter(|it| it.is_managed() || it.is_module_call());
        let (kept, gone): (Vec<_>, Vec<_>) = blocks.partition(|it| new.find(&it.address).is_some());
        kept.len() > gone.len()
    }
}

fn is_runnable(side: &Analyser, folder: &str) -> bool {
    !side.loader.tree.list(folder).is_empty()
        || side.survey.units.unit(&side.loader, folder).is_some()
}

fn is_deployed(environment: &Environment) -> bool {
    environment
        .unit
        .as_ref()
        .is_none_or(|unit| !unit.is_skipped && !unit.is_template)
}

fn of_library(old: &Arc<Root>, new: &Arc<Root>) -> Vec<Deployment> {
    match &old.environments[..] {
        // The change deletes its only file of values.
        [only] if only.var_files.is_empty() && only.unit.is_none() => {
            vec![Deployment::new(
                Some(Stand::of(old, only)),
                Stand::with(new, Given::Defaults),
            )]
        }
        _ => {
            Vec::from_iter([Given::Defaults, Given::Anything].map(|given| {
                Deployment::new(Some(Stand::with(old, given)), Stand::with(new, given))
            }))
        }
    }
}

fn of_environment(
    old: Option<&Arc<Root>>,
    root: &Arc<Root>,
    environment: &Arc<Environment>,
) -> Deployment {
    let new = Stand::of(root, environment);
    let Some(old) = old else {
        return Deployment::new(None, new);
    };
    if let Some(former) = counterpart(environment, old) {
        return Deployment::new(is_deployed(former).then(|| Stand::of(old, former)), new);
    }
    let is_gone = |former: &&Arc<Environment>| counterpart(former, root).is_none();
    match (old.environments.iter().find(is_gone), old.kind) {
        (None, Kind::Library) if environment.var_files.is_empty() && environment.unit.is_none() => {
            Deployment::new(Some(Stand::with(old, Given::Defaults)), new)
        }
        (None, Kind::Once | Kind::Many | Kind::Called) => Deployment::new(None, new),
        // Its inputs were out of sight, or under another name.
        _ => Deployment {
            proviso: Some("The base has no environment of this name. This plan holds if it exists all the same.".into()),
            ..Deployment::new(Some(Stand::with(old, Given::Anything)), new)
        },
    }
}

fn counterpart<'r>(
    environment: &Environment,
    other_side: &'r Root,
) -> Option<&'r Arc<Environment>> {
    let find =
        |is_it: &dyn Fn(&Environment) -> bool| other_side.environments.iter().find(|it| is_it(it));
    find(&|it| it.name == environment.name)
        .or_else(|| find(&|it| it.label == environment.label))
        .or_else(|| {
            let has_files = !environment.var_files.is_empty();
            find(&|it| {
                has_files
                    && (&it.var_files, &it.workspace)
                        == (&environment.var_files, &environment.workspace)
            })
        })
}
