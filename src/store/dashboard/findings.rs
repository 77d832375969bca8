//! Lists of findings.

use chrono::{DateTime, Utc};
use sqlx::postgres::PgArguments;
use sqlx::query::QueryScalar;
use sqlx::{PgConnection, Postgres};

use super::{Filter, Paged, Standing, Store, Window};
use crate::finding::Finding;
use crate::store::storable;

/// No total is kept for a search or a pull request, so their findings are counted one by one, up to
/// this many.
const MOST_COUNTED: i64 = 1000;

pub enum Count {
    Exactly(i64),
    MoreThan(i64),
}

#[derive(sqlx::FromRow)]
pub struct Entry {
    pub id: i64,
    pub repository_id: i64,
    pub repository: String,
    pub pull_number: Option<i32>,
    pub source: String,
    pub status: String,
    pub withdrawn: bool,
    pub standing: Standing,
    /// It was neither mended nor ignored when the pull request that brought it was merged.
    pub merged_open: bool,
    /// For a merged pull request's copy: the default branch's row, which stands for the fault.
    pub fault_id: Option<i64>,
    /// The pull request that brought the fault, also once it is on the default branch.
    pub raised_in: Option<i32>,
    #[sqlx(rename = "detail", json)]
    pub finding: Finding,
    pub commit_sha: String,
    /// The first comment of its thread, which is in `pull_number` or else in `raised_in`.
    pub comment_id: Option<i64>,
    pub opened_at: DateTime<Utc>,
    pub closed_at: Option<DateTime<Utc>>,
}

impl Entry {
    /// The stored status is `fixed` also where nobody mended anything.
    pub fn status_in_words(&self) -> &str {
        if self.withdrawn {
            "withdrawn"
        } else {
            &self.status
        }
    }
}

/// The condition of [`Filter::query`], which suits both `findings` and `finding_counts`.
macro_rules! matching {
    () => {
        " repository_id = any($1) and ($2::text is null or rule = $2) and severity = any($3)
          and status = any($4) and standing = any($5) and ($6::boolean is null or withdrawn = $6) "
    };
}

const COUNT: &str = concat!(
    "select coalesce(sum(findings), 0) from finding_counts where",
    matching!()
);

const OF_A_PULL: &str = concat!(
    "select id from (select id from findings where",
    matching!(),
    "and id < $7 and pull_number = $9 offset 0) own order by id desc limit $8"
);

const AMONG_THE_NEXT: &str = concat!(
    "select id from (select id, repository_id, rule, severity, status, withdrawn, standing from findings
                     where id < $7 order by id desc limit $8 * 50) nearest
     where",
    matching!(),
    "order by id desc limit $8"
);

/// A page of n findings can only come from the n kinds whose newest findings are newest.
macro_rules! by_kind {
    ($columns:literal, $same_kind:literal) => {
        concat!(
            concat!("with kinds as (select distinct ", $columns, " from finding_counts where", matching!(), "),"),
            "newest as (select k.* from kinds k, lateral (select id from findings where ",
            concat!("(", $columns, ") = (", $same_kind, ") and id < $7 order by id desc limit 1) head"),
            " order by id desc limit $8) select id from newest k, lateral (select id from findings where ",
            concat!("(", $columns, ") = (", $same_kind, ") and id < $7 order by id desc limit $8) own"),
            " order by id desc limit $8"
        )
    };
}

const BY_KIND: &str = by_kind!(
    "repository_id, severity, status, withdrawn, standing",
    "k.repository_id, k.severity, k.status, k.withdrawn, k.standing"
);
const BY_KIND_OF_A_RULE: &str = by_kind!(
    "repository_id, rule, severity, status, withdrawn, standing",
    "k.repository_id, k.rule, k.severity, k.status, k.withdrawn, k.standing"
);

/// The call of `search_terms` must be that of the index `findings_search`.
const BY_WORDS: &str = concat!(
    "with recursive blocks (block) as (
         select max(id) / 8192 from findings where id < $7
         union all
         select (select max(id) / 8192 from findings where id < block * 8192) from blocks where block is not null)
     select id from blocks, lateral (
         select id from (
             select id, repository_id, rule, severity, status, withdrawn, standing from findings
             where search_terms(
                       id, rule || ' ' || file || ' ' || message || ' ' || (detail ->> 'addresses'),
                       array[rule, severity, status, standing, case when withdrawn then 'withdrawn' end,
                             'r' || repository_id::text, 'p' || pull_number::text, 'l' || line::text])
                   @@ replace($9, '#', block::text)::tsquery
               and lower(right(file, length($10))) = lower($10)
             offset 0) hits
         where",
    matching!(),
    "and id < $7 order by id desc limit $8) newest
     limit $8"
);

impl Filter {
    fn query(&self, sql: &'static str) -> QueryScalar<'_, Postgres, i64, PgArguments> {
        let standings: Vec<&str> = self.standings.iter().map(|each| each.as_str()).collect();
        sqlx::query_scalar(sql)
            .bind(&self.repositories)
            .bind(self.rule)
            .bind(&self.severities)
            .bind(&self.statuses)
            .bind(standings)
            .bind(self.withdrawn)
    }

    async fn ids(&self, db: &mut PgConnection, window: Window) -> sqlx::Result<Vec<i64>> {
        let page = |sql| self.query(sql).bind(window.below()).bind(window.limit());
        if self.matches_nothing() {
            return Ok(Vec::new());
        }
        if let Some(search) = &self.search {
            let Some(terms) = self.terms(search) else {
                return Ok(Vec::new());
            };
            let file = search.place.as_ref().map_or("", |(file, _)| file);
            return page(BY_WORDS)
                .bind(terms)
                .bind(storable(file))
                .fetch_all(db)
                .await;
        }
        if let Some(number) = self.pull {
            return page(OF_A_PULL).bind(number).fetch_all(db).await;
        }
        // Where matches are common, the next few rows fill the page.
        let near = page(AMONG_THE_NEXT).fetch_all(&mut *db).await?;
        if near.len() as i64 == window.limit() {
            return Ok(near);
        }
        page(if self.rule.is_some() {
            BY_KIND_OF_A_RULE
        } else {
            BY_KIND
        })
        .fetch_all(db)
        .await
    }
}

async fn entries(db: &mut PgConnection, ids: &[i64]) -> sqlx::Result<Vec<Entry>> {
    let query = sqlx::query_as(
        "select f.id, f.repository_id, full_name as repository, f.pull_number, source, status, withdrawn, standing,
                merged_as is not distinct from 'open' and not older as merged_open,
                fault_id, coalesce(raised.pull_number, case when not older then f.pull_number end) as raised_in,
                coalesce(f.comment_id, raised.comment_id) as comment_id, detail, commit_sha, opened_at, closed_at
         from findings f join repositories r on r.id = repository_id
         left join lateral (
             select pull_number, comment_id from findings where fault_id = f.id and not older order by id desc limit 1
         ) raised on true
         where f.id = any($1) order by f.id desc",
    );
    query.bind(ids).fetch_all(db).await
}

impl Store {
    pub async fn list_findings(
        &self,
        filter: &Filter,
        window: Window,
    ) -> sqlx::Result<Paged<Entry>> {
        let mut db = self.reading().await?;
        let ids = filter.ids(&mut db, window).await?;
        let Paged { items, next } = window.cut(ids, |id| *id);
        Ok(Paged {
            items: entries(&mut db, &items).await?,
            next,
        })
    }

    pub async fn count_findings(&self, filter: &Filter) -> sqlx::Result<Count> {
        let mut db = self.reading().await?;
        if filter.search.is_none() && filter.pull.is_none() {
            return Ok(Count::Exactly(
                filter.query(COUNT).fetch_one(&mut *db).await?,
            ));
        }
        let found = filter
            .ids(&mut db, Window::first(MOST_COUNTED))
            .await?
            .len() as i64;
        if found > MOST_COUNTED {
            return Ok(Count::MoreThan(MOST_COUNTED));
        }
        Ok(Count::Exactly(found))
    }

    pub async fn finding_among(
        &self,
        repositories: &[i64],
        id: i64,
    ) -> sqlx::Result<Option<Entry>> {
        let found = entries(&mut *self.pool.acquire().await?, &[id])
            .await?
            .pop();
        Ok(found.filter(|entry| repositories.contains(&entry.repository_id)))
    }
}
