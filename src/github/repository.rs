//! Reading a repository: pull requests, branches, files and people's roles.

use std::sync::Arc;

use base64::prelude::*;
use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::accounts::Account;
use super::error::found;
use super::installation::Installation;
use super::transport::Caller;
use super::{Error, Result};

#[derive(Clone)]
pub struct Repository {
    pub installation: Arc<Installation>,
    pub info: RepositoryInfo,
}

#[derive(Clone, Debug, Deserialize)]
pub struct RepositoryInfo {
    pub id: i64,
    pub full_name: String,
    pub private: bool,
    pub default_branch: String,
}

impl RepositoryInfo {
    pub fn owner_and_name(&self) -> (&str, &str) {
        self.full_name.split_once('/').unwrap_or_default()
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Pull {
    pub number: i32,
    pub title: String,
    /// None for a deleted account.
    user: Option<Account>,
    state: String,
    #[serde(default)]
    pub draft: bool,
    merged_at: Option<DateTime<Utc>>,
    pub updated_at: DateTime<Utc>,
    pub head: Branch,
    /// Its `sha` lags behind the branch.
    pub base: Branch,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: String,
    /// None for a deleted fork.
    repo: Option<Id>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(super) struct Id {
    pub id: i64,
}

pub enum File {
    Bytes(Vec<u8>),
    Missing,
    /// Past 1 MB.
    TooLarge,
}

/// GitHub gives the maintain role as `write`, and triage as `read`.
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Role {
    Admin,
    Write,
    Read,
    #[serde(other)]
    None,
}

#[derive(Deserialize)]
struct Sha {
    sha: String,
}

impl Pull {
    pub fn author(&self) -> &str {
        self.user.as_ref().map_or("", |user| &user.login)
    }

    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn is_merged(&self) -> bool {
        self.merged_at.is_some()
    }

    pub fn is_from_fork(&self) -> bool {
        self.head.repo != self.base.repo
    }
}

impl Installation {
    /// Asks by id, so the name and visibility are today's.
    pub async fn repository(self: &Arc<Self>, id: i64) -> Result<Repository> {
        Ok(self.known_repository(self.read(&format!("/repositories/{id}")).await?))
    }

    pub async fn reaches(self: &Arc<Self>, repository: i64) -> Result<bool> {
        Ok(found(self.repository(repository).await)?.is_some())
    }

    pub fn known_repository(self: &Arc<Self>, info: RepositoryInfo) -> Repository {
        Repository {
            installation: self.clone(),
            info,
        }
    }

    pub async fn repositories(&self) -> Result<Vec<RepositoryInfo>> {
        #[derive(Deserialize)]
        struct Page {
            repositories: Vec<RepositoryInfo>,
        }
        let pages = self
            .pages::<Page>("/installation/repositories", |_| true)
            .await?;
        Ok(pages
            .into_iter()
            .flat_map(|page| page.repositories)
            .collect())
    }

    /// Whether a person may read a repository. False if the installation does not reach it.
    pub async fn may_read(&self, full_name: &str, login: &str) -> Result<bool> {
        match self.role(&escape(full_name), login).await {
            Err(error) if error.is_refusal() => Ok(false),
            role => Ok(role? != Role::None),
        }
    }

    async fn role(&self, full_name: &str, login: &str) -> Result<Role> {
        #[derive(Deserialize)]
        struct Collaborator {
            permission: Role,
        }
        let login = escape(login);
        let path = format!("/repos/{full_name}/collaborators/{login}/permission");
        let collaborator = found(self.read::<Collaborator>(&path).await)?;
        Ok(collaborator.map_or(Role::None, |each| each.permission))
    }
}

impl Repository {
    pub(super) fn path(&self, rest: &str) -> String {
        format!("/repos/{}/{rest}", self.info.full_name)
    }

    pub fn clone_url(&self) -> String {
        self.installation
            .host()
            .web(&format!("/{}.git", self.info.full_name))
    }

    pub async fn pull(&self, number: i32) -> Result<Pull> {
        self.installation
            .read(&self.path(&format!("pulls/{number}")))
            .await
    }

    pub async fn open_pulls(&self) -> Result<Vec<Pull>> {
        self.installation.all(&self.path("pulls?state=open")).await
    }

    /// None if there is no such branch, as in an empty repository.
    pub async fn branch_tip(&self, branch: &str) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Reference {
            object: Sha,
        }
        match self
            .installation
            .read::<Reference>(&self.path(&format!("git/ref/heads/{}", escape(branch))))
            .await
        {
            Err(Error::Status {
                status: 404 | 409, ..
            }) => Ok(None),
            answer => Ok(Some(answer?.object.sha)),
        }
    }

    pub async fn merge_base(&self, base: &str, head: &str) -> Result<String> {
        #[derive(Deserialize)]
        struct Comparison {
            merge_base_commit: Sha,
        }
        let path = self.path(&format!("compare/{base}...{head}?per_page=1"));
        Ok(self
            .installation
            .read::<Comparison>(&path)
            .await?
            .merge_base_commit
            .sha)
    }

    pub async fn file(&self, path: &str, commit: &str) -> Result<File> {
        self.contents(&self.path(&format!("contents/{path}?ref={commit}")))
            .await
    }

    /// A file on the default branch of the owner's `.github` repository.
    pub async fn organisation_file(&self, path: &str) -> Result<File> {
        self.contents(&format!(
            "/repos/{}/.github/contents/{path}",
            self.info.owner_and_name().0
        ))
        .await
    }

    async fn contents(&self, path: &str) -> Result<File> {
        let file =
            found(self.installation.read::<serde_json::Value>(path).await)?.unwrap_or_default();
        if file["encoding"] == "none" {
            return Ok(File::TooLarge);
        }
        let bytes = file["content"]
            .as_str()
            .and_then(|content| BASE64_STANDARD.decode(content.replace('\n', "")).ok());
        Ok(bytes.map_or(File::Missing, File::Bytes))
    }

    /// `author_association` is no permission, so this asks for the role.
    pub async fn may_write(&self, login: &str) -> Result<bool> {
        let role = self.installation.role(&self.info.full_name, login).await?;
        Ok(matches!(role, Role::Admin | Role::Write))
    }
}

/// For branches, repositories and logins, which hold no space.
pub(super) fn escape(path: &str) -> String {
    url::form_urlencoded::byte_serialize(path.as_bytes())
        .collect::<String>()
        .replace("%2F", "/")
}
