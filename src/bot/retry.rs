//! When a job that did not finish runs again, and when that ends. It does no I/O.

use std::time::Duration;

use chrono::{DateTime, Utc};

use super::Failure;
use crate::store::{Job, Task};

const LONGEST_RETRY: Duration = Duration::from_secs(300);
/// While GitHub takes not even the news of a failure, a job is tried this often: for three days.
const MAX_FAILURES: u32 = 860;

/// A secondary rate limit is waited out so often. With the usual first delay that spans the hour
/// that it can last.
const PATIENT_THROTTLES: u32 = 6;
/// The waits after those are hourly, so the news of the failure is tried for three days too.
const MAX_THROTTLES: u32 = PATIENT_THROTTLES + 72;
/// Makes the usual first delay into the minute that GitHub asks for.
const THROTTLE_FACTOR: u32 = 30;
const LONGEST_THROTTLE: Duration = Duration::from_secs(3600);

/// Comments are what a secondary limit mostly counts, so the last attempt does without them.
pub fn spares_comments(task: &Task) -> bool {
    task.throttles >= PATIENT_THROTTLES
}

/// Even that attempt was turned away. All that is left is to say so.
pub fn is_throttled_out(task: &Task) -> bool {
    task.throttles > PATIENT_THROTTLES
}

pub fn gives_up(task: &Task, failure: &Failure) -> bool {
    // Nobody would be told of a sync that is given up, and it takes hours until the next one.
    let persists = matches!(task.job, Job::Sync { .. }) && !is_throttled_out(task);
    failure.is_final(task.failures) && (!persists || is_spent(task))
}

/// Whether even the attempts to tell of the failure are over.
pub fn is_spent(task: &Task) -> bool {
    task.failures >= MAX_FAILURES || task.throttles >= MAX_THROTTLES
}

/// The task as it is queued again, and its time.
pub fn next(
    mut task: Task,
    failure: &Failure,
    first_delay: Duration,
    now: DateTime<Utc>,
) -> (Task, DateTime<Utc>) {
    let doubled = |times: u32| first_delay * 2u32.pow(times.min(16));
    let Some(mut until) = failure.resume_at() else {
        let delay = doubled(task.failures).min(LONGEST_RETRY);
        task.failures += 1;
        return (task, now + delay);
    };
    if failure.is_throttle() {
        // The first time, GitHub's own word is enough.
        if task.throttles > 0 {
            let delay = doubled(task.throttles) * THROTTLE_FACTOR;
            until = until.max(now + delay.min(LONGEST_THROTTLE));
        }
        task.throttles += 1;
    }
    (task, until)
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;
    use crate::github::Error;

    /// The minutes that a job waits, each time that it meets the error, until it does without
    /// comments.
    fn waits(error: fn(DateTime<Utc>) -> Error) -> Vec<i64> {
        let (mut task, mut waits, now) = (Task::from(Job::CatchUp), Vec::new(), Utc::now());
        while !spares_comments(&task) && waits.len() < 10 {
            let failure = error(now + TimeDelta::minutes(1)).into();
            let until;
            (task, until) = next(task, &failure, Duration::from_secs(2), now);
            waits.push((until - now).num_minutes());
        }
        waits
    }

    #[test]
    fn a_secondary_limit_backs_off_and_ends_and_the_primary_one_is_only_waited_for() {
        let secondary = waits(|until| Error::Throttled { until });
        assert_eq!(secondary, [1, 2, 4, 8, 16, 32]);
        assert_eq!(waits(|until| Error::RateLimited { until }), [1; 10]);
    }
}
