//! The door: signatures, events that we do not use, and deliveries that come twice, late or never.

use serde_json::json;

use crate::samples::*;
use crate::scene::*;
use crate::support::github::{Event, signature};
use crate::support::*;

#[test]
fn a_wrong_or_missing_signature_gets_401_and_nothing_is_stored() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let (pull, mut events) = stage.github.holding_webhooks(|| repo.open_faulty_pull());
    let opened = events.pop().unwrap();
    let (body, secret) = (
        opened.payload.to_string(),
        stage.github.world().app.webhook_secret.clone(),
    );
    let stored = || {
        stage
            .sql("select guid from deliveries union all select title from pull_requests")
            .len()
    };
    let before = stored();

    let right = signature(&secret, body.as_bytes());
    for (body, signed) in [
        (body.clone(), None),
        (
            body.clone(),
            Some(signature("another secret", body.as_bytes())),
        ),
        (body.clone(), Some(right[..right.len() - 2].to_owned())),
        (body.clone(), Some("sha256=".to_owned())),
        (body.clone() + " ", Some(right)),
        ("not JSON".to_owned(), None),
    ] {
        let status = stage.github.post_webhook(
            &(stage.url() + "/webhook"),
            &opened,
            body,
            signed.as_deref(),
        );
        assert_eq!(status.unwrap(), 401, "{signed:?}");
    }
    assert_eq!((stored(), stage.jobs().len()), (before, 0));

    stage.github.deliver(&opened);
    stage.assert_reviewed_once(&pull);
}

#[test]
fn an_event_that_we_do_not_use_is_accepted_even_at_twenty_megabytes() {
    let stage = Stage::start();
    stage.settle();
    for (name, payload) in [
        ("ping", json!({ "zen": "Keep it logically awesome." })),
        (
            "star",
            json!({ "action": "created", "padding": "x".repeat(20 << 20) }),
        ),
        (
            "pull_request",
            json!({ "action": "an_action_of_the_future" }),
        ),
    ] {
        assert!(
            stage.github.deliver(&Event::new(name, payload)).accepted(),
            "{name}"
        );
    }
    assert!(stage.jobs().is_empty());
}

#[test]
fn deliveries_that_come_twice_and_out_of_order_are_harmless() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let (pull, events) = stage.github.holding_webhooks(|| {
        let pull = repo.open_pull([("iam.tf", binding("stale"))]);
        pull.close();
        pull.reopen();
        pull.push([("iam.tf", binding("fresh"))]);
        pull
    });
    for event in events.iter().rev().chain(&events) {
        assert!(stage.github.deliver(event).accepted());
        stage.settle();
    }
    stage.assert_reviewed_once(&pull);
    assert_eq!(only(pull.reviews()).commit, pull.head());
    assert_eq!(
        only(stage.sql("select state from pull_requests"))["state"],
        "open"
    );
}

#[test]
fn deliveries_that_were_missed_while_down_are_caught_up_at_the_start() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    stage.servers[0].stop();
    let pull = repo.open_faulty_pull();
    let asked = pull.comment(LEAD, "/firstapply help");
    for _ in 0..120 {
        stage.github.deliver(&Event::new("ping", json!({})));
    }
    stage.servers[0].start();

    wait_until("the missed review", || pull.is_concluded());
    stage.assert_reviewed_once(&pull);
    assert_eq!(
        stage
            .answers_to(&pull, &asked)
            .iter()
            .filter(|answer| answer.anchor.is_none())
            .count(),
        1
    );
}

#[test]
fn deliveries_that_never_arrived_are_caught_up_periodically() {
    let stage = with_settings(&[("FIRSTAPPLY_CATCH_UP_SECONDS", "1")]);
    let repo = stage.sound_repo("infra");
    stage.github.world().mail.replicas = vec![stage.github.url() + "/a-proxy-that-is-down"];
    let pull = repo.open_faulty_pull();

    wait_until("the missed review", || pull.is_concluded());
    stage.assert_reviewed_once(&pull);
}
