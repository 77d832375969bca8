//! Fixes as code actions.

use serde_json::json;

use super::REFERS;
use super::editor::Editor;
use crate::{NOTHING, POLICY, Project, ROLE, fault_in, faulty, text};

/// The node group in the module must wait for what only its caller has.
const CLUSTER: &str = r#"resource "aws_iam_role" "nodes" {}

resource "kubernetes_config_map" "aws_auth" {
  metadata {
    name = "aws-auth"
  }
  data = { mapRoles = yamlencode(module.nodes.roles) }
}

module "nodes" {
  source   = "./nodes"
  role_arn = aws_iam_role.nodes.arn
}"#;
const NODES: &str = r#"variable "role_arn" {}

resource "aws_eks_node_group" "this" {
  node_role_arn = var.role_arn
}

output "roles" {
  value = [var.role_arn]
}"#;

#[test]
fn positions_and_edits_are_right_however_the_file_is_saved() {
    let policy = POLICY.replace("= \"app\"", "= /* 役割 😀 é */ \"app\" # 🚀");
    let savings: [fn(&str) -> String; 5] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().to_owned(),
        |text| text.replace("\n  ", "\n\t"),
    ];
    for save in savings {
        let project = Project::with(&[("role.tf", &save(ROLE)), ("policy.tf", &save(&policy))]);
        let mut editor = Editor::on(&project);
        editor.open("policy.tf");
        let range = &editor.first_diagnostic("policy.tf")["range"];
        assert_eq!(
            editor.underlined(&editor.uri("policy.tf"), range),
            "\"app\""
        );

        assert_eq!(editor.fix("policy.tf", 2), ["policy.tf"]);
        project.run("check --fix");
        let fixed = project.read("policy.tf");
        assert_eq!(
            editor.text("policy.tf"),
            fixed.trim_start_matches('\u{feff}')
        );
        editor.save("policy.tf");
        assert_eq!(editor.findings(), NOTHING);
    }
}

#[test]
fn a_fix_can_edit_several_files_and_those_that_are_not_open() {
    let nodes = format!("\u{feff}{}", NODES.replace('\n', "\r\n"));
    let project = Project::with(&[("main.tf", CLUSTER), ("nodes/main.tf", &nodes)]);
    let mut editor = Editor::on(&project);
    editor.open("main.tf");
    let checked = &project.run("check --format=json").json()["findings"][0];
    let line = checked["line"].as_u64().unwrap() as u32;
    assert_eq!(editor.fix("main.tf", line), ["main.tf", "nodes/main.tf"]);

    project.run("check --fix");
    assert_eq!(editor.text("main.tf"), project.read("main.tf"));
    let fixed = format!("\u{feff}{}", editor.text("nodes/main.tf"));
    assert_eq!(fixed, project.read("nodes/main.tf"));
}

#[test]
fn a_fix_is_worked_out_again_for_a_buffer_that_has_changed() {
    let project = faulty(&["a"]);
    let mut editor = Editor::on(&project);
    editor.open("a/policy.tf");
    assert_eq!(editor.automatic_actions("a/policy.tf", 2).len(), 1);

    editor.change("a/policy.tf", &format!("\n\n{POLICY}"));
    assert!(editor.automatic_actions("a/policy.tf", 4).is_empty());
    assert!(editor.actions("a/policy.tf", 2).is_empty());
    editor.fix("a/policy.tf", 4);
    let fixed = POLICY.replace("role   = \"app\"", REFERS);
    assert_eq!(editor.text("a/policy.tf"), format!("\n\n{fixed}"));
}

#[test]
fn a_fix_follows_changes_in_the_other_files_that_it_was_proved_with() {
    let project = faulty(&["a"]);
    let mut editor = Editor::on(&project);
    editor.open("a/policy.tf");
    let new_text = |editor: &mut Editor| {
        let actions = editor.actions("a/policy.tf", 2);
        text(&actions[0]["edit"]["documentChanges"][0]["edits"][0]["newText"]).to_owned()
    };
    let role_named = |name: &str| ROLE.replacen("app", name, 1);

    project
        .checkout
        .write(&[("a/role.tf", &role_named("on_disk"))]);
    assert_eq!(editor.automatic_actions("a/policy.tf", 2).len(), 1);
    assert_eq!(
        new_text(&mut editor),
        "  role   = aws_iam_role.on_disk.name"
    );
    editor.open("a/role.tf");
    editor.change("a/role.tf", &role_named("unsaved"));
    assert_eq!(
        new_text(&mut editor),
        "  role   = aws_iam_role.unsaved.name"
    );
    editor.change("a/role.tf", "");
    assert!(editor.actions("a/policy.tf", 2).is_empty());
}

#[test]
fn a_linked_files_buffer_counts_under_all_its_names() {
    let project = faulty(&["a", "b"]);
    project
        .checkout
        .write(&[("b/policy.tf", "-> ../a/policy.tf")]);
    let mut editor = Editor::on(&project);
    editor.open("a/role.tf");
    editor.open("b/policy.tf");
    assert_eq!(editor.findings(), ["a/", "b/"].map(fault_in));
    assert_eq!(editor.fix("b/policy.tf", 2), ["b/policy.tf"]);
    editor.save("a/role.tf");
    assert_eq!(editor.findings(), NOTHING);
}

#[test]
fn an_editor_gets_only_the_kinds_of_action_and_edit_that_it_takes() {
    let project = faulty(&["a"]);
    let editor = Editor::start(project.command("lsp"), project.root());
    let mut editor = editor.initialized(json!({ "capabilities": {} }));
    editor.open("a/policy.tf");
    let only = |kind| json!({ "diagnostics": [], "only": [kind] });
    assert!(
        editor
            .ask_for_actions("a/policy.tf", 2, only("source.fixAll"))
            .is_empty()
    );
    let actions = editor.ask_for_actions("a/policy.tf", 2, only("quickfix"));
    let edits = &actions[0]["edit"]["changes"][editor.uri("a/policy.tf")];
    assert_eq!(edits[0]["newText"], format!("  {REFERS}"));
}
