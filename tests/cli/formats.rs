use std::process::Stdio;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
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

/// Beside the fault of `iam`, a file that cannot be parsed and a module that cannot be had.
fn with_skips() -> Project {
    let project = faulty(&["iam"]);
    project.checkout.write(&[
        ("broken/main.tf", "\n{"),
        (
            "iam/vpc.tf",
            "module \"a\" {\n  source = \"a/vpc/aws\"\n}\n",
        ),
    ]);
    project
}

#[test]
fn gitlab_gets_its_fields_and_paths_from_the_top_of_the_repository() {
    let project = with_skips();
    let finding = &project.run("check --format json").json()["findings"][0];
    let mut command = project.command("check .. --format gitlab");
    let run = Run::of(command.current_dir(project.root().join("iam")));
    let entries = run.json();
    let [fault, skip] = &entries.as_array().unwrap()[..] else {
        panic!("{run:?}")
    };
    let at = |path| json!({ "path": path, "lines": { "begin": 2, "end": 2 } });
    assert_eq!(fault["location"], at("iam/policy.tf"));
    assert_eq!(fault["check_name"], "missing-dependency");
    assert_eq!(fault["severity"], "major");
    assert_eq!(fault["fingerprint"], finding["fingerprint"]);
    assert!(text(&fault["description"]).starts_with(text(&finding["message"])));
    assert_eq!(skip["location"], at("broken/main.tf"));
    assert_eq!(skip["check_name"], "skipped");
    assert!(run.status == 1 && run.stderr.contains("a/vpc/aws"));

    let as_submodule = Run::of(command.env("CI_PROJECT_DIR", project.home.path())).json();
    assert_eq!(as_submodule[0]["location"], at("project/iam/policy.tf"));
}

#[test]
fn gitlab_never_gets_a_fingerprint_twice() {
    let project = faulty(&["a", "b"]);
    let settings = [("a/.firstapply.toml", ""), ("b/.firstapply.toml", "")];
    project.checkout.write(&settings);
    let entries = project.run("check a b --format gitlab").json();
    assert_eq!(entries[1]["location"]["path"], "b/policy.tf");
    assert_ne!(entries[0]["fingerprint"], entries[1]["fingerprint"]);
}

#[test]
fn a_line_has_the_place_the_severity_and_the_rule() {
    let project = with_skips();
    let finding = &project.run("check --format json").json()["findings"][0];
    let run = project.run("check --format line");
    let [fault, skip] = run.stdout.lines().collect::<Vec<_>>()[..] else {
        panic!("{run:?}")
    };
    let message = text(&finding["message"]);
    assert_eq!(
        fault,
        format!("iam/policy.tf:2:12: warning: {message} [missing-dependency]")
    );
    assert!(skip.starts_with("broken/main.tf:2:1: warning: ") && skip.ends_with(" [skipped]"));
    assert!(run.stderr.contains("a/vpc/aws"), "{run:?}");
}

#[test]
fn a_file_name_cannot_break_a_line() {
    let project = faulty(&["a\n\r\x1b[2J\u{85}\u{2028}b"]);
    let shown = project.run("check --format line").stdout;
    let line = shown.strip_suffix('\n').unwrap();
    assert!(!line.contains(char::is_control) && !line.contains('\u{2028}'));
}

#[test]
fn a_line_never_starts_as_a_workflow_command_does() {
    for folder in ["::error", " ::error"] {
        let shown = faulty(&[folder]).run("check --format line").stdout;
        assert!(
            shown.starts_with(&format!("./{folder}/policy.tf:2:")),
            "{shown}"
        );
    }
}

#[test]
fn markdown_has_the_finding_its_fix_and_the_skips() {
    let shown = with_skips().run("check --format markdown").stdout;
    for part in [
        "### firstapply: 1 warning in 1 module, 2 skipped\n",
        "**Warning** at `iam/policy.tf:2`: ",
        "- `iam/role.tf:2`: ",
        "```diff\n",
        "\n+  role   = aws_iam_role.app.",
        "- `broken/main.tf:2`: ",
        "- `a/vpc/aws`: ",
    ] {
        assert!(shown.contains(part), "{part:?} is not in:\n{shown}");
    }
}

#[test]
fn markdown_counts_what_it_leaves_out() {
    let run = faulty(&["iam"]).run("check --format markdown --min-severity error");
    assert_eq!(
        run.stdout,
        "### firstapply: no findings in 1 module\n\n1 below --min-severity.\n"
    );
}

#[test]
fn users_text_makes_no_markup() {
    let project = faulty(&["a`\n```\n<img src=x> [b](c) @team\n/close"]);
    project.checkout.write(&[("<b>`\n@team/main.tf", "{")]);
    let shown = project.run("check --format markdown").stdout;
    let mut is_in_fence = false;
    for event in Parser::new(&shown) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_fence = true,
            Event::End(TagEnd::CodeBlock) => is_in_fence = false,
            Event::Text(words) if !is_in_fence => {
                assert!(!words.contains("@team") && !words.contains("/close"));
            }
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. }) => {
                panic!("{event:?} in:\n{shown}")
            }
            _ => {}
        }
    }
    assert!(shown.contains("<img src=x>") && shown.contains("<b>"));
}

#[test]
fn a_review_has_the_same_formats() {
    let project = Project::with(&[]);
    project.checkout.commit(&[("role.tf", crate::ROLE)]);
    project.checkout.commit(&[("policy.tf", crate::POLICY)]);
    for (format, empty) in [
        ("gitlab", "[]\n"),
        ("line", ""),
        ("markdown", "### firstapply: no findings in 0 modules\n"),
    ] {
        let review = |base| project.run(&format!("review --base {base} --format {format}"));
        let (faulty, sound) = (review("HEAD~1"), review("HEAD"));
        assert!(faulty.status == 1 && faulty.stdout.contains("missing-dependency"));
        assert_eq!((sound.status, sound.stdout.as_str()), (0, empty));
    }
}
