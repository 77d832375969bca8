//! A change that touches no Terraform file, or that breaks somebody else.

use crate::scene::*;
use crate::support::*;

const MAIN: &str = "terraform {\n  backend \"s3\" {}\n}\nvariable \"stage\" {}\n\
                    output \"size\" {\n  value = yamldecode(file(\"sizes.yaml\"))[var.stage]\n}\n";
const SIZES: &str = "prod: 3\nqa: 1\n";

fn repository(stage: &Stage) -> Repo {
    stage.repo(
        "infra",
        [
            ("app/main.tf", MAIN),
            ("app/sizes.yaml", SIZES),
            ("app/prod.tfvars", "stage = \"prod\"\n"),
            ("app/qa.tfvars", "stage = \"qa\"\n"),
        ],
    )
}

#[test]
fn a_change_to_data_gets_its_comment_in_that_file() {
    let stage = Stage::start();
    let pull = repository(&stage).open_pull([("app/sizes.yaml", "prod: 3\nuat: 1\n")]);
    assert_eq!(stage.verdict(&pull).conclusion, "neutral");
    let thread = only(pull.threads());
    assert_eq!(thread.path(), "app/sizes.yaml");
    assert_mentions(
        &thread.body,
        &["failing-expression", "It holds in `app:qa`."],
    );

    pull.push([("app/sizes.yaml", "prod: 3\nqa: 1\nuat: 1\n")]);
    let check = stage.verdict(&pull);
    assert_eq!(
        (&*check.conclusion, &*check.title),
        ("success", "No new errors or warnings")
    );
    assert_eq!(pull.thread_states(), ["fixed"]);
}

#[test]
fn a_broken_file_of_values_does_not_pass_for_a_fix() {
    let stage = Stage::start();
    let pull = repository(&stage).open_pull([("app/qa.tfvars", "stage = \"uat\"\n")]);
    stage.verdict(&pull);
    pull.push([("app/qa.tfvars", "stage = \"uat\n")]);
    let check = stage.verdict(&pull);
    assert_mentions(
        &check.summary,
        &["Values that could not be worked out", "app/qa.tfvars:1"],
    );
    assert_eq!(pull.thread_states(), ["open", "open"]);
}

#[test]
fn a_library_has_its_breaking_changes_listed_with_no_comment() {
    let stage = Stage::start();
    let library = stage.repo(
        "library",
        [("main.tf", "output \"arn\" {\n  value = 1\n}\n")],
    );
    let pull = library.open_pull([("main.tf", "output \"id\" {\n  value = 1\n}\n")]);
    let check = stage.verdict(&pull);
    assert_eq!(check.conclusion, "success");
    assert_mentions(
        &check.summary,
        &["Breaking changes", "The output `arn` is gone."],
    );
    assert!(pull.reviews().is_empty());
}
