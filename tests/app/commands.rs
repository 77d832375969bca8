//! Slash commands: who may give them, and what each does.

use crate::samples::*;
use crate::scene::*;
use crate::support::github::AUTHOR;
use crate::support::*;

#[test]
fn each_question_gets_a_reaction_and_one_answer() {
    let stage = Stage::start();
    let (pull, thread) = stage.blocked_pull();
    for (question, words) in [
        ("/firstapply help", ["ignore", "pause"]),
        (
            "  /FirstApply   EXPLAIN  nested-splat \r\n",
            ["nested-splat", "[*]"],
        ),
        (
            "Let us see.\n\n/firstapply graph",
            ["```mermaid", "readers"],
        ),
        (
            "/firstapply graph google_secret_manager_secret.app[\"session-key\"]",
            ["```mermaid", "readers"],
        ),
        (
            "/firstapply graph google_secret_manager_secret.ap",
            ["did you mean", "google_secret_manager_secret.app"],
        ),
        ("/firstapply pasue", ["did you mean", "pause"]),
        (
            "/firstapply explain nested-splta",
            ["did you mean", "nested-splat"],
        ),
    ] {
        let asked = pull.comment(AUTHOR, question);
        assert_mentions(&only(stage.answers_to(&pull, &asked)).body, &words);
        assert!(
            !pull.comment_by_id(asked.id).reactions.is_empty(),
            "{question}"
        );
    }

    let answer = only(stage.say_in(&pull, &thread, AUTHOR, "/firstapply explain"));
    assert_eq!(answer.reply_to, Some(thread.id));
    assert_mentions(&answer.body, &["missing-dependency"]);
}

#[test]
fn a_command_is_acknowledged_while_a_review_is_still_running() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let review = stage.github.hold(Fault::on("POST", "*/reviews"));
    let pull = repo.open_faulty_pull();
    review.wait_for_a_call();

    let asked = pull.comment(LEAD, "/firstapply help");
    wait_until("the reaction", || {
        !pull.comment_by_id(asked.id).reactions.is_empty()
    });
    pull.touch();
    review.open();
    let answers = stage.answers_to(&pull, &asked);
    assert_eq!(
        answers
            .iter()
            .filter(|answer| answer.anchor.is_none())
            .count(),
        1,
        "a push replaces no command"
    );
}

#[test]
fn quotes_code_and_bots_trigger_nothing() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    pull.repo.grant("helper[bot]", "write");
    for (author, words) in [
        (LEAD, "> /firstapply help\n\nWhat does that do?"),
        (LEAD, "```\n/firstapply help\n```"),
        (LEAD, "Try `/firstapply help`."),
        (LEAD, "    /firstapply help"),
        (LEAD, "<!--\n/firstapply help\n-->"),
        (LEAD, "/firstapplying is fun"),
        ("helper[bot]", "/firstapply help"),
    ] {
        let said = pull.comment(author, words);
        assert_eq!(stage.answers_to(&pull, &said), [], "{words}");
        assert!(pull.comment_by_id(said.id).reactions.is_empty(), "{words}");
    }
}

#[test]
fn a_refusal_says_why_and_changes_nothing() {
    let stage = with_write_access();
    let (pull, thread) = stage.blocked_pull();
    let head = pull.head();
    pull.repo.grant("triager", "triage");
    for command in ["ignore", "unignore", "fix", "pause", "resume", "review"] {
        let answer =
            only(stage.say_in(&pull, &thread, "triager", &format!("/firstapply {command}")));
        assert_mentions(&answer.body, &["write"]);
    }
    assert_eq!(
        (only(pull.check_runs()).conclusion.as_str(), pull.head()),
        ("failure", head)
    );
}

#[test]
fn the_author_of_a_fork_may_ask_but_not_ignore() {
    let stage = Stage::start();
    let pull = stage
        .sound_repo("infra")
        .open_pull_as(from_a_fork(), [("iam.tf", binding("readers"))]);
    stage.verdict(&pull);

    stage.say(&pull, VISITOR, "/firstapply review");
    assert_eq!(pull.check_runs().len(), 2);
    assert_mentions(
        &only(stage.say(&pull, VISITOR, "/firstapply ignore missing-dependency")).body,
        &["write"],
    );
    assert_eq!(only(stage.findings_of(&pull))["status"], "open");
}

#[test]
fn an_ignore_records_who_and_why_and_lasts_through_pushes_and_the_merge() {
    let stage = Stage::start();
    let (pull, thread) = stage.blocked_pull();
    pull.repo.grant("maintainer", "maintain");
    stage.say_in(
        &pull,
        &thread,
        "maintainer",
        "/firstapply ignore The secrets exist already",
    );
    assert_eq!(stage.verdict(&pull).conclusion, "success");
    let ignored = stage.history_of(&pull).pop().unwrap();
    assert_eq!(
        [&ignored["kind"], &ignored["actor"], &ignored["reason"]],
        ["ignored", "maintainer", "The secrets exist already"]
    );

    pull.force_push([
        Change::delete("iam.tf"),
        Change::write("access.tf", binding("readers")),
    ]);
    assert_eq!(stage.verdict(&pull).conclusion, "success");
    assert_eq!(pull.thread_states(), ["ignored"]);

    pull.merge();
    stage.settle();
    assert_eq!(
        column(&stage.sql("select status from findings"), "status"),
        ["ignored"; 2]
    );
}

#[test]
fn an_ignore_holds_for_its_own_pull_request_until_that_is_merged() {
    let stage = Stage::start();
    let (pull, thread) = stage.blocked_pull();
    stage.say_in(&pull, &thread, LEAD, "/firstapply ignore");
    assert_eq!(
        stage.verdict(&pull.repo.open_faulty_pull()).conclusion,
        "failure"
    );
}

#[test]
fn unignore_brings_the_finding_and_its_thread_back() {
    let stage = with_write_access();
    let (pull, thread) = stage.blocked_pull();
    stage.say_in(&pull, &thread, LEAD, "/firstapply ignore");
    assert!(only(pull.threads()).resolved);

    stage.say_in(&pull, &thread, LEAD, "/firstapply unignore");
    assert_eq!(stage.verdict(&pull).conclusion, "failure");
    assert_eq!(only(pull.threads()), thread);
    assert_eq!(
        column(&stage.history_of(&pull), "kind"),
        ["opened", "ignored", "unignored"]
    );
}

#[test]
fn in_the_conversation_ignore_takes_a_rule() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    assert_mentions(
        &only(stage.say(&pull, LEAD, "/firstapply ignore")).body,
        &["rule"],
    );
    stage.say(&pull, LEAD, "/firstapply ignore nested-splat not this one");
    assert_eq!(stage.verdict(&pull).conclusion, "failure");

    stage.say(
        &pull,
        LEAD,
        "/firstapply ignore missing-dependency imported",
    );
    assert_eq!(stage.verdict(&pull).conclusion, "success");
    stage.say(&pull, LEAD, "/firstapply unignore missing-dependency");
    assert_eq!(stage.verdict(&pull).conclusion, "failure");
}

#[test]
fn review_reads_the_settings_afresh_and_repeats_nothing() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    pull.repo.commit([Change::delete(FAIL_ON_WARNING.0)]);
    assert_eq!(stage.say(&pull, AUTHOR, "/firstapply review"), []);
    assert_eq!(stage.verdict(&pull).conclusion, "neutral");
    stage.assert_reviewed_once(&pull);
}

#[test]
fn review_all_adds_the_older_findings_of_the_touched_modules() {
    let stage = Stage::start();
    let elsewhere = format!("{BASE}{}", binding("untouched"));
    let repo = stage.repo_with(
        "infra",
        &[
            FAIL_ON_WARNING,
            ("old.tf", &binding("older")),
            ("other/main.tf", &elsewhere),
        ],
    );
    let pull = repo.open_pull([("iam.tf", sound_binding("readers"))]);
    assert!(!stage.verdict(&pull).words().contains("older"));

    stage.say(&pull, AUTHOR, "/firstapply review all");
    let check = stage.verdict(&pull);
    let words = check.words() + &pull.words_of_the_app();
    assert_mentions(&words, &["iam_member.older"]);
    assert!(!words.contains("untouched"), "{words}");
    assert_eq!(
        check.conclusion, "success",
        "the author is not blocked by what was there before"
    );
}

#[test]
fn pause_stops_comments_but_not_the_check_and_resume_says_what_is_owed() {
    let stage = Stage::start();
    let pull = stage
        .sound_repo("infra")
        .open_pull([("README.md", "More to come.\n")]);
    assert_mentions(
        &only(stage.say(&pull, LEAD, "/firstapply pause")).body,
        &["resume"],
    );

    pull.push([("iam.tf", binding("readers"))]);
    assert_eq!(stage.verdict(&pull).annotations.len(), 1);
    assert!(pull.reviews().is_empty());

    stage.say(&pull, LEAD, "/firstapply resume");
    stage.assert_reviewed_once(&pull);
}

#[test]
fn the_commands_of_one_comment_all_take_effect_and_draw_one_reply() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    let questions =
        "/firstapply help\n/firstapply review\n/firstapply graph\n/firstapply pause\n".repeat(5);
    let refusal = only(stage.say(&pull, "stranger", &questions)).body;
    assert_eq!(refusal.matches("does not have it").count(), 2, "{refusal}");
    assert_eq!(stage.github.calls("GET", "*/stranger/permission").len(), 1);

    stage
        .github
        .inject(Fault::on("POST", "*/issues/*/comments").after_doing_it());
    let orders = format!("/firstapply ignore missing-dependency\n{questions}");
    let answer = only(stage.say(&pull, LEAD, &orders)).body;
    assert_mentions(&answer, &["Ignoring 1 finding", "Who may", "paused"]);
    assert_eq!(answer.matches("```mermaid").count(), 1);
    assert_eq!(stage.verdict(&pull).conclusion, "success");
}

#[test]
fn a_command_is_answered_once_whatever_is_repeated_or_lost() {
    let stage = Stage::start();
    let (pull, thread) = stage.blocked_pull();
    stage
        .github
        .inject(Fault::on("POST", "*/issues/*/comments").after_doing_it());
    stage
        .github
        .inject(Fault::on("POST", "*/replies").refuse(502).after_doing_it());
    let (asked, events) = stage.github.holding_webhooks(|| {
        [
            pull.comment(LEAD, "/firstapply help"),
            pull.reply(&thread, LEAD, "/firstapply explain"),
        ]
    });
    for event in events.iter().chain(&events) {
        assert!(stage.github.deliver(event).accepted());
    }
    assert_eq!(stage.answers_to(&pull, &asked[1]).len(), 2);
}

#[test]
fn commands_that_are_delivered_out_of_order_take_effect_in_order() {
    let stage = Stage::start();
    let (pull, thread) = stage.blocked_pull();
    let (_, events) = stage.github.holding_webhooks(|| {
        pull.reply(&thread, LEAD, "/firstapply ignore");
        pull.reply(&thread, LEAD, "/firstapply unignore");
    });
    for event in events.iter().rev() {
        stage.github.deliver(event);
        stage.settle();
    }
    assert_eq!(stage.verdict(&pull).conclusion, "failure");
}

#[test]
fn a_command_that_is_delivered_late_does_not_borrow_the_rights_of_another() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    let (_, late) = stage
        .github
        .holding_webhooks(|| pull.comment(VISITOR, "/firstapply ignore missing-dependency"));
    let rights = stage.github.hold(Fault::on("GET", "*/permission"));
    pull.comment(LEAD, "/firstapply help");
    rights.wait_for_a_call();
    assert!(stage.github.deliver(&late[0]).accepted());
    rights.open();

    assert_eq!(stage.verdict(&pull).conclusion, "failure");
    assert_mentions(&pull.words_of_the_app(), &["does not have it", "Who may"]);
}

#[test]
fn a_reason_that_is_repeated_stays_text() {
    let stage = Stage::start();
    let (pull, thread) = stage.blocked_pull();
    stage.say_in(
        &pull,
        &thread,
        LEAD,
        "/firstapply ignore ask @acme/everyone \\<img src=x\\> ![x](y)",
    );

    let check = stage.verdict(&pull);
    assert_mentions(&only(pull.threads()).body, &["everyone"]);
    [pull.words_of_the_app(), check.summary, check.text]
        .iter()
        .for_each(|markdown| assert_inert(markdown));
}
