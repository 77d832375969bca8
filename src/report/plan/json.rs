//! The JSON interface of a plan. Fields may be added; none may change while `version` stays.

use serde::Serialize;

use super::words::CAVEAT;
use crate::analysis::Planned;
use crate::finding::Skipped;
use crate::finding::plan::{self, Action, EnvironmentPlan};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    caveat: &'static str,
    environments: Vec<Environment<'a>>,
    skipped: &'a [Skipped],
}

#[derive(Serialize)]
struct Environment<'a> {
    name: &'a str,
    root: &'a str,
    var_files: &'a [String],
    is_library: bool,
    problem: Option<&'a str>,
    changes: Vec<Change<'a>>,
    with_other_inputs: Vec<Change<'a>>,
}

#[derive(Serialize)]
struct Change<'a> {
    address: &'a str,
    action: Action,
    previous_address: Option<&'a str>,
    holds_data: bool,
    cause: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
}

impl<'a> From<&'a EnvironmentPlan> for Environment<'a> {
    fn from(plan: &'a EnvironmentPlan) -> Self {
        Self {
            name: &plan.name,
            root: &plan.root,
            var_files: &plan.var_files,
            is_library: plan.is_library,
            problem: plan.problem.as_deref(),
            changes: plan.changes.iter().map(Change::from).collect(),
            with_other_inputs: plan.with_other_inputs.iter().map(Change::from).collect(),
        }
    }
}

impl<'a> From<&'a plan::Change> for Change<'a> {
    fn from(change: &'a plan::Change) -> Self {
        Self {
            address: &change.address,
            action: change.action,
            previous_address: change.previous_address.as_deref(),
            holds_data: change.holds_data,
            cause: &change.cause,
            file: change.line.as_ref().map(|line| line.file.as_str()),
            line: change.line.as_ref().map(|line| line.number),
        }
    }
}

pub fn render(planned: &Planned) -> String {
    let environments = planned.plan.environments.iter();
    let document = Document {
        version: VERSION,
        caveat: CAVEAT,
        environments: environments.map(Environment::from).collect(),
        skipped: &planned.skipped,
    };
    serde_json::to_string_pretty(&document).expect("it holds only strings and numbers") + "\n"
}
