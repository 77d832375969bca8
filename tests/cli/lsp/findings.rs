//! Which diagnostics are shown, where, and for how long.

use std::fs;

use serde_json::{Value, json};

use super::editor::{Editor, uri_of};
use crate::{NOTHING, POLICY, Project, ROLE, fault_in, faulty, text};

#[test]
fn opening_a_file_shows_its_module_until_it_is_closed() {
    let project = faulty(&["a", "b"]);
    let mut editor = Editor::on(&project);
    editor.open("a/role.tf");
    assert_eq!(editor.findings(), [fault_in("a/")]);

    let diagnostic = editor.first_diagnostic("a/policy.tf");
    let checked = &project.run("check --format=json").json()["findings"][0];
    assert!(text(&diagnostic["message"]).starts_with(text(&checked["message"])));
    assert_eq!(diagnostic["source"], "firstapply");
    assert_eq!(diagnostic["severity"], 2);
    let related = &diagnostic["relatedInformation"][0];
    assert_eq!(related["message"], checked["related"][0]["label"]);
    let (uri, range) = (&related["location"]["uri"], &related["location"]["range"]);
    assert_eq!(*uri, editor.uri("a/role.tf"));
    assert_eq!(editor.underlined(text(uri), range), "\"app\"");

    editor.open("b/policy.tf");
    editor.close("a/role.tf");
    editor.await_analysis("b/policy.tf");
    assert_eq!(editor.findings(), [fault_in("b/")]);
    editor.close("b/policy.tf");
    while !editor.findings().is_empty() {
        editor.receive();
    }
}

#[test]
fn a_save_clears_what_it_mends_in_other_files() {
    let project = faulty(&["a"]);
    let mut editor = Editor::on(&project);
    editor.open("a/role.tf");
    editor.change("a/role.tf", &ROLE.replace("= \"app\"", "= \"other\""));
    assert_eq!(editor.findings(), [fault_in("a/")]);
    editor.save("a/role.tf");
    assert_eq!(editor.findings(), NOTHING);
}

#[test]
fn buffers_count_even_with_no_file_or_folder_on_disk() {
    let project = Project::with(&[
        ("a/role.tf", ROLE),
        ("b/role.tf", ""),
        ("b/policy.tf", POLICY),
    ]);
    let mut editor = Editor::on(&project);
    editor.open_with("a/policy.tf", POLICY);
    editor.open_with("b/role.tf", ROLE);
    editor.open_with("new/deep/policy.tf", POLICY);
    editor.open_with("new/deep/role.tf", ROLE);
    assert_eq!(editor.findings(), ["a/", "b/", "new/deep/"].map(fault_in));

    editor.close("b/role.tf");
    editor.open("b/policy.tf");
    assert_eq!(editor.findings(), ["a/", "new/deep/"].map(fault_in));
}

#[test]
fn the_findings_are_those_of_check() {
    let app = "terraform {\n  backend \"s3\" {}\n}\nvariable \"stage\" {}\n\
               output \"size\" {\n  value = { prod = 3 }[var.stage]\n}\n";
    let unit = "terraform {\n  source = \"../../sized\"\n}\ninputs = {\n  stage = \"qa\"\n}\n";
    let silenced = POLICY.replace(
        "= \"app\"",
        "= \"app\" # firstapply:ignore missing-dependency",
    );
    let project = faulty(&["excluded", "ignored", "plain", "silenced"]);
    project.checkout.write(&[
        (".firstapply.toml", "exclude = [\"excluded\"]\n"),
        (".gitignore", "ignored/policy.tf\n"),
        ("app/main.tf", app),
        ("app/env/prod.tfvars", "stage = \"prod\"\n"),
        ("app/env/uat.tfvars", "stage = \"uat\"\n"),
        ("live/qa/terragrunt.hcl", unit),
        ("sized/main.tf", &app.replace("prod", "live")),
        ("silenced/policy.tf", &silenced),
    ]);
    let mut editor = Editor::on(&project);
    for path in [
        "app/env/uat.tfvars",
        "excluded/policy.tf",
        "ignored/policy.tf",
        "live/qa/terragrunt.hcl",
        "plain/policy.tf",
        "silenced/policy.tf",
    ] {
        editor.open(path);
    }
    assert_eq!(editor.findings().len(), 3, "{:?}", editor.findings());
    assert_eq!(editor.findings(), project.findings("check"));

    editor.change("app/env/uat.tfvars", "stage = \"prod\"\n");
    editor.save("app/env/uat.tfvars");
    assert_eq!(editor.findings().len(), 2);
    assert_eq!(editor.findings(), project.findings("check"));
}

#[test]
fn a_save_of_a_module_shows_what_it_breaks_in_a_caller() {
    let call = "module \"m\" {\n  source = \"../m\"\n}\n";
    let project = Project::with(&[("app/main.tf", call), ("m/main.tf", "")]);
    let mut editor = Editor::on(&project);
    editor.open("m/main.tf");
    assert_eq!(editor.findings(), NOTHING);
    editor.change("m/main.tf", "variable \"size\" {}\n");
    editor.save("m/main.tf");
    assert_eq!(editor.findings(), ["app/main.tf:1 broken-contract"]);
}

#[test]
fn the_flags_of_check_apply() {
    let project = faulty(&["a"]);
    project.checkout.write(&[(".gitignore", "a\n")]);
    let findings = |flags| {
        let mut editor = Editor::with_flags(&project, flags);
        editor.open("a/policy.tf");
        editor.findings()
    };
    assert_eq!(findings("--stdio"), NOTHING);
    assert_eq!(findings("--no-ignore"), [fault_in("a/")]);
    assert_eq!(findings("--no-ignore --skip missing-dependency"), NOTHING);
    assert_eq!(findings("--no-ignore --min-severity error"), NOTHING);
}

#[test]
fn a_baseline_holds_where_the_repository_has_a_sound_one() {
    let project = faulty(&["new", "old"]);
    project.checkout.write(&[("old/.firstapply.toml", "")]);
    let mut editor = Editor::with_flags(&project, "--baseline known");
    editor.open("new/policy.tf");
    editor.open("old/policy.tf");
    assert_eq!(editor.findings(), ["new/", "old/"].map(fault_in));

    project.run("check old --write-baseline known");
    editor.save("old/policy.tf");
    assert_eq!(editor.findings(), [fault_in("new/")]);
    assert_eq!(editor.told("window/showMessage"), NOTHING);

    project.checkout.write(&[("known", "something else")]);
    editor.save("old/policy.tf");
    assert_eq!(editor.findings(), ["new/", "old/"].map(fault_in));
    assert!(editor.told("window/showMessage")[0].contains("it is not a baseline"));
}

#[test]
fn a_mistake_in_the_settings_is_told_once_and_the_rest_holds() {
    let project = faulty(&["a"]);
    let settings = "[rules]\nmissing-dependency = \"note\"\nunguarded-indx = \"off\"\n";
    project.checkout.write(&[(".firstapply.toml", settings)]);
    let mut editor = Editor::on(&project);
    editor.open("a/policy.tf");
    editor.save("a/policy.tf");
    let [told] = editor.told("window/showMessage")[..] else {
        panic!("{:?}", editor.others)
    };
    assert!(
        told.contains(".firstapply.toml:3: there is no rule"),
        "{told}"
    );
    assert_eq!(editor.first_diagnostic("a/policy.tf")["severity"], 3);
}

#[test]
fn a_skipped_module_is_marked_in_its_open_files_with_no_pop_up() {
    let project = faulty(&["a"]);
    project
        .checkout
        .write(&[("a/broken.tf", "\nlocals = = 1\n")]);
    let mut editor = Editor::on(&project);
    editor.open("a/policy.tf");
    assert_eq!(editor.findings(), ["a/policy.tf:1 -"]);
    let message = text(&editor.first_diagnostic("a/policy.tf")["message"]);
    assert!(message.starts_with("Skipped a/broken.tf:2: "), "{message}");

    editor.open("a/broken.tf");
    assert_eq!(editor.findings(), ["a/broken.tf:2 -"]);
    editor.change("a/broken.tf", "");
    editor.save("a/broken.tf");
    assert_eq!(editor.findings(), [fault_in("a/")]);
    assert_eq!(editor.told("window/showMessage"), NOTHING);
    assert_eq!(editor.told("window/logMessage").len(), 1);
}

#[test]
fn files_keep_the_editors_names_behind_a_link_with_odd_characters() {
    let project = faulty(&["größe #1 100%"]);
    let link = project.home.path().join("my link");
    std::os::unix::fs::symlink(project.root(), &link).unwrap();
    let params = json!({ "rootUri": uri_of(&link), "capabilities": {} });
    let mut editor = Editor::start(project.command("lsp"), &link).initialized(params);
    editor.open("größe #1 100%/role.tf");
    assert_eq!(editor.findings(), [fault_in("größe #1 100%/")]);
}

#[test]
fn a_workspace_folder_is_a_project_where_nothing_else_marks_one() {
    let project = faulty(&["one/a", "two/a"]);
    fs::remove_dir_all(project.root().join(".git")).unwrap();
    let call = "module \"a\" {\n  source = \"./a\"\n}\n";
    project.checkout.write(&[
        ("one/main.tf", call),
        ("one/a/inputs.tf", "variable \"size\" {}\n"),
    ]);
    let folder = |name| json!({ "name": name, "uri": uri_of(&project.root().join(name)) });
    let params = json!({ "rootUri": Value::Null, "capabilities": {} });
    let mut editor = Editor::start(project.command("lsp"), project.root()).initialized(params);
    editor.open("one/a/policy.tf");
    editor.open("two/a/policy.tf");
    assert_eq!(editor.findings(), ["one/a/", "two/a/"].map(fault_in));

    let event = json!({ "event": { "added": [folder("one"), folder("two")], "removed": [] } });
    editor.notify("workspace/didChangeWorkspaceFolders", event);
    editor.await_analysis("one/a/policy.tf");
    let in_caller = "one/main.tf:1 broken-contract".to_owned();
    assert_eq!(
        editor.findings(),
        [fault_in("one/a/"), in_caller, fault_in("two/a/")]
    );
}

#[test]
fn a_change_on_disk_shows_if_the_editor_watches_files() {
    let project = faulty(&["a"]);
    let watches = json!({ "didChangeWatchedFiles": { "dynamicRegistration": true } });
    let params = json!({ "capabilities": { "workspace": watches } });
    let mut editor = Editor::start(project.command("lsp"), project.root()).initialized(params);
    editor.open("a/policy.tf");
    assert_eq!(editor.others[0]["method"], "client/registerCapability");
    assert_eq!(editor.findings(), [fault_in("a/")]);

    fs::remove_file(project.root().join("a/role.tf")).unwrap();
    let changes = json!({ "changes": [{ "uri": editor.uri("a/role.tf"), "type": 3 }] });
    editor.notify("workspace/didChangeWatchedFiles", changes);
    editor.await_analysis("a/policy.tf");
    assert_eq!(editor.findings(), NOTHING);
}

#[test]
fn hover_gives_the_rules_page_and_follows_the_line() {
    let project = faulty(&["a"]);
    let mut editor = Editor::on(&project);
    editor.open("a/policy.tf");
    let hover = editor.hover("a/policy.tf", 2, 12);
    let page = text(&hover["contents"]["value"]);
    assert!(page.starts_with("# missing-dependency\n"), "{page}");
    assert!(!page.contains("](../"), "{page}");
    assert_eq!(editor.hover("a/policy.tf", 2, 3), Value::Null);

    editor.change("a/policy.tf", &format!("# One more line.\n{POLICY}"));
    assert_eq!(editor.hover("a/policy.tf", 2, 12), Value::Null);
    assert_eq!(
        editor.hover("a/policy.tf", 3, 12)["contents"],
        hover["contents"]
    );
}
