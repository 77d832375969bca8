use crate::analysis::testing::{Files, brief, review_of};
use crate::finding::plan::{Change, EnvironmentPlan};

const BACKEND: (&str, &str) = (
    "backend.tf",
    "terraform {\n  backend \"s3\" {\n    bucket = \"b\"\n    key = \"a\"\n  }\n}\n",
);

fn told(change: &Change) -> String {
    let line = change
        .line
        .as_ref()
        .map(|it| format!(" {}:{}", it.file, it.number));
    format!(
        "{} {}{}",
        change.action.as_str(),
        change.address,
        line.unwrap_or_default()
    )
}

fn plans(base: Files, changes: Files) -> Vec<EnvironmentPlan> {
    review_of(base, changes).plan.environments
}

/// Each change, after the name of its environment.
fn planned(base: Files, changes: Files) -> Vec<String> {
    let of_plan = |plan: EnvironmentPlan| {
        Vec::from_iter(
            plan.changes
                .iter()
                .map(|it| format!("{}: {}", plan.name, told(it))),
        )
    };
    plans(base, changes).into_iter().flat_map(of_plan).collect()
}

fn trigger(variable: &str, value: &str) -> String {
    format!("{variable}\nresource \"terraform_data\" \"a\" {{\n  triggers_replace = {value}\n}}\n")
}

#[test]
fn an_input_that_nobody_shows_is_held_fixed() {
    let with = |value| trigger("variable \"stage\" { type = string }", value);
    let change = |value| {
        planned(
            &[("main.tf", &with("\"${var.stage}-db\""))],
            &[("main.tf", &with(value))],
        )
    };
    assert_eq!(change("format(\"%s-db\", var.stage)"), [""; 0]);
    assert_eq!(
        change("\"${var.stage}-data\""),
        [".: replace terraform_data.a main.tf:3"]
    );
    assert_eq!(
        change("\"${lower(var.stage)}-db\""),
        [".: unsure terraform_data.a main.tf:3"]
    );
}

#[test]
fn a_required_input_that_gains_a_default_is_still_given() {
    let with = |variable| trigger(variable, "var.stage");
    let (base, head) = (
        with("variable \"stage\" {}"),
        with("variable \"stage\" { default = \"qa\" }"),
    );
    assert_eq!(
        planned(&[("main.tf", &base)], &[("main.tf", &head)]),
        [""; 0]
    );
}

#[test]
fn a_library_shows_what_only_other_inputs_turn_on() {
    let with = |value: &str| {
        format!(
            "variable \"on\" {{ default = false }}\nresource \"terraform_data\" \"a\" {{\n\
             count = var.on ? 1 : 0\ntriggers_replace = {value}\n}}\n"
        )
    };
    let plan = plans(&[("main.tf", &with("1"))], &[("main.tf", &with("2"))]).remove(0);
    assert!(plan.is_library && plan.changes.is_empty());
    assert_eq!(
        Vec::from_iter(plan.with_other_inputs.iter().map(told)),
        ["unsure terraform_data.a[0] main.tf:4"]
    );
}

#[test]
fn a_new_environment_creates_everything_and_a_renamed_one_is_in_doubt() {
    let main = trigger("variable \"v\" {}", "var.v");
    let base = [BACKEND, ("main.tf", &main), ("prod.tfvars", "v = 1\n")];
    assert_eq!(
        planned(&base, &[("qa.tfvars", "v = 2\n")]),
        ["qa: create terraform_data.a"]
    );
    let renamed = plans(&base, &[("prod.tfvars", ""), ("live.tfvars", "v = 1\n")]).remove(0);
    assert!(
        renamed
            .problem
            .unwrap()
            .contains("no environment of this name")
    );
    assert_eq!(
        told(&renamed.changes[0]),
        "unsure terraform_data.a live.tfvars:1"
    );
}

#[test]
fn a_moved_folder_keeps_its_state_unless_the_backend_names_another() {
    let main = "resource \"aws_s3_bucket\" \"a\" {\n  bucket = \"a\"\n}\n";
    let base = [("old/backend.tf", BACKEND.1), ("old/main.tf", main)];
    let moved_with = |backend| {
        let changes = [
            ("old/backend.tf", ""),
            ("old/main.tf", ""),
            ("new/backend.tf", backend),
            ("new/main.tf", main),
        ];
        plans(&base, &changes).remove(0)
    };
    let kept = moved_with(BACKEND.1);
    assert_eq!(
        (&*kept.name, kept.changes.len(), kept.problem),
        ("new", 0, None)
    );
    let other = BACKEND.1.replace("\"a\"", "\"z\"");
    assert!(
        moved_with(&other)
            .problem
            .unwrap()
            .contains("another state")
    );
}

#[test]
fn a_unit_keeps_the_values_that_it_takes_from_outside() {
    let main = trigger("variable \"v\" {}\nvariable \"w\" {}", "var.v");
    let unit = |inputs: &str| {
        format!("terraform {{\n  source = \"../m\"\n}}\ninputs = {{\n{inputs}\n}}\n")
    };
    let before = unit("v = get_env(\"A\")\nw = 1");
    let change = |inputs| {
        planned(
            &[("m/main.tf", &main), ("live/terragrunt.hcl", &before)],
            &[("live/terragrunt.hcl", &unit(inputs))],
        )
    };
    assert_eq!(change("v = get_env(\"A\")\nw = 2"), [""; 0]);
    assert_eq!(
        change("v = get_env(\"B\")\nw = 1"),
        ["live: unsure terraform_data.a live/terragrunt.hcl:5"]
    );
}

#[test]
fn a_file_that_does_not_parse_destroys_nothing() {
    let call = "module \"m\" {\n  source = \"./m\"\n}\n";
    let base = [
        BACKEND,
        ("main.tf", call),
        ("m/main.tf", "resource \"terraform_data\" \"a\" {}\n"),
    ];
    let inner = planned(&base, &[("m/main.tf", "resource {")]);
    assert!(
        !inner.is_empty() && inner.iter().all(|it| it.contains("unsure")),
        "{inner:?}"
    );
    let root = plans(&base, &[("main.tf", "module {")]).remove(0);
    assert!(root.changes.is_empty() && root.problem.is_some());
}

#[test]
fn a_key_that_comes_from_a_secret_is_not_shown() {
    let main = "variable \"v\" { sensitive = true }\nresource \"aws_s3_bucket\" \"a\" {\n\
                for_each = nonsensitive(var.v)\nbucket = each.value\n}\n";
    let base = [
        BACKEND,
        ("main.tf", main),
        ("terraform.tfvars", "v = { hunter1 = \"a\" }\n"),
    ];
    let review = review_of(&base, &[("terraform.tfvars", "v = { hunter2 = \"a\" }\n")]);
    assert_eq!(review.introduced.findings[0].rule, "missing-moved");
    assert!(!serde_json::to_string(&review).unwrap().contains("hunter"));
}

const SECRET_AND_GRANT: &str = r#"variable "secrets" { type = set(string) }
variable "grants" { type = set(string) }
resource "google_secret_manager_secret" "ci" {
  for_each  = var.secrets
  secret_id = each.key
}
resource "google_secret_manager_secret_iam_member" "ci" {
  for_each  = var.secrets
  secret_id = each.key
  role      = "viewer"
  member    = "group:${join(",", var.grants)}"
}
"#;

#[test]
fn an_old_race_gets_a_comment_where_a_change_sets_it_off() {
    let values =
        |secrets: &str, grants: &str| format!("secrets = [{secrets}]\ngrants = [\"{grants}\"]\n");
    let before = values("\"a\"", "x");
    let base = [
        BACKEND,
        ("main.tf", SECRET_AND_GRANT),
        ("prod.tfvars", &before),
        ("qa.tfvars", &before),
    ];
    let found = |after: &str| {
        review_of(&base, &[("prod.tfvars", after)])
            .introduced
            .findings
    };
    let set_off = found(&values("\"a\", \"b\"", "x"));
    assert_eq!(
        brief(&set_off),
        ["warning missing-dependency main.tf:9 prod"]
    );
    assert_eq!(set_off[0].related[0].file, "prod.tfvars");
    assert_eq!(brief(&found(&values("\"a\"", "y"))), [""; 0]);
}

#[test]
fn a_new_race_with_what_exists_is_a_note_only_where_every_deployment_is_known() {
    let secret_alone = SECRET_AND_GRANT
        .split("resource \"google_secret_manager_secret_iam")
        .next()
        .unwrap();
    let values = "secrets = [\"a\"]\ngrants = [\"x\"]\n";
    let severity = |files: Files| {
        let base = [&[BACKEND, ("main.tf", secret_alone)], files].concat();
        review_of(&base, &[("main.tf", SECRET_AND_GRANT)])
            .introduced
            .findings[0]
            .severity
            .as_str()
    };
    assert_eq!(severity(&[("terraform.tfvars", values)]), "note");
    assert_eq!(
        severity(&[("prod.tfvars", values), ("qa.tfvars", values)]),
        "note"
    );
    let in_any_workspace = ("name.tf", "output \"a\" { value = terraform.workspace }\n");
    assert_eq!(
        severity(&[("terraform.tfvars", values), in_any_workspace]),
        "warning"
    );
}

#[test]
fn a_nested_argument_named_provider_is_text() {
    let main = "resource \"aws_codepipeline\" \"a\" {\nstage {\naction {\nprovider = \"CodeBuild\"\n}\n}\n}\n";
    assert_eq!(
        planned(&[("main.tf", main)], &[("other.tf", "# Nothing.\n")]),
        [""; 0]
    );
}

#[test]
fn a_new_race_in_a_shared_module_is_a_note_only_if_every_caller_has_the_prerequisite() {
    let secret_alone = SECRET_AND_GRANT
        .split("resource \"google_secret_manager_secret_iam")
        .next()
        .unwrap();
    let severity = |backend: &str, roots: &[&str]| {
        let root = format!(
            "{backend}module \"m\" {{\nsource = \"../m\"\nsecrets = [\"a\"]\ngrants = []\n}}\n"
        );
        let mut base = vec![("m/main.tf", secret_alone)];
        base.extend(roots.iter().map(|path| (*path, &*root)));
        review_of(&base, &[("m/main.tf", SECRET_AND_GRANT)])
            .introduced
            .findings[0]
            .severity
            .as_str()
    };
    let set_up_outside = "terraform {\n  backend \"s3\" {}\n}\n";
    assert_eq!(severity(set_up_outside, &["a/main.tf"]), "note");
    assert_eq!(severity(BACKEND.1, &["a/main.tf", "b/main.tf"]), "note");
    assert_eq!(severity("", &["examples/a/main.tf"]), "warning");
}

#[test]
fn a_new_root_is_a_deleted_one_only_if_it_has_its_state_or_its_blocks() {
    let base = [
        ("old/backend.tf", BACKEND.1),
        ("old/main.tf", "resource \"terraform_data\" \"a\" {}\n"),
    ];
    let with = |backend: &str| {
        let main = ("new/main.tf", "resource \"terraform_data\" \"b\" {}\n");
        planned(
            &base,
            &[
                ("old/backend.tf", ""),
                ("old/main.tf", ""),
                ("new/backend.tf", backend),
                main,
            ],
        )
    };
    assert_eq!(
        with(&BACKEND.1.replace("\"a\"", "\"z\"")),
        ["new: create terraform_data.b new/main.tf:1"]
    );
    assert!(with(BACKEND.1)[0].starts_with("new: destroy terraform_data.a"));
}

#[test]
fn a_name_that_is_set_replaces_and_a_link_that_is_spelled_out_may_not() {
    let action = |kind: &str, old: &str, new: &str| {
        let main =
            |body: &str| format!("variable \"p\" {{}}\nresource \"{kind}\" \"a\" {{\n{body}\n}}\n");
        plans(&[("main.tf", &main(old))], &[("main.tf", &main(new))])[0].changes[0]
            .action
            .as_str()
    };
    assert_eq!(
        action("aws_dynamodb_table", "", "range_key = \"SK\""),
        "replace"
    );
    let link = "network = \"projects/${var.p}/global/networks/vpc\"";
    assert_eq!(
        action("google_container_cluster", "network = \"vpc\"", link),
        "unsure"
    );
    assert_eq!(
        action("google_container_cluster", "network = \"other\"", link),
        "replace"
    );
    let snapshot = |name: &str| format!("snapshot_identifier = \"{name}\"");
    assert_eq!(
        action("aws_rds_cluster", &snapshot("snap-1"), &snapshot("")),
        "unsure"
    );
}

#[test]
fn a_moved_block_that_the_base_has_too_moves_nothing() {
    let main = "module \"m\" {\n  source = \"a/b/c\"\n}\nmoved {\n  from = module.m.x.a\n  to = module.m.x.b\n}\n";
    assert_eq!(
        planned(&[("main.tf", main)], &[("other.tf", "# Nothing.\n")]),
        [""; 0]
    );
}

#[test]
fn unread_modules_that_feed_each_other_change_only_together() {
    let main = |size: u8| {
        format!(
            "module \"a\" {{\n  source = \"x/a/y\"\n  peer = module.b.id\n  size = {size}\n}}\n\
             module \"b\" {{\n  source = \"x/b/y\"\n  peer = module.a.id\n}}\n"
        )
    };
    assert_eq!(
        planned(&[("main.tf", &main(1))], &[("other.tf", "# Nothing.\n")]),
        [""; 0]
    );
    assert_eq!(
        planned(&[("main.tf", &main(1))], &[("main.tf", &main(2))]).len(),
        2
    );
}

#[test]
fn what_may_only_spell_out_the_cloud_s_choice_replaces_nothing_for_sure() {
    let address = |more: &str| {
        format!("resource \"google_compute_global_address\" \"a\" {{\n  name = \"a\"\n{more}\n}}\n")
    };
    let spelled_out = planned(
        &[("main.tf", &address(""))],
        &[("main.tf", &address("ip_version = \"IPV4\""))],
    );
    assert_eq!(
        spelled_out,
        [".: unsure google_compute_global_address.a main.tf:3"]
    );

    let database = |version: u8, more: &str| {
        format!(
            "terraform {{\nrequired_providers {{\naws = {{ version = \"{version}\" }}\n}}\n}}\n\
             resource \"aws_db_instance\" \"a\" {{\n{more}\n}}\n"
        )
    };
    let encrypted_with = |version| {
        planned(
            &[("main.tf", &database(5, ""))],
            &[("main.tf", &database(version, "storage_encrypted = true"))],
        )
    };
    assert_eq!(
        encrypted_with(5),
        [".: replace aws_db_instance.a main.tf:7"]
    );
    assert_eq!(encrypted_with(6), [".: unsure aws_db_instance.a main.tf:7"]);
}
