use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::testing::Checkout;
use crate::{NOTHING, POLICY, Project, ROLE, Run, fault_in, faulty, text};

const DATABASE: &str =
    "resource \"aws_db_instance\" \"accounts\" {\n  identifier = \"accounts\"\n}\n";
const BACKEND: &str = "terraform {\n  backend \"s3\" {}\n}\n";

/// Each folder has a committed role, beside which [`POLICY`] is a fault.
fn with_roles(folders: &[&str]) -> Project {
    let project = Project::with(&[]);
    for folder in folders {
        (project.checkout).write(&[(&format!("{folder}/role.tf"), ROLE)]);
    }
    project.checkout.commit(&[]);
    project
}

/// A review joins equal faults of several folders into one finding, and the name keeps them apart.
fn policy(name: &str) -> String {
    POLICY.replacen("\"app\"", &format!("\"{name}\""), 1)
}

/// Each change as `ACTION ADDRESS`.
fn planned(project: &Project, flags: &str) -> Vec<String> {
    let plan = project.run(&format!("plan {flags} --format json")).json();
    let environments = plan["environments"].as_array().unwrap().iter();
    let changes = environments.flat_map(|it| it["changes"].as_array().unwrap());
    changes
        .map(|it| format!("{} {}", text(&it["action"]), text(&it["address"])))
        .collect()
}

/// Installs a hook that reviews the index from the folder `a`. Returns the file that gets its report.
fn install_hook(project: &Project) -> PathBuf {
    let report = project.home.path().join("report.json");
    let hook = project.root().join(".git/hooks/pre-commit");
    let script = format!(
        "#!/bin/sh\ncd a && '{}' review --staged --fail-on never --format json > '{}'\n",
        env!("CARGO_BIN_EXE_firstapply"),
        report.display()
    );
    fs::create_dir_all(hook.parent().unwrap()).unwrap();
    fs::write(&hook, script).unwrap();
    project.set_mode(".git/hooks/pre-commit", 0o755);
    report
}

fn findings_at(report: &Path) -> Vec<String> {
    let run = Run {
        status: 0,
        stdout: fs::read_to_string(report).unwrap(),
        stderr: String::new(),
    };
    run.findings()
}

#[test]
fn warns_of_uncommitted_edits_that_could_matter() {
    let project = with_roles(&["a"]);
    let reader = "locals {\n  names = yamldecode(file(\"${path.module}/names.yaml\"))\n}\n\
                  resource \"aws_sqs_queue\" \"all\" {\n  for_each = toset(local.names)\n}\n";
    let head = project.checkout.commit(&[
        ("b/main.tf", reader),
        ("b/names.yaml", "[one]\n"),
        (".gitignore", "ignored.tf\n"),
    ]);
    let warning = |arguments: &str| project.run(arguments).stderr;
    project.checkout.write(&[
        ("a/README.md", "Words"),
        ("a/ignored.tf", POLICY),
        ("a/.terraform/modules/m/main.tf", ROLE),
        (".github/workflows/ci.yaml", "on: push"),
    ]);
    assert_eq!(warning("review --base HEAD~1"), "");

    project.checkout.write(&[("b/names.yaml", "[two]\n")]);
    assert!(warning("review --base HEAD~1").contains("files that the configuration reads"));

    project.checkout.write(&[("a/policy.tf", POLICY)]);
    let expected = "warning: uncommitted changes to `a/policy.tf` were left out. \
                    Use --working-tree to include them\n";
    assert_eq!(warning("review --base HEAD~1"), expected);
    assert_eq!(warning("plan --base HEAD~1 --format json"), expected);
    assert_eq!(
        warning(&format!("review --base HEAD~1 --head {head}")),
        expected
    );
    assert_eq!(warning("review --base HEAD~1 --head HEAD~1"), "");
    assert_eq!(warning("review --working-tree"), "");
    project.checkout.git(&["add", "a/policy.tf"]);
    assert_eq!(warning("review --base HEAD~1"), expected);
}

#[test]
fn a_bare_repository_has_no_uncommitted_work() {
    let project = with_roles(&["a"]);
    project.checkout.commit(&[("a/policy.tf", POLICY)]);
    project.checkout.git(&["clone", "--bare", ".", "../bare"]);
    let run = |arguments| {
        let mut command = project.command(arguments);
        Run::of(command.current_dir(project.home.path().join("bare")))
    };
    let review = run("review --base HEAD~1");
    assert_eq!((review.status, review.stderr.as_str()), (1, ""));
    assert!(!review.stdout.contains("--fix"), "{review:?}");
    for arguments in ["review --staged", "plan --working-tree"] {
        assert!(run(arguments).stderr.contains("no working tree"));
    }
}

#[test]
fn the_working_tree_has_edits_and_new_files_and_the_index_only_what_is_staged() {
    let project = with_roles(&["edited", "ignored", "intended", "staged", "undone", "new"]);
    let checkout = &project.checkout;
    checkout.commit(&[("edited/policy.tf", "\n"), (".gitignore", "/ignored/p*\n")]);
    for folder in ["edited", "ignored", "intended", "staged", "undone", "new"] {
        checkout.write(&[(&format!("{folder}/policy.tf"), &policy(folder))]);
    }
    checkout.git(&["add", "staged", "undone"]);
    checkout.git(&["add", "--intent-to-add", "intended"]);
    fs::remove_file(project.root().join("undone/policy.tf")).unwrap();

    assert_eq!(
        project.findings("review --working-tree"),
        ["edited/", "intended/", "new/", "staged/"].map(fault_in)
    );
    assert_eq!(
        project.findings("review --staged"),
        ["staged/", "undone/"].map(fault_in)
    );
    assert_eq!(
        project.findings_in("staged", "review --staged"),
        ["", "../undone/"].map(fault_in)
    );
    assert_eq!(project.findings_in("new", "review --working-tree").len(), 4);
    for arguments in [
        "review",
        "review --staged --working-tree",
        "plan --staged --head HEAD",
    ] {
        assert_eq!(project.run(arguments).status, 2, "{arguments}");
    }
}

#[test]
fn a_base_takes_in_the_commits_of_the_branch_too() {
    let project = with_roles(&["a", "b"]);
    project.checkout.git(&["switch", "--create", "topic"]);
    project.checkout.commit(&[("a/policy.tf", POLICY)]);
    project.checkout.write(&[("b/policy.tf", &policy("b"))]);
    assert_eq!(project.findings("review --working-tree"), [fault_in("b/")]);
    assert_eq!(
        project.findings("review --working-tree --base main"),
        ["a/", "b/"].map(fault_in)
    );
}

#[test]
fn plans_a_deletion_before_it_is_committed() {
    let project = Project::with(&[]);
    (project.checkout).commit(&[("app/main.tf", BACKEND), ("app/db.tf", DATABASE)]);
    fs::remove_file(project.root().join("app/db.tf")).unwrap();
    let loss = ["destroy aws_db_instance.accounts"];
    assert_eq!(planned(&project, "--working-tree"), loss);
    assert_eq!(planned(&project, "--staged"), NOTHING);
    project.checkout.git(&["add", "--all"]);
    assert_eq!(planned(&project, "--staged"), loss);
}

#[test]
fn writes_nothing_into_the_repository() {
    let project = with_roles(&["a", "b"]);
    project.checkout.git(&["config", "core.splitIndex", "true"]);
    project.checkout.write(&[("a/policy.tf", POLICY)]);
    project.checkout.git(&["add", "a"]);
    // The role is as it was, but its time is not, so git would like to refresh the index.
    (project.checkout).write(&[("b/policy.tf", &policy("b")), ("b/role.tf", ROLE)]);
    let contents = || {
        let mut walk = ignore::WalkBuilder::new(project.root().join(".git"));
        let paths = walk.standard_filters(false).build().flatten();
        BTreeMap::from_iter(paths.map(|it| (it.path().to_owned(), fs::read(it.path()).ok())))
    };
    let before = contents();
    for (flag, count) in [("--working-tree", 2), ("--staged", 1), ("--base HEAD", 0)] {
        assert_eq!(project.findings(&format!("review {flag}")).len(), count);
    }
    assert!(contents() == before);
}

#[test]
fn a_first_commit_introduces_everything_under_its_own_settings() {
    let project = faulty(&["a", "b"]);
    (project.checkout).write(&[(".firstapply.toml", "exclude = ['b']")]);
    assert_eq!(project.findings("review --staged"), NOTHING);
    assert_eq!(project.findings("review --working-tree"), [fault_in("a/")]);
    project.checkout.git(&["add", "--all"]);
    assert_eq!(project.findings("review --staged"), [fault_in("a/")]);
    assert_eq!(project.run("review --staged --base main").status, 2);
}

#[test]
fn a_hook_sees_just_what_is_being_committed() {
    let project = with_roles(&["a", "b", "c"]);
    let checkout = &project.checkout;
    let policies = ["a/policy.tf", "b/policy.tf", "c/policy.tf"];
    checkout.commit(&policies.map(|path| (path, "\n")));
    let report = install_hook(&project);
    checkout.write(&policies.map(|path| (path, POLICY)));
    checkout.git(&["add", "b"]);

    checkout.git(&["commit", "--message=One path", "a"]);
    assert_eq!(findings_at(&report), [fault_in("")]);
    checkout.git(&["commit", "--message=The index"]);
    assert_eq!(findings_at(&report), [fault_in("../b/")]);
    checkout.git(&["commit", "--message=All", "--all"]);
    assert_eq!(findings_at(&report), [fault_in("../c/")]);
}

#[test]
fn a_linked_worktree_has_its_own_files_and_index() {
    let project = with_roles(&["a", "b"]);
    project.checkout.git(&["worktree", "add", "../linked"]);
    project.checkout.write(&[("a/policy.tf", POLICY)]);
    let linked = Checkout(project.home.path().join("linked"));
    linked.write(&[("b/policy.tf", POLICY)]);
    assert_eq!(
        project.findings_in("../linked", "review --working-tree"),
        [fault_in("b/")]
    );
    let report = install_hook(&project);
    linked.commit(&[]);
    assert_eq!(findings_at(&report), [fault_in("../b/")]);
}

#[test]
fn a_merge_does_not_answer_for_what_it_brings_in() {
    let project = with_roles(&["theirs", "ours", "both"]);
    let checkout = &project.checkout;
    checkout.git(&["branch", "topic"]);
    checkout.commit(&[("theirs/policy.tf", POLICY)]);
    checkout.git(&["switch", "topic"]);
    checkout.commit(&[("ours/policy.tf", &policy("ours"))]);
    checkout.git(&["merge", "--no-commit", "main"]);
    checkout.write(&[("both/policy.tf", POLICY)]);
    checkout.git(&["add", "--all"]);
    assert_eq!(project.findings("review --staged"), [fault_in("both/")]);
    assert_eq!(
        project.findings("review --staged --base main"),
        ["both/", "ours/"].map(fault_in)
    );
}

#[test]
fn a_conflict_is_resolved_on_disk_before_it_is_in_the_index() {
    let project = with_roles(&["a"]);
    let checkout = &project.checkout;
    checkout.git(&["branch", "topic"]);
    checkout.commit(&[("a/policy.tf", "# Theirs.\n")]);
    checkout.git(&["switch", "topic"]);
    checkout.commit(&[("a/policy.tf", "# Ours.\n")]);
    // It leaves the conflict as `git merge` does, but succeeds.
    checkout.git(&["read-tree", "-m", "HEAD~1", "HEAD", "main"]);
    checkout.write(&[("a/policy.tf", POLICY)]);

    let staged = project.run("review --staged");
    assert_eq!(staged.status, 2);
    assert!(staged.stderr.contains("unresolved conflicts"), "{staged:?}");
    assert_eq!(project.findings("review --working-tree"), [fault_in("a/")]);
}

#[test]
fn follows_links_and_copes_with_whatever_else_is_untracked() {
    let project = with_roles(&["a", "was-a-folder"]);
    fs::remove_dir_all(project.root().join("was-a-folder")).unwrap();
    project.checkout.write(&[
        ("shared/policy.txt", POLICY),
        ("a/policy.tf", "-> ../shared/policy.txt"),
        ("was-a-folder", "-> shared"),
        ("dangling", "-> nowhere"),
        ("odd \"näme\"\n.txt", ""),
        ("large.zip", &"0".repeat(5 << 20)),
    ]);
    Checkout::init(&project.root().join("empty"));
    Checkout::init(&project.root().join("nested")).commit(&[("main.tf", ROLE)]);
    assert_eq!(project.findings("review --working-tree"), [fault_in("a/")]);
}

#[test]
fn line_ends_that_git_converts_are_no_change() {
    let main = "resource \"terraform_data\" \"a\" {\n  \
                triggers_replace = file(\"${path.module}/script.sh\")\n}\n";
    let project = Project::with(&[]);
    let checkout = &project.checkout;
    checkout.git(&["config", "core.autocrlf", "true"]);
    checkout.commit(&[
        ("main.tf", &format!("{BACKEND}{main}")),
        ("script.sh", "one\n"),
    ]);
    checkout.commit(&[("script.sh", "two\n")]);
    checkout.write(&[("script.sh", "one\r\n")]);
    assert_eq!(
        planned(&project, "--working-tree"),
        ["replace terraform_data.a"]
    );
    assert_eq!(planned(&project, "--working-tree --base HEAD~1"), NOTHING);
}

#[test]
fn warns_if_nothing_is_staged_but_not_if_a_part_is() {
    let project = with_roles(&["a"]);
    assert_eq!(project.run("review --staged").stderr, "");
    (project.checkout).write(&[("a/policy.tf", POLICY), ("README.md", "Words")]);
    for command in ["review --staged", "review --staged --fix", "plan --staged"] {
        let run = project.run(command);
        let warning = "warning: nothing is staged, so the changes to `a/policy.tf` were left out.";
        assert!(
            run.status == 0 && run.stderr.starts_with(warning),
            "{run:?}"
        );
    }
    project.checkout.git(&["add", "README.md"]);
    assert_eq!(project.run("review --staged").stderr, "");
}

#[test]
fn an_unreadable_new_file_stops_the_review_only_if_it_is_configuration() {
    let project = with_roles(&["a"]);
    (project.checkout).write(&[("a/policy.tf", POLICY), ("container.log", "Words")]);
    let review = || project.run_bound_by_permissions("review --working-tree --format json");
    project.set_mode("container.log", 0);
    assert_eq!(review().findings(), [fault_in("a/")]);
    project.set_mode("a/policy.tf", 0);
    let run = review();
    assert!(
        run.status == 2 && run.stderr.contains("a/policy.tf"),
        "{run:?}"
    );
}

#[test]
fn a_temporary_file_may_vanish_during_the_review() {
    let project = with_roles(&["a"]);
    // Git runs the filter as it records the first file, which is after it has listed the last.
    (project.checkout).git(&["config", "filter.tidy.clean", "rm -f z.swp; cat"]);
    project.checkout.write(&[
        (".gitattributes", "a/policy.tf filter=tidy\n"),
        ("a/policy.tf", POLICY),
        ("z.swp", "Words"),
    ]);
    assert_eq!(project.findings("review --working-tree"), [fault_in("a/")]);
    assert!(!project.root().join("z.swp").exists());
}
