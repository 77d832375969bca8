//! Finding things in long lists.

use crate::samples::*;
use crate::scene::*;
use crate::support::*;
use crate::web_helpers::{attribute, faulty, findings};

#[test]
fn a_search_takes_a_place_as_the_list_shows_it_and_gives_a_count() {
    let stage = Stage::start();
    let two_faults = grant("readers") + &grant("writers");
    let repo = stage.repo_with("core-infra", &[("iam.tf", &two_faults)]);
    stage.repo_with("apps", &[("iam.tf", &two_faults)]);
    repo.open_pull([("more.tf", grant("auditors"))]);
    stage.settle();
    let admin = stage.sign_in("admin");
    for (search, count) in [
        ("iam.tf:4", 2),
        ("iam.tf:12:15", 2),
        ("iam.tf:5", 0),
        ("acme/core-infra", 3),
        ("ACME/apps+iam.tf:12", 1),
        ("acme/core-infra+%231", 1),
        ("acme/core-infra+%231+more.tf:4", 1),
        ("acme/apps&repository=acme/core-infra", 0),
        ("acme/absent", 0),
    ] {
        assert_eq!(
            findings(&admin, &format!("q={search}")).len(),
            count,
            "{search}"
        );
        let page = admin.read(&format!("/findings?per_page=1&q={search}"));
        assert_mentions(&page, &[&format!("Findings{count} finding")]);
    }

    stage.execute(
        "insert into findings (repository_id, fingerprint, rule, severity, status, file, line, message, detail, commit_sha)
         select repository_id, n || fingerprint, rule, severity, status, file, line, message, detail, commit_sha
         from findings, generate_series(1, 300) n where pull_number is null",
    );
    assert_mentions(
        &admin.read("/findings?q=iam.tf"),
        &["More than 1,000 findings"],
    );
}

#[test]
fn a_merged_fault_that_has_moved_is_found_by_the_place_in_its_row() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    pull.merge();
    pull.repo
        .commit([("iam.tf", "# Moved down.\n".to_owned() + &binding("readers"))]);
    stage.settle();
    let admin = stage.sign_in("admin");
    assert_mentions(&admin.read("/findings"), &["acme/infraiam.tf:5", "from #1"]);
    assert_eq!(
        findings(&admin, "source=current&q=acme/infra+iam.tf:5").len(),
        1
    );
}

#[test]
fn a_rules_ranking_leads_to_the_repositories_that_it_leaves_out() {
    let stage = Stage::start();
    for n in 0..8 {
        stage.repo(&format!("infra{n}"), [("main.tf", faulty("readers"))]);
    }
    stage.sound_repo("sound");
    let admin = stage.sign_in("admin");
    let all = attribute(
        &admin.get("/rules/missing-dependency"),
        "And 2 more. <a href",
    );
    let page = admin.read(&all);
    assert_mentions(&page, &["8 repositories", "acme/infra7"]);
    assert!(!page.contains("acme/sound"));
}
