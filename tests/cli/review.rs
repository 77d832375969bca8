use std::fs;

use crate::{NOTHING, POLICY, Project, ROLE, fault_in, faulty};

#[test]
fn reports_only_what_the_change_introduces() {
    let project = faulty(&["old", "touched"]);
    project.checkout.commit(&[("new/role.tf", ROLE)]);
    project.checkout.commit(&[
        ("new/policy.tf", POLICY),
        ("touched/more.tf", "locals {\n  a = 1\n}\n"),
    ]);
    project
        .checkout
        .write(&[("uncommitted/main.tf", &format!("{ROLE}{POLICY}"))]);

    assert_eq!(project.findings("review --base HEAD~1"), [fault_in("new/")]);
    assert_eq!(
        project.findings("review --base HEAD~1 --all"),
        [fault_in("new/"), fault_in("touched/")]
    );
    assert_eq!(
        project.findings_in("old", "review --base HEAD~1"),
        [fault_in("../new/")]
    );
    assert_eq!(project.run("review --base HEAD~1").status, 1);
    assert_eq!(project.run("review --base HEAD").status, 0);
}

#[test]
fn compares_with_the_merge_base() {
    let project = faulty(&["a"]);
    project.checkout.commit(&[]);
    project.checkout.git(&["switch", "--create", "topic"]);
    project.checkout.commit(&[("a/more.tf", "\n")]);
    project.checkout.git(&["switch", "main"]);
    project.checkout.commit(&[("a/policy.tf", "")]);
    assert_eq!(project.findings("review --base main --head topic"), NOTHING);
}

#[test]
fn a_moved_file_is_nothing_new() {
    let project = faulty(&["a"]);
    project.checkout.commit(&[]);
    project.checkout.commit(&[
        ("a/policy.tf", ""),
        ("a/elsewhere.tf", &format!("\n\n{POLICY}")),
    ]);
    assert_eq!(project.findings("review --base HEAD~1"), NOTHING);
}

#[test]
fn takes_its_settings_from_the_tip_of_the_base() {
    let off = (".firstapply.toml", "[rules]\nmissing-dependency = 'off'\n");
    let project = Project::with(&[]);
    project.checkout.commit(&[("role.tf", ROLE)]);
    project.checkout.git(&["switch", "--create", "topic"]);
    project.checkout.commit(&[("policy.tf", POLICY), off]);
    assert_eq!(project.findings("review --base main"), [fault_in("")]);

    project.checkout.git(&["switch", "main"]);
    project.checkout.commit(&[off]);
    assert_eq!(project.findings("review --base main --head topic"), NOTHING);
}

#[test]
fn says_why_it_cannot_run() {
    let project = Project::with(&[]);
    let refusal = |arguments| {
        let run = project.run(arguments);
        assert_eq!(run.status, 2);
        run.stderr
    };
    project.checkout.commit(&[("role.tf", ROLE)]);
    assert_eq!(
        refusal("review --base=--all"),
        "error: `--all` names no commit of this repository\n"
    );
    project.checkout.git(&["switch", "--orphan", "unrelated"]);
    project.checkout.commit(&[]);
    assert!(refusal("review --base main").contains("git fetch --unshallow"));
    fs::remove_dir_all(project.root().join(".git")).unwrap();
    assert!(refusal("review --base main").contains("not a git repository"));
}

#[test]
fn reviews_a_caller_that_reaches_the_changed_module_through_a_link() {
    let module = "variable \"id\" {}\n";
    let counted = "resource \"terraform_data\" \"b\" {\n  count = var.id == \"\" ? 0 : 1\n}\n";
    let caller = "resource \"terraform_data\" \"a\" {}\n\
                  module \"m\" {\n  source = \"./modules/m\"\n  id     = terraform_data.a.id\n}\n";
    let project = Project::with(&[]);
    project.checkout.commit(&[
        ("modules/m/main.tf", module),
        ("prod/main.tf", caller),
        ("prod/modules", "-> ../modules"),
    ]);
    project.checkout.commit(&[("modules/m/more.tf", counted)]);

    let findings = project.findings("review --base HEAD~1");
    assert!(
        matches!(&findings[..], [only] if only.ends_with("unknown-count")),
        "{findings:?}"
    );
}
