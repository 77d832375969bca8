//! The start, the end, and messages that the server has no use for.

use serde_json::{Value, json};

use super::editor::Editor;
use crate::{NOTHING, POLICY, fault_in, faulty};

fn error_code(editor: &mut Editor, method: &str) -> Value {
    editor.request(method, json!({}))["error"]["code"].take()
}

#[test]
fn it_answers_only_between_initialize_and_shutdown() {
    let project = faulty(&[]);
    let mut editor = Editor::start(project.command("lsp"), project.root());
    assert_eq!(error_code(&mut editor, "textDocument/hover"), -32002);
    let mut editor = editor.initialized(json!({ "capabilities": {} }));
    let answer = editor.request("shutdown", Value::Null);
    assert_eq!(answer.get("result"), Some(&Value::Null));
    assert_eq!(error_code(&mut editor, "textDocument/hover"), -32600);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.exit_status(), Some(0));
}

#[test]
fn it_ends_with_status_1_if_no_shutdown_came_first() {
    let project = faulty(&[]);
    let mut editor = Editor::on(&project);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.exit_status(), Some(1));

    let mut editor = Editor::on(&project);
    editor.hang_up();
    assert_eq!(editor.exit_status(), Some(1));
}

#[test]
fn it_lives_through_unknown_and_malformed_messages() {
    let project = faulty(&["a"]);
    let mut editor = Editor::on(&project);
    assert_eq!(error_code(&mut editor, "textDocument/formatting"), -32601);
    assert_eq!(error_code(&mut editor, "textDocument/hover"), -32602);
    editor.notify("$/setTrace", json!({ "value": "off" }));
    editor.notify("$/cancelRequest", json!({ "id": 99 }));
    editor.notify("textDocument/didOpen", json!({ "textDocument": 1 }));
    editor.write("{ not JSON");
    editor.open("a/policy.tf");
    assert_eq!(editor.findings(), [fault_in("a/")]);
}

#[test]
fn a_buffer_that_is_no_file_is_left_alone() {
    let project = faulty(&["a"]);
    project.checkout.write(&[("a/policy.tf", "")]);
    let mut editor = Editor::on(&project);
    let old_revision = editor.uri("a/policy.tf").replace("file:", "git:");
    for uri in ["untitled:Untitled-1", &old_revision, "no URI"] {
        let item = json!({ "uri": uri, "languageId": "terraform", "version": 1, "text": POLICY });
        editor.notify("textDocument/didOpen", json!({ "textDocument": item }));
        let place = json!({ "textDocument": item, "position": { "line": 1, "character": 12 } });
        let answer = editor.request("textDocument/hover", place);
        assert_eq!(answer.get("result"), Some(&Value::Null));
    }
    editor.open("a/role.tf");
    assert_eq!(editor.findings(), NOTHING);
}
