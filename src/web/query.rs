//! The filters and paging of a list, as a URL gives them. Pages, the API and the export share them.

use std::fmt::Display;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};

use super::problem::{Problem, Result};
use super::viewer::Viewer;
use crate::rules::RULES;
use crate::store::dashboard::{Filter, Window};

const PAGE_SIZE: i64 = 50;
const LARGEST_PAGE: i64 = 500;

pub const SEVERITIES: [&str; 3] = ["error", "warning", "note"];
pub const STATUSES: [&str; 3] = ["open", "fixed", "ignored"];

pub struct Source {
    pub name: &'static str,
    pub label: &'static str,
    stored: &'static [&'static str],
}

pub const SOURCES: [Source; 6] = [
    Source {
        name: "current",
        label: "Current code",
        stored: &["default_branch", "open_pull"],
    },
    Source {
        name: "default_branch",
        label: "Default branches",
        stored: &["default_branch"],
    },
    Source {
        name: "pull",
        label: "Pull requests",
        stored: &["open_pull", "merged_pull", "closed_pull"],
    },
    Source {
        name: "open_pull",
        label: "Open pull requests",
        stored: &["open_pull"],
    },
    Source {
        name: "merged_pull",
        label: "Merged pull requests",
        stored: &["merged_pull"],
    },
    Source {
        name: "closed_pull",
        label: "Closed pull requests",
        stored: &["closed_pull"],
    },
];

/// An empty value, as a form sends it, filters nothing.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FindingsQuery {
    pub q: String,
    pub repository: String,
    pub rule: String,
    pub severity: String,
    pub status: String,
    pub source: String,
    #[serde(deserialize_with = "unless_empty")]
    pub pull_request: Option<i32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Paging {
    #[serde(deserialize_with = "unless_empty")]
    pub cursor: Option<i64>,
    #[serde(deserialize_with = "unless_empty")]
    per_page: Option<i64>,
}

impl FindingsQuery {
    /// What is open on default branches and in open pull requests.
    pub fn current() -> Self {
        Self {
            status: "open".into(),
            source: "current".into(),
            ..Self::default()
        }
    }

    /// A repository that the viewer cannot read matches nothing, like one that does not exist.
    pub fn filter(&self, viewer: &Viewer) -> Result<Filter> {
        if self.pull_request.is_some() && self.repository.is_empty() {
            return Err(Problem::bad_request("`pull_request` needs a `repository`."));
        }
        let repositories = match self.repository.as_str() {
            "" => viewer.repository_ids(),
            name => viewer
                .repository_named(name)
                .map(|repository| repository.id)
                .into_iter()
                .collect(),
        };
        let source = one_of("source", &self.source, SOURCES.map(|source| source.name))?;
        Ok(Filter {
            repositories,
            rule: one_of("rule", &self.rule, RULES.iter().map(|rule| rule.id))?,
            severity: one_of("severity", &self.severity, SEVERITIES)?,
            status: one_of("status", &self.status, STATUSES)?,
            sources: SOURCES
                .iter()
                .find(|each| Some(each.name) == source)
                .map(|source| source.stored),
            pull: self.pull_request,
            search: Some(self.q.trim().to_owned()).filter(|search| !search.is_empty()),
        })
    }
}

impl Paging {
    pub fn window(&self) -> Result<Window> {
        match self.per_page.unwrap_or(PAGE_SIZE) {
            size @ 1..=LARGEST_PAGE => Ok(Window {
                cursor: self.cursor,
                size,
            }),
            _ => Err(Problem::bad_request(format!(
                "`per_page` must be from 1 to {LARGEST_PAGE}."
            ))),
        }
    }
}

fn one_of(
    name: &str,
    value: &str,
    choices: impl IntoIterator<Item = &'static str>,
) -> Result<Option<&'static str>> {
    let choices: Vec<&str> = choices.into_iter().collect();
    match choices.iter().find(|choice| **choice == value) {
        None if !value.is_empty() => Err(Problem::bad_request(format!(
            "`{name}` must be one of {}.",
            choices.join(", ")
        ))),
        choice => Ok(choice.copied()),
    }
}

fn unless_empty<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    text: D,
) -> std::result::Result<Option<T>, D::Error> {
    let text = String::deserialize(text)?;
    (!text.is_empty())
        .then(|| text.parse().map_err(serde::de::Error::custom))
        .transpose()
}
