//! The few open findings that most need a look.

use maud::{Markup, html};

use super::gaps::Gaps;
use crate::store::Store;
use crate::store::dashboard::{Filter, Repository, Window};
use crate::web::links;
use crate::web::problem::Result;
use crate::web::view::parts;

const SHOWN: usize = 6;

/// `current` is what is open in `repository`, or with None in all that the viewer can read.
pub async fn card(
    store: &Store,
    current: &Filter,
    repository: Option<&Repository>,
    gaps: &Gaps<'_>,
) -> Result<Markup> {
    let mut entries = Vec::new();
    for severity in Filter::SEVERITIES {
        if entries.len() < SHOWN {
            let filter = Filter {
                severities: vec![severity],
                ..current.clone()
            };
            entries.extend(
                store
                    .list_findings(&filter, Window::first((SHOWN - entries.len()) as i64))
                    .await?
                    .items,
            );
        }
    }
    let list = if entries.is_empty() && !gaps.is_empty() {
        parts::empty(
            "Not all has been checked",
            html! { "Nothing is open in the code that has been read so far." },
        )
    } else if entries.is_empty() {
        parts::empty(
            "Nothing is open",
            html! { "Findings on default branches and in open pull requests will show here." },
        )
    } else {
        parts::findings(&entries)
    };
    let name = repository.map(|repository| repository.name.as_str());
    let all = links::with(links::CURRENT_FINDINGS, "repository", name);
    Ok(parts::card(
        "Open findings, worst first",
        Some(("All open findings", &all)),
        list,
    ))
}
