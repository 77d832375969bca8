//! A page says at its top what was not reviewed, and why there is no comment.

use super::reading::page_of;
use crate::samples::*;
use crate::scene::*;
use crate::support::*;
use crate::web_helpers::{attribute, faulty, findings, form_token};

const FETCH: (&str, &str) = ("POST", "*/git-upload-pack");

#[track_caller]
fn assert_no_clean_bill(page: &str) {
    let page = page.to_lowercase();
    for claim in [
        "no findings",
        "no new findings",
        "no faults",
        "nothing is open",
    ] {
        let unqualified = page.replace(&format!("{claim} in the code"), "");
        assert!(!unqualified.contains(claim), "`{claim}` is in:\n{page}");
    }
}

#[test]
fn a_review_that_is_running_or_delayed_says_so() {
    let stage = with_settings(&[("FIRSTAPPLY_RETRY_SECONDS", "600")]);
    let repo = stage.sound_repo("infra");
    let admin = stage.sign_in("admin");
    let fetch = stage.github.hold(Fault::on(FETCH.0, FETCH.1));
    let running = repo.open_faulty_pull();
    fetch.wait_for_a_call();
    let page = admin.read(&page_of(&running));
    assert_mentions(&page, &["A review is running", "running––"]);
    assert_no_clean_bill(&page);
    fetch.open();
    stage.settle();
    assert!(!admin.read(&page_of(&running)).contains("is running"));

    stage
        .github
        .inject(Fault::on("GET", "*/pulls/2").refuse(502).always());
    let delayed = repo.open_faulty_pull();
    wait_until("the page to give the reason", || {
        admin.read(&page_of(&delayed)).contains("is delayed")
    });
    let page = admin.read(&page_of(&delayed));
    assert_mentions(&page, &["502", "tried again in"]);
    assert_no_clean_bill(&page);
}

#[test]
fn a_first_scan_that_is_delayed_can_be_found_from_the_overview() {
    let stage = with_settings(&[("FIRSTAPPLY_RETRY_SECONDS", "600")]);
    stage
        .github
        .inject(Fault::on(FETCH.0, FETCH.1).refuse(502).always());
    let repo = stage.repo("infra", [("main.tf", BASE)]);
    wait_until("the scan to be put off", || {
        !stage.sql("select * from delays").is_empty()
    });
    let admin = stage.sign_in("admin");
    let waiting = attribute(&admin.get("/"), "</progress><a href");
    assert_mentions(&admin.read(&waiting), &["1 repository", "acme/infra"]);
    let page = admin.read(&format!("/repositories/{}", repo.id));
    assert_mentions(&page, &["The scan is delayed", "tried again in"]);
    assert_no_clean_bill(&page);
}

#[test]
fn a_delay_is_over_when_its_job_finds_nothing_left_to_do() {
    let stage = with_settings(&[("FIRSTAPPLY_RETRY_SECONDS", "0.001")]);
    let repo = stage.sound_repo("infra");
    let (_, push) = stage
        .github
        .holding_webhooks(|| repo.commit([("a.tf", "# One.\n")]));
    repo.commit([("b.tf", "# Two.\n")]);
    stage.settle();
    // The late news of the first push asks for a scan of what has been scanned.
    stage
        .github
        .inject(Fault::on("GET", "*/heads/main").refuse(502));
    stage.github.deliver(&only(push));
    stage.settle();
    assert_eq!(stage.sql("select * from delays").len(), 1);
    let page = stage
        .sign_in("admin")
        .read(&format!("/repositories/{}", repo.id));
    assert!(!page.contains("delayed"), "{page}");
}

#[test]
fn a_review_or_a_scan_that_failed_says_why_and_can_be_tried_again() {
    let stage = with_settings(&[("FIRSTAPPLY_RETRY_SECONDS", "0.001")]);
    stage
        .github
        .inject(Fault::on(FETCH.0, FETCH.1).refuse(502).always());
    let repo = stage.repo("infra", [("main.tf", faulty("old"))]);
    repo.grant("reader", "read");
    let pull = repo.open_faulty_pull();
    stage.settle();
    let (admin, reader) = (stage.sign_in("admin"), stage.sign_in("reader"));
    let repository = format!("/repositories/{}", repo.id);
    for (path, words) in [
        (page_of(&pull).as_str(), "The last review could not finish"),
        (&repository, "The last scan could not finish"),
        ("/", "acme/infra could not be scanned."),
        ("/findings", "acme/infra could not be scanned."),
    ] {
        assert_mentions(&admin.read(path), &[words]);
        assert_no_clean_bill(&admin.read(path));
    }

    stage.github.recover();
    for (page, verb) in [(repository, "scan"), (page_of(&pull), "review")] {
        let action = format!("{page}/{verb}");
        assert!(
            admin.get(&page).body.contains(&action) && !reader.get(&page).body.contains(&action)
        );
        assert_eq!(
            reader
                .post_form(&action, &[("token", &form_token(&reader))])
                .status,
            403
        );
        admin.submit(&action, "");
        stage.settle();
        let page = admin.read(&page);
        assert!(
            !page.contains("The last") && !page.contains("delayed"),
            "{page}"
        );
    }
    assert_eq!(findings(&admin, "").len(), 2);
}

#[test]
fn a_review_that_is_not_whole_shows_wherever_its_findings_would() {
    let stage = with_settings(&[("FIRSTAPPLY_RETRY_SECONDS", "0.001")]);
    let repo = stage.sound_repo("infra");
    stage.sound_repo("apps").grant("reader", "read");
    let (admin, reader) = (stage.sign_in("admin"), stage.sign_in("reader"));
    let repository = format!("/repositories/{}", repo.id);
    let of_the_pull = "/findings?repository=acme/infra&pull_request=1";
    let pages = ["/", "/findings", of_the_pull, &repository];
    let assert_all_say = |state: &str, words: &str| {
        for page in pages.map(|path| admin.read(path)) {
            let notice = format!("1 open pull request {words}:");
            assert_mentions(&page, &[&notice, "acme/infra #1"]);
            let page = page.replace("Nothing is open in the code", "");
            assert!(
                !page.contains("No faults") && !page.contains("Nothing is open"),
                "{page}"
            );
        }
        let pull = admin.get(&format!("/api/v1{repository}/pulls/1")).json();
        assert_eq!(pull["review_state"], state);
        for unrelated in [
            reader.read("/"),
            admin.read("/findings?source=default_branch"),
        ] {
            assert!(!unrelated.contains("may be missing"), "{unrelated}");
        }
    };

    let fetch = stage.github.hold(Fault::on(FETCH.0, FETCH.1));
    let pull = repo.open_pull([("app/main.tf", "{{ filled_in_later }}")]);
    fetch.wait_for_a_call();
    assert_all_say("waiting", "must still be reviewed");
    fetch.open();
    stage.settle();
    assert_all_say("partial", "could not be reviewed in full");

    stage
        .github
        .inject(Fault::on(FETCH.0, FETCH.1).refuse(502).always());
    pull.push([("app/main.tf", BASE)]);
    stage.settle();
    assert_all_say("failed", "could not be reviewed");
    assert_mentions(
        &admin.read(&format!("{repository}/pulls")),
        &["not reviewed"],
    );

    stage.github.recover();
    admin.submit(&format!("{}/review", page_of(&pull)), "");
    stage.settle();
    assert_mentions(&admin.read("/"), &["No faults found"]);
}

#[test]
fn a_notice_counts_the_open_pull_requests_that_it_does_not_name() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let pulls = [(); 10].map(|()| repo.open_pull([("app/main.tf", "locals {")]));
    stage.settle();
    pulls[0].close();
    stage.settle();
    assert_mentions(
        &stage.sign_in("admin").read("/"),
        &["9 open pull requests", "#10", "and 1 more"],
    );
}

#[test]
fn a_push_that_was_closed_before_its_review_is_not_called_sound() {
    let stage = Stage::start();
    let pull = stage
        .sound_repo("infra")
        .open_pull([("note.tf", "# Harmless.\n")]);
    stage.settle();
    let (_, events) = stage.github.holding_webhooks(|| {
        pull.push([("iam.tf", binding("readers"))]);
        pull.close()
    });
    for event in &events {
        stage.github.deliver(event);
    }
    stage.settle();
    let page = stage.sign_in("admin").read(&page_of(&pull));
    assert_mentions(&page, &["Nothing is known of the faults"]);
}

#[test]
fn code_that_does_not_parse_is_not_called_sound() {
    let stage = Stage::start();
    let repo = stage.repo("infra", [("main.tf", "locals {")]);
    stage.repo("apps", [("main.tf", "locals {")]);
    let pull = repo.open_pull([("app/main.tf", "resource {{")]);
    stage.settle();
    let admin = stage.sign_in("admin");
    for (path, words) in [
        (page_of(&pull), ["nothing was checked", "app/main.tf:1"]),
        (
            format!("/repositories/{}", repo.id),
            ["nothing was checked", "main.tf:1"],
        ),
        (
            "/".to_owned(),
            ["2 repositories could not be scanned in full", "See which"],
        ),
        (
            "/findings?repository=acme/apps".to_owned(),
            ["acme/apps could not be scanned in full", "See why"],
        ),
    ] {
        assert_mentions(&admin.read(&path), &words);
        assert_no_clean_bill(&admin.read(&path));
    }
    assert_mentions(&admin.read("/repositories?scan=partial"), &["acme/infra"]);
}

#[test]
fn a_page_says_what_the_settings_left_out_and_why_there_is_no_comment() {
    let stage = Stage::start();
    let settings =
        "check_only = true\nexclude = [\"legacy/**\"]\n[rules]\nmissing-dependancy = \"off\"\n";
    let repo = stage.repo_with(
        "infra",
        &[(".firstapply.toml", settings), ("legacy/db/main.tf", BASE)],
    );
    let excluded = repo.open_pull([("legacy/db/iam.tf", binding("readers"))]);
    let silent = repo.open_pull([("app/main.tf", faulty("readers"))]);
    stage.settle();
    let admin = stage.sign_in("admin");

    let page = admin.read(&page_of(&excluded));
    assert_mentions(&page, &["Nothing was checked: exclude", "legacy/db/iam.tf"]);
    assert_no_clean_bill(&page);
    let words = [
        "since check_only is set",
        "missing-dependancy",
        ".firstapply.toml:4",
        "Analysed 1 module",
    ];
    assert_mentions(&admin.read(&page_of(&silent)), &words);
    let reviews = admin
        .get(&format!("/api/v1{}/reviews", page_of(&silent)))
        .json();
    let coverage = &reviews["reviews"][0]["coverage"];
    assert_eq!(
        [&coverage["reviewed"][0], &coverage["silence"]],
        ["app", "check_only"]
    );
    let page = admin.read(&format!("/repositories/{}", repo.id));
    assert_mentions(
        &page,
        &["Left out by exclude", "legacy/db", "missing-dependancy"],
    );
}

#[test]
fn a_page_says_that_github_refused_the_comments() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    stage
        .github
        .inject(Fault::on("POST", "*/reviews").refuse(403).always());
    let pull = repo.open_faulty_pull();
    stage.settle();
    assert_mentions(
        &stage.sign_in("admin").read(&page_of(&pull)),
        &["GitHub refused the comments"],
    );
}

#[test]
fn a_page_says_which_other_pull_request_holds_its_check_back() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    let faulty = pull.head();
    pull.touch();
    let twin = pull.open_twin("part-one", &faulty);
    stage.settle();
    assert_mentions(
        &stage.sign_in("admin").read(&page_of(&twin)),
        &["held back by #1"],
    );
}

#[test]
fn no_first_scan_is_promised_after_an_uninstall() {
    let stage = Stage::start();
    stage.sound_repo("infra");
    let admin = stage.sign_in("admin");
    stage.github.uninstall("acme");
    stage.settle();
    let page = admin.read("/");
    assert!(
        page.contains("No repositories yet") && !page.contains("First scan"),
        "{page}"
    );
}

#[test]
fn an_excerpt_reaches_the_end_of_its_place_or_says_that_it_does_not() {
    let stage = Stage::start();
    let entries: String = (0..15).map(|n| format!("    \"name{n}\",\n")).collect();
    let value = format!("format(\n    \"%s\",\n    [\n{entries}    each.key,\n    ][15]\n  )");
    let source = faulty("readers").replace("= each.key\n  role", &format!("= {value}\n  role"));
    stage.repo("infra", [("main.tf", source)]);
    stage.settle();
    let admin = stage.sign_in("admin");
    let path = format!("/findings/{}", only(findings(&admin, ""))["id"]);
    let page = admin.read(&path);
    assert!(
        page.contains("][15]") && !page.contains("It goes on"),
        "{page}"
    );

    // The first release stored eight lines at most.
    stage.execute(
        "update findings set detail = jsonb_set(detail, '{place,excerpt}', '[\"format(\"]')",
    );
    assert_mentions(&admin.read(&path), &["It goes on to line"]);
}
