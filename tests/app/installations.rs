//! Installing, suspending and removing the App, and repositories that are renamed, moved or deleted.

use crate::samples::*;
use crate::scene::*;
use crate::support::*;

fn cached_files(stage: &Stage) -> Vec<std::path::PathBuf> {
    let walk = ignore::WalkBuilder::new(stage.servers[0].data_dir())
        .standard_filters(false)
        .build();
    walk.flatten()
        .map(ignore::DirEntry::into_path)
        .filter(|path| path.to_string_lossy().contains("/objects/"))
        .collect()
}

#[test]
fn installing_scans_every_default_branch_and_posts_nothing() {
    let stage = Stage::start();
    stage.github.create_repo(
        "globex/infra",
        [("main.tf", BASE), ("iam.tf", &binding("readers"))],
    );
    stage
        .github
        .create_repo("globex/site", [("index.html", "")]);
    stage
        .github
        .create_repo("globex/empty", Vec::<Change>::new());
    stage.github.install("globex");
    stage.settle();

    assert_eq!(
        column(
            &stage.sql("select scan_state from repositories"),
            "scan_state"
        ),
        ["done"; 3]
    );
    assert_eq!(
        only(stage.sql("select file from findings where pull_number is null"))["file"],
        "iam.tf"
    );
    let world = stage.github.world();
    assert!(world.check_runs.is_empty() && world.reviews.is_empty() && world.comments.is_empty());
}

#[test]
fn a_pull_request_goes_ahead_of_waiting_scans() {
    let stage = with_settings(&[("FIRSTAPPLY_WORKERS", "1")]);
    let repo = stage.sound_repo("infra");
    for n in 0..4 {
        stage
            .github
            .create_repo(&format!("globex/infra-{n}"), [("main.tf", BASE)]);
    }
    let first_scan = stage.github.hold(Fault::on("*", "/globex/*"));
    stage.github.install("globex");
    first_scan.wait_for_a_call();
    let pull = repo.open_faulty_pull();
    first_scan.open();

    stage.assert_reviewed_once(&pull);
    let reviews = stage.sql("select kind from reviews order by id");
    assert_eq!(
        column(&reviews, "kind"),
        ["scan", "scan", "pull_request", "scan", "scan", "scan"]
    );
}

#[test]
fn a_renamed_repository_keeps_its_history() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    pull.repo.rename("platform");
    stage.sound_repo("infra");
    pull.touch();

    stage.assert_reviewed_once(&pull);
    let names = stage.sql("select full_name from repositories order by id");
    assert_eq!(column(&names, "full_name"), ["acme/platform", "acme/infra"]);
}

#[test]
fn a_rename_in_mid_review_loses_nothing() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let review = stage.github.hold(Fault::on("POST", "*/reviews"));
    let pull = repo.open_faulty_pull();
    review.wait_for_a_call();
    repo.rename("platform");
    review.open();
    stage.assert_reviewed_once(&pull);
}

#[test]
fn a_repository_that_is_transferred_to_another_installation_keeps_its_ignores() {
    let stage = Stage::start();
    stage.github.install("globex");
    let (pull, thread) = stage.blocked_pull();
    stage.say_in(&pull, &thread, LEAD, "/firstapply ignore");
    pull.repo.transfer("globex");
    stage.settle();
    pull.touch();

    assert_eq!(stage.verdict(&pull).conclusion, "success");
    assert_eq!(pull.thread_states(), ["ignored"]);
    stage.github.uninstall("acme");
    stage.settle();
    assert_eq!(only(stage.findings_of(&pull))["status"], "ignored");
}

#[test]
fn a_repository_that_leaves_is_forgotten() {
    let stage = Stage::start();
    let [withheld, transferred, deleted] =
        ["a", "b", "c"].map(|name| stage.sound_repo(name).open_faulty_pull().repo);
    stage.settle();
    withheld.withhold();
    transferred.transfer("strangers");
    deleted.delete();
    stage.settle();

    assert!(
        stage
            .sql("select id from repositories union all select id from findings")
            .is_empty()
    );
    assert_eq!(cached_files(&stage).first(), None);
}

#[test]
fn during_a_suspension_nothing_is_done_and_afterwards_it_is_made_up() {
    let stage = Stage::start();
    let (earlier, _) = stage.blocked_pull();
    stage.github.suspend("acme");
    earlier.mend();
    let later = earlier.repo.open_faulty_pull();
    stage.settle();
    assert!(earlier.check_runs().is_empty() && later.check_runs().is_empty());
    assert_eq!(stage.findings_of(&earlier).len(), 1, "its data is kept");

    stage.github.unsuspend("acme");
    assert_eq!(stage.verdict(&earlier).conclusion, "success");
    stage.assert_reviewed_once(&later);
}

#[test]
fn a_review_that_a_suspension_cuts_short_is_finished_afterwards() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let review = stage.github.hold(Fault::on("POST", "*/reviews"));
    let pull = repo.open_faulty_pull();
    review.wait_for_a_call();
    stage.github.suspend("acme");
    review.open();
    stage.settle();

    stage.github.unsuspend("acme");
    stage.assert_reviewed_once(&pull);
}

#[test]
fn uninstalling_deletes_that_installations_data_and_cache_and_no_others() {
    let stage = Stage::start();
    stage.github.install("globex");
    let theirs = stage
        .github
        .create_repo("globex/infra", [("main.tf", BASE)])
        .open_faulty_pull();
    stage.verdict(&theirs);
    let tables = [
        "installations",
        "repositories",
        "pull_requests",
        "reviews",
        "findings",
        "finding_events",
        "ignores",
        "commands",
    ];
    let snapshot = || {
        let mut files = cached_files(&stage);
        files.sort();
        (
            tables.map(|table| stage.sql(&format!("select 1 from {table}")).len()),
            files,
        )
    };
    let (rows, files) = snapshot();
    assert!(!files.is_empty());

    let (pull, thread) = stage.blocked_pull();
    stage.say_in(&pull, &thread, LEAD, "/firstapply ignore");
    stage.github.uninstall("acme");
    stage.settle();
    let (rows_after, files_after) = snapshot();
    assert_eq!(
        (rows_after[0], &rows_after[1..], files_after),
        (1, &rows[1..], files)
    );
}

#[test]
fn a_late_delivery_does_not_bring_an_uninstalled_account_back() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let (_, late) = stage.github.holding_webhooks(|| repo.open_faulty_pull());
    stage.github.uninstall("acme");
    stage.settle();
    for event in &late {
        assert!(stage.github.deliver(event).accepted());
    }
    stage.settle();
    assert!(stage.sql("select 1 from installations").is_empty());
}
