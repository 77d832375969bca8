//! Each analysis is a child process, which may die or be killed.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::samples::*;
use crate::scene::*;
use crate::support::github::Gate;
use crate::support::*;

/// A faulty pull request whose analysis waits for a module, until the gate opens.
struct Stalled {
    pull: Pull,
    child: Pid,
    gate: Gate,
}

fn stall(stage: &Stage) -> Stalled {
    let module = stage.repo("module", [("main.tf", "")]);
    let repo = stage.repo_with("infra", &[FAIL_ON_WARNING]);
    let gate = stage.github.hold(Fault::on("GET", "/acme/module*"));
    let call = format!(
        "module \"m\" {{\n  source = \"git::{}\"\n}}\n",
        module.clone_url()
    );
    let pull = repo.open_pull([("call.tf", call), ("iam.tf", binding("readers"))]);
    gate.wait_for_a_call();
    let child = only(stage.servers[0].analyses());
    Stalled { pull, child, gate }
}

fn wait_for_the_end_of(child: Pid) {
    // A process that has ended has no command line, even before it is collected.
    let command_line = || std::fs::read(format!("/proc/{child}/cmdline")).unwrap_or_default();
    wait_until("the analysis to end", || command_line().is_empty());
}

#[test]
fn a_crash_refuses_one_review_and_the_next_is_served() {
    let stage = Stage::start();
    let Stalled { pull, child, gate } = stall(&stage);
    // It is what a stack overflow ends in.
    kill(child, Signal::SIGABRT).unwrap();
    gate.open();

    let check = stage.verdict(&pull);
    assert_eq!(check.conclusion, "failure");
    assert_mentions(&check.words(), &["crashed"]);
    stage.assert_reviewed_once(&pull.repo.open_faulty_pull());
}

#[test]
fn an_analysis_that_the_system_kills_is_tried_again() {
    let stage = Stage::start();
    let Stalled { pull, child, gate } = stall(&stage);
    kill(child, Signal::SIGKILL).unwrap();
    gate.open();
    stage.assert_reviewed_once(&pull);
}

#[test]
fn an_analysis_past_its_time_is_killed_while_another_installation_is_served() {
    let stage = with_settings(&[("FIRSTAPPLY_REVIEW_SECONDS", "15")]);
    stage.github.install("globex");
    let other = stage
        .github
        .create_repo("globex/infra", [("main.tf", BASE)]);
    let Stalled { pull, child, gate } = stall(&stage);
    kill(child, Signal::SIGSTOP).unwrap();
    gate.open();
    let ordinary = other.open_faulty_pull();
    wait_until("the other review", || ordinary.is_concluded());

    let check = stage.verdict(&pull);
    assert_eq!(check.conclusion, "failure");
    assert_mentions(&check.words(), &["15 seconds"]);
    wait_for_the_end_of(child);
    stage.assert_reviewed_once(&ordinary);
}

#[test]
fn an_analysis_past_its_memory_is_refused_by_name() {
    let stage = with_settings(&[("FIRSTAPPLY_ANALYSIS_MB", "128")]);
    let repo = stage.repo_with("infra", &[FAIL_ON_WARNING]);
    // Each file is just within the analyser's own limits.
    let list = "1, ".repeat(450_000);
    let file = |n| {
        (
            format!("m{n}/main.tf"),
            format!("locals {{\n  a{n} = [{list}]\n}}\n"),
        )
    };
    let huge = repo.open_pull((0..4).map(file));

    let check = stage.verdict(&huge);
    assert_eq!(check.conclusion, "failure");
    assert_mentions(&check.words(), &["memory", "128 MiB"]);
    stage.assert_reviewed_once(&repo.open_faulty_pull());
}

#[test]
fn closing_a_pull_request_kills_its_analysis() {
    let stage = Stage::start();
    let stalled = stall(&stage);
    stalled.pull.close();

    wait_for_the_end_of(stalled.child);
    assert_eq!(stage.verdict(&stalled.pull).conclusion, "cancelled");
    assert_eq!(stalled.pull.words_of_the_app(), "");
}

#[test]
fn a_push_kills_the_analysis_of_the_commit_before() {
    let stage = Stage::start();
    let Stalled { pull, child, gate } = stall(&stage);
    let old_head = pull.head();
    pull.push([("call.tf", "")]);

    wait_for_the_end_of(child);
    stage.assert_reviewed_once(&pull);
    assert_eq!(
        only(pull.repo.check_runs_on(&old_head)).conclusion,
        "cancelled"
    );
    gate.open();
}

#[test]
fn an_analysis_ends_with_its_server_however_that_ends() {
    for end in [Server::kill, |server: &Server| {
        assert!(server.stop().is_some())
    }] {
        let stage = Stage::start();
        let stalled = stall(&stage);
        end(&stage.servers[0]);
        wait_for_the_end_of(stalled.child);
    }
}

#[test]
fn an_analysis_is_given_none_of_the_servers_settings() {
    let stage = Stage::start();
    let stalled = stall(&stage);
    let environment = std::fs::read(format!("/proc/{}/environ", stalled.child)).unwrap();
    assert_eq!(String::from_utf8_lossy(&environment), "");
}

#[test]
fn a_later_review_reads_the_change_and_not_the_repository() {
    let stage = Stage::start();
    let text = |n| format!("# {n} {}\n", "-".repeat(100_000));
    let others = (0..100).map(|n| (format!("m{n}/main.tf"), text(n)));
    let repo = stage.repo("infra", others.chain([("main.tf".into(), BASE.into())]));
    let bytes_read_for_a_review = || {
        stage.settle();
        let before = stage.servers[0].bytes_read();
        stage.assert_reviewed_once(&repo.open_faulty_pull());
        stage.servers[0].bytes_read() - before
    };
    let later = [bytes_read_for_a_review(), bytes_read_for_a_review()][1];
    assert!(later < 100 * 100_000 / 10, "{later} bytes were read");
}

#[test]
fn a_pull_request_leaves_no_burden_for_the_next_review() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    // The analyser remembers each relative path, since it may be the source of a module.
    let path = |n| format!("# \"./{n}{}\"\n", "-".repeat(3 << 20));
    stage.verdict(&repo.open_pull((0..8).map(|n| (format!("m{n}/main.tf"), path(n)))));

    let before = stage.servers[0].bytes_read();
    stage.assert_reviewed_once(&repo.open_faulty_pull());
    let read = stage.servers[0].bytes_read() - before;
    assert!(read < 16 << 20, "{read}");
}
