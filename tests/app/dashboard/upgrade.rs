//! What the first release stored opens whole.

use serde_json::Value;

use super::modules::{Kind, UNORDERED_ACL};
use crate::scene::*;
use crate::support::*;
use crate::web_helpers::findings;

/// What the first release's API said of each finding in `format_1/rows.sql`. Times and addresses are null.
const AS_RELEASED: &str = include_str!("format_1/findings.json");
/// The first release's fingerprint of [`UNORDERED_ACL`] in the folder `audit`.
const RELEASED_FINGERPRINT: &str = "5ccc161eabf0dc3d8a96";

/// Starts the server on the sample, with the default branch as it was then.
fn upgraded(stage: &Stage) -> Repo {
    let repo = stage.repo(
        "infra",
        [
            ("audit/main.tf", UNORDERED_ACL.to_owned()),
            ("broken/main.tf", "locals {".to_owned()),
            ("ignored/main.tf", Kind::Note.faulty("b")),
            ("mended/main.tf", Kind::Error.sound("id")),
            ("merged/main.tf", Kind::Error.faulty("id")),
            ("queue/main.tf", Kind::MissingMoved.faulty("pull")),
        ],
    );
    stage.settle();
    stage.servers[0].stop();
    let installation = only(stage.sql("select id from installations"))["id"].to_string();
    let rows = include_str!("format_1/rows.sql")
        .replace(":repository", &repo.id.to_string())
        .replace(":installation", &installation)
        .replace(
            ":today",
            &chrono::Utc::now()
                .date_naive()
                .pred_opt()
                .unwrap()
                .to_string(),
        );
    stage.execute(
        "create schema earlier; alter table _sqlx_migrations set schema earlier; truncate earlier._sqlx_migrations;
         drop schema public cascade; create schema public; alter table earlier._sqlx_migrations set schema public",
    );
    stage.execute(include_str!("../../../migrations/0001_reviews.sql"));
    stage.execute(include_str!("../../../migrations/0002_dashboard.sql"));
    stage.execute(&rows);
    stage.servers[0].start();
    repo
}

#[test]
fn every_finding_keeps_its_id_its_fields_and_its_history() {
    let stage = Stage::start();
    let repo = upgraded(&stage);
    let admin = stage.sign_in("admin");
    let released: Vec<Value> = serde_json::from_str(AS_RELEASED).unwrap();
    for was in &released {
        let now = admin.finding(&was["id"]);
        let mut fields = was.as_object().unwrap().clone();
        assert!(fields.keys().all(|name| now.get(name).is_some()), "{now}");
        // The scan that follows the upgrade tells what stands on the default branch in today's words.
        let is_rescanned = was["pull_request"].is_null() && was["status"] != "fixed";
        if is_rescanned {
            fields.retain(|name, _| {
                ["id", "rule", "status", "source", "file", "line"].contains(&name.as_str())
            });
        }
        if was["file"] == "mended/main.tf" {
            // The merged copy stayed open although the default branch was mended.
            fields.insert("status".into(), "fixed".into());
        }
        for (name, value) in fields
            .iter()
            .filter(|(name, value)| !value.is_null() && *name != "history")
        {
            assert_eq!(&now[name], value, "`{name}` of {}", was["id"]);
        }
        let history = now["history"].as_array().unwrap();
        for event in was["history"].as_array().unwrap() {
            let is_it = |each: &Value| {
                ["kind", "actor", "reason"]
                    .iter()
                    .all(|name| each[name] == event[name])
            };
            assert!(history.iter().any(is_it), "{event} is not in {history:?}");
        }
        admin.read(&format!("/findings/{}", was["id"]));
    }
    let page = format!("/repositories/{}", repo.id);
    assert_mentions(&admin.read(&page), &["broken/main.tf:1"]);
    let pulls = admin.get(&format!("/api/v1{page}/pulls")).json();
    let pulls = pulls["pulls"].as_array().unwrap();
    assert_eq!(column(pulls, "review_state"), ["done"; 3]);
    assert_mentions(
        &admin.read(&format!("{page}/pulls/1")),
        &["caught/main.tf", "Analysed 5 modules"],
    );
    assert_mentions(
        &admin.read(&format!("{page}/pulls/2")),
        &["iam.tf", "from before"],
    );
}

#[test]
fn its_twelve_rows_are_counted_as_eight_faults_that_live_on() {
    let stage = Stage::start();
    let repo = upgraded(&stage);
    let admin = stage.sign_in("admin");
    let names = [
        "total",
        "errors",
        "warnings",
        "ignored",
        "fixed",
        "caught_before_merge",
        "merged_while_open",
    ];
    assert_eq!(admin.totals(names), [8, 2, 1, 2, 2, 1, 3]);
    assert_eq!(findings(&admin, "").len(), 8);
    assert_eq!(findings(&admin, "q=merged/main.tf:10").len(), 1);
    assert_mentions(
        &admin.read("/"),
        &["8 opened", "2 fixed", "not be scanned in full"],
    );

    repo.commit([("merged/main.tf", Kind::Error.sound("id"))]);
    stage.settle();
    assert_eq!(admin.totals(names), [8, 1, 1, 2, 3, 1, 3]);
    assert_eq!(admin.history(&5.into()), ["opened", "merged", "fixed"]);
    assert_eq!(
        only(findings(&admin, "rule=hidden-dependency&status=ignored"))["id"],
        1
    );
}

#[test]
fn a_finding_its_ignore_and_its_thread_follow_a_former_fingerprint() {
    let stage = Stage::start();
    let pull = stage
        .sound_repo("infra")
        .open_pull([("audit/main.tf", UNORDERED_ACL)]);
    stage.settle();
    let thread = only(pull.threads());
    stage.say_in(&pull, &thread, LEAD, "/firstapply ignore the bucket exists");
    let admin = stage.sign_in("admin");
    let before = only(findings(&admin, ""));
    let present = before["fingerprint"].as_str().unwrap();
    assert_ne!(present, RELEASED_FINGERPRINT);

    stage.execute(&format!(
        "update ignores set fingerprint = '{RELEASED_FINGERPRINT}';
         update findings set fingerprint = '{RELEASED_FINGERPRINT}', comment_id = null,
             detail = detail - 'former_fingerprints' || jsonb_build_object('fingerprint', '{RELEASED_FINGERPRINT}')"
    ));
    let as_released = only(pull.threads())
        .body
        .replace(present, RELEASED_FINGERPRINT);
    stage.github.world().comment_mut(thread.id).body = as_released;

    pull.touch();
    assert_eq!(stage.verdict(&pull).conclusion, "success");
    let after = only(findings(&admin, ""));
    for name in ["id", "status", "fingerprint", "thread_url"] {
        assert_eq!(after[name], before[name], "{name}");
    }
    assert_eq!(admin.history(&before["id"]), ["opened", "ignored"]);
    admin.reopen(&before["id"]);
    stage.settle();
    assert_eq!(pull.thread_states(), ["open"]);
}

#[test]
fn two_findings_that_are_now_one_are_neither_fixed_nor_silenced() {
    let stage = Stage::start();
    let repo = stage.repo_with("infra", &[("audit/main.tf", UNORDERED_ACL)]);
    let stored = only(stage.sql("select id, detail from findings"));
    let former = &stored["detail"]["former_fingerprints"];
    let [likeliest, other] = [0, 1].map(|rank| former[rank].as_str().unwrap());
    stage.execute(&format!(
        "update findings set fingerprint = '{likeliest}',
             detail = detail - 'former_fingerprints' || jsonb_build_object('fingerprint', '{likeliest}');
         insert into findings (repository_id, fingerprint, rule, severity, status, file, line, message, detail, commit_sha)
         select repository_id, '{other}', rule, 'note', 'ignored', file, line, message,
                detail || jsonb_build_object('fingerprint', '{other}', 'severity', 'note'), commit_sha from findings;
         insert into ignores (repository_id, fingerprint, actor, reason) values ({}, '{other}', 'admin', 'only a note')",
        repo.id
    ));
    repo.commit([("later.tf", "# Another scan.\n")]);
    stage.settle();
    let admin = stage.sign_in("admin");
    assert_eq!(only(findings(&admin, "status=open"))["id"], stored["id"]);
    assert_eq!(admin.totals(["warnings", "fixed", "ignored"]), [1, 0, 0]);
}
