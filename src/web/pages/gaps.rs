//! Why a page of many findings may lack some: the scans and reviews that are not done, failed, or
//! read only a part.

use maud::{Markup, html};

use crate::store::Store;
use crate::store::dashboard::{Filter, Repository, Standing, Unreviewed};
use crate::web::links;
use crate::web::problem::Result;
use crate::web::view::text::{counted, number};
use crate::web::viewer::Viewer;

const NAMED_PULLS: i64 = 8;
/// A state, and what it says of a repository and of a pull request.
const WORDS: [(&str, &str, &str); 3] = [
    ("failed", "could not be scanned", "could not be reviewed"),
    (
        "partial",
        "could not be scanned in full",
        "could not be reviewed in full",
    ),
    ("waiting", "must still be scanned", "must still be reviewed"),
];

pub struct Gaps<'a> {
    repositories: Vec<&'a Repository>,
    pulls: Vec<Unreviewed>,
}

impl<'a> Gaps<'a> {
    /// In the code whose findings `filter` asks for.
    pub async fn of(store: &Store, viewer: &'a Viewer, filter: &Filter) -> Result<Self> {
        let mut repositories: Vec<&Repository> = viewer.repositories.iter().collect();
        repositories.retain(|each| each.scan() != "done" && filter.repositories.contains(&each.id));
        if filter.pull.is_some() || !filter.standings.contains(&Standing::DefaultBranch) {
            repositories.clear();
        }
        let mut pulls = Vec::new();
        if filter.standings.contains(&Standing::OpenPull) {
            pulls = store
                .unreviewed_pulls(&filter.repositories, filter.pull, NAMED_PULLS)
                .await?;
        }
        Ok(Self {
            repositories,
            pulls,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.repositories.is_empty() && self.pulls.is_empty()
    }

    /// `scans` are the states of a scan that the page does not tell of in another way.
    pub fn notice(&self, scans: &[&str]) -> Markup {
        let (mut lines, mut is_calm) = (Vec::new(), true);
        for (state, of_a_scan, of_a_review) in WORDS {
            let scanned = self
                .scans(state, of_a_scan)
                .filter(|_| scans.contains(&state));
            for line in scanned.into_iter().chain(self.reviews(state, of_a_review)) {
                lines.push(line);
                is_calm &= state == "waiting";
            }
        }
        html! {
            @if !lines.is_empty() {
                .notice.calm[is_calm] role="status" {
                    div {
                        p { strong { "Findings may be missing" } }
                        @for line in lines { p.row { (line) } }
                    }
                }
            }
        }
    }

    fn scans(&self, state: &str, words: &str) -> Option<Markup> {
        let mut those = self.repositories.clone();
        those.retain(|each| each.scan() == state);
        match those.as_slice() {
            [] => None,
            [only] => Some(html! {
                span { (only.name) " " (words) "." }
                a href=(links::repository(only.id)) { "See why" }
            }),
            _ => Some(html! {
                span { (number(those.len() as i64)) " repositories " (words) "." }
                a href={ "/repositories?scan=" (state) } { "See which" }
            }),
        }
    }

    fn reviews(&self, state: &str, words: &str) -> Option<Markup> {
        let mut named: Vec<&Unreviewed> = self.pulls.iter().collect();
        named.retain(|pull| pull.review_state == state);
        let count = named.first()?.in_that_state;
        Some(html! {
            span { (counted(count, "open pull request", "open pull requests")) " " (words) ":" }
            @for pull in named {
                a href=(links::pull(pull.repository_id, pull.number)) { (pull.repository) " #" (pull.number) }
            }
            @if count > NAMED_PULLS { span { "and " (number(count - NAMED_PULLS)) " more" } }
        })
    }
}
