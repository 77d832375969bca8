//! Has Terraform plan each fix that adds `moved` blocks.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::batch::{Batch, case_of};
use super::change::{Change, Tree};
use super::deployment::Deployment;
use super::repository::Repository;
use super::step::{Action, Step};

const RULES: [&str; 2] = ["missing-moved", "shifted-index"];

#[derive(Deserialize)]
struct Finding {
    rule: String,
    fix: Option<Fix>,
}

#[derive(Deserialize)]
struct Fix {
    edits: Vec<Edit>,
}

impl Fix {
    fn case(&self) -> &str {
        case_of(&self.edits[0].file)
    }

    /// All cases are in one change, so one comment may join their fixes.
    fn by_case(self) -> impl Iterator<Item = Self> {
        let mut parts = BTreeMap::<String, Vec<Edit>>::new();
        for edit in self.edits {
            parts
                .entry(case_of(&edit.file).to_owned())
                .or_default()
                .push(edit);
        }
        parts.into_values().map(|edits| Self { edits })
    }
}

#[derive(Deserialize)]
struct Edit {
    file: String,
    line: usize,
    old: Vec<String>,
    new: Vec<String>,
}

#[derive(Default)]
pub struct FixScore {
    fixes: usize,
    kept_objects: usize,
    faults: Vec<String>,
}

impl FixScore {
    /// `before` is Terraform's plan of the head as it is.
    pub fn add(&mut self, batch: &Batch, deployment: &mut Deployment, before: &[Step]) {
        let change = batch.whole();
        for (number, fixes) in rounds(Repository::new(&change).review()).iter().enumerate() {
            let fixed = Change {
                base: change.base.clone(),
                head: apply(fixes, &change.head),
            };
            let faults = match deployment.plan(&fixed.head) {
                Ok(after) => self.judge(fixes, before, &after),
                Err(error) => vec![error],
            };
            if !faults.is_empty() {
                let folder = fixed.save(&format!("{}-fixed-{number}", batch.name));
                let located = |fault| format!("{}: {fault}", folder.display());
                self.faults.extend(faults.iter().map(located));
            }
            self.fixes += fixes.len();
        }
    }

    /// A block that moves a whole resource may carry along an instance that is lost either way.
    fn judge(&mut self, fixes: &[Fix], before: &[Step], after: &[Step]) -> Vec<String> {
        let exists = |step: &&Step| step.action != Action::Create;
        let (mut faults, mut helped) = (Vec::new(), BTreeSet::new());
        for step in after.iter().filter(exists) {
            let mut objects = before.iter().filter(exists);
            // An object that only the fix imports has no earlier step.
            let earlier = objects.find(|it| it.origin() == step.origin());
            match (earlier.is_some_and(Step::loses_object), step.loses_object()) {
                (false, true) => faults.push(format!("with the fix, Terraform plans to {step}")),
                (true, false) => {
                    self.kept_objects += 1;
                    helped.insert(case_of(&step.address));
                }
                _ => {}
            }
        }
        let useless = fixes
            .iter()
            .map(Fix::case)
            .filter(|case| !helped.contains(case));
        faults.extend(useless.map(|case| format!("the fix of {case} keeps no object")));
        faults
    }

    pub fn assert_harmless(&self, least_fixes: usize) {
        println!("{} fixes kept {} objects", self.fixes, self.kept_objects);
        assert!(self.faults.is_empty(), "{}", self.faults.join("\n"));
        assert!(self.fixes >= least_fixes, "too few fixes to show anything");
    }
}

/// A fix must work alone, so each round has at most one of each case.
fn rounds(findings: Vec<Finding>) -> Vec<Vec<Fix>> {
    let mut rounds: Vec<Vec<Fix>> = Vec::new();
    let mut seen = BTreeMap::<String, usize>::new();
    let ours = findings
        .into_iter()
        .filter(|it| RULES.contains(&it.rule.as_str()));
    for fix in ours.filter_map(|it| it.fix).flat_map(Fix::by_case) {
        let round = seen.entry(fix.case().to_owned()).or_default();
        if *round == rounds.len() {
            rounds.push(Vec::new());
        }
        rounds[*round].push(fix);
        *round += 1;
    }
    rounds
}

fn apply(fixes: &[Fix], head: &Tree) -> Tree {
    let mut edits: Vec<&Edit> = fixes.iter().flat_map(|fix| &fix.edits).collect();
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.line));
    let mut fixed = head.clone();
    for edit in edits {
        let mut lines: Vec<String> = fixed[&edit.file].lines().map(str::to_owned).collect();
        let range = edit.line - 1..edit.line - 1 + edit.old.len();
        let old: Vec<String> = lines.splice(range, edit.new.clone()).collect();
        assert_eq!(old, edit.old, "{}:{}", edit.file, edit.line);
        fixed.insert(edit.file.clone(), lines.join("\n") + "\n");
    }
    fixed
}
