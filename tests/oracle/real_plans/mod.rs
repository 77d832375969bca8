//! `firstapply plan` never differs from what Terraform plans for the head once it has applied the base.
//!
//! Providers come from the folder in `TERRAFORM_PROVIDERS`, and never from a registry. A case that fails is saved under
//! `target/tmp/real_plans/`. Cut it down, and keep it in `templates/pitfalls/`.

mod batch;
mod change;
mod deployment;
mod fixes;
mod moto;
mod outside;
mod refactorings;
mod references;
mod repository;
mod score;
mod step;
mod template;

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use crate::{is_long_run, seeds};
use batch::{Batch, case_of};
use change::{Change, read_tree};
use deployment::{Deployment, Environment};
use fixes::FixScore;
use moto::Moto;
use repository::Repository;
use score::Score;
use step::{Action, Step};

/// The files that local cases read or add to.
const SHARED: &[(&str, &str)] = &[("motd.txt", "Welcome.\n"), ("prod.tfvars", "\n")];

/// With these, any variable that no file sets may come from outside, even one with a default.
fn shared_with_inputs() -> Vec<(&'static str, &'static str)> {
    [SHARED, &[("inputs.tf", outside::DECLARATIONS)]].concat()
}

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/oracle/real_plans")
        .join(name)
}

fn add_templates(batch: &mut Batch, name: &str, times: usize, rng: &mut Rng) {
    for text in read_tree(&folder(name)).values() {
        for _ in 0..times {
            batch.add(rng, |case, rng| template::expand(text, case, rng));
        }
    }
}

fn add_refactorings(batch: &mut Batch, types: refactorings::Types, count: usize, rng: &mut Rng) {
    for _ in 0..count {
        batch.add(rng, |case, rng| refactorings::generate(types, case, rng));
    }
}

/// Applies the base and plans the head. Both must work.
fn deploy(batch: &Batch, variables: Vec<(&'static str, String)>) -> (Deployment, Vec<Step>) {
    let change = batch.whole();
    let run = || {
        let environment = Environment::all_of(".", &change.head).remove(0);
        let mut deployment = Deployment::apply(&change, environment, variables)?;
        let real = deployment.plan(&change.head)?;
        Ok::<_, String>((deployment, real))
    };
    run().unwrap_or_else(|error| panic!("{}: {error}", change.save(&batch.name).display()))
}

fn our_plan(batch: &Batch, deployment: &Deployment) -> Vec<Step> {
    let environment = &deployment.environment;
    Repository::new(&batch.whole()).plan(environment, std::slice::from_ref(environment))
}

fn compare(score: &mut Score, batch: &Batch) {
    let (deployment, real) = deploy(batch, Vec::new());
    let ours = our_plan(batch, &deployment);
    score.add(&real, &ours, |address| batch.save_case_of(address));
}

fn score_batches(
    name: &str,
    shared: &[(&str, &str)],
    fill: impl Fn(&mut Batch, &mut Rng),
) -> Score {
    let mut score = Score::default();
    for seed in seeds(1) {
        let mut batch = Batch::new(format!("{name}-{seed}"), shared);
        fill(&mut batch, &mut Rng::with_seed(seed));
        compare(&mut score, &batch);
    }
    score
}

#[test]
fn changes_spread_through_references() {
    let score = score_batches("references", &shared_with_inputs(), |batch, rng| {
        for _ in 0..25 {
            batch.add(rng, references::generate);
        }
    });
    score.assert_right_and_decided(80);
}

#[test]
fn objects_are_followed_through_refactorings() {
    let score = score_batches("refactorings", SHARED, |batch, rng| {
        add_refactorings(batch, refactorings::LOCAL_TYPES, 50, rng);
    });
    score.assert_right_and_decided(95);
}

#[test]
fn values_and_arguments_are_compared_as_terraform_does() {
    let score = score_batches("templates", SHARED, |batch, rng| {
        let times = if is_long_run() { 4 } else { 2 };
        add_templates(batch, "templates/local", times, rng);
    });
    score.assert_right_and_decided(70);
}

#[test]
fn inputs_from_outside_are_never_guessed() {
    let score = score_batches("outside", &shared_with_inputs(), |batch, rng| {
        add_templates(batch, "templates/outside", 6, rng);
    });
    score.assert_right_and_decided(1);
}

/// Each is cut down from a wrong answer, and has no choice but its side.
#[test]
fn known_pitfalls_are_avoided() {
    let mut batch = Batch::new("pitfalls".into(), &shared_with_inputs());
    add_templates(&mut batch, "templates/pitfalls", 1, &mut Rng::with_seed(0));
    let mut score = Score::default();
    compare(&mut score, &batch);
    score.assert_right_and_decided(25);
}

#[test]
fn a_moved_fix_keeps_its_objects_and_destroys_no_other() {
    let mut score = FixScore::default();
    for seed in seeds(1) {
        let mut batch = Batch::new(format!("fixes-{seed}"), &shared_with_inputs());
        let rng = &mut Rng::with_seed(!seed);
        add_refactorings(&mut batch, refactorings::LOCAL_TYPES, 50, rng);
        for _ in 0..10 {
            batch.add(rng, references::generate);
        }
        let (mut deployment, real) = deploy(&batch, Vec::new());
        score.add(&batch, &mut deployment, &real);
    }
    score.assert_harmless(10);
}

/// The provider is slow to start, so one apply serves both the plan and the fixes.
#[test]
fn on_aws_plans_agree_and_moved_fixes_are_harmless() {
    let (mut score, mut fix_score) = (Score::default(), FixScore::default());
    for seed in seeds(1) {
        let shared = [shared_with_inputs(), vec![("provider.tf", moto::PROVIDER)]].concat();
        let mut batch = Batch::new(format!("aws-{seed}"), &shared);
        let rng = &mut Rng::with_seed(seed);
        add_refactorings(&mut batch, refactorings::AWS_TYPES, 10, rng);
        add_templates(&mut batch, "templates/aws", 1, rng);
        if is_long_run() {
            add_templates(&mut batch, "templates/aws", 2, rng);
            add_templates(&mut batch, "templates/aws-slow", 3, rng);
        }
        let moto = Moto::start();
        let (mut deployment, mut real) = deploy(&batch, moto.variables());
        let mut ours = our_plan(&batch, &deployment);
        fix_score.add(&batch, &mut deployment, &real);
        if is_long_run() {
            // moto reads a few arguments back wrongly, and files cannot show drift.
            let of_base = deployment.plan(&batch.whole().base).unwrap();
            for drift in of_base.iter().filter(|step| step.action != Action::Keep) {
                println!("left out, since it drifts: {drift}");
                for steps in [&mut real, &mut ours] {
                    steps.retain(|step| case_of(&step.address) != case_of(&drift.address));
                }
            }
        }
        score.add(&real, &ours, |address| batch.save_case_of(address));
    }
    score.assert_right_and_decided(70);
    fix_score.assert_harmless(1);
}

/// A case holds `base/`, `head/` and, unless its top is the only root, `roots`: one folder a line.
#[test]
fn the_written_cases_agree() {
    let mut score = Score::default();
    for entry in fs::read_dir(folder("cases")).unwrap() {
        let case = entry.unwrap().path();
        let change = Change::read(&case);
        let roots = fs::read_to_string(case.join("roots")).unwrap_or(".".into());
        let environments: Vec<Environment> = (roots.lines())
            .flat_map(|root| Environment::all_of(root, &change.head))
            .collect();
        // A batch has one environment and always changes its code, so it cannot stand in for the rest.
        if environments.len() == 1 && change.edits_code() && !is_long_run() {
            continue;
        }
        let repository = Repository::new(&change);
        for environment in &environments {
            let real = Deployment::apply(&change, environment.clone(), Vec::new())
                .and_then(|mut deployment| deployment.plan(&change.head))
                .unwrap_or_else(|error| panic!("{}: {error}", case.display()));
            let ours = repository.plan(environment, &environments);
            score.add(&real, &ours, |_| case.display().to_string());
        }
    }
    score.assert_right_and_decided(85);
}
