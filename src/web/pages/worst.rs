//! The few open findings that most need a look.

use maud::{Markup, html};

use crate::store::Store;
use crate::store::dashboard::{Filter, Repository, Window};
use crate::web::links;
use crate::web::problem::Result;
use crate::web::query::{FindingsQuery, SEVERITIES};
use crate::web::view::parts;
use crate::web::viewer::Viewer;

const SHOWN: usize = 6;

/// Of one repository, or with None of all that the viewer can read.
pub async fn card(
    store: &Store,
    viewer: &Viewer,
    repository: Option<&Repository>,
) -> Result<Markup> {
    let name = repository.map(|repository| repository.name.as_str());
    let mut current = FindingsQuery::current().filter(viewer)?;
    current
        .repositories
        .retain(|id| repository.is_none_or(|only| only.id == *id));
    let mut entries = Vec::new();
    for severity in SEVERITIES {
        if entries.len() < SHOWN {
            let filter = Filter {
                severity: Some(severity),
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
    let list = if entries.is_empty() {
        parts::empty(
            "Nothing is open",
            html! { "Findings on default branches and in open pull requests will show here." },
        )
    } else {
        parts::findings(&entries)
    };
    let all = links::with(links::CURRENT_FINDINGS, "repository", name);
    Ok(parts::card(
        "Open findings, worst first",
        Some(("All open findings", &all)),
        list,
    ))
}
