use std::fs;

use crate::{NOTHING, POLICY, Project, ROLE, Run, fault_in, faulty, text};

const WRITE: &str = "check --write-baseline known";
const CHECK: &str = "check --baseline known";

fn adopted(project: Project) -> Project {
    let run = project.run(WRITE);
    assert_eq!((run.status, run.stdout.as_str()), (0, ""), "{run:?}");
    project
}

/// The module of each entry.
fn listed(project: &Project) -> Vec<String> {
    let module = |line| {
        let entry: serde_json::Value = serde_json::from_str(line).unwrap();
        text(&entry["module"]).to_owned()
    };
    let file = project.read("known");
    file.lines().skip(1).map(module).collect()
}

fn attachment(name: &str) -> String {
    format!(
        "resource \"aws_iam_role_policy_attachment\" \"{name}\" {{\n  role       = \"app\"\n  \
         policy_arn = \"arn:aws:iam::aws:policy/{name}\"\n}}\n"
    )
}

#[test]
fn the_file_has_a_version_and_one_sorted_line_for_each_fault() {
    let project = adopted(faulty(&["b", "."]));
    let report = project.run("check --format json").json();
    let line = |module: &str, position: usize| {
        let finding = &report["findings"][position];
        format!(
            "{{\"module\":\"{module}\",\"rule\":\"missing-dependency\",\"addresses\":{},\
             \"fingerprint\":{},\"severity\":\"warning\"}}\n",
            finding["addresses"], finding["fingerprint"]
        )
    };
    let expected = format!(
        "{{\"firstapply_baseline\":1}}\n{}{}",
        line(".", 1),
        line("b", 0)
    );
    assert_eq!(project.read("known"), expected);

    (project.checkout).write(&[
        ("b/policy.tf", ""),
        ("b/moved.tf", &format!("\n\n{POLICY}")),
    ]);
    assert_eq!(project.findings(CHECK), NOTHING);
    assert_eq!(adopted(project).read("known"), expected);
}

#[test]
fn accepted_findings_are_counted_and_neither_fail_nor_get_fixed() {
    let project = adopted(faulty(&["old"]));
    let run = project.run(CHECK);
    assert_eq!(
        (run.status, run.stdout.as_str(), run.stderr.as_str()),
        (0, "No findings in 1 module. 1 in the baseline.\n", "")
    );
    assert_eq!(
        project.run(&format!("{CHECK} --format json")).json()["baselined"],
        1
    );

    (project.checkout).write(&[("new/role.tf", ROLE), ("new/policy.tf", POLICY)]);
    assert_eq!(project.findings(CHECK), [fault_in("new/")]);
    assert_eq!(project.run(CHECK).status, 1);
    project.run(&format!("{CHECK} --fix"));
    assert_eq!(project.findings("check"), [fault_in("old/")]);
}

#[test]
fn each_member_of_a_group_stands_for_itself() {
    let [b, c, d] = ["b", "c", "d"].map(attachment);
    let project = Project::with(&[("role.tf", ROLE), ("b.tf", &b), ("c.tf", &c), ("d.tf", &d)]);
    assert_eq!(project.findings("check").len(), 1);
    let project = adopted(project);
    project.checkout.write(&[("b.tf", "")]);
    assert_eq!(project.findings(CHECK), NOTHING);

    // One would come first in the old group, and the other last.
    for name in ["a", "e"] {
        project.checkout.write(&[("new.tf", &attachment(name))]);
        assert_eq!(project.findings(CHECK), ["new.tf:2 missing-dependency"]);
        project.run(&format!("{CHECK} --fix"));
        assert!(project.read("new.tf").contains("aws_iam_role.app."));
        assert_eq!([project.read("c.tf"), project.read("d.tf")], [&*c, &*d]);
    }
}

#[test]
fn a_finding_that_has_become_graver_is_new() {
    let project = adopted(faulty(&["a"]));
    let set = |severity: &str| {
        let settings = format!("[rules]\nmissing-dependency = '{severity}'");
        project.checkout.write(&[(".firstapply.toml", &settings)]);
    };
    set("error");
    assert_eq!(project.findings(CHECK), [fault_in("a/")]);
    assert_eq!(project.run(CHECK).stderr, "");
    set("note");
    assert_eq!(project.findings(CHECK), NOTHING);
    project.run(WRITE);
    set("warning");
    assert_eq!(project.findings(CHECK), [fault_in("a/")]);
}

#[test]
fn follows_a_former_fingerprint() {
    let main = "resource \"aws_s3_bucket\" \"a\" {}\n\
                resource \"aws_s3_bucket_acl\" \"a\" {\n  bucket = aws_s3_bucket.a.id\n  acl = \"private\"\n}\n\
                resource \"aws_s3_bucket_ownership_controls\" \"a\" {\n  bucket = aws_s3_bucket.a.id\n  \
                rule {\n    object_ownership = \"ObjectWriter\"\n  }\n}\n";
    let project = adopted(Project::with(&[("main.tf", main)]));
    let finding = &project.run("check --format json").json()["findings"][0];
    let current = project.read("known");
    let former = current.replace(
        text(&finding["fingerprint"]),
        text(&finding["former_fingerprints"][0]),
    );
    assert_ne!(former, current);
    project.checkout.write(&[("known", &former)]);
    let run = project.run(CHECK);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    assert_eq!(adopted(project).read("known"), current);
}

#[test]
fn tells_of_entries_that_match_nothing_and_writing_drops_them() {
    let project = adopted(faulty(&["deleted", "kept", "mended"]));
    fs::remove_dir_all(project.root().join("deleted")).unwrap();
    project.run("check mended --fix");
    let run = project.run(CHECK);
    assert_eq!(run.status, 0);
    assert_eq!(
        run.stderr,
        "note: known lists 2 findings that can no longer be found. Use --write-baseline to update it\n  \
         deleted: aws_iam_role_policy.app [missing-dependency]\n  \
         mended: aws_iam_role_policy.app [missing-dependency]\n"
    );
    assert_eq!(project.run(&format!("{CHECK} kept")).stderr, "");
    project.run(&format!("{WRITE} mended"));
    assert_eq!(listed(&project), ["deleted", "kept"]);
    assert_eq!(
        project.run(WRITE).stderr,
        "known now lists 1 finding: 0 added, 1 removed.\n"
    );
}

#[test]
fn an_override_that_turns_a_rule_off_keeps_its_entries() {
    let project = adopted(faulty(&["a", "b"]));
    let off = "[[override]]\npaths = ['a/policy.tf']\nrules.missing-dependency = 'off'\n";
    project
        .checkout
        .write(&[(".firstapply.toml", off), ("b/policy.tf", "")]);
    assert_eq!(listed(&adopted(project)), ["a"]);
}

#[test]
fn a_partial_run_keeps_the_entries_that_it_did_not_cover() {
    let project = adopted(faulty(&["a", "b"]));
    let whole = project.read("known");
    for flags in [
        "a",
        "a/role.tf",
        "--only nested-splat",
        "--skip missing-dependency",
        "--min-severity error",
        "--timeout 0",
    ] {
        project.run(&format!("{WRITE} {flags}"));
        assert_eq!(project.read("known"), whole, "{flags}");
    }
    project.checkout.write(&[("b/role.tf", "resource {{")]);
    assert_eq!(project.run(CHECK).stderr, "");
    assert_eq!(adopted(project).read("known"), whole);
}

#[test]
fn keeps_a_fault_that_only_an_unchecked_caller_shows() {
    let module = "variable \"sizes\" {}\noutput \"large\" {\n  value = var.sizes[\"large\"]\n}\n";
    let caller = "module \"m\" {\n  source = \"../m\"\n  sizes  = { small = 1 }\n}\n";
    let project = adopted(Project::with(&[
        ("m/main.tf", module),
        ("prod/main.tf", caller),
    ]));
    assert_eq!(project.findings("check m"), NOTHING);
    assert_eq!(listed(&project), ["m"]);
    project.run(&format!("{WRITE} m"));
    assert_eq!(listed(&project), ["m"]);
}

#[test]
fn works_from_any_directory() {
    let project = adopted(faulty(&["a", "b"]));
    let agrees_everywhere = || {
        for (folder, arguments) in [
            ("a", "check --baseline ../known"),
            ("a", "check .. --baseline ../known"),
            ("..", "check project --baseline project/known"),
        ] {
            let mut command = project.command(arguments);
            let run = Run::of(command.current_dir(project.root().join(folder)));
            assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{run:?}");
        }
    };
    agrees_everywhere();
    // Each of these gives `a` another root, and so other fingerprints in a report.
    fs::remove_dir_all(project.root().join(".git")).unwrap();
    agrees_everywhere();
    project.checkout.write(&[("a/.firstapply.toml", "")]);
    agrees_everywhere();
}

#[test]
fn takes_the_file_as_editors_and_merges_leave_it() {
    let project = adopted(faulty(&["a", "b"]));
    let clean = project.read("known");
    let saved = format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n"));
    project.checkout.write(&[("known", &saved)]);
    assert_eq!(project.findings(CHECK), NOTHING);

    let [header, a, b] = Vec::from_iter(clean.lines())[..] else {
        panic!("{clean}")
    };
    let conflict = format!("{header}\n<<<<<<< ours\n{b}\n=======\n{a}\n{b}\n>>>>>>> theirs\n");
    project.checkout.write(&[("known", &conflict)]);
    assert!(
        project
            .run(CHECK)
            .stderr
            .contains("line 2 is part of a merge conflict")
    );
    assert_eq!(adopted(project).read("known"), clean);
}

#[test]
fn says_what_is_wrong_with_a_file_and_does_not_overwrite_it() {
    let project = faulty(&["a"]);
    let missing = project.run(CHECK);
    assert_eq!(
        (missing.status, missing.stderr.as_str()),
        (
            2,
            "error: there is no baseline known. Create it with --write-baseline\n"
        )
    );
    for (content, words) in [
        (ROLE, "it is not a baseline"),
        ("{\"firstapply_baseline\":2}\n", "Upgrade firstapply"),
        (
            "{\"firstapply_baseline\":1}\n\n{\"module\":",
            "line 3 is damaged",
        ),
    ] {
        project.checkout.write(&[("known", content)]);
        for command in [CHECK, WRITE] {
            let run = project.run(command);
            assert!(run.status == 2 && run.stderr.contains(words), "{run:?}");
        }
        assert_eq!(project.read("known"), content);
    }
}

#[test]
fn is_written_over_a_blank_file_but_not_into_a_pipe() {
    let project = faulty(&["a"]);
    project.checkout.write(&[("known", "\u{feff}\r\n")]);
    let project = adopted(project);
    assert_eq!(listed(&project), ["a"]);

    let run = project.run("check --write-baseline /dev/stdout");
    assert_eq!(run.status, 2);
    assert!(run.stderr.contains("it is not a regular file"), "{run:?}");
}
