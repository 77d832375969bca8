use std::sync::Arc;

use serde_json::{Value, json};

use super::{Source, Unit, Units};
use crate::environments::Inputs;
use crate::terraform::loader::{Loader, ParseCache};
use crate::terraform::tree::Overlay;
use crate::terraform::values::Val;

const UNIT: &str = "live/app/terragrunt.hcl";
const ROOT: &str = "live/root.hcl";
const INCLUDE: &str = "include \"root\" { path = find_in_parent_folders(\"root.hcl\") }\n";

type Files<'a> = &'a [(&'a str, &'a str)];

fn with_units<T>(files: Files, work: impl FnOnce(&Loader, &Units) -> T) -> T {
    let mut tree = Overlay::of(files);
    let code = tree.files.entry("live/app/main.tf".to_owned());
    code.or_default();
    let parsed = ParseCache::default();
    work(&Loader::new(&tree, None, None, &parsed), &Units::default())
}

fn unit(files: Files) -> Arc<Unit> {
    with_units(files, |loader, units| {
        units.unit(loader, "live/app").unwrap()
    })
}

fn inputs(files: Files) -> Inputs {
    let outputs =
        |folder: &str| (folder == "live/vpc").then(|| Val::object([("id", Val::string("real"))]));
    with_units(files, |loader, units| {
        units.inputs(loader, "live/app", &outputs)
    })
}

fn values(files: Files) -> Value {
    let given = inputs(files).given.into_iter();
    given
        .map(|(name, given)| (name, given.value.to_json()))
        .collect()
}

/// Each as `FILE:LINE HOLDER`.
fn faults(files: Files) -> Vec<String> {
    let unit = unit(files);
    let described = unit.faults.iter().map(|fault| {
        let (file, span) = &fault.at;
        format!(
            "{}:{} {}",
            file.path,
            file.line_of(span.start),
            fault.holder
        )
    });
    described.collect()
}

#[test]
fn the_source_is_the_units_own_an_included_one_or_its_folder() {
    let root = (
        ROOT,
        "terraform { source = \"${get_parent_terragrunt_dir()}/../m//a\" }",
    );
    let own = format!("{INCLUDE}terraform {{ source = \"../../m/b\" }}");
    let local = |folder: &str| Source::Local(folder.to_owned());
    assert_eq!(unit(&[root, (UNIT, INCLUDE)]).source, local("m/a"));
    assert_eq!(unit(&[root, (UNIT, &own)]).source, local("m/b"));
    assert_eq!(unit(&[(UNIT, "")]).source, local("live/app"));
    let from_outside = "terraform { source = get_env(\"SOURCE\", \"../m\") }";
    assert_eq!(unit(&[(UNIT, from_outside)]).source, Source::Unsure);
}

#[test]
fn each_merge_strategy_gives_its_inputs() {
    let root = (ROOT, "inputs = { only = 1, list = [1], map = { a = 1 } }");
    for (strategy, expected) in [
        ("no_merge", json!({"list": [2], "map": {"b": 2}})),
        ("shallow", json!({"only": 1, "list": [2], "map": {"b": 2}})),
        (
            "deep",
            json!({"only": 1, "list": [1, 2], "map": {"a": 1, "b": 2}}),
        ),
    ] {
        let own = format!(
            "include {{\npath = \"../root.hcl\"\nmerge_strategy = \"{strategy}\"\n}}\n\
             inputs = {{ list = [2], map = {{ b = 2 }} }}"
        );
        assert_eq!(values(&[root, (UNIT, &own)]), expected, "{strategy}");
    }
}

#[test]
fn locals_come_from_exposed_includes_and_from_files_that_are_read() {
    let own = r#"
        include "root" {
          path   = find_in_parent_folders("root.hcl")
          expose = true
        }
        locals {
          name = "${local.env.locals.stage}/${include.root.locals.key}"
          env  = read_terragrunt_config(find_in_parent_folders("env.hcl"))
        }
        inputs = { name = local.name }"#;
    let files = [
        (UNIT, own),
        (ROOT, "locals { key = path_relative_to_include() }"),
        ("live/env.hcl", "locals { stage = \"prod\" }"),
    ];
    assert_eq!(values(&files), json!({"name": "prod/app"}));
    let read = &unit(&files).read;
    assert!(
        read.contains("live/env.hcl") && read.contains(ROOT),
        "{read:?}"
    );
}

#[test]
fn what_comes_from_the_machine_is_unsure_and_leaves_the_rest_sure() {
    let own = r#"inputs = {
      command = run_cmd("date")
      home    = get_env("HOME", "/root")
      secret  = sops_decrypt_file("secrets.yaml")
      plain   = "sure"
    }"#;
    let expected = json!({
        "command": "(unknown)", "home": "(unknown)", "secret": "(hidden)", "plain": "sure",
    });
    assert_eq!(values(&[(UNIT, own)]), expected);
    assert_eq!(faults(&[(UNIT, own)]), [""; 0]);
}

#[test]
fn mocks_are_values_only_where_an_apply_gets_them() {
    for (path, flag, expected) in [
        ("../vpc", "", "real"),
        ("../other", "", "(unknown)"),
        ("../vpc", "skip_outputs = true", "mock"),
        ("../vpc", "enabled = false", "mock"),
        ("../vpc", "enabled = get_env(\"ON\") == \"1\"", "(unknown)"),
    ] {
        let own = format!(
            "dependency \"vpc\" {{\nconfig_path = \"{path}\"\n{flag}\n\
             mock_outputs = {{ id = \"mock\" }}\n}}\n\
             inputs = {{ id = dependency.vpc.outputs.id }}"
        );
        assert_eq!(
            values(&[(UNIT, &own)]),
            json!({"id": expected}),
            "{path} {flag}"
        );
    }
}

#[test]
fn a_generated_file_declares_what_is_sure_in_it() {
    let own = r#"
generate "more" {
  path      = "more.tf"
  if_exists = "overwrite"
  contents  = <<EOF
variable "account" { default = "${get_aws_account_id()}" }
terraform {
  backend "s3" { key = "${get_path_from_repo_root()}" }
}
EOF
}"#;
    with_units(&[(UNIT, own)], |loader, units| {
        let unit = units.unit(loader, "live/app").unwrap();
        let (module, _) = units.module(loader, &unit).unwrap();
        assert!(module.find("var.account").is_some() && !unit.generates_unsure);
        let (backend, settings) = unit.state.as_ref().unwrap();
        assert_eq!(
            (&**backend, settings.to_json()),
            ("s3", json!({"key": "live/app"}))
        );
    });
    let unseen = "generate \"x\" {\npath = \"x.tf\"\ncontents = run_cmd(\"make\")\n}";
    assert!(unit(&[(UNIT, unseen)]).may_add_outputs);
}

#[test]
fn the_state_comes_from_an_included_remote_state() {
    let root = r#"remote_state {
      backend = "gcs"
      config  = { prefix = path_relative_to_include(), bucket = get_env("BUCKET") }
    }"#;
    let (backend, settings) = unit(&[(ROOT, root), (UNIT, INCLUDE)])
        .state
        .clone()
        .unwrap();
    let expected = json!({"prefix": "app", "bucket": "(unknown)"});
    assert_eq!((&*backend, settings.to_json()), ("gcs", expected));
}

#[test]
fn files_and_flags_override_inputs_in_terraforms_order() {
    let own = r#"
        terraform {
          extra_arguments "values" {
            commands           = get_terraform_commands_that_need_vars()
            arguments          = ["-var", "c=flag", "-var=d=flag"]
            required_var_files = ["${get_terragrunt_dir()}/../all.tfvars"]
            optional_var_files = ["${get_terragrunt_dir()}/absent.tfvars"]
          }
        }
        inputs = { a = "input", b = "input", c = "input", d = "input" }"#;
    let files = [
        (UNIT, own),
        (
            "live/app/terraform.tfvars",
            "b = \"automatic\"\nc = \"automatic\"",
        ),
        ("live/all.tfvars", "d = \"file\""),
    ];
    let expected = json!({"a": "input", "b": "automatic", "c": "flag", "d": "file"});
    assert_eq!(values(&files), expected);
    assert_eq!(unit(&files).var_files, ["live/all.tfvars"]);
}

#[test]
fn an_unreadable_file_is_named_with_its_line_and_may_set_anything() {
    let broken = "locals {\n  a = 1\n  b = = 2\n}\n";
    let own = format!("{INCLUDE}inputs = {{ own = 1 }}");
    let reading = "inputs = read_terragrunt_config(\"../root.hcl\").locals";
    for (files, path) in [
        ([(ROOT, broken), (UNIT, &own)], ROOT),
        ([(ROOT, broken), (UNIT, reading)], ROOT),
        ([(ROOT, ""), (UNIT, broken)], UNIT),
    ] {
        let inputs = inputs(&files);
        let named: Vec<_> = (inputs.unreadable.iter())
            .map(|file| (&*file.path, file.error.line))
            .collect();
        assert_eq!(named, [(path, Some(3))]);
        assert!(!inputs.surely_lacks("other"));
        assert_eq!(faults(&files), [""; 0]);
    }
}

#[test]
fn a_fault_is_told_once_where_it_is_written() {
    let own = r#"locals {
      env   = read_terragrunt_config("../env.hcl")
      stage = local.env.locals.stage
      again = local.stage
    }"#;
    let env = |text| [(UNIT, own), ("live/env.hcl", text)];
    assert_eq!(faults(&env("locals { stage = 1 }")), [""; 0]);
    assert_eq!(
        faults(&env("locals { name = 1 }")),
        [format!("{UNIT}:3 local.stage")]
    );
    assert_eq!(
        faults(&env("locals {\nstage = local.x\n}")),
        ["live/env.hcl:2 local.env"]
    );
    assert_eq!(faults(&[(UNIT, INCLUDE)]), [format!("{UNIT}:1 include")]);
}

#[test]
fn files_and_locals_that_need_themselves_come_to_an_end() {
    let reads_itself = "locals { a = read_terragrunt_config(\"terragrunt.hcl\") }";
    assert_eq!(unit(&[(UNIT, reads_itself)]).unreadable.len(), 1);
    let circle = "locals {\na = local.b\nb = local.a\n}";
    assert_eq!(faults(&[(UNIT, circle)]).len(), 1);
}

#[test]
fn a_file_that_is_only_there_to_be_included_is_no_unit() {
    let files = [
        ("live/terragrunt.hcl", "terraform { source = \"../m\" }"),
        (UNIT, "include { path = find_in_parent_folders() }"),
    ];
    assert!(with_units(&files, |loader, units| units
        .unit(loader, "live")
        .is_none()));
    assert_eq!(unit(&files).includes, ["live/terragrunt.hcl"]);
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let own = "locals {\n\ta = \"é\"\n}\ninputs = {\n\ta = local.a\n}";
    let windows = format!("\u{feff}{}", own.replace('\n', "\r\n"));
    assert_eq!(values(&[(UNIT, &windows)]), json!({"a": "é"}));
}
