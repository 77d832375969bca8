//! A fault is one thing with a history, and is counted once.

use super::modules::Kind;
use super::reading::page_of;
use crate::samples::*;
use crate::scene::*;
use crate::support::*;
use crate::web_helpers::findings;

#[test]
fn a_merged_fault_is_counted_once_and_ends_when_the_default_branch_is_mended() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let pull = repo.open_pull([("a.tf", grant("a")), ("b.tf", grant("b"))]);
    stage.settle();
    let admin = stage.sign_in("admin");
    let raised = only(findings(&admin, "q=b.tf"))["id"].clone();
    pull.push([("a.tf", sound_grant("a"))]);
    stage.settle();
    pull.merge();
    stage.settle();
    let names = [
        "total",
        "fixed",
        "warnings",
        "caught_before_merge",
        "merged_while_open",
    ];
    assert_eq!(admin.totals(names), [2, 1, 1, 1, 1]);
    assert_mentions(&admin.read("/rules/missing-dependency"), &["(50%)"]);
    let fault = only(findings(&admin, "status=open"));
    assert_eq!(fault["raised_in"], pull.number());
    assert_eq!(admin.finding(&raised)["fault_id"], fault["id"]);
    for list in [
        "source=default_branch",
        "source=merged_pull",
        "source=pull&q=b.tf",
        "repository=acme/infra&pull_request=1",
    ] {
        for filter in ["status=open", "outcome=merged_while_open"] {
            let query = format!("{filter}&{list}");
            assert_eq!(findings(&admin, &query).len(), 1, "{query}");
        }
    }

    repo.commit([("b.tf", sound_grant("b"))]);
    stage.settle();
    assert_eq!(admin.totals(names), [2, 2, 0, 1, 1]);
    assert_eq!(admin.finding(&raised)["status"], "fixed");
    for id in [&raised, &fault["id"]] {
        assert_eq!(admin.history(id), ["opened", "merged", "fixed"]);
    }
}

#[test]
fn a_fault_that_is_mended_before_any_scan_saw_it_is_fixed_but_not_caught() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    let (_, events) = stage.github.holding_webhooks(|| {
        pull.merge();
        pull.repo.commit([("iam.tf", sound_binding("readers"))])
    });
    // The last push is scanned before the merge is heard of.
    for event in events.iter().rev() {
        stage.github.deliver(event);
        stage.settle();
    }
    let names = ["total", "fixed", "warnings", "caught_before_merge"];
    assert_eq!(stage.sign_in("admin").totals(names), [1, 1, 0, 0]);
}

#[test]
fn asking_for_older_findings_changes_no_total() {
    let stage = Stage::start();
    let repo = stage.repo_with("infra", &[("old.tf", &binding("old"))]);
    let admin = stage.sign_in("admin");
    let overview = || admin.get("/api/v1/overview").json();
    let before = overview();
    let pull = repo.open_pull([("note.tf", "# Harmless.\n")]);
    stage.say(&pull, LEAD, "/firstapply review all");
    assert_mentions(
        &admin.read(&page_of(&pull)),
        &["old.tf", "from before", "no new findings"],
    );
    assert_eq!(overview(), before);
    pull.merge();
    stage.settle();
    assert_eq!(overview(), before);
    assert_eq!(findings(&admin, "").len(), 1);
}

#[test]
fn a_renamed_block_keeps_its_fault_and_a_deleted_module_is_no_fix() {
    let stage = Stage::start();
    let pull = stage
        .sound_repo("infra")
        .open_pull([("app/main.tf", Kind::Warning.faulty("readers"))]);
    stage.settle();
    let admin = stage.sign_in("admin");
    let id = only(findings(&admin, ""))["id"].clone();
    pull.push([(
        "app/main.tf",
        "# Moved down.\n".to_owned() + &Kind::Warning.faulty("viewers"),
    )]);
    stage.settle();
    let names = ["total", "warnings", "fixed", "caught_before_merge"];
    assert_eq!(admin.totals(names), [1, 1, 0, 0]);
    assert_eq!(only(findings(&admin, "q=viewers"))["id"], id);
    assert_mentions(&only(pull.threads()).body, &["viewers"]);

    pull.push([Change::delete("app")]);
    stage.settle();
    assert_eq!(admin.totals(names), [1, 0, 0, 0]);
    assert_eq!(
        only(findings(&admin, "status=withdrawn"))["withdrawn"],
        true
    );
    assert!(findings(&admin, "status=mended").is_empty());
    assert_mentions(
        &admin.read(&format!("/findings/{id}")),
        &["nobody mended it"],
    );
    let export = admin.get("/findings.csv").body;
    assert!(
        export.contains("\"withdrawn\"") && !export.contains("\"fixed\""),
        "{export}"
    );
}

#[test]
fn a_merged_error_that_no_scan_can_see_stays_in_sight_until_it_is_ignored() {
    let stage = with_settings(&[("FIRSTAPPLY_RETENTION_DAYS", "30")]);
    let repo = stage.repo_with(
        "infra",
        &[("queue/main.tf", &Kind::MissingMoved.sound("pull"))],
    );
    let pull = repo.open_pull([("queue/main.tf", Kind::MissingMoved.faulty("pull"))]);
    stage.settle();
    pull.merge();
    stage.settle();
    repo.commit([("later.tf", "# Another scan.\n")]);
    stage.settle();
    stage.servers[0].stop();
    stage.execute("update pull_requests set closed_at = closed_at - interval '31 days'");
    stage.execute("update reviews set finished_at = finished_at - interval '31 days'");
    stage.servers[0].start();
    wait_until("the older scans to expire", || {
        stage
            .sql("select id from reviews where kind = 'scan'")
            .len()
            == 1
    });

    let admin = stage.sign_in("admin");
    assert_eq!(admin.totals(["errors", "merged_while_open"]), [1, 1]);
    assert!(!admin.read("/").contains("Nothing is open"));
    let id = only(findings(&admin, "outcome=merged_while_open"))["id"].clone();
    assert_mentions(
        &admin.read(&format!("/findings/{id}")),
        &["No scan can tell"],
    );
    admin.ignore(&id, "the state was moved by hand");
    assert_eq!(admin.totals(["errors", "ignored"]), [0, 1]);
}

#[test]
fn the_thread_of_a_merged_pull_request_follows_its_fault() {
    let stage = Stage::start();
    let (pull, thread) = stage.blocked_pull();
    stage.say_in(&pull, &thread, LEAD, "/firstapply ignore first thought");
    pull.merge();
    stage.settle();
    let admin = stage.sign_in("admin");
    assert_eq!(
        admin.totals(["total", "ignored", "merged_while_open"]),
        [1, 1, 0]
    );
    let id = only(findings(&admin, ""))["id"].clone();
    assert_eq!(admin.history(&id), ["opened", "ignored", "merged"]);
    let thread_now = || {
        stage.settle();
        only(pull.threads())
    };

    admin.ignore(&id, "second thought");
    assert_mentions(&thread_now().body, &["second thought"]);
    admin.reopen(&id);
    assert_eq!(thread_now().marker().0, "open");
    assert!(!admin.read(&page_of(&pull)).contains("merged while open"));
    stage.say_in(&pull, &thread, LEAD, "/firstapply ignore third thought");
    stage.say_in(&pull, &thread, LEAD, "/firstapply ignore last thought");
    assert_mentions(&thread_now().body, &["last thought"]);
    assert_eq!(admin.finding(&id)["status"], "ignored");
}

#[test]
fn a_decision_in_a_pull_request_reaches_the_default_branch_only_by_a_merge() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let [closed, open] = [(); 2].map(|()| repo.open_faulty_pull());
    stage.settle();
    closed.close();
    repo.commit([("iam.tf", binding("readers"))]);
    stage.settle();
    let admin = stage.sign_in("admin");
    let [on_main, in_closed, in_open] = ["default_branch", "closed_pull", "open_pull"]
        .map(|source| only(findings(&admin, &format!("source={source}")))["id"].clone());
    let statuses = || {
        stage.settle();
        [&on_main, &in_closed, &in_open].map(|id| admin.finding(id)["status"].clone())
    };

    let page = |id| admin.read(&format!("/findings/{id}"));
    assert_mentions(
        &page(&in_closed),
        &["Pull request #1 closed", "applies to this pull request"],
    );
    assert_mentions(&page(&on_main), &["in the whole repository"]);
    admin.ignore(&in_closed, "abandoned");
    assert_eq!(statuses(), ["open", "ignored", "open"]);
    assert_eq!(closed.thread_states(), ["ignored"]);
    admin.ignore(&on_main, "known");
    assert_eq!(statuses(), ["ignored"; 3]);

    admin.reopen(&in_closed);
    stage.say(&open, LEAD, "/firstapply unignore missing-dependency");
    repo.commit([("later.tf", "# Another scan.\n")]);
    assert_eq!(statuses(), ["ignored", "open", "open"]);
    assert_eq!(
        [closed.thread_states(), open.thread_states()],
        [["open"]; 2]
    );

    open.merge();
    assert_eq!(statuses(), ["open"; 3]);
}

#[test]
fn an_ignore_holds_when_its_merge_brings_back_a_mended_fault() {
    let stage = Stage::start();
    let (pull, thread) = stage.blocked_pull();
    stage.say_in(&pull, &thread, LEAD, "/firstapply ignore known");
    for change in [
        Change::write("iam.tf", binding("readers")),
        Change::delete("iam.tf"),
    ] {
        pull.repo.commit([change]);
        stage.settle();
    }
    // The merge is heard of before its commit is scanned.
    let (_, events) = stage.github.holding_webhooks(|| pull.merge());
    stage.github.deliver(
        events
            .iter()
            .find(|event| event.name == "pull_request")
            .unwrap(),
    );
    stage.settle();
    let names = ["total", "ignored", "warnings"];
    assert_eq!(stage.sign_in("admin").totals(names), [1, 1, 0]);
}
