//! The files that are rehearsed, and what an environment's rehearsal starts from.

use crate::analysis::analyser::{ALL_RULES, Analyser, WantedRules};
use crate::analysis::containment::unreadable;
use crate::catalog::Catalog;
use crate::environments::terragrunt::Units;
use crate::environments::{Environment, Inputs};
use crate::finding::Skipped;
use crate::rules::{Check, Rule};
use crate::terraform::budget::Budget;
use crate::terraform::loader::Loader;
use crate::terraform::module::Declaration;
use crate::terraform::program::{self, Program};
use crate::terraform::rehearsal::{Input, Premises, States};

/// The files to rehearse: the analyser's own, or those with some fixes applied.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub analyser: &'a Analyser<'a>,
    pub loader: &'a Loader<'a>,
    pub units: &'a Units,
    pub base: Option<&'a Analyser<'a>>,
    /// A rehearsal always looks for failures. It takes an inventory only for a wanted rule.
    pub is_wanted: WantedRules<'a>,
}

impl<'a> Stage<'a> {
    pub fn of(analyser: &'a Analyser<'a>, base: Option<&'a Analyser<'a>>) -> Self {
        Self {
            analyser,
            loader: &analyser.loader,
            units: &analyser.survey.units,
            base,
            is_wanted: ALL_RULES,
        }
    }

    /// Its rehearsals look only for failures, and not at the values of instances.
    pub fn without_inventory(self) -> Self {
        Self {
            is_wanted: &|rule| !matches!(rule.check, Check::Inventory(_)),
            ..self
        }
    }

    /// Whether a rule is wanted, and switched on.
    pub fn runs(self, rule: &Rule) -> bool {
        (self.is_wanted)(rule) && self.analyser.options.settings.is_on(rule.id)
    }

    /// `None` for a unit whose module cannot be had.
    pub fn program_of(self, environment: &Environment) -> Result<Option<Program>, Vec<Skipped>> {
        match environment.unit {
            Some(_) => self.whole_program_of(environment),
            None => (self.analyser.program(self.loader, &environment.root)).map(Some),
        }
    }

    /// The same, with calls followed to any depth even if other modules call this one.
    pub fn whole_program_of(
        self,
        environment: &Environment,
    ) -> Result<Option<Program>, Vec<Skipped>> {
        let folder = &environment.root;
        if environment.unit.is_none() {
            return (self.analyser.program_to_depth(self.loader, folder, None)).map(Some);
        }
        let unit = self.units.unit(self.loader, folder);
        let Some(module) = unit.and_then(|unit| self.units.module(self.loader, &unit)) else {
            return Ok(None);
        };
        let budget = Budget::until(self.analyser.options.deadline);
        let program = program::load(module, self.loader, None, budget);
        program
            .map(Some)
            .map_err(|limit| vec![unreadable(folder, None, limit)])
    }
}

pub fn input_from(inputs: &Inputs, variable: &Declaration) -> Input {
    let name = variable.name();
    match inputs.given.get(name) {
        Some(given) => Input::Given(given.value.clone()),
        None if inputs.surely_lacks(name) && variable.body().value("default").is_some() => {
            Input::Least
        }
        None => Input::Unsure,
    }
}

/// Those of a root that is deployed.
pub fn premises<'p>(
    loader: &'p Loader,
    environment: &'p Environment,
    input: &'p dyn Fn(&Declaration) -> Input,
    is_supplied: &'p dyn Fn(&str) -> bool,
    states: &'p dyn States,
) -> Premises<'p> {
    Premises {
        tree: loader.tree,
        providers: &Catalog,
        input,
        workspace: environment.workspace.as_deref(),
        runs_in_root: true,
        copied_in: environment.unit.as_ref().map(|unit| &*unit.folder),
        is_supplied,
        enters_calls: true,
        only: None,
        states,
        ledger: None,
    }
}
