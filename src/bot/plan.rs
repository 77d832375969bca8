//! What to post, keep and resolve: the gap between the stored findings and the threads on GitHub.
//! It does no I/O.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::anchor::{Anchor, anchor};
use super::text::{comment, marker};
use crate::finding::{Finding, Severity};
use crate::git::Diff;
use crate::github::Comment;
use crate::store::{Status, StoredFinding};

/// More in one review would meet GitHub's secondary rate limit, and would not be read.
pub const MAX_COMMENTS: usize = 30;

/// A review thread that the App began.
pub struct Thread<'a> {
    pub comment: i64,
    /// What its first comment says.
    pub status: Status,
    pub fingerprint: &'a str,
    pub body: &'a str,
    /// Its file and lines in the head, where they are known.
    pub place: Option<(&'a str, (u32, u32))>,
}

impl Thread<'_> {
    /// The finding that it was begun for. An earlier release may have marked it with a former
    /// fingerprint.
    pub fn finding<'f>(&self, findings: &'f [StoredFinding]) -> Option<&'f StoredFinding> {
        let find =
            |is_it: &dyn Fn(&StoredFinding) -> bool| findings.iter().find(|each| is_it(each));
        find(&|stored| stored.comment_id == Some(self.comment))
            .or_else(|| find(&|stored| stored.finding.fingerprint == self.fingerprint))
            .or_else(|| find(&|stored| self.is_marked_for(&stored.finding)))
    }

    fn is_marked_for(&self, finding: &Finding) -> bool {
        let mut former = finding.former_fingerprints.iter();
        finding.fingerprint == self.fingerprint || former.any(|each| each == self.fingerprint)
    }
}

/// Anyone can copy a marker, so only the App's own comments count. The oldest is first.
pub fn threads<'a>(comments: &'a [Comment], login: &str, head: &str) -> Vec<Thread<'a>> {
    let own = comments
        .iter()
        .filter(|comment| comment.author() == login && comment.in_reply_to_id.is_none());
    let thread = |comment: &'a Comment| {
        let (status, fingerprint) = marker::read_thread(comment.body())?;
        Some(Thread {
            comment: comment.id,
            status,
            fingerprint,
            body: comment.body(),
            place: comment.place_at(head),
        })
    };
    own.filter_map(thread).collect()
}

#[derive(Default)]
pub struct Plan<'a> {
    /// Pairs of a finding and its thread's first comment that are not stored yet.
    pub links: Vec<(i64, i64)>,
    pub rewrites: Vec<Rewrite>,
    /// What the review tells of, the gravest first. Those with no anchor go in its body.
    pub news: Vec<(&'a StoredFinding, Option<Anchor<'a>>)>,
}

pub struct Rewrite {
    pub comment: i64,
    pub body: String,
    /// None leaves the thread as people have left it.
    pub resolved: Option<bool>,
}

/// `may_tell` says whether a finding that has not been told yet may be told now.
pub fn plan<'a>(
    findings: &'a [StoredFinding],
    threads: &[Thread],
    diff: &Diff,
    may_tell: impl Fn(&Finding) -> bool,
) -> Plan<'a> {
    let mut plan = Plan::default();
    let mut untold = Vec::new();
    // A thread that is marked fixed stays so: a finding that comes back gets a new one.
    let mut live_threads: HashMap<i64, Vec<&Thread>> = HashMap::new();
    for thread in threads.iter().filter(|each| each.status != Status::Fixed) {
        if let Some(stored) = thread.finding(findings) {
            live_threads.entry(stored.id).or_default().push(thread);
        }
    }
    for stored in findings {
        let live = live_threads.remove(&stored.id).unwrap_or_default();
        plan.rewrites.extend(
            live.iter()
                .filter_map(|thread| rewrite(stored, thread, diff)),
        );
        match live.last() {
            Some(thread) if stored.comment_id != Some(thread.comment) => {
                plan.links.push((stored.id, thread.comment))
            }
            None if stored.status == Status::Open && stored.announcement.is_none() => {
                untold.push(stored)
            }
            _ => {}
        }
    }
    untold.retain(|stored| stored.finding.severity > Severity::Note && may_tell(&stored.finding));
    untold.sort_by_key(|stored| (stored.older, Reverse(stored.finding.severity)));
    let mut room = MAX_COMMENTS;
    for stored in untold {
        let anchor = match room {
            0 => None,
            _ => anchor(&stored.finding, stored.older, diff),
        };
        room -= usize::from(anchor.is_some());
        plan.news.push((stored, anchor));
    }
    plan
}

fn rewrite(stored: &StoredFinding, thread: &Thread, diff: &Diff) -> Option<Rewrite> {
    let turned = thread.status != stored.status;
    // A finding that has followed a renamed block or a moved module has another fingerprint, and
    // other words.
    let is_stale = !thread.is_marked_for(&stored.finding)
        || comment::has_stale_suggestion(thread.body, &stored.finding);
    let body = match stored.status {
        Status::Open if turned || is_stale => {
            // A thread cannot move, so it gets a suggestion only if it stands where a new comment
            // would.
            let anchor = anchor(&stored.finding, stored.older, diff)
                .filter(|at| thread.place == Some((at.path, at.lines)));
            comment::open(stored, anchor.as_ref())
        }
        Status::Fixed | Status::Ignored if turned => comment::closed(stored),
        Status::Ignored if comment::has_stale_reason(thread.body, stored) => {
            comment::closed(stored)
        }
        _ => return None,
    };
    let resolved = turned.then_some(stored.status != Status::Open);
    (body != thread.body).then_some(Rewrite {
        comment: thread.comment,
        body,
        resolved,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::samples::{diff, finding, stored, with_fix};

    fn thread(comment: i64, status: Status, finding: &Finding) -> Thread<'_> {
        Thread {
            comment,
            status,
            fingerprint: &finding.fingerprint,
            body: "",
            place: None,
        }
    }

    fn planned<'a>(findings: &'a [StoredFinding], threads: &[Thread]) -> Plan<'a> {
        plan(findings, threads, &diff(1, &"+".repeat(100)), |_| true)
    }

    fn resolutions(plan: &Plan) -> Vec<(i64, Option<bool>)> {
        plan.rewrites
            .iter()
            .map(|rewrite| (rewrite.comment, rewrite.resolved))
            .collect()
    }

    #[test]
    fn tells_each_finding_once() {
        let a = finding("m", "a", 5);
        let new = [stored(1, a.clone(), Status::Open)];
        assert_eq!(planned(&new, &[]).news.len(), 1);

        let posted = planned(&new, &[thread(7, Status::Open, &a)]);
        assert!(posted.news.is_empty() && posted.rewrites.is_empty());
        assert_eq!(posted.links, [(1, 7)]);

        let told = [StoredFinding {
            announcement: Some("key".into()),
            ..new[0].clone()
        }];
        assert!(
            planned(&told, &[]).news.is_empty(),
            "a deleted comment is not posted again"
        );
    }

    #[test]
    fn a_thread_under_a_former_fingerprint_is_the_findings_own() {
        let released = finding("m", "released", 5);
        let today = Finding {
            former_fingerprints: vec![released.fingerprint.clone()],
            ..finding("m", "a", 5)
        };
        let threads = [thread(7, Status::Open, &released)];
        let open = [stored(1, today.clone(), Status::Open)];
        let plan = planned(&open, &threads);
        assert!(plan.news.is_empty() && plan.rewrites.is_empty());
        assert_eq!(plan.links, [(1, 7)]);

        let fixed = [stored(1, today, Status::Fixed)];
        assert_eq!(resolutions(&planned(&fixed, &threads)), [(7, Some(true))]);
    }

    #[test]
    fn a_thread_follows_its_finding_to_another_name() {
        let renamed = [StoredFinding {
            comment_id: Some(7),
            ..stored(1, finding("m", "b", 5), Status::Open)
        }];
        let before = finding("m", "a", 5);
        let plan = planned(&renamed, &[thread(7, Status::Open, &before)]);
        assert_eq!(resolutions(&plan), [(7, None)]);
        assert!(plan.news.is_empty() && plan.rewrites[0].body.contains("terraform_data.b"));
    }

    #[test]
    fn says_nothing_of_notes_or_when_it_may_not() {
        let note = Finding {
            severity: Severity::Note,
            ..finding("m", "a", 5)
        };
        let findings = [
            stored(1, note, Status::Open),
            stored(2, finding("m", "b", 6), Status::Ignored),
        ];
        assert!(planned(&findings, &[]).news.is_empty());
        let open = [stored(1, finding("m", "a", 5), Status::Open)];
        assert!(
            plan(&open, &[], &Diff::default(), |_| false)
                .news
                .is_empty()
        );
    }

    #[test]
    fn threads_follow_their_findings() {
        let a = finding("m", "a", 5);
        let turn = |status, said| {
            resolutions(&planned(
                &[stored(1, a.clone(), status)],
                &[thread(7, said, &a)],
            ))
        };
        assert_eq!(turn(Status::Fixed, Status::Open), [(7, Some(true))]);
        assert_eq!(turn(Status::Ignored, Status::Open), [(7, Some(true))]);
        assert_eq!(turn(Status::Open, Status::Ignored), [(7, Some(false))]);
        assert_eq!(turn(Status::Fixed, Status::Fixed), []);
        assert_eq!(turn(Status::Ignored, Status::Ignored), []);
    }

    #[test]
    fn a_finding_that_comes_back_gets_a_new_thread() {
        let a = finding("m", "a", 5);
        let back = [StoredFinding {
            comment_id: Some(7),
            ..stored(1, a.clone(), Status::Open)
        }];
        let plan = planned(&back, &[thread(7, Status::Fixed, &a)]);
        assert_eq!((plan.news.len(), plan.rewrites.len()), (1, 0));
    }

    #[test]
    fn past_thirty_the_gravest_get_the_comments_and_none_is_dropped() {
        let mut findings: Vec<_> = (1..=40)
            .map(|n| stored(n.into(), finding("m", &format!("r{n}"), n), Status::Open))
            .collect();
        findings[39].finding.severity = Severity::Error;
        let plan = planned(&findings, &[]);
        assert_eq!(plan.news.len(), 40);
        assert_eq!(
            plan.news
                .iter()
                .filter(|(_, anchor)| anchor.is_some())
                .count(),
            MAX_COMMENTS
        );
        assert!(plan.news[0].0.id == 40 && plan.news[0].1.is_some());
    }

    #[test]
    fn a_restored_thread_suggests_only_on_the_lines_of_the_fix() {
        let open = [stored(
            1,
            with_fix(finding("m", "a", 5), &[5], "new"),
            Status::Open,
        )];
        let suggests = |place| {
            let threads = [Thread {
                place,
                ..thread(7, Status::Ignored, &open[0].finding)
            }];
            planned(&open, &threads).rewrites[0]
                .body
                .contains("```suggestion")
        };
        assert!(suggests(Some(("m/main.tf", (5, 5)))));
        assert!(!suggests(Some(("m/main.tf", (6, 6)))) && !suggests(None));
    }

    #[test]
    fn a_suggestion_that_is_no_longer_proved_is_taken_back() {
        let first = [stored(
            1,
            with_fix(finding("m", "a", 5), &[5], "new"),
            Status::Open,
        )];
        let body = comment::open(&first[0], planned(&first, &[]).news[0].1.as_ref());
        let threads = [Thread {
            body: &body,
            ..thread(7, Status::Open, &first[0].finding)
        }];
        assert!(planned(&first, &threads).rewrites.is_empty());

        let unproved = [stored(1, finding("m", "a", 5), Status::Open)];
        let plan = planned(&unproved, &threads);
        assert_eq!(resolutions(&plan), [(7, None)]);
        assert!(body.contains("```suggestion") && !plan.rewrites[0].body.contains("```suggestion"));
    }
}
