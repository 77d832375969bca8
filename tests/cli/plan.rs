use serde_json::json;

use crate::{Project, Run};

const MAIN: &str = r#"terraform {
  backend "s3" {}
}

variable "encrypted" {
  type = bool
}

resource "aws_db_instance" "accounts" {
  identifier        = "accounts"
  storage_encrypted = var.encrypted
}
"#;

/// Its last commit replaces the database in one of two environments.
fn encrypting_production() -> Project {
    let project = Project::with(&[]);
    project.checkout.commit(&[
        ("app/main.tf", MAIN),
        ("app/prod.tfvars", "encrypted = false\n"),
        ("app/qa.tfvars", "encrypted = false\n"),
    ]);
    project.checkout.commit(&[
        ("app/prod.tfvars", "encrypted = true\n"),
        ("app/main.tf", &format!("{MAIN}# Touched.\n")),
    ]);
    project
}

#[test]
fn json_has_each_environment_with_paths_from_the_top() {
    let project = encrypting_production();
    let mut command = project.command("plan --base HEAD~1 --format json");
    let run = Run::of(command.current_dir(project.root().join("app")));
    assert_eq!(run.status, 0);
    let plan = run.json();
    let (prod, qa) = (&plan["environments"][0], &plan["environments"][1]);
    assert_eq!(
        json!([
            plan["version"],
            prod["name"],
            prod["root"],
            prod["var_files"]
        ]),
        json!([1, "app:prod", "app", ["app/prod.tfvars"]])
    );
    let change = &prod["changes"][0];
    assert_eq!(
        json!([change["address"], change["action"], change["holds_data"]]),
        json!(["aws_db_instance.accounts", "replace", true])
    );
    assert_eq!(json!([qa["name"], qa["changes"]]), json!(["app:qa", []]));
}

#[test]
fn text_and_markdown_name_the_loss_and_its_cause() {
    let project = encrypting_production();
    for format in ["text", "markdown"] {
        let run = project.run(&format!("plan --base HEAD~1 --format {format}"));
        assert_eq!(run.status, 0);
        for words in [
            "1 to replace (1 holds data)",
            "`storage_encrypted`",
            "app/prod.tfvars:1",
            "No change in `app:qa`.",
            "cannot see drift",
        ] {
            assert!(run.stdout.contains(words), "{words}: {run:?}");
        }
    }
}

#[test]
fn compares_with_the_merge_base() {
    let project = encrypting_production();
    project
        .checkout
        .git(&["switch", "--create", "topic", "HEAD~1"]);
    project.checkout.commit(&[("README.md", "Words.\n")]);
    let run = project.run("plan --base main --head topic");
    assert!(
        run.stdout.starts_with("The change affects no environment."),
        "{run:?}"
    );
    assert_eq!(project.run("plan --base nowhere").status, 2);
}

#[test]
fn every_format_names_what_was_skipped() {
    let project = encrypting_production();
    project.checkout.commit(&[("app/broken.tf", "locals {")]);
    for format in ["text", "markdown", "json"] {
        let run = project.run(&format!("plan --base HEAD~1 --format {format}"));
        assert!(
            run.status == 0 && run.stdout.contains("app/broken.tf"),
            "{run:?}"
        );
        assert!(!run.stdout.contains("to destroy"), "{run:?}");
    }
}

/// The sorted addresses and actions, where `NUMBER` goes from 1 to 2 in a deployed root.
fn steps_of(main: &str) -> serde_json::Value {
    let project = Project::with(&[]);
    for number in ["1", "2"] {
        project.checkout.commit(&[
            ("backend.tf", "terraform {\n  backend \"s3\" {}\n}\n"),
            ("main.tf", &main.replace("NUMBER", number)),
        ]);
    }
    let plan = project.run("plan --base HEAD~1 --format json").json();
    let changes = plan["environments"][0]["changes"].as_array().unwrap();
    let mut steps = Vec::from_iter(
        changes
            .iter()
            .map(|it| json!([it["address"], it["action"]])),
    );
    steps.sort_by_key(ToString::to_string);
    json!(steps)
}

#[test]
fn an_unread_module_that_waits_for_a_change_may_change_too() {
    let main = r#"
resource "terraform_data" "release" {
  input = NUMBER
}
module "waiting" {
  source     = "acme/app/aws"
  depends_on = [terraform_data.release]
}
module "apart" {
  source = "acme/app/aws"
}
"#;
    assert_eq!(
        steps_of(main),
        json!([
            ["module.waiting", "unsure"],
            ["terraform_data.release", "update"]
        ])
    );
}

#[test]
fn an_unread_module_may_change_with_its_provider() {
    let main = r#"
provider "aws" {
  region = "eu-west-NUMBER"
}
provider "aws" {
  alias  = "fixed"
  region = "us-east-1"
}
module "from_registry" {
  source = "acme/app/aws//modules/queue"
}
module "from_git" {
  source = "git::https://example.invalid/acme/terraform-aws-app.git?ref=v1"
}
module "fixed" {
  source    = "acme/app/aws"
  providers = { aws = aws.fixed }
}
module "elsewhere" {
  source = "acme/app/google"
}
"#;
    assert_eq!(
        steps_of(main),
        json!([
            ["module.from_git", "unsure"],
            ["module.from_registry", "unsure"]
        ])
    );
}

#[test]
fn a_move_within_a_renaming_is_refused_as_a_cycle() {
    let resource =
        |name: &str| format!("resource \"terraform_data\" \"{name}\" {{\n  count = 2\n}}\n");
    let moved = |key: &str| {
        format!("moved {{\n  from = terraform_data.a{key}\n  to = terraform_data.b{key}\n}}\n")
    };
    let project = Project::with(&[]);
    project.checkout.commit(&[("main.tf", &resource("a"))]);
    for (key, is_refused) in [("", false), ("[0]", true)] {
        let head = resource("b") + &moved("") + &moved(key);
        project.checkout.commit(&[("main.tf", &head)]);
        let run = project.run("plan --base HEAD~1");
        assert_eq!(
            run.stdout.contains("Cyclic dependency"),
            is_refused,
            "{run:?}"
        );
    }
}
