use crate::{NOTHING, POLICY, Project, ROLE, Run, fault_in, faulty};

const BACKEND: &str = "terraform {\n  backend \"s3\" {}\n}\n";

fn database(name: &str) -> String {
    format!(
        "resource \"aws_db_instance\" \"{name}\" {{\n  snapshot_identifier = \"accounts\"\n}}\n"
    )
}

/// Its last commit renames a database without a `moved` block, beside an older fault.
fn renaming() -> Project {
    let project = faulty(&["app"]);
    (project.checkout).commit(&[("app/main.tf", BACKEND), ("app/db.tf", &database("old"))]);
    project.checkout.commit(&[("app/db.tf", &database("new"))]);
    project
}

fn is_mended(project: &Project, path: &str) -> bool {
    project.read(path).contains("aws_iam_role.app.")
}

#[test]
fn the_closing_hint_names_the_command_that_fixes_what_it_counts() {
    for (flags, count) in [("--base HEAD~1", 1), ("--base=HEAD~1 --all", 2)] {
        let project = renaming();
        let report = project.run(&format!("review {flags}")).stdout;
        let command = format!("review {flags} --fix");
        assert!(
            report.contains(&format!("`firstapply {command}` fixes {count}.")),
            "{report}"
        );
        let run = project.run(&command);
        assert!(
            run.stderr.contains(&format!("Fixed {count} finding")),
            "{run:?}"
        );
        assert_eq!(run.status, 0);
        assert!(
            project
                .read("app/db.tf")
                .contains("from = aws_db_instance.old")
        );
        assert_eq!(is_mended(&project, "app/policy.tf"), count == 2);
        assert_eq!(
            project.findings(&format!("review {flags} --working-tree")),
            NOTHING
        );
    }
}

#[test]
fn the_hint_quotes_for_a_shell() {
    let project = renaming();
    project.checkout.git(&["branch", "it's;old", "HEAD~1"]);
    let report = project.run("review --base it's;old").stdout;
    assert!(report.contains(r"--base 'it'\''s;old' --fix`"), "{report}");
}

#[test]
fn keeps_uncommitted_edits_and_the_patch_does_what_the_fix_does() {
    let edited = format!("# Not committed.\n\n{}# Nor this.\n", database("newer"));
    let [patched, fixed] = [(); 2].map(|()| {
        let project = renaming();
        project.checkout.write(&[("app/db.tf", &edited)]);
        project
    });
    let diff = patched.run("review --base HEAD~1 --diff");
    assert_eq!((diff.status, patched.read("app/db.tf")), (1, edited));
    patched.checkout.write(&[("fixes.patch", &diff.stdout)]);
    patched.checkout.git(&["apply", "fixes.patch"]);

    let mut command = fixed.command("review --base HEAD~1 --fix");
    assert_eq!(
        Run::of(command.current_dir(fixed.root().join("app"))).status,
        0
    );
    let after = fixed.read("app/db.tf");
    assert_eq!(patched.read("app/db.tf"), after);
    for kept in [
        "# Not committed.",
        "# Nor this.",
        "to   = aws_db_instance.newer",
    ] {
        assert!(after.contains(kept), "{after}");
    }
    assert_eq!(fixed.checkout.git(&["diff", "--cached"]), "");
}

#[test]
fn a_head_that_is_not_checked_out_gets_a_patch_and_no_fix() {
    let project = renaming();
    project.checkout.git(&["switch", "--detach", "HEAD~1"]);
    let review = |flag: &str| project.run(&format!("review --base HEAD --head main{flag}"));
    assert!(!review("").stdout.contains("--fix"));
    let refusal = review(" --fix");
    assert_eq!(refusal.status, 2);
    assert!(refusal.stderr.contains("not checked out"), "{refusal:?}");
    assert!(review(" --diff").stdout.contains("+moved {"));
    assert_eq!(project.checkout.git(&["status", "--porcelain"]), "");

    project.checkout.git(&["switch", "main"]);
    assert_eq!(
        project.run("review --base HEAD~1 --head main --fix").status,
        0
    );
}

#[test]
fn never_overwrites_an_edit_that_is_hidden_from_git() {
    let project = renaming();
    (project.checkout).git(&["update-index", "--assume-unchanged", "app/db.tf"]);
    let edited = database("new") + "# Mine.\n";
    project.checkout.write(&[("app/db.tf", &edited)]);
    let run = project.run("review --base HEAD~1 --all --fix");
    assert_eq!((run.status, project.read("app/db.tf")), (2, edited));
    assert_eq!(project.read("app/policy.tf"), POLICY);
}

#[test]
fn keeps_the_line_ends_that_git_converts() {
    let project = renaming();
    project.checkout.git(&["config", "core.autocrlf", "true"]);
    let saved = format!("\u{feff}{}", database("new").replace('\n', "\r\n"));
    project.checkout.write(&[("app/db.tf", &saved)]);
    assert_eq!(project.run("review --base HEAD~1 --fix").status, 0);
    let after = project.read("app/db.tf");
    assert!(after.starts_with('\u{feff}') && after.contains("moved {\r\n"));
    assert!(!after.replace("\r\n", "").contains('\n'), "{after:?}");
}

#[test]
fn staged_findings_are_fixed_on_disk_and_fail_until_the_fixes_are_staged() {
    let project = Project::with(&[]);
    let checkout = &project.checkout;
    checkout.commit(&[("a/role.tf", ROLE), ("b/role.tf", ROLE)]);
    checkout.write(&[("a/policy.tf", POLICY), ("b/policy.tf", POLICY)]);
    checkout.git(&["add", "a"]);
    checkout.write(&[("a/policy.tf", &format!("# Unstaged.\n{POLICY}"))]);

    let run = project.run("review --staged --fix");
    assert_eq!(run.status, 1);
    assert!(run.stderr.contains("git add"), "{run:?}");
    assert!(project.read("a/policy.tf").starts_with("# Unstaged.\n"));
    assert!(is_mended(&project, "a/policy.tf") && !is_mended(&project, "b/policy.tf"));
    assert_eq!(project.findings("review --staged"), [fault_in("a/")]);
    checkout.git(&["add", "a"]);
    assert_eq!(project.run("review --staged --fix").status, 0);
}

#[test]
fn says_so_when_a_fix_takes_in_uncommitted_work_unasked() {
    let note = |flags: &str, files: &[(&str, &str)]| {
        let project = renaming();
        project.checkout.write(files);
        let stderr = project.run(&format!("review --base HEAD~1 {flags}")).stderr;
        let note = stderr.lines().find(|line| line.starts_with("note: "));
        note.map(str::to_owned)
    };
    let draft = [("app/draft.tf", "locals {}\n")];
    let expected = "note: fixes go to the working tree, so the uncommitted changes to \
                    `app/draft.tf` are reviewed and fixed too";
    assert_eq!(note("--fix", &draft).as_deref(), Some(expected));
    assert_eq!(note("--diff", &draft).as_deref(), Some(expected));
    assert_eq!(note("--fix --working-tree", &draft), None);
    assert_eq!(note("--fix", &[]), None);
}

#[test]
fn says_why_a_staged_finding_that_is_gone_from_the_disk_gets_no_fix() {
    let project = renaming();
    project.checkout.git(&["reset", "--soft", "HEAD~1"]);
    let advice = "1 staged finding could not be fixed in the working tree";
    assert!(!project.run("review --staged --fix").stderr.contains(advice));
    for flag in ["--fix", "--diff"] {
        let run = project.run(&format!("review --staged {flag}"));
        assert!(run.status == 1 && run.stderr.contains(advice), "{run:?}");
    }
}

#[test]
fn one_read_only_file_leaves_all_files_as_they_were() {
    let project = faulty(&["a", "b"]);
    project.set_mode("b/policy.tf", 0o444);
    for command in ["check", "review --working-tree"] {
        let run = project.run_bound_by_permissions(&format!("{command} --fix"));
        let refusal = "nothing was fixed, since b/policy.tf cannot be written";
        assert!(run.status == 2 && run.stderr.contains(refusal), "{run:?}");
        assert_eq!(project.read("a/policy.tf"), POLICY);
        let diff = project.run_bound_by_permissions(&format!("{command} --diff"));
        assert!(diff.stdout.contains("b/policy.tf"), "{diff:?}");
    }
}
