//! The filters and paging of a list, as a URL gives them. Pages, the API and the export share them.

use std::str::FromStr;

use serde::Deserialize;

use super::problem::{Problem, Result};
use super::search;
use super::viewer::Viewer;
use crate::rules::RULES;
use crate::store::dashboard::Standing::{self, *};
use crate::store::dashboard::{Filter, Window};

const PAGE_SIZE: i64 = 50;
const LARGEST_PAGE: i64 = 500;

/// A value of a parameter, its name on a page, and what it stands for.
pub struct Choice<T> {
    pub name: &'static str,
    pub label: &'static str,
    means: T,
}

const fn choice<T>(name: &'static str, label: &'static str, means: T) -> Choice<T> {
    Choice { name, label, means }
}

/// A stored status, and whether the finding must be withdrawn.
pub const STATUSES: &[Choice<(&str, Option<bool>)>] = &[
    choice("open", "open", ("open", None)),
    choice("mended", "fixed", ("fixed", Some(false))),
    choice("withdrawn", "withdrawn", ("fixed", Some(true))),
    choice("fixed", "fixed or withdrawn", ("fixed", None)),
    choice("ignored", "ignored", ("ignored", None)),
];

/// No source holds both a copy and the row that it follows, so each lists a fault once.
pub const SOURCES: &[Choice<&[Standing]>] = &[
    choice(
        "current",
        "Current code",
        &[
            OpenPull,
            Unscanned,
            UnscannedMergedOpen,
            DefaultBranch,
            DefaultBranchMergedOpen,
        ],
    ),
    choice(
        "default_branch",
        "Default branches",
        &[DefaultBranch, DefaultBranchMergedOpen],
    ),
    choice(
        "pull",
        "Pull requests",
        &[
            OpenPull,
            ClosedPull,
            MergedPull,
            ElsewhereMergedOpen,
            Unscanned,
            UnscannedMergedOpen,
            Landed,
            LandedMergedOpen,
        ],
    ),
    choice("open_pull", "Open pull requests", &[OpenPull]),
    choice(
        "merged_pull",
        "Merged pull requests",
        &[
            MergedPull,
            ElsewhereMergedOpen,
            Unscanned,
            UnscannedMergedOpen,
            Landed,
            LandedMergedOpen,
        ],
    ),
    choice("closed_pull", "Closed pull requests", &[ClosedPull]),
];

/// Named as the totals that they list.
pub const OUTCOMES: &[Choice<Outcome>] = &[
    choice(
        "caught_before_merge",
        "caught before merge",
        Outcome::CaughtBeforeMerge,
    ),
    choice(
        "merged_while_open",
        "merged while open",
        Outcome::MergedWhileOpen,
    ),
];

#[derive(Clone, Copy)]
pub enum Outcome {
    CaughtBeforeMerge,
    MergedWhileOpen,
}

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
    pub outcome: String,
    pub pull_request: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Paging {
    cursor: String,
    per_page: String,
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
        let pull = number("pull_request", &self.pull_request)?;
        if pull.is_some() && self.repository.is_empty() {
            return Err(Problem::bad_request("`pull_request` needs a `repository`."));
        }
        let wanted = search::read(&self.q, viewer);
        let mut repositories = viewer.repository_ids();
        if !self.repository.is_empty() {
            let named = viewer.repository_named(&self.repository);
            repositories.retain(|id| named.is_some_and(|named| named.id == *id));
        }
        if !wanted.repositories.is_empty() {
            repositories.retain(|id| wanted.repositories.contains(id));
        }
        if pull
            .zip(wanted.pull)
            .is_some_and(|(one, other)| one != other)
        {
            repositories.clear();
        }
        let pull = pull.or(wanted.pull);
        let standings = match chosen("source", &self.source, SOURCES)? {
            Some(standings) => standings.to_vec(),
            None if pull.is_some() => [Standing::COUNTED, Standing::COPIES].concat(),
            None => Standing::COUNTED.to_vec(),
        };
        let status = chosen("status", &self.status, STATUSES)?;
        let severity = one_of("severity", &self.severity, Filter::SEVERITIES)?;
        let mut filter = Filter {
            repositories,
            severities: severity.map_or(Filter::SEVERITIES.to_vec(), |only| vec![only]),
            statuses: status.map_or(Filter::STATUSES.to_vec(), |(only, _)| vec![only]),
            standings,
            withdrawn: status.and_then(|(_, withdrawn)| withdrawn),
            rule: rule(&self.rule)?,
            pull,
            search: wanted.text,
        };
        if let Some(outcome) = chosen("outcome", &self.outcome, OUTCOMES)? {
            outcome.narrow(&mut filter);
        }
        Ok(filter)
    }
}

impl Outcome {
    fn narrow(self, filter: &mut Filter) {
        let standings: &[Standing] = match self {
            Self::CaughtBeforeMerge => {
                let may_be_mended = filter.withdrawn.replace(false) != Some(true);
                filter
                    .statuses
                    .retain(|status| *status == "fixed" && may_be_mended);
                &[OpenPull, ClosedPull, MergedPull]
            }
            Self::MergedWhileOpen => &[
                ElsewhereMergedOpen,
                UnscannedMergedOpen,
                DefaultBranchMergedOpen,
                LandedMergedOpen,
            ],
        };
        filter.standings.retain(|each| standings.contains(each));
        filter.severities.retain(|severity| *severity != "note");
    }
}

impl Paging {
    pub fn window(&self) -> Result<Window> {
        let cursor = number("cursor", &self.cursor)?;
        match number("per_page", &self.per_page)?.unwrap_or(PAGE_SIZE) {
            size @ 1..=LARGEST_PAGE => Ok(Window { cursor, size }),
            _ => Err(Problem::bad_request(format!(
                "`per_page` must be from 1 to {LARGEST_PAGE}."
            ))),
        }
    }
}

pub fn rule(value: &str) -> Result<Option<&'static str>> {
    one_of("rule", value, RULES.iter().map(|rule| rule.id))
}

fn chosen<T: Copy>(name: &str, value: &str, choices: &[Choice<T>]) -> Result<Option<T>> {
    one_of(name, value, choices.iter().map(|choice| choice.name))?;
    let choice = choices.iter().find(|choice| choice.name == value);
    Ok(choice.map(|choice| choice.means))
}

pub fn one_of(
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

fn number<T: FromStr>(name: &str, value: &str) -> Result<Option<T>> {
    if value.is_empty() {
        return Ok(None);
    }
    match value.parse() {
        Ok(number) => Ok(Some(number)),
        Err(_) => Err(Problem::bad_request(format!(
            "`{name}` must be a whole number."
        ))),
    }
}
