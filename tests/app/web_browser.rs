//! From set-up to ignoring a finding, in Chromium. `tests/browser/journey.js` plays the person, and this plays GitHub.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::samples::*;
use crate::support::*;
use crate::web_helpers::*;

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

    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser/journey.js");
    let mut command = Command::new("node");
    command
        .arg(script)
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
