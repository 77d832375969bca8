//! Applies seeded random layouts with real Terragrunt. Each unit must run the same module, with
//! the same values, as we work out, or fail where we say that it does.
//!
//! The programs are found on the path, or through `TERRAGRUNT` and `TERRAFORM`. `ORACLE_SEEDS=500`
//! makes a longer run.

mod layouts;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use super::{Source, Units};
use crate::terraform::budget::Budget;
use crate::terraform::interpreter::{conform, constant};
use crate::terraform::loader::{Loader, ParseCache};
use crate::terraform::module::Kind;
use crate::terraform::tree::Overlay;
use crate::terraform::values::{CHECKOUT, Val};
use layouts::Layout;

/// The outputs of a unit after a real apply, or what Terragrunt said.
fn apply(top: &Path, unit: &str) -> Result<Value, String> {
    let program = |name: &str| env::var(name.to_uppercase()).unwrap_or(name.to_owned());
    let output = Command::new(program("terragrunt"))
        .args(["apply", "-auto-approve"])
        .env("TG_TF_PATH", program("terraform"))
        .envs([("TG_NON_INTERACTIVE", "true"), ("TG_NO_COLOR", "true")])
        .envs([("TG_LOG_LEVEL", "error"), ("CHECKPOINT_DISABLE", "1")])
        .current_dir(top.join(unit))
        .output()
        .expect("this test needs Terragrunt: put it on the path, or name it in TERRAGRUNT");
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    let files = ignore::WalkBuilder::new(top.join(unit))
        .standard_filters(false)
        .build();
    let mut paths = files.map(|entry| entry.unwrap().into_path());
    let state = paths.find(|path| path.ends_with("terraform.tfstate"));
    let state = fs::read_to_string(state.expect("an apply leaves a state")).unwrap();
    let state: Value =
        serde_json::from_str(&state.replace(top.to_str().unwrap(), CHECKOUT)).unwrap();
    Ok(state["outputs"].clone())
}

/// The module's variables as we work them out.
fn variables(loader: &Loader, units: &Units, folder: &str, outputs: super::Outputs) -> Val {
    let budget = Budget::until(None);
    let inputs = units.inputs(loader, folder, outputs);
    let unit = units.unit(loader, folder).unwrap();
    let (module, _) = units.module(loader, &unit).unwrap();
    let declared = module.declarations.iter();
    Val::object(
        declared
            .filter(|it| it.kind == Kind::Variable)
            .map(|variable| {
                let name = variable.name();
                let value = match inputs.given.get(name) {
                    Some(given) => given.value.clone(),
                    None if inputs.from_outside.may_set(name) => Val::unsure(),
                    None => constant(variable.body().value("default").unwrap(), &budget).unwrap(),
                };
                match variable.declared_type() {
                    Some(declared) => (name, conform(&value, declared, &budget).unwrap()),
                    None => (name, value),
                }
            }),
    )
}

/// How many units were applied, or how we differ.
fn compare(layout: &Layout) -> Result<usize, String> {
    let scratch = tempfile::tempdir().unwrap();
    let top = scratch.path().canonicalize().unwrap();
    let mut tree = Overlay::default();
    for (path, text) in &layout.files {
        fs::create_dir_all(top.join(path).parent().unwrap()).unwrap();
        fs::write(top.join(path), text).unwrap();
        tree.files.insert(path.clone(), text.clone().into_bytes());
    }
    let git = Command::new("git").args(["init", "-q"]).arg(&top).status();
    assert!(git.unwrap().success());

    let (parsed, units) = (ParseCache::default(), Units::default());
    let loader = Loader::new(&tree, None, None, &parsed);
    let mut applied = BTreeMap::<&str, Val>::new();
    for folder in &layout.units {
        let outputs = |folder: &str| applied.get(folder).cloned();
        let unit = (units.unit(&loader, folder)).ok_or(format!("{folder} is taken for no unit"))?;
        let faults = units.faults(&loader, &unit, &outputs);
        let real = match (apply(&top, folder), faults.first()) {
            (Ok(real), None) => real,
            (Err(_), Some(_)) => break,
            // Where Terraform refuses a generated file of values, we only take them for unsure.
            (Err(error), None) if error.contains("on z.auto.tfvars line") => break,
            (Ok(_), Some(fault)) => return Err(format!("{folder} works: {:?}", fault.failure)),
            (Err(error), None) => return Err(format!("{folder} fails: {error}")),
        };
        let source = Source::Local(real["folder"]["value"].as_str().unwrap().to_owned());
        if unit.source != source {
            return Err(format!("{folder} runs {source:?}, not {:?}", unit.source));
        }
        let ours = variables(&loader, &units, folder, &outputs);
        let (real, claimed) = (&real["got"]["value"], ours.to_json());
        if *real != claimed {
            return Err(format!("{folder} gets\n{real}, not\n{claimed}"));
        }
        applied.insert(folder, Val::object([("got", ours)]));
    }
    Ok(applied.len())
}

#[test]
fn units_resolve_as_in_real_terragrunt() {
    let seeds = env::var("ORACLE_SEEDS").map_or(8, |count| count.parse().unwrap());
    let (mut applied, mut differences) = (0, Vec::new());
    for seed in 0..seeds {
        let layout = layouts::random(seed);
        match compare(&layout) {
            Ok(count) => applied += count as u64,
            Err(difference) => differences.push(format!("seed {seed}: {difference}\n{layout}")),
        }
    }
    println!("{applied} units were applied");
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(applied > seeds, "most layouts must work");
}
