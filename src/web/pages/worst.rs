//! The few open findings that most need a look.

use maud::{Markup, html};

use crate::store::Store;
use crate::store::dashboard::{Filter, Repository, Window};
use crate::web::links;
use crate::web::problem::Result;
use crate::web::query::FindingsQuery;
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
    let mut listed = viewer
        .repositories
        .iter()
        .filter(|each| current.repositories.contains(&each.id));
    let list = if entries.is_empty() && listed.any(|each| each.scan() != "done") {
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
    let all = links::with(links::CURRENT_FINDINGS, "repository", name);
    Ok(parts::card(
        "Open findings, worst first",
        Some(("All open findings", &all)),
        list,
    ))
}
