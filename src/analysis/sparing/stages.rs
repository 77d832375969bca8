//! An apply in stages keeps an order that the code does not have:
//!
//! ```sh
//! terraform apply -target=module.network
//! terraform apply
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::analysis::analyser::Analyser;
use crate::analysis::containment::contained;
use crate::analysis::placing::{Dependence, Placed};
use crate::environments::Root;
use crate::rules::{Excuse, Moment};
use crate::terraform::program::{ModuleInstance, Node, Program};

/// Excuses each fault of order that the stages of all of its roots avoid.
pub fn excuse(base: &Analyser, head: &Analyser, new: &mut [&mut Placed]) {
    let mut by_root = BTreeMap::<String, Option<Stages>>::new();
    for placed in new {
        if placed.dependences.is_empty() || !head.index().has_stages() {
            continue;
        }
        let users = head.with_users([placed.finding.module.clone()]);
        let roots = users.iter().filter_map(|folder| head.root(folder));
        let roots = Vec::from_iter(roots.filter(|root| meets(root, placed)));
        let mut avoids_it = |folder: &String| {
            let stages = by_root.entry(folder.clone());
            let stages = stages.or_insert_with(|| Stages::of(base, head, folder));
            stages.as_ref().is_some_and(|stages| {
                let keeps_all = || Ok(placed.dependences.iter().all(|it| stages.keep(it)));
                contained(folder, keeps_all).unwrap_or(false)
            })
        };
        if !roots.is_empty() && roots.iter().all(|root| avoids_it(&root.folder)) {
            placed.excuse(head.options.settings, Excuse::AppliedInStages);
        }
    }
}

/// Whether somebody applies the root, and meets the fault there.
fn meets(root: &Root, placed: &Placed) -> bool {
    let named = &placed.finding.environments;
    if named.is_empty() {
        return !root.environments.is_empty() || root.callers.is_empty();
    }
    root.environments.iter().any(|it| named.contains(&it.name))
}

struct Stages {
    program: Program,
    /// What each `apply -target` of each sequence makes: its targets, and all that they wait for.
    applied: Vec<Vec<FxHashSet<Node>>>,
}

impl Stages {
    fn of(base: &Analyser, head: &Analyser, folder: &str) -> Option<Self> {
        // A README tells how to set a root up, and nobody follows it for a later change.
        let is_set_up = (base.root(folder)).is_some_and(|it| !it.environments.is_empty());
        let stages = head.index().stages_of(folder, !is_set_up);
        if stages.is_empty() {
            return None;
        }
        let load = || {
            let program = head.program_to_depth(&head.loader, folder, None)?;
            let mut applied = Vec::new();
            for sequence in &stages {
                let made = sequence.iter().map(|targets| applied_by(&program, targets));
                applied.push(Vec::from_iter(made));
            }
            Ok(Self { program, applied })
        };
        contained(folder, load).ok()
    }

    /// Whether, in every call of its module, some sequence makes the prerequisite before its user.
    fn keep(&self, dependence: &Dependence) -> bool {
        let program = &self.program;
        let is_its_module = |instance: &ModuleInstance| {
            program.is_local(*instance) && program.module(*instance).folder == dependence.folder
        };
        let is_kept = |instance| {
            let find = |address| program.find_within(instance, address);
            let (Some(user), Some(needed)) = (find(&dependence.user), find(&dependence.needed))
            else {
                return false;
            };
            self.applied.iter().any(|sequence| {
                let mut earlier = sequence.iter().take_while(|made| !made.contains(&user));
                earlier.any(|made| made.contains(&needed))
            })
        };
        let instances = Vec::from_iter(program.module_instances().filter(is_its_module));
        dependence.moment != Moment::Destroy
            && !instances.is_empty()
            && instances.into_iter().all(is_kept)
    }
}

fn applied_by(program: &Program, targets: &[String]) -> FxHashSet<Node> {
    let find = |address: &String| program.find_within(ModuleInstance::ROOT, address);
    let with_contents = |target: Node| match program.declaration(target).is_module_call() {
        true => program.completion(target),
        false => target,
    };
    let targets = targets.iter().filter_map(find).map(with_contents);
    program.graph().with_prerequisites(targets)
}
