//! Random roots with a module, data, a template and two environments, some with a slip in them.

use fastrand::Rng;

use crate::workspace::{Files, Workspace};
use crate::{pick, seeds};

const STAGES: [&str; 2] = ["prod", "qa"];

/// Mostly the first, which works.
fn usually<'t>(rng: &mut Rng, choices: &[&'t str]) -> &'t str {
    if rng.u8(..12) > 0 {
        choices[0]
    } else {
        pick(rng, choices)
    }
}

fn random_root(seed: u64) -> Files {
    let rng = &mut Rng::with_seed(seed);
    let mut files = Files::new();
    for stage in STAGES {
        let values = format!(
            "stage = {}\nnames = {}\noptions = {}",
            usually(rng, &[&format!("\"{stage}\""), "\"uat\"", "null", "[]"]),
            usually(
                rng,
                &[
                    "[\"a\", \"b\"]",
                    "[]",
                    "null",
                    "[\"a\", null]",
                    "[\"a\", \"a\"]",
                    "\"a\""
                ]
            ),
            usually(
                rng,
                &[
                    "{ size = 2, zone = \"a\" }",
                    "{}",
                    "{ size = 9 }",
                    "{ size = \"x\" }",
                    "null"
                ]
            ),
        );
        files.insert(format!("{stage}.tfvars"), vec![values]);
    }
    let uses = [
        "local.data[var.stage].cidr",
        "cidrsubnet(local.data[var.stage].cidr, 8, var.options.size * 100)",
        "join(\",\", var.names)",
        "var.names[1]",
        "element(var.names, 3)",
        "upper(var.options.zone)",
        "var.options.zone == null ? \"\" : upper(var.options.zone)",
        "coalesce(var.options.zone, \"\")",
        "try(var.names[1], \"none\")",
        "{ for name in var.names : name => 1 }",
        "templatefile(\"${path.module}/motd.tftpl\", { stage = var.stage, names = var.names })",
        "file(\"${var.stage}.txt\")",
        "terraform_data.each[\"a\"].input",
        "terraform_data.maybe[0].id",
        "terraform_data.each[\"a\"].id == \"\" ? var.names[5] : \"\"",
        "module.m.first",
    ];
    let mut main = vec![
        "variable \"stage\" {\n  type = string\n}\nvariable \"names\" {\n  type = list(string)\n}".to_owned(),
        "variable \"options\" {\n  type = object({ size = optional(number, 1), zone = optional(string) })\n}".into(),
        "locals {\n  data = yamldecode(file(\"data.yaml\"))\n}".into(),
        format!(
            "resource \"terraform_data\" \"each\" {{\n  for_each = {}\n  input = {}\n}}",
            usually(rng, &["toset(var.names)", "var.names", "toset(sensitive(var.names))"]),
            usually(rng, &["each.key", "each.value.name", "count.index", "var.name"]),
        ),
        "resource \"terraform_data\" \"maybe\" {\n  count = var.options.size > 1 ? 1 : 0\n}".into(),
        format!(
            "module \"m\" {{\n  source = \"./m\"\n  {}\n}}",
            usually(rng, &["size = var.options.size", "", "size = var.names", "size = 1\n  sise = 1"]),
        ),
    ];
    for number in 0..3 {
        let value = pick(rng, &uses).replace("first", usually(rng, &["first", "last"]));
        main.push(format!("output \"o{number}\" {{\n  value = {value}\n}}"));
    }
    let module = "variable \"size\" {\n  type = number\n  validation {\n    condition = var.size < 5\n    \
                  error_message = \"It is too large.\"\n  }\n}\noutput \"first\" {\n  value = range(var.size)[1]\n}";
    let template = usually(
        rng,
        &[
            "${stage}%{ for name in names }${name}%{ endfor }",
            "${stages}",
        ],
    );
    let data = usually(
        rng,
        &[
            "prod: &p {cidr: 10.0.0.0/16}\nqa: *p",
            "prod: {cidr: 10.0.0.0/30}\nqa: {}",
        ],
    );
    files.insert("main.tf".into(), main);
    for (path, text) in [
        ("m/main.tf", module),
        ("motd.tftpl", template),
        ("data.yaml", data),
        ("prod.txt", ""),
        ("qa.txt", ""),
    ] {
        files.insert(path.into(), vec![text.into()]);
    }
    files
}

#[test]
fn an_environment_has_an_error_exactly_if_its_plan_fails() {
    let (mut failing, mut working) = (0, 0);
    for seed in seeds(25) {
        let workspace = Workspace::new(&random_root(seed));
        let mut errors = workspace.findings();
        errors.retain(|finding| finding.severity == "error");
        let initialised = workspace.try_terraform(&["init"]);
        for stage in STAGES {
            let plan = (initialised.clone()).and_then(|_| {
                workspace.try_terraform(&["plan", &format!("-var-file={stage}.tfvars")])
            });
            let ours = errors.iter().find(|it| {
                it.environments.is_empty() || it.environments.iter().any(|name| name == stage)
            });
            assert_eq!(
                ours.is_some(),
                plan.is_err(),
                "seed {seed}, {stage}: {ours:?}\n{plan:?}\n{}",
                workspace.text()
            );
            *if plan.is_err() {
                &mut failing
            } else {
                &mut working
            } += 1;
        }
    }
    println!("{failing} plans failed, and {working} worked");
    assert!(failing > 0 && working > 0);
}
