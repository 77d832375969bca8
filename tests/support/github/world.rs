//! Everything that the fake GitHub knows, as plain tables.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use chrono::{DateTime, Utc};
use serde_json::Value;

use super::app::{App, Manifest, Permissions};
use super::diff::FileDiff;
use super::faults::{Call, Fault, Limit};
use super::git::Bare;
use super::webhooks::Mailroom;

/// GitHub's ids no longer fit 32 bits.
const FIRST_ID: u64 = 1 << 33;
/// Administers every repository.
pub const ADMIN: &str = "admin";
pub const DEFAULT_BRANCH: &str = "main";

#[derive(Default)]
pub struct World {
    pub url: String,
    /// Holds the bare repositories.
    pub root: PathBuf,
    pub app: App,
    pub organisations: BTreeSet<String>,
    pub installations: BTreeMap<u64, Installation>,
    pub repos: BTreeMap<u64, RepoState>,
    pub pulls: BTreeMap<u64, PullState>,
    pub reviews: BTreeMap<u64, Review>,
    pub comments: BTreeMap<u64, Comment>,
    pub check_runs: BTreeMap<u64, CheckRun>,
    /// Those that GitHub has made itself. One that is pushed with git is not signed.
    pub signed_commits: BTreeSet<String>,
    pub tokens: HashMap<String, Token>,
    /// Who is signed in to the web pages.
    pub visitor: Option<String>,
    pub oauth_codes: HashMap<String, OAuthCode>,
    /// Manifests that await conversion, by code, each with the account that will own the App.
    pub manifests: HashMap<String, (String, Manifest)>,
    pub mail: Mailroom,
    pub faults: Vec<Fault>,
    pub calls: Vec<Call>,
    /// Requests that the fake cannot answer, and so cannot vouch for.
    pub unknown: Vec<String>,
    pub(super) ids_given: u64,
}

#[derive(Clone)]
pub struct Installation {
    pub id: u64,
    pub account: String,
    pub permissions: Permissions,
    /// Repositories of the account that were taken out of the installation.
    pub withheld: BTreeSet<u64>,
    pub suspended_at: Option<DateTime<Utc>>,
    pub limited: Option<(Limit, DateTime<Utc>)>,
    /// The calls that are left and when they are renewed, once a test has them counted.
    pub budget: Option<(i64, DateTime<Utc>)>,
}

#[derive(Clone)]
pub struct RepoState {
    pub id: u64,
    pub owner: String,
    pub name: String,
    pub former_names: Vec<String>,
    pub private: bool,
    pub git: Bare,
    pub branches: BTreeMap<String, String>,
    /// They take changes only through a pull request.
    pub protected_branches: BTreeSet<String>,
    /// Login to `read`, `triage`, `write`, `maintain` or `admin`.
    pub roles: BTreeMap<String, String>,
}

#[derive(Clone)]
pub struct PullState {
    pub id: u64,
    pub repo: u64,
    pub number: u64,
    pub title: String,
    pub author: String,
    pub draft: bool,
    /// The id of the author's fork, which the App cannot reach.
    pub fork: Option<u64>,
    pub head_ref: String,
    pub base_ref: String,
    /// The base's tip at the last push: neither the merge base nor the present tip.
    pub base_sha: String,
    /// The heads that are still part of it, oldest first.
    pub versions: Vec<Version>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    pub closed_at: Option<DateTime<Utc>>,
    pub merge_commit: Option<String>,
}

#[derive(Clone)]
pub struct Version {
    pub head: String,
    pub merge_base: String,
    pub files: Arc<Vec<FileDiff>>,
}

#[derive(Clone, Debug)]
pub struct Review {
    pub id: u64,
    pub pull: u64,
    pub commit: String,
    pub body: String,
    pub pending: bool,
    pub created_at: DateTime<Utc>,
}

/// In the conversation, or with an anchor on the diff.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comment {
    pub id: u64,
    pub pull: u64,
    pub author: String,
    pub body: String,
    pub anchor: Option<Anchor>,
    pub review: Option<u64>,
    pub reply_to: Option<u64>,
    pub resolved: bool,
    pub reactions: Vec<String>,
    pub created_at: DateTime<Utc>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Anchor {
    pub path: String,
    /// On deleted lines.
    pub left: bool,
    pub original_commit: String,
    pub original_lines: (u32, u32),
    /// The first and last line on the present head, unless outdated.
    pub lines: Option<(u32, u32)>,
}

#[derive(Clone, Debug, Default)]
pub struct CheckRun {
    pub id: u64,
    pub repo: u64,
    pub name: String,
    pub head_sha: String,
    pub external_id: Option<String>,
    pub details_url: Option<String>,
    pub status: String,
    /// Empty until it is completed.
    pub conclusion: String,
    pub title: String,
    pub summary: String,
    pub text: String,
    pub annotations: Vec<Value>,
    pub started_at: DateTime<Utc>,
    pub completed_at: Option<DateTime<Utc>>,
}

#[derive(Clone)]
pub struct Token {
    pub holder: Holder,
    pub expires: Instant,
}

#[derive(Clone)]
pub enum Holder {
    Installation {
        id: u64,
        permissions: Permissions,
        only: Option<BTreeSet<u64>>,
    },
    User(String),
}

pub struct OAuthCode {
    pub login: String,
    pub redirect_uri: String,
    pub challenge: Option<String>,
}

impl World {
    pub fn new_id(&mut self) -> u64 {
        self.ids_given += 1;
        FIRST_ID + self.ids_given
    }

    pub fn installation_on(&self, account: &str) -> Option<&Installation> {
        self.installations
            .values()
            .find(|installation| installation.account == account)
    }

    pub fn installation_of(&self, repo: &RepoState) -> Option<&Installation> {
        self.installation_on(&repo.owner)
            .filter(|installation| installation.covers(repo))
    }

    pub fn repos_of<'a>(
        &'a self,
        installation: &'a Installation,
    ) -> impl Iterator<Item = &'a RepoState> {
        self.repos.values().filter(|repo| installation.covers(repo))
    }

    /// By its present name, or else by a former one.
    pub fn repo_named(&self, full_name: &str) -> Option<&RepoState> {
        let mut present = self.repos.values().filter(|repo| repo.is_named(full_name));
        present.next().or_else(|| {
            self.repos
                .values()
                .find(|repo| repo.former_names.iter().any(|n| n == full_name))
        })
    }

    pub fn pulls_of(&self, repo: u64) -> impl DoubleEndedIterator<Item = &PullState> {
        self.pulls.values().filter(move |pull| pull.repo == repo)
    }

    /// Leaves out those of a pending review, which nobody else can see.
    pub fn comments_on(&self, pull: u64) -> impl Iterator<Item = &Comment> {
        let published =
            |comment: &Comment| comment.review.is_none_or(|id| !self.reviews[&id].pending);
        self.comments
            .values()
            .filter(move |comment| comment.pull == pull && published(comment))
    }

    pub fn repo_mut(&mut self, id: u64) -> &mut RepoState {
        self.repos.get_mut(&id).expect("the repository was deleted")
    }

    pub fn pull_mut(&mut self, id: u64) -> &mut PullState {
        self.pulls.get_mut(&id).expect("no such pull request")
    }

    pub fn comment_mut(&mut self, id: u64) -> &mut Comment {
        self.comments.get_mut(&id).expect("the comment was deleted")
    }

    pub fn installation_mut(&mut self, account: &str) -> &mut Installation {
        self.installations
            .values_mut()
            .find(|each| each.account == account)
            .expect("the App is not installed there")
    }
}

impl Installation {
    pub fn covers(&self, repo: &RepoState) -> bool {
        repo.owner == self.account && !self.withheld.contains(&repo.id)
    }
}

impl RepoState {
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }

    pub fn is_named(&self, full_name: &str) -> bool {
        self.full_name().eq_ignore_ascii_case(full_name)
    }

    /// The role that was given to them. Anyone may read a public repository without one.
    pub fn role_of(&self, login: &str) -> Option<&str> {
        self.roles
            .get(login)
            .map(String::as_str)
            .or((login == ADMIN).then_some("admin"))
    }
}

impl PullState {
    pub fn version(&self) -> &Version {
        self.versions.last().expect("a pull request has a head")
    }

    pub fn is_open(&self) -> bool {
        self.closed_at.is_none()
    }
}

impl CheckRun {
    /// All that a person can read in it.
    pub fn words(&self) -> String {
        let annotations = self
            .annotations
            .iter()
            .flat_map(|each| ["path", "title", "message"].map(|key| &each[key]));
        let output = [self.title.as_str(), &self.summary, &self.text];
        output
            .into_iter()
            .chain(annotations.filter_map(Value::as_str))
            .collect::<Vec<_>>()
            .join("\n")
    }
}
