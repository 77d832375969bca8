//! Faults that are no news: the plan failed already, or the block has only moved.

use crate::analysis::testing::{Files, review_of};
use crate::finding::Severity;
use Severity::{Error, Note, Warning};

const FLAGS: &str = r#"
variable "on" { default = true }
variable "logs" { default = true }
resource "random_pet" "a" { count = var.on ? 1 : 0 }
resource "random_pet" "b" { count = var.logs ? 1 : 0 }
"#;

fn severities(base: Files, changes: Files) -> Vec<Severity> {
    let findings = review_of(base, changes).introduced.findings;
    findings.iter().map(|it| it.severity).collect()
}

fn output(name: &str, value: &str) -> String {
    format!("output \"{name}\" {{\n  value = {value}\n}}\n")
}

fn call(source: &str, arguments: &str) -> String {
    format!("module \"m\" {{\n  source = \"{source}\"\n  {arguments}\n}}\n")
}

#[test]
fn one_more_index_that_fails_for_inputs_which_failed_before_is_a_note() {
    let old = FLAGS.to_owned() + &output("old", "random_pet.a[0].id");
    let adding = |value: &str| {
        let new = output("new", value);
        severities(&[("main.tf", &old)], &[("new.tf", &new)])
    };
    assert_eq!(adding("random_pet.a[0].id"), [Note]);
    assert_eq!(adding("random_pet.b[0].id"), [Error]);
}

#[test]
fn an_index_that_fails_with_the_defaults_is_never_one_more() {
    let old = FLAGS.replace("true", "false") + &output("old", "random_pet.a[0].id");
    let new = output("new", "random_pet.a[0].id");
    assert_eq!(
        severities(&[("main.tf", &old)], &[("new.tf", &new)]),
        [Error]
    );
}

#[test]
fn one_more_failure_of_an_example_that_has_never_worked_is_a_note() {
    let zones = "variable \"zones\" {}\n";
    let root = zones.to_owned() + &call("../../m", "zones = var.zones");
    let with = |folder: &str, old_value: &str| {
        let module = zones.to_owned() + &output("old", old_value);
        let (main, values) = (
            format!("{folder}/main.tf"),
            format!("{folder}/terraform.tfvars"),
        );
        let base = [
            ("m/main.tf", &*module),
            (&main, &root),
            (&values, "zones = []\n"),
        ];
        severities(&base, &[("m/new.tf", &output("new", "var.zones[0]"))])
    };
    assert_eq!(with("examples/full", "var.zones[0]"), [Note]);
    assert_eq!(with("examples/full", "var.zones"), [Error]);
    assert_eq!(with("live/prod", "var.zones[0]"), [Error]);
}

#[test]
fn a_block_that_moves_to_another_library_takes_its_fault_along() {
    let faulty = output("id", "random_pet.a[0].id");
    let with = |old: &str, left: &str| {
        let base = [
            ("one/main.tf", FLAGS),
            ("one/id.tf", old),
            ("other/main.tf", FLAGS),
        ];
        severities(&base, &[("one/id.tf", left), ("other/id.tf", &faulty)])
    };
    assert_eq!(with(&faulty, ""), [Note]);
    // It is copied, or it was sound where it stood.
    assert_eq!(with(&faulty, &faulty), [Error]);
    assert_eq!(with(&output("id", "one(random_pet.a[*].id)"), ""), [Error]);
}

#[test]
fn a_renamed_block_keeps_its_fault_and_a_second_one_is_news() {
    let faulty = |name: &str| output(name, "{ k = 1, k = 2 }");
    let with = |new: &str| severities(&[("main.tf", &faulty("a"))], &[("main.tf", new)]);
    assert_eq!(with(&faulty("b")), [Note]);
    assert_eq!(with(&(faulty("b") + &faulty("c"))), [Note, Warning]);
    assert_eq!(with(&(faulty("a") + &faulty("b"))), [Warning]);
}

#[test]
fn a_moved_fault_that_an_environment_meets_keeps_its_comment() {
    let faulty = output("tags", "{ k = 1, k = 2 }");
    let backend = "terraform {\n  backend \"s3\" {\n    bucket = \"b\"\n    key = \"k\"\n  }\n}\n";
    let base = [
        ("one/main.tf", FLAGS),
        ("one/tags.tf", &faulty),
        ("app/main.tf", backend),
    ];
    assert_eq!(
        severities(&base, &[("one/tags.tf", ""), ("app/tags.tf", &faulty)]),
        [Warning]
    );
}

#[test]
fn a_failing_default_that_every_caller_overrides_is_a_required_input() {
    let old = "variable \"name\" {}\n";
    let new = "variable \"region\" { default = null }\n".to_owned()
        + &output("host", "\"api.${var.region}\"");
    let with = |caller: &str| {
        let example = ("examples/a/main.tf", caller);
        severities(&[("main.tf", old)], &[("new.tf", &new), example])
    };
    assert_eq!(with(&call("../..", "name = 1\nregion = 2")), [Note]);
    assert_eq!(with(""), [Warning]);
}

#[test]
fn owners_that_compete_only_because_an_input_is_misspelt_get_no_second_comment() {
    let module = "variable \"name\" { default = \"worker\" }\n\
                  resource \"aws_iam_role\" \"a\" {\n  name = var.name\n}\n";
    let with = |arguments: &str| {
        let calls = call("../m", "") + &call("../m", arguments).replace("\"m\"", "\"n\"");
        let review = review_of(&[("m/main.tf", module)], &[("app/main.tf", &calls)]);
        let findings = review.introduced.findings.into_iter();
        Vec::from_iter(findings.filter(|it| it.severity > Note).map(|it| it.rule))
    };
    assert_eq!(with("nmae = \"other\""), ["broken-contract"]);
    assert_eq!(with(""), ["competing-owners"]);
}

#[test]
fn an_example_does_not_speak_for_those_who_rely_on_an_older_default() {
    let subnets = "variable \"subnets\" {\n  type    = list(string)\n  default = []\n}\n";
    let [old, new] =
        ["var.subnets", "var.subnets[0]"].map(|it| subnets.to_owned() + &output("a", it));
    let example = call("../..", "subnets = [\"a\"]");
    let base = [("main.tf", &*old), ("examples/a/main.tf", &example)];
    assert_eq!(severities(&base, &[("main.tf", &new)]), [Warning]);
}

#[test]
fn an_example_that_the_change_mends_answers_for_its_new_failure() {
    let zones = "variable \"zones\" {}\n";
    let module = zones.to_owned() + &output("old", "var.zones[0]");
    let root = zones.to_owned() + &call("../../m", "zones = var.zones");
    let values = "examples/full/terraform.tfvars";
    let base = [
        ("m/main.tf", &*module),
        ("examples/full/main.tf", &root),
        (values, "zones = []\n"),
    ];
    let new = output("new", "var.zones[1]");
    let changes = [(values, "zones = [\"a\"]\n"), ("m/new.tf", &*new)];
    assert_eq!(severities(&base, &changes), [Error]);
}

#[test]
fn a_block_that_says_something_else_is_no_renamed_one() {
    let [old, new] = [
        output("a", "{ k = 1, k = 2 }"),
        output("b", "{ k = 3, k = 4 }"),
    ];
    assert_eq!(
        severities(&[("main.tf", &old)], &[("main.tf", &new)]),
        [Warning]
    );
}

#[test]
fn a_moved_index_that_fails_with_the_defaults_of_its_new_module_keeps_its_comment() {
    let (faulty, off) = (
        output("id", "random_pet.a[0].id"),
        FLAGS.replace("true", "false"),
    );
    let base = [
        ("one/main.tf", FLAGS),
        ("one/id.tf", &faulty),
        ("other/main.tf", &off),
    ];
    assert_eq!(
        severities(&base, &[("one/id.tf", ""), ("other/id.tf", &faulty)]),
        [Error]
    );
}

#[test]
fn an_index_that_fails_for_more_inputs_than_an_older_one_is_news() {
    let guarded = "var.logs ? random_pet.a[0].id : null";
    let old = FLAGS.to_owned() + &output("old", guarded);
    let adding = |value| severities(&[("main.tf", &old)], &[("new.tf", &output("new", value))]);
    assert_eq!(adding(guarded), [Note]);
    assert_eq!(adding("random_pet.a[0].id"), [Error]);
}

#[test]
fn a_block_moves_to_one_folder_and_is_copied_to_any_other() {
    let faulty = output("id", "random_pet.a[0].id");
    let base = [
        ("a/main.tf", FLAGS),
        ("a/id.tf", &faulty),
        ("b/main.tf", FLAGS),
        ("c/main.tf", FLAGS),
    ];
    let changes = [("a/id.tf", ""), ("b/id.tf", &*faulty), ("c/id.tf", &faulty)];
    assert_eq!(severities(&base, &changes), [Note, Error]);
}

#[test]
fn an_ignored_fault_excuses_no_new_one() {
    for (rule, value) in [
        ("broken-reference", "local.id"),
        ("unguarded-index", "random_pet.a[0].id"),
    ] {
        let with = |comment: &str| {
            let old = format!("{FLAGS}{comment}{}", output("old", value));
            severities(
                &[("main.tf", &old)],
                &[("new.tf", &output("new", "random_pet.a[0].id"))],
            )
        };
        assert_eq!(with(""), [Note], "{rule}");
        assert_eq!(
            with(&format!("# firstapply:ignore {rule} it is fine\n")),
            [Error],
            "{rule}"
        );
    }
}

#[test]
fn each_of_two_renamed_modules_keeps_the_faults_of_its_own_example() {
    let example = |name: &str| {
        format!(
            "provider \"aws\" {{}}\n{}",
            output("a", &format!("local.{name}"))
        )
    };
    let base = [
        ("pagr_a/examples/main.tf", &*example("a")),
        ("pagr_b/examples/main.tf", &example("b")),
    ];
    let edited = ["a", "b"].map(|name| example(name) + "# Edited.\n");
    let changes = [
        (base[0].0, ""),
        (base[1].0, ""),
        ("pager_a/examples/main.tf", &*edited[0]),
        ("pager_b/examples/main.tf", &edited[1]),
    ];
    assert_eq!(severities(&base, &changes), []);
}
