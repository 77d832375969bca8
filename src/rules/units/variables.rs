//! A variable that a unit's inputs were meant to set, and do not.
//!
//! A variable may be set where we cannot see, so its absence alone proves nothing.

use std::sync::Arc;

use super::estate::{Estate, declared_at, mark, start_of};
use crate::environments::terragrunt::{FileSpan, Unit};
use crate::environments::{Inputs, sounds_secret};
use crate::finding::Severity;
use crate::rules::near_name::nearest;
use crate::rules::{FileDraft, FileMark};
use crate::terraform::loader::Origin;
use crate::terraform::module::{Declaration, Kind, Module};
use crate::terraform::tree::shown_folder;

struct Variables<'a> {
    estate: &'a Estate<'a>,
    unit: &'a Unit,
    inputs: &'a Inputs,
    loaded: (Arc<Module>, Origin),
}

/// What shows that a variable is meant to come from the unit's inputs.
enum Evidence {
    /// The unit has an input of a near name, which no variable takes.
    Stray(String, FileSpan),
    /// Another unit of the same module gives it.
    Sibling(String, FileSpan),
    /// The unit gave it before the change.
    Former,
    /// The change makes it required, and the unit gave all that was required before.
    New,
}

pub fn check(estate: &Estate, unit: &Unit, inputs: &Inputs) -> Vec<FileDraft> {
    let Some(loaded) = estate.module(unit) else {
        return Vec::new();
    };
    let all = Variables {
        estate,
        unit,
        inputs,
        loaded,
    };
    let (optional, required): (Vec<_>, Vec<_>) = all
        .loaded
        .0
        .of_kind(Kind::Variable)
        .filter(|variable| inputs.surely_lacks(variable.name()))
        .partition(|variable| variable.body().argument("default").is_some());
    // If one comes from somewhere that we cannot see, so may the others.
    let missing: Option<Vec<_>> = required.iter().map(|one| all.missing(one)).collect();
    let ignored = optional.iter().filter_map(|one| all.renamed(one));
    missing.into_iter().flatten().chain(ignored).collect()
}

impl Variables<'_> {
    fn missing(&self, variable: &Declaration) -> Option<FileDraft> {
        let (name, folder) = (variable.name(), shown_folder(&self.unit.folder));
        let evidence = self.evidence(variable)?;
        let label = format!("`{name}` is not among these");
        let place = match (&evidence, &self.unit.inputs_at) {
            (Evidence::Stray(_, at), _) => mark(at, "no variable has this name"),
            (_, Some(at)) => mark(at, label),
            (_, None) => start_of(self.estate, self.unit, "this unit has no `inputs`")?,
        };
        let message = format!("The unit `{folder}` gives no value for `var.{name}`.");
        let mut draft = self.draft(Severity::Error, variable, place, message);
        draft.why = "The variable has no default, so the plan fails with \"No value for required \
                     variable\"."
            .to_owned();
        draft.advice = format!("Add `{name}` to the unit's `inputs`, or give it a default.");
        match evidence {
            Evidence::Stray(old, _) => {
                draft.advice = format!("Did you mean `{name}` for the input `{old}`?");
            }
            Evidence::Sibling(other, at) => {
                let label = format!("`{}` gives it", shown_folder(&other));
                draft.related.push(mark(&at, label.clone()));
                draft.causes.push(mark(&at, label));
            }
            Evidence::Former => {}
            // The change may come with a setting elsewhere.
            Evidence::New => draft.severity = Severity::Warning,
        }
        Some(draft)
    }

    /// The change renames a variable that has a default, and the unit still sets the old name.
    fn renamed(&self, variable: &Declaration) -> Option<FileDraft> {
        let before = self.estate.module_in_base(&self.unit.folder)?;
        if before.find(&variable.address).is_some() {
            return None;
        }
        let (old, at) = self.stray_near(variable)?;
        before.find(&format!("var.{old}"))?;
        let (name, folder) = (variable.name(), shown_folder(&self.unit.folder));
        let message = format!("The unit `{folder}` still sets `{old}`, which is now `var.{name}`.");
        let place = mark(&at, "no variable has this name");
        let mut draft = self.draft(Severity::Warning, variable, place, message);
        draft.why = format!(
            "Terragrunt ignores an input that no variable takes, so `var.{name}` silently gets \
             its default."
        );
        draft.advice = format!("Rename the input to `{name}`.");
        Some(draft)
    }

    fn draft(
        &self,
        severity: Severity,
        variable: &Declaration,
        place: FileMark,
        message: String,
    ) -> FileDraft {
        let mut draft = FileDraft::new(severity, &self.unit.folder, place, message);
        let declaration = declared_at(&self.loaded, variable, "declared here");
        let source = self.unit.source_at.as_ref();
        draft.addresses = vec![variable.address.to_string()];
        draft.detail = "input".to_owned();
        draft.related.extend(declaration.clone());
        draft.causes.extend(declaration);
        (draft.causes).extend(source.map(|at| mark(at, "this module declares it")));
        draft
    }

    fn evidence(&self, variable: &Declaration) -> Option<Evidence> {
        if let Some((name, at)) = self.stray_near(variable) {
            return Some(Evidence::Stray(name, at));
        }
        // A secret is often written out for tests, and comes from a vault elsewhere.
        if variable.is_marked_sensitive() {
            return None;
        }
        let Estate { loader, units, .. } = *self.estate;
        let siblings = self.estate.others(self.unit);
        let mut siblings = siblings.filter(|other| other.source.is_like(&self.unit.source));
        let sibling = siblings.find_map(|other| {
            let mut inputs = units.inputs(loader, &other.folder, &|_| None);
            let at = inputs.given.remove(variable.name())?.at?;
            Some(Evidence::Sibling(other.folder.clone(), at))
        });
        sibling.or_else(|| {
            let (loader, units) = self.estate.base?;
            let before = units.inputs(loader, &self.unit.folder, &|_| None);
            if before.given.contains_key(variable.name()) {
                return Some(Evidence::Former);
            }
            let module = self.estate.module_in_base(&self.unit.folder)?;
            let mut required = module
                .of_kind(Kind::Variable)
                .filter(|it| it.body().argument("default").is_none());
            let was_whole =
                !before.given.is_empty() && required.all(|it| before.given.contains_key(it.name()));
            (was_whole && !sounds_secret(variable.name())).then_some(Evidence::New)
        })
    }

    /// Files that many units share hold many inputs that a module does not take, so only the
    /// unit's own count, and those that the module took before the change.
    fn stray_near(&self, variable: &Declaration) -> Option<(String, FileSpan)> {
        let before = self.estate.module_in_base(&self.unit.folder);
        let own_file = self.unit.file();
        let strays = self.inputs.given.iter().filter_map(|(name, given)| {
            let (address, at) = (format!("var.{name}"), given.at.as_ref()?);
            let was_taken = before.iter().any(|module| module.find(&address).is_some());
            let is_stray = self.loaded.0.find(&address).is_none();
            (is_stray && (was_taken || at.0.path == own_file)).then_some(name.as_str())
        });
        let name = nearest(variable.name(), strays)?;
        Some((name.to_owned(), self.inputs.given[name].at.clone()?))
    }
}
