//! Lists of findings, and one finding's history.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::postgres::PgArguments;
use sqlx::query::QueryScalar;
use sqlx::{PgConnection, Postgres};

use super::{Paged, Store, Window};
use crate::finding::Finding;

/// A search names up to this many repositories to the index. More are checked row by row.
const MOST_NAMED_REPOSITORIES: usize = 32;
const MOST_WORDS: usize = 12;
/// As in `search_terms`.
const LONGEST_WORD: usize = 40;

#[derive(Clone, Default)]
pub struct Filter {
    pub repositories: Vec<i64>,
    pub rule: Option<&'static str>,
    pub severity: Option<&'static str>,
    pub status: Option<&'static str>,
    pub sources: Option<&'static [&'static str]>,
    pub pull: Option<i32>,
    pub search: Option<String>,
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
    #[sqlx(rename = "detail", json)]
    pub finding: Finding,
    pub commit_sha: String,
    pub comment_id: Option<i64>,
    pub opened_at: DateTime<Utc>,
    pub closed_at: Option<DateTime<Utc>>,
}

#[derive(sqlx::FromRow, Serialize)]
pub struct Event {
    pub kind: String,
    pub actor: Option<String>,
    pub reason: Option<String>,
    pub commit: Option<String>,
    pub at: DateTime<Utc>,
}

/// The condition of [`Filter::query`], which suits both `findings` and `finding_counts`.
macro_rules! matching {
    () => {
        " repository_id = any($1) and ($2::text is null or rule = $2) and ($3::text is null or severity = $3)
          and ($4::text is null or status = $4) and ($5::text[] is null or source = any($5)) "
    };
}

const COUNT: &str = concat!(
    "select coalesce(sum(findings), 0) from finding_counts where",
    matching!()
);

const OF_A_PULL: &str = concat!(
    "select id from (select id from findings where",
    matching!(),
    "and id < $6 and pull_number = $8 offset 0) own order by id desc limit $7"
);

const AMONG_THE_NEXT: &str = concat!(
    "select id from (select id, repository_id, rule, severity, status, source from findings
                     where id < $6 order by id desc limit $7 * 50) nearest
     where",
    matching!(),
    "order by id desc limit $7"
);

/// A page of n findings can only come from the n kinds whose newest findings are newest.
macro_rules! by_kind {
    ($columns:literal, $same_kind:literal) => {
        concat!(
            concat!("with kinds as (select distinct ", $columns, " from finding_counts where", matching!(), "),"),
            "newest as (select k.* from kinds k, lateral (select id from findings where ",
            concat!("(", $columns, ") = (", $same_kind, ") and id < $6 order by id desc limit 1) head"),
            " order by id desc limit $7) select id from newest k, lateral (select id from findings where ",
            concat!("(", $columns, ") = (", $same_kind, ") and id < $6 order by id desc limit $7) own"),
            " order by id desc limit $7"
        )
    };
}

const BY_KIND: &str = by_kind!(
    "repository_id, severity, status, source",
    "k.repository_id, k.severity, k.status, k.source"
);
const BY_KIND_OF_A_RULE: &str = by_kind!(
    "repository_id, rule, severity, status, source",
    "k.repository_id, k.rule, k.severity, k.status, k.source"
);

/// The call of `search_terms` must be that of the index `findings_search`.
const BY_WORDS: &str = concat!(
    "with recursive blocks (block) as (
         select max(id) / 8192 from findings where id < $6
         union all
         select (select max(id) / 8192 from findings where id < block * 8192) from blocks where block is not null)
     select id from blocks, lateral (
         select id from (
             select id, repository_id, rule, severity, status, source from findings
             where search_terms(
                       id, rule || ' ' || file || ' ' || message || ' ' || (detail ->> 'addresses'),
                       array[rule, severity, status, source, 'r' || repository_id::text, 'p' || pull_number::text])
                   @@ replace($8, '#', block::text)::tsquery
             offset 0) hits
         where",
    matching!(),
    "and id < $6 order by id desc limit $7) newest
     limit $7"
);

impl Filter {
    fn query(&self, sql: &'static str) -> QueryScalar<'_, Postgres, i64, PgArguments> {
        let query = sqlx::query_scalar(sql)
            .bind(&self.repositories)
            .bind(self.rule);
        query
            .bind(self.severity)
            .bind(self.status)
            .bind(self.sources)
    }

    /// A `tsquery` with `#` for the number of the block. Words hold no punctuation, so quoting them is safe.
    fn terms(&self, search: &str) -> Option<String> {
        let pieces = search.split_inclusive(is_separator);
        let mut terms: Vec<String> = pieces.filter_map(word_term).take(MOST_WORDS).collect();
        if terms.is_empty() {
            return None;
        }
        let few = (1..=MOST_NAMED_REPOSITORIES).contains(&self.repositories.len());
        let facets =
            [self.rule, self.severity, self.status].map(|facet| facet.map(|only| any_of([only])));
        terms.extend(facets.into_iter().flatten());
        terms.extend(self.sources.map(any_of));
        terms.extend(self.pull.map(|number| any_of([format!("p{number}")])));
        terms.extend(few.then(|| any_of(self.repositories.iter().map(|id| format!("r{id}")))));
        Some(terms.join(" & "))
    }

    async fn ids(&self, db: &mut PgConnection, window: Window) -> sqlx::Result<Vec<i64>> {
        let page = |sql| self.query(sql).bind(window.below()).bind(window.limit());
        if self.repositories.is_empty() {
            return Ok(Vec::new());
        }
        if let Some(search) = &self.search {
            let Some(terms) = self.terms(search) else {
                return Ok(Vec::new());
            };
            return page(BY_WORDS).bind(terms).fetch_all(db).await;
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

fn is_separator(c: char) -> bool {
    c.is_ascii() && !c.is_ascii_alphanumeric()
}

/// Only a `*` asks for every word that starts so: the index can skip through a whole word's findings, but must read
/// all of a prefix's.
fn word_term(piece: &str) -> Option<String> {
    let word: String = piece
        .trim_end_matches(is_separator)
        .chars()
        .take(LONGEST_WORD)
        .collect();
    let prefix = if piece.ends_with('*') { ":*" } else { "" };
    (!word.is_empty()).then(|| format!("'#:{}'{prefix}", word.to_ascii_lowercase()))
}

fn any_of(facets: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    format!(
        "({})",
        facets
            .into_iter()
            .map(|facet| format!("'#={facet}'"))
            .collect::<Vec<_>>()
            .join(" | ")
    )
}

async fn entries(db: &mut PgConnection, ids: &[i64]) -> sqlx::Result<Vec<Entry>> {
    let query = sqlx::query_as(
        "select f.id, repository_id, full_name as repository, pull_number, source, status, withdrawn, detail,
                commit_sha, comment_id, opened_at, closed_at
         from findings f join repositories r on r.id = repository_id where f.id = any($1) order by f.id desc",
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

    /// None for a search or a pull request, of which no count is kept.
    pub async fn count_findings(&self, filter: &Filter) -> sqlx::Result<Option<i64>> {
        if filter.search.is_some() || filter.pull.is_some() {
            return Ok(None);
        }
        filter
            .query(COUNT)
            .fetch_optional(&mut *self.reading().await?)
            .await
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

    /// Oldest first.
    pub async fn history(&self, finding: &Entry) -> sqlx::Result<Vec<Event>> {
        let query = sqlx::query_as(
            "select kind, actor, reason, commit_sha as commit, at from finding_events
             where finding_id = $1 order by id",
        );
        query.bind(finding.id).fetch_all(&self.pool).await
    }
}
