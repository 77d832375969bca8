use std::fs;

use crate::{NOTHING, POLICY, Project, ROLE, Run, SAMPLE, fault_in, faulty, text};

#[test]
fn the_exit_status_tells_clean_from_faulty_from_failed() {
    let project = faulty(&["bad"]);
    project
        .checkout
        .write(&[("good/main.tf", ROLE), ("notes.md", "")]);
    let cases = [
        ("check good", 0),
        ("check", 1),
        ("check --fail-on error", 0),
        ("check --fail-on never", 0),
        ("check absent", 2),
        ("check notes.md", 2),
        ("check --only nonsense", 2),
        ("check --config absent.toml", 2),
    ];
    for (arguments, status) in cases {
        assert_eq!(project.run(arguments).status, status, "{arguments}");
    }
    assert!(
        project
            .run("check absent")
            .stderr
            .starts_with("error: cannot read absent: ")
    );
}

#[test]
fn a_path_may_be_a_file_or_lie_elsewhere() {
    let project = faulty(&["a", "a/inner", "b"]);
    let absolute = format!("check {}/b", project.root().display());
    assert_eq!(
        project.findings("check a/role.tf a/policy.tf"),
        [fault_in("a/")]
    );
    assert_eq!(project.findings("check ./b/ b"), [fault_in("b/")]);
    assert_eq!(
        project.findings_in("a", "check .."),
        [fault_in("inner/"), fault_in(""), fault_in("../b/")]
    );
    assert_eq!(project.findings_in("a", &absolute), [fault_in("../b/")]);
    assert_eq!(
        project.findings_in("..", "check project/b"),
        [fault_in("project/b/")]
    );
}

#[test]
fn a_fingerprint_does_not_depend_on_where_the_command_runs() {
    let project = faulty(&["a"]);
    let fingerprint = |folder| {
        let run = Run::of(
            project
                .command("check --format json")
                .current_dir(project.root().join(folder)),
        );
        text(&run.json()["findings"][0]["fingerprint"]).to_owned()
    };
    assert_eq!(fingerprint("."), fingerprint("a"));
}

#[test]
fn leaves_out_what_git_ignores_and_what_terraform_installed() {
    let project = faulty(&[
        "kept",
        ".hidden",
        "build",
        "kept/.terraform/modules/m",
        "generated",
    ]);
    project.checkout.write(&[(
        ".gitignore",
        "build/\n/generated/policy.tf\n/kept/role.tf\n",
    )]);
    assert_eq!(
        project.findings("check"),
        [fault_in(".hidden/"), fault_in("kept/")]
    );
    assert_eq!(project.findings("check --no-ignore").len(), 4);
    assert_eq!(project.findings("check build"), [fault_in("build/")]);
    project.run("check --fix");
    assert_eq!(project.read("generated/policy.tf"), POLICY);

    fs::remove_dir_all(project.root().join(".git")).unwrap();
    assert_eq!(project.findings("check"), NOTHING);
}

#[test]
fn chooses_rules() {
    let project = Project::with(&[("main.tf", SAMPLE)]);
    assert_eq!(
        project.findings("check --skip missing-dependency"),
        ["main.tf:22 unguarded-index"]
    );
    project
        .checkout
        .write(&[(".firstapply.toml", "[rules]\nmissing-dependency = 'off'")]);
    assert_eq!(
        project.findings("check --only missing-dependency,nested-splat"),
        ["main.tf:11 missing-dependency"]
    );
    assert!(
        project
            .run("check --only nested-splats")
            .stderr
            .contains("'nested-splat'")
    );
}

#[test]
fn the_patch_does_what_the_fix_does() {
    for name in ["main.tf", "a b/\"é\".tf"] {
        let saved = format!("\u{feff}{}", SAMPLE.trim_end().replace('\n', "\r\n"));
        let [patched, fixed] = [(); 2].map(|()| Project::with(&[(name, &saved)]));
        let diff = patched.run("check --diff");
        assert_eq!((diff.status, patched.read(name)), (1, saved));
        patched.checkout.write(&[("fixes.patch", &diff.stdout)]);
        patched.checkout.git(&["apply", "fixes.patch"]);

        let run = fixed.run("check --fix --format json");
        assert_eq!((run.status, run.findings()), (0, vec![]));
        assert!(
            run.stderr.contains("Fixed 2 findings in 1 file."),
            "{run:?}"
        );
        let after = fixed.read(name);
        assert_eq!(patched.read(name), after);
        assert!(
            after.starts_with('\u{feff}')
                && after.contains("= aws_iam_role.app.")
                && after.ends_with('}')
        );
        assert!(!after.replace("\r\n", "").contains('\n'));
        assert_eq!(fixed.run("check --diff").stdout, "");
    }
}

#[test]
fn says_so_when_there_is_no_terraform() {
    let run = Project::with(&[]).run("check");
    assert_eq!(
        (run.status, run.stderr.as_str()),
        (0, "warning: found no Terraform file\n")
    );
}

#[test]
fn explains_every_rule_that_it_lists() {
    let project = Project::with(&[]);
    let list = project.run("explain").stdout;
    assert!(list.contains("missing-dependency"));
    for rule in list.lines().map(|line| line.split(' ').next().unwrap()) {
        assert!(
            project
                .run(&format!("explain {rule}"))
                .stdout
                .starts_with(&format!("# {rule}\n"))
        );
    }
    assert_eq!(project.run("explain nonsense").status, 2);
}

#[test]
fn completions_know_the_flags_and_the_rules() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Project::with(&[])
            .run(&format!("completions {shell}"))
            .stdout;
        assert!(
            script.contains("fetch-modules") && script.contains("nested-splat"),
            "{shell}"
        );
    }
}
