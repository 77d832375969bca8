//! The kind of a root, which says what it is judged with.

use super::Discovery;
use crate::environments::backend::Backend;
use crate::environments::naming::{is_example_path, names_a_stage};
use crate::environments::root::{ANY_WORKSPACE, Environment, Kind, Root};
use crate::terraform::module;

impl Discovery<'_> {
    /// With the reason, as a clause.
    pub(super) fn kind(&self, root: &Root) -> (Kind, String) {
        let facts = self.index.modules.get(self.folder);
        let backend = facts.and_then(|facts| facts.backend.as_ref());
        let has_state = backend.is_some()
            || (root.environments.iter().flat_map(|it| &it.unit)).any(|unit| unit.state.is_some());
        let is_declared = self.declared.iter().any(|it| it.root == self.folder);
        let callers = root
            .callers
            .iter()
            .filter(|it| !is_example_path(it))
            .count();
        let (kind, why) = match &root.environments[..] {
            _ if is_example_path(self.folder) && !has_state && !is_declared && callers == 0 => {
                (Kind::Example, "its path says so".to_owned())
            }
            [] if callers == 0 => (Kind::Library, "nothing here deploys or calls it".into()),
            [] if self.is_published() => {
                (Kind::Library, "it is published for others to call".into())
            }
            [] if callers == 1 => (Kind::Called, "1 module or unit calls it".into()),
            [] => (Kind::Called, format!("{callers} modules or units call it")),
            [only] => match why_deployed_again(only, backend, self.has_one_state(backend)) {
                Some(why) => (Kind::Many, why),
                None => (Kind::Once, only.why.clone()),
            },
            all => (Kind::Many, format!("it has {} environments", all.len())),
        };
        (kind, why)
    }

    /// A backend may also be set up from outside only to keep its settings secret, in a root whose
    /// inputs cannot tell one deployment from another.
    fn has_one_state(&self, backend: Option<&Backend>) -> bool {
        let Some(backend) = backend.filter(|it| it.kind != "local") else {
            return false;
        };
        let has_nothing_to_vary = || {
            self.loader.module(self.folder).is_ok_and(|module| {
                let mut variables = module.of_kind(module::Kind::Variable);
                variables
                    .all(|it| it.body().value("default").is_some() && !names_a_stage(it.name()))
            })
        };
        !backend.is_partial() || has_nothing_to_vary()
    }

    /// A registry's layout, or a documented module in a repository that deploys nothing.
    fn is_published(&self) -> bool {
        let modules = &self.index.modules;
        let is_for_others = |folder: &str| {
            let facts = modules.get(folder);
            facts.is_some_and(|it| {
                it.has_work && it.has_readme && it.backend.is_none() && !it.has_provider
            })
        };
        let deploys = || {
            let mut with_backend = modules.iter().filter(|(_, facts)| facts.backend.is_some());
            with_backend.any(|(folder, _)| !is_example_path(folder))
                || self.index.units().any(|folder| !is_example_path(folder))
        };
        is_for_others(&self.loader.tree.top()) || (is_for_others(self.folder) && !deploys())
    }
}

/// Why a root with one known environment stands for several.
fn why_deployed_again(
    only: &Environment,
    backend: Option<&Backend>,
    has_one_state: bool,
) -> Option<String> {
    let given = only.inputs.given.iter();
    let mut unsure = given
        .filter(|(_, given)| given.value.is_unsure())
        .map(|(name, _)| name);
    // A root with one fixed state takes secrets and addresses from outside too.
    let mut from_outside = only
        .lacking
        .iter()
        .filter(|name| !has_one_state || names_a_stage(name));
    if let Some(name) = from_outside
        .next()
        .or_else(|| unsure.find(|name| names_a_stage(name)))
    {
        return Some(format!("`{name}` is set from outside the repository"));
    }
    let why = if only.label == ANY_WORKSPACE {
        &only.why
    } else if only.workspace.is_none() && backend.is_some_and(Backend::expects_workspaces) {
        "its backend is set up for workspaces"
    } else if backend.is_some() && !has_one_state && only.inputs.from_outside.anything {
        "its state and its inputs are chosen from outside"
    } else {
        return None;
    };
    Some(why.to_owned())
}
