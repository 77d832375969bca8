//! What scripts and hosts may give a root beyond the files that we see.

use super::Discovery;
use crate::environments::backend::Backend;
use crate::environments::index::scripts::{Script, Usage, matches};
use crate::environments::root::Unseen;
use crate::terraform::tree::{Presence, below, join};

/// Terraform loads these by itself, so one that git ignores may well be there.
const OFTEN_IGNORED: [&str; 4] = [
    "terraform.tfvars",
    "secrets.auto.tfvars",
    "secret.auto.tfvars",
    "local.auto.tfvars",
];

impl Discovery<'_> {
    /// A script in another module is that module's, unless it names paths outside it.
    fn scripts(&self) -> impl Iterator<Item = &Script> {
        let applies = |path: &str| match self.index.module_around(path) {
            Some(module) => below(module, self.folder).is_some(),
            None => true,
        };
        let scripts = self.index.scripts.iter();
        scripts
            .filter_map(move |(path, script)| (script.climbs || applies(path)).then_some(&**script))
    }

    /// `files` are those that the environment is known to get.
    pub(super) fn unseen(&self, files: &[String]) -> Unseen {
        let mut unseen = Unseen::default();
        unseen.under.names.clone_from(&self.index.variables);
        if let Some(facts) = self.index.modules.get(self.folder) {
            let is_hosted = facts
                .backend
                .as_ref()
                .is_some_and(|backend| backend.is_hosted());
            // Whoever tells `init` where the state is tells `plan` its values too.
            let is_driven =
                files.is_empty() && facts.backend.as_ref().is_some_and(Backend::is_partial);
            let is_ignored = |name: &&str| {
                self.loader.tree.presence(&join(self.folder, name)) == Presence::Unsure
            };
            unseen.under.anything = is_hosted
                || is_driven
                || facts.has_unseen_values
                || OFTEN_IGNORED.iter().any(is_ignored);
        }
        for script in self.scripts() {
            unseen.under.add(&script.environment);
            unseen.over.add(&script.flags);
            for mention in &script.files {
                let is_named = |path: &String| matches(&mention.pattern, path);
                let is_known = || self.index.value_files.iter().any(is_named);
                match mention.usage {
                    Usage::Written if files.iter().any(is_named) => unseen.over.anything = true,
                    Usage::Written => unseen.under.anything = true,
                    Usage::PassedOver if !is_known() => unseen.over.anything = true,
                    // The file is not in the repository, or we do not know that it is this root's.
                    Usage::Passed | Usage::PassedUnder | Usage::PassedOver => {
                        unseen.under.anything |= !files.iter().any(is_named);
                    }
                    Usage::Named => {}
                }
            }
        }
        unseen
    }

    pub(super) fn gets_code_from_a_script(&self) -> bool {
        let mut targets = self.scripts().flat_map(|script| &script.code_folders);
        targets.any(|pattern| pattern.is_empty() || matches(pattern, self.folder))
    }
}
