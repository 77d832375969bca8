//! `deferred-data-source` is reported exactly where an unrelated change makes Terraform replace a resource.

use fastrand::Rng;

use crate::workspace::{Files, Workspace};
use crate::{pick, seeds};

fn lookup(name: &str, rest: &str) -> String {
    let config = "{ path = \"${path.root}/other.tfstate\" }";
    format!(
        "data \"terraform_remote_state\" \"{name}\" {{\n  backend = \"local\"\n  config = {config}\n{rest}}}"
    )
}

fn resource(name: &str, body: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n  {body}\n}}")
}

/// Something that may wait for `terraform_data.changing`, and a lookup that may wait for that.
fn configuration(seed: u64) -> Files {
    let rng = &mut Rng::with_seed(seed);
    let entry = pick(
        rng,
        &[
            "terraform_data.changing",
            "local.changing",
            "local.constant",
            "data.terraform_remote_state.between",
            "module.changing",
            "module.empty",
        ],
    );
    let depends_on = format!("  depends_on = [{entry}]\n");
    let read = pick(
        rng,
        &["data.terraform_remote_state.read.outputs", "local.read"],
    );
    let user = pick(
        rng,
        &[
            "triggers_replace = @",
            "triggers_replace = [jsonencode(@)]",
            "triggers_replace = length([@])",
            "triggers_replace = false ? @ : null",
            "triggers_replace = @\n  count = 0",
            "triggers_replace = @\n  lifecycle {\n    ignore_changes = [triggers_replace]\n  }",
            "input = @",
        ],
    );
    let is_in_module = rng.bool();
    let readers = vec![
        lookup("read", if is_in_module { "" } else { &depends_on }),
        "locals {\n  read = data.terraform_remote_state.read.outputs\n}".into(),
        resource("user", &user.replace('@', read)),
    ];
    let changing = vec![
        "variable \"release\" {}".to_owned(),
        resource("changing", "input = var.release"),
    ];
    let mut root = vec![
        "locals {\n  changing = terraform_data.changing.input\n  constant = 1\n}".into(),
        lookup("between", "  depends_on = [terraform_data.changing]\n"),
        "module \"changing\" {\n  source = \"./changing\"\n  release = var.release\n}".into(),
        "module \"empty\" {\n  source = \"./empty\"\n}".into(),
    ];
    root.extend(changing.clone());
    let mut files = Files::from([
        ("changing/main.tf".into(), changing),
        ("empty/main.tf".into(), vec!["locals {}".into()]),
        (
            "other.tfstate".into(),
            vec![r#"{ "version": 4, "outputs": {} }"#.into()],
        ),
        ("main.tf".into(), root),
    ]);
    if is_in_module {
        files.insert(
            "call.tf".into(),
            vec![format!(
                "module \"reader\" {{\n  source = \"./reader\"\n{depends_on}}}"
            )],
        );
    }
    files.insert(
        if is_in_module {
            "reader/main.tf"
        } else {
            "reader.tf"
        }
        .into(),
        readers,
    );
    files
}

#[test]
fn a_finding_means_a_replacement_and_silence_means_none() {
    let mut replaced = 0;
    for seed in seeds(30) {
        let workspace = Workspace::new(&configuration(seed));
        workspace.terraform(&["get"]);
        workspace.terraform(&["apply", "-auto-approve", "-var=release=1"]);
        let is_replaced = workspace
            .terraform(&["plan", "-var=release=2"])
            .contains("must be replaced");
        let is_reported = !workspace.findings_of("deferred-data-source").is_empty();
        assert_eq!(
            is_reported,
            is_replaced,
            "seed {seed}\n{}",
            workspace.text()
        );
        replaced += usize::from(is_replaced);
    }
    assert!(
        replaced >= 3,
        "too few replacements to show anything: {replaced}"
    );
}
