//! The dashboard in Chromium. A script in `tests/browser` plays the person, and this plays GitHub.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::dashboard::modules::Kind;
use crate::dashboard::reading::page_of;
use crate::samples::*;
use crate::scene::*;
use crate::support::*;
use crate::web_helpers::*;

fn node(script: &str) -> Command {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser");
    let mut command = Command::new("node");
    command.arg(folder.join(script));
    command
}

#[test]
fn a_person_gets_from_nothing_to_ignoring_a_finding() {
    let stage = Stage::with(Setup {
        registered: false,
        ..Setup::default()
    });
    let repo = stage.repo("payments", [("main.tf", BASE), FAIL_ON_WARNING]);
    stage.repo(
        "network",
        [
            ("main.tf", faulty("operators").as_str()),
            ("old/main.tf", "locals {"),
        ],
    );

    let mut command = node("journey.js");
    command
        .arg(setup_link(&stage.servers[0]))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut person = command.spawn().expect("Node.js is installed");
    let mut answers = person.stdin.take().unwrap();

    let mut pull = None;
    for request in BufReader::new(person.stdout.take().unwrap()).lines() {
        match request.unwrap().as_str() {
            "open a pull request" => {
                let opened = pull.insert(repo.open_pull([("iam.tf", binding("readers"))]));
                assert_eq!(stage.verdict(opened).conclusion, "failure");
            }
            other => panic!("the script asked to {other}"),
        }
        writeln!(answers, "done").unwrap();
    }
    assert!(person.wait().unwrap().success(), "the journey failed");
    assert_eq!(stage.verdict(&pull.unwrap()).conclusion, "success");
}

#[test]
fn the_pages_of_what_went_wrong_are_accessible_and_fit_a_phone() {
    let stage = with_settings(&[("FIRSTAPPLY_RETRY_SECONDS", "0.001")]);
    let settings = "exclude = [\"legacy/**\"]\n[rules]\nmissing-dependancy = \"off\"\n";
    let queue = Kind::MissingMoved.sound("pull");
    let files = [(".firstapply.toml", settings), ("queue/main.tf", &queue)];
    let repo = stage.repo_with("infra", &files);
    let merged = repo.open_pull([("queue/main.tf", Kind::MissingMoved.faulty("pull"))]);
    let excluded = repo.open_pull([("legacy/main.tf", faulty("readers"))]);
    let unparsed = repo.open_pull([("app/main.tf", "{{ filled_in_later }}")]);
    stage.settle();
    merged.merge();
    stage.settle();

    let fetch = || Fault::on("POST", "*/git-upload-pack");
    stage.github.inject(fetch().refuse(502).always());
    let unscanned = stage.repo("network", [("main.tf", BASE)]);
    let failed = repo.open_faulty_pull();
    stage.settle();
    stage.github.recover();
    let held = stage.github.hold(fetch());
    let running = repo.open_pull([("more.tf", binding("writers"))]);
    held.wait_for_a_call();

    let fault = only(findings(&stage.sign_in("admin"), ""))["id"].clone();
    let pages = json!({
        "overview-with-gaps": "/",
        "findings-merged-open": "/findings?outcome=merged_while_open",
        "finding-merged-open": format!("/findings/{fault}"),
        "repository-with-gaps": format!("/repositories/{}", repo.id),
        "repository-failed": format!("/repositories/{}", unscanned.id),
        "pull-excluded": page_of(&excluded),
        "pull-unparsed": page_of(&unparsed),
        "pull-failed": page_of(&failed),
        "pull-running": page_of(&running),
    });
    let visit = node("visit.js")
        .args([stage.url(), pages.to_string()])
        .status();
    assert!(visit.expect("Node.js is installed").success());
}

#[test]
fn a_plan_with_every_kind_of_row_is_accessible_and_fits_a_phone() {
    let stage = Stage::start();
    let pull = stage.sound_repo("infra").open_faulty_pull();
    stage.settle();
    let digest = include_str!("../browser/plan.json");
    stage.execute(&format!("update plans set digest = '{digest}'"));
    assert_mentions(
        &stage.sign_in("admin").read(&page_of(&pull)),
        &["100000 to create", "This is a library", "cannot see drift"],
    );
    let pages = json!({ "pull-with-plan": page_of(&pull) });
    let visit = node("visit.js")
        .args([stage.url(), pages.to_string()])
        .status();
    assert!(visit.expect("Node.js is installed").success());
}
