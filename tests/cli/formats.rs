use std::process::Stdio;

use serde_json::json;

use crate::{Project, Run, SAMPLE, faulty, text};

#[test]
fn text_shows_both_places_and_the_fix() {
    let shown = faulty(&["iam"]).run("check").stdout;
    let parts = [
        "warning[missing-dependency]",
        "iam/policy.tf:2:",
        "iam/role.tf:",
        "why: ",
        "fix: ",
        "aws_iam_role.app.",
        "1 warning in 1 module.",
    ];
    for part in parts {
        assert!(shown.contains(part), "{part:?} is not in:\n{shown}");
    }
}

#[test]
fn a_fix_that_adds_a_line_shows_it_on_its_own() {
    let function = "resource \"aws_lambda_function\" \"f\" {\n  role = \"arn:aws:iam::111122223333:role/app\"\n  depends_on = [\n    var.first,\n  ]\n}\n";
    let main = format!("variable \"first\" {{}}\n{}{function}", crate::ROLE);
    let shown = Project::with(&[("main.tf", &main)]).run("check").stdout;
    let added = shown
        .lines()
        .find(|line| line.ends_with(" aws_iam_role.app,"));
    assert!(
        added.is_some_and(|line| !line.contains("var.first")),
        "{shown}"
    );
}

#[test]
fn colours_come_only_when_wanted_and_never_from_a_file() {
    let project = Project::with(&[(
        "a\x1b[2J.tf",
        &SAMPLE.replace("\"app\"\n", "\"app\" # \x1b[2J\n"),
    )]);
    let shown = |variables: &[(&str, &str)]| {
        Run::of(project.command("check").envs(variables.iter().copied())).stdout
    };
    let coloured = shown(&[("CLICOLOR_FORCE", "1")]);
    assert!(coloured.contains("\x1b[1m") && !coloured.contains("\x1b[2J"));
    assert!(!shown(&[]).contains('\x1b'));
    assert!(!shown(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).contains('\x1b'));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let project = faulty(&["."]);
    for (arguments, status) in [
        ("check", 1),
        ("check --format json", 1),
        ("check --diff", 1),
        ("explain", 0),
        ("completions bash", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(project.command(arguments).stdout(Stdio::from(writer)));
        assert_eq!(
            (run.status, run.stderr.as_str()),
            (status, ""),
            "{arguments}"
        );
    }
}

#[test]
fn json_keeps_its_interface() {
    let report = faulty(&["iam"]).run("check --format json").json();
    assert_eq!(
        [&report["version"], &report["skipped"], &report["modules"]],
        [&json!(1), &json!([]), &json!(1)]
    );
    let finding = &report["findings"][0];
    let expected = json!({
        "rule": "missing-dependency", "severity": "warning", "file": "iam/policy.tf", "line": 2, "end_line": 2, "fixable": true,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&finding[key], value);
    }
    assert_eq!(finding["related"][0]["file"], "iam/role.tf");
    assert_eq!(
        finding["fix"]["edits"][0]["old"],
        json!(["  role   = \"app\""])
    );
}

#[test]
fn sarif_has_fingerprints_and_fixes() {
    let project = faulty(&["a b#é"]);
    let finding = &project.run("check --format json").json()["findings"][0];
    let run = &project.run("check --format sarif").json()["runs"][0];
    let result = &run["results"][0];

    assert_eq!(
        run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        "missing-dependency"
    );
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "a%20b%23%C3%A9/policy.tf"
    );
    assert_eq!(
        result["partialFingerprints"]["firstapply/v1"],
        finding["fingerprint"]
    );
    let replacement = json!({
        "deletedRegion": { "startLine": 2, "startColumn": 1, "endLine": 2, "endColumn": 17 },
        "insertedContent": { "text": finding["fix"]["edits"][0]["new"][0] },
    });
    assert_eq!(
        result["fixes"][0]["artifactChanges"][0]["replacements"],
        json!([replacement])
    );
}

#[test]
fn a_file_name_cannot_forge_a_workflow_command() {
    let shown = faulty(&["a,b\n::error::c"])
        .run("check --format github")
        .stdout;
    let start = "::warning file=a%2Cb%0A%3A%3Aerror%3A%3Ac/policy.tf,line=2,endLine=2,col=12,endColumn=17,title=";
    assert!(
        shown.starts_with(start) && shown.lines().count() == 1,
        "{shown}"
    );
}

#[test]
fn a_graph_marks_the_missing_edge() {
    let project = faulty(&["iam"]);
    project.checkout.write(&[(
        "iam/z.tf",
        "resource \"terraform_data\" \"z\" {\n  input = aws_iam_role.app.arn\n}\n",
    )]);

    let graph = project.run("graph iam --format json").json();
    let nodes: Vec<&str> = graph["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(text)
        .collect();
    assert_eq!(
        graph["edges"],
        json!([["terraform_data.z", "aws_iam_role.app"]])
    );
    assert_eq!(
        graph["missing"],
        json!([["aws_iam_role_policy.app", "aws_iam_role.app"]])
    );

    let number = |address| nodes.iter().position(|node| *node == address).unwrap();
    let arrow = format!(
        "n{} -. missing .-> n{}\n  linkStyle 1 ",
        number("aws_iam_role.app"),
        number("aws_iam_role_policy.app")
    );
    assert!(project.run("graph iam").stdout.contains(&arrow));
    assert!(
        project
            .run("graph iam --format dot")
            .stdout
            .contains("\"aws_iam_role.app\" -> \"aws_iam_role_policy.app\" [label=\"missing\"")
    );

    project.checkout.write(&[("iam/z.tf", "{")]);
    let broken = project.run("graph iam");
    assert!(
        broken.status == 2 && broken.stderr.contains("iam/z.tf:1"),
        "{broken:?}"
    );
    assert_eq!(project.run("graph").status, 2);
}
