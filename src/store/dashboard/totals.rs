//! Sums over the tables that triggers keep.

use std::collections::HashMap;

use chrono::NaiveDate;
use serde::Serialize;

use super::Store;

const CHARTED_DAYS: i32 = 30;

#[derive(Clone, Copy, Default, sqlx::FromRow, Serialize)]
pub struct Counts {
    /// These three are open, on a default branch or in an open pull request.
    pub errors: i64,
    pub warnings: i64,
    pub notes: i64,
    /// Errors and warnings that were mended in their pull request.
    pub caught_before_merge: i64,
    /// Errors and warnings that were not.
    pub merged_while_open: i64,
    pub fixed: i64,
    pub ignored: i64,
    pub total: i64,
}

impl Counts {
    pub fn open(&self) -> i64 {
        self.errors + self.warnings + self.notes
    }
}

#[derive(Default)]
pub struct Totals {
    pub all: Counts,
    pub by_repository: HashMap<i64, Counts>,
    pub by_rule: HashMap<String, Counts>,
}

impl Totals {
    pub fn of_repository(&self, id: i64) -> Counts {
        self.by_repository.get(&id).copied().unwrap_or_default()
    }

    pub fn of_rule(&self, id: &str) -> Counts {
        self.by_rule.get(id).copied().unwrap_or_default()
    }
}

#[derive(sqlx::FromRow, Serialize)]
pub struct Day {
    pub day: NaiveDate,
    pub opened: i64,
    pub fixed: i64,
}

#[derive(sqlx::FromRow)]
struct Group {
    repository_id: Option<i64>,
    rule: Option<String>,
    #[sqlx(flatten)]
    counts: Counts,
}

impl Store {
    pub async fn totals(&self, repositories: &[i64], rule: Option<&str>) -> sqlx::Result<Totals> {
        let query = sqlx::query_as(
            "select repository_id, rule, sum(errors) as errors, sum(warnings) as warnings, sum(notes) as notes,
                    sum(caught_before_merge) as caught_before_merge, sum(merged_while_open) as merged_while_open,
                    sum(fixed) as fixed, sum(ignored) as ignored, sum(total) as total
             from finding_totals where repository_id = any($1) and ($2::text is null or rule = $2)
             group by grouping sets (repository_id, rule, ()) having count(*) > 0",
        );
        let groups: Vec<Group> = query
            .bind(repositories)
            .bind(rule)
            .fetch_all(&mut *self.reading().await?)
            .await?;
        let mut totals = Totals::default();
        for Group {
            repository_id,
            rule,
            counts,
        } in groups
        {
            *match (repository_id, rule) {
                (Some(id), _) => totals.by_repository.entry(id).or_default(),
                (_, Some(rule)) => totals.by_rule.entry(rule).or_default(),
                (None, None) => &mut totals.all,
            } = counts;
        }
        Ok(totals)
    }

    /// Each of the last days, oldest first.
    pub async fn days(&self, repositories: &[i64]) -> sqlx::Result<Vec<Day>> {
        let query = sqlx::query_as(
            "select day, coalesce(opened, 0) as opened, coalesce(fixed, 0) as fixed
             from (select (now() at time zone 'UTC')::date - ago as day from generate_series(0, $2 - 1) ago) days
             left join (select day, sum(opened) as opened, sum(fixed) as fixed from finding_days
                        where day > (now() at time zone 'UTC')::date - $2 and repository_id = any($1)
                        group by day) sums using (day)
             order by day",
        );
        query
            .bind(repositories)
            .bind(CHARTED_DAYS)
            .fetch_all(&mut *self.reading().await?)
            .await
    }
}
