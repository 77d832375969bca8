//! What is deleted once it is older than the retention setting, and what never is.

use crate::samples::*;
use crate::scene::*;
use crate::support::*;

#[test]
fn only_what_has_ended_expires() {
    let stage = with_settings(&[("FIRSTAPPLY_RETENTION_DAYS", "30")]);
    let repo = stage.repo_with(
        "infra",
        &[
            ("kept.tf", &binding("kept")),
            ("mended.tf", &binding("mended")),
        ],
    );
    repo.commit([("mended.tf", sound_binding("mended"))]);
    let [old, recent, open] = [(); 3].map(|()| repo.open_faulty_pull());
    stage.settle();
    old.close();
    recent.close();
    stage.settle();

    stage.servers[0].stop();
    let long_ago = "interval '31 days'";
    stage.execute(&format!(
        "update pull_requests set closed_at = closed_at - {long_ago} where number = {};
         update findings set opened_at = opened_at - {long_ago}, closed_at = closed_at - {long_ago};
         update reviews set finished_at = finished_at - {long_ago}",
        old.number()
    ));
    stage.servers[0].start();
    wait_until("the older scan to expire", || {
        stage
            .sql("select id from reviews where kind = 'scan'")
            .len()
            == 1
    });
    stage.settle();

    assert_eq!(
        [&old, &recent, &open].map(|pull| stage.findings_of(pull).len()),
        [0, 1, 1]
    );
    assert_eq!(
        column(
            &stage.sql("select file from findings where pull_number is null"),
            "file"
        ),
        ["kept.tf"]
    );
    assert_eq!(
        stage
            .sql("select id from reviews where kind = 'pull_request'")
            .len(),
        2
    );
}
