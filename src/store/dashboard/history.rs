//! One fault's history, from the pull request that raised it to the default branch.

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{Entry, Store};

#[derive(sqlx::FromRow, Serialize)]
pub struct Event {
    pub kind: String,
    pub actor: Option<String>,
    pub reason: Option<String>,
    pub commit: Option<String>,
    /// None on the default branch.
    pub pull_request: Option<i32>,
    pub at: DateTime<Utc>,
}

impl Store {
    /// Oldest first.
    pub async fn history(&self, finding: &Entry) -> sqlx::Result<Vec<Event>> {
        let query = sqlx::query_as(
            "select kind, actor, reason, e.commit_sha as commit, pull_number as pull_request, at
             from findings f join finding_events e on finding_id = f.id
             where f.id in ($1, $2) or f.fault_id = $2 and not f.older order by e.id",
        );
        let fault = finding.fault_id.unwrap_or(finding.id);
        let events = query.bind(finding.id).bind(fault).fetch_all(&self.pool);
        Ok(without_repeats(events.await?))
    }
}

/// The default branch's row finds again what the pull request found, and takes over its ignore.
/// Neither is news.
fn without_repeats(mut events: Vec<Event>) -> Vec<Event> {
    let (mut is_there, mut ignore) = (false, None);
    events.retain(|event| match event.kind.as_str() {
        "opened" | "returned" => !std::mem::replace(&mut is_there, true),
        "ignored" => {
            let this = (event.actor.clone(), event.reason.clone());
            ignore.replace(this.clone()) != Some(this)
        }
        "unignored" => ignore.take().is_some(),
        "fixed" | "withdrawn" => {
            (is_there, ignore) = (false, None);
            true
        }
        _ => true,
    });
    events
}
