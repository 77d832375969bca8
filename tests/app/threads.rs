//! A thread stays its finding's own through an upgrade, and after its pull request has ended.

use crate::scene::*;
use crate::support::*;

const ACL: &str = r#"resource "aws_s3_bucket" "logs" {
  bucket = "acme-logs"
}

resource "aws_s3_bucket_ownership_controls" "logs" {
  bucket = aws_s3_bucket.logs.id

  rule {
    object_ownership = "BucketOwnerPreferred"
  }
}

resource "aws_s3_bucket_acl" "logs" {
  bucket = aws_s3_bucket.logs.id
  acl    = "log-delivery-write"
}
"#;
/// What the first release gave the `hidden-dependency` of [`ACL`] in the folder `logs`.
const RELEASED_FINGERPRINT: &str = "4d9d29e8513409f5dbcf";

/// A pull request as the first release left it, killed before it stored which thread is the finding's.
fn pull_of_the_first_release(stage: &Stage) -> (Pull, Comment) {
    let pull = stage.sound_repo("infra").open_pull([("logs/main.tf", ACL)]);
    stage.settle();
    let thread = only(pull.threads());
    let body = thread
        .body
        .replace(&thread.marker().1, RELEASED_FINGERPRINT);
    stage.github.world().comment_mut(thread.id).body = body;
    stage.execute(&format!(
        "update findings set comment_id = null, announcement = null, fingerprint = '{RELEASED_FINGERPRINT}',
             detail = detail - 'former_fingerprints' || '{{\"fingerprint\": \"{RELEASED_FINGERPRINT}\"}}'"
    ));
    (pull, thread)
}

#[test]
fn a_thread_of_the_first_release_is_not_posted_again_and_takes_commands() {
    let stage = Stage::start();
    let (pull, thread) = pull_of_the_first_release(&stage);
    pull.touch();
    stage.assert_reviewed_once(&pull);
    assert_eq!(only(pull.threads()).marker().1, RELEASED_FINGERPRINT);

    stage.execute("update findings set comment_id = null");
    stage.say_in(&pull, &thread, LEAD, "/firstapply ignore it exists");
    assert_eq!(stage.verdict(&pull).conclusion, "success");
    assert_eq!(pull.thread_states(), ["ignored"]);
}

#[test]
fn a_thread_follows_its_finding_after_the_pull_request_has_ended() {
    let ends: [fn(&Pull); 2] = [Pull::close, |pull| drop(pull.merge())];
    for end in ends {
        let stage = with_write_access();
        let (pull, thread) = stage.blocked_pull();
        end(&pull);
        stage.settle();

        for reason in ["made by hand", "imported"] {
            stage.say_in(
                &pull,
                &thread,
                LEAD,
                &format!("/firstapply ignore {reason}"),
            );
            assert_mentions(&only(pull.threads()).body, &["**Ignored**", reason]);
            assert!(only(pull.threads()).resolved);
        }
        stage.say_in(&pull, &thread, LEAD, "/firstapply unignore");
        assert_eq!(pull.thread_states(), ["open"]);
        assert!(!only(pull.threads()).resolved);
        assert_eq!(pull.check_runs().len(), 1);
    }
}
