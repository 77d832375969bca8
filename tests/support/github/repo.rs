//! What people do to a repository.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use chrono::Utc;
use serde_json::{Value, json};

use super::git::{Bare, Change};
use super::world::{ADMIN, DEFAULT_BRANCH, PullState, RepoState, World};
use super::{GitHub, Pull};

/// Opens pull requests unless a test says otherwise, and may write to every repository.
pub const AUTHOR: &str = "author";

#[derive(Clone)]
pub struct Repo {
    pub(super) github: GitHub,
    pub id: u64,
}

pub struct NewPull<'a> {
    pub title: &'a str,
    pub author: &'a str,
    pub base: &'a str,
    pub draft: bool,
    pub from_fork: bool,
}

impl Default for NewPull<'_> {
    fn default() -> Self {
        Self {
            title: "Change the infrastructure",
            author: AUTHOR,
            base: DEFAULT_BRANCH,
            draft: false,
            from_fork: false,
        }
    }
}

impl GitHub {
    /// A private repository. With no files it has no commit.
    pub fn create_repo(
        &self,
        full_name: &str,
        files: impl IntoIterator<Item = impl Into<Change>>,
    ) -> Repo {
        let (owner, name) = full_name.split_once('/').expect("owner/name");
        let files = Change::all(files);
        let id = self.act(|world| {
            let id = world.new_id();
            let repo = RepoState {
                id,
                owner: owner.to_owned(),
                name: name.to_owned(),
                former_names: Vec::new(),
                private: true,
                git: Bare::create(world.root.join(format!("{id}.git"))),
                branches: BTreeMap::new(),
                protected_branches: BTreeSet::new(),
                roles: [(AUTHOR.to_owned(), "write".to_owned())].into(),
            };
            world.organisations.insert(owner.to_owned());
            world.repos.insert(id, repo);
            world.raise_membership(id, "added");
            world.raise_repository(id, "created", json!({}));
            if !files.is_empty() {
                world.commit_to(id, DEFAULT_BRANCH, None, &files);
            }
            id
        });
        Repo {
            github: self.clone(),
            id,
        }
    }
}

impl World {
    fn raise_repository(&mut self, id: u64, action: &str, changes: Value) {
        self.raise(
            "repository",
            id,
            ADMIN,
            json!({ "action": action, "changes": changes }),
        );
    }
}

impl Repo {
    pub fn state(&self) -> RepoState {
        self.github.world().repos[&self.id].clone()
    }

    pub fn full_name(&self) -> String {
        self.state().full_name()
    }

    pub fn git_dir(&self) -> PathBuf {
        self.state().git.0
    }

    pub fn clone_url(&self) -> String {
        format!("{}/{}.git", self.github.url(), self.full_name())
    }

    /// Commits to the default branch.
    pub fn commit(&self, changes: impl IntoIterator<Item = impl Into<Change>>) -> String {
        self.commit_to(DEFAULT_BRANCH, changes)
    }

    /// A new branch starts from the default one.
    pub fn commit_to(
        &self,
        branch: &str,
        changes: impl IntoIterator<Item = impl Into<Change>>,
    ) -> String {
        self.github.act(|world| {
            let branches = &mut world.repo_mut(self.id).branches;
            if let Some(tip) = branches.get(DEFAULT_BRANCH).cloned() {
                branches.entry(branch.to_owned()).or_insert(tip);
            }
            world.commit_to(self.id, branch, None, &Change::all(changes))
        })
    }

    pub fn open_pull(&self, changes: impl IntoIterator<Item = impl Into<Change>>) -> Pull {
        self.open_pull_as(NewPull::default(), changes)
    }

    pub fn open_pull_as(
        &self,
        new: NewPull,
        changes: impl IntoIterator<Item = impl Into<Change>>,
    ) -> Pull {
        let id = self.github.act(|world| {
            let (id, number) = (world.new_id(), world.pulls_of(self.id).count() as u64 + 1);
            let repo = &world.repos[&self.id];
            let base_sha = repo.branches[new.base].clone();
            let head = repo.git.commit(
                &format!("refs/pull/{number}/head"),
                &[&base_sha],
                new.title,
                &Change::all(changes),
            );
            let pull = PullState {
                id,
                repo: self.id,
                number,
                title: new.title.to_owned(),
                author: new.author.to_owned(),
                draft: new.draft,
                fork: new.from_fork.then(|| world.new_id()),
                // Many a fork's change is on a branch with the name of the base.
                head_ref: if new.from_fork {
                    new.base.to_owned()
                } else {
                    format!("change/{number}")
                },
                base_ref: new.base.to_owned(),
                base_sha,
                versions: Vec::new(),
                created_at: Utc::now(),
                updated_at: Utc::now(),
                closed_at: None,
                merge_commit: None,
            };
            world.pulls.insert(id, pull);
            world.set_head(id, &head, new.author);
            world.raise_pull(id, "opened", new.author, json!({}));
            id
        });
        Pull {
            repo: self.clone(),
            id,
        }
    }

    /// `role` is `none`, `read`, `triage`, `write`, `maintain` or `admin`.
    pub fn grant(&self, login: &str, role: &str) {
        let mut world = self.github.world();
        let roles = &mut world.repo_mut(self.id).roles;
        roles.insert(login.to_owned(), role.to_owned());
        roles.retain(|_, role| role != "none");
    }

    pub fn protect(&self, branch: &str) {
        let mut world = self.github.world();
        let protected = &mut world.repo_mut(self.id).protected_branches;
        protected.insert(branch.to_owned());
    }

    pub fn make_public(&self) {
        self.github.act(|world| {
            world.repo_mut(self.id).private = false;
            world.raise_repository(self.id, "publicized", json!({}));
        });
    }

    pub fn rename(&self, name: &str) {
        self.github.act(|world| {
            let repo = world.repo_mut(self.id);
            repo.former_names.push(repo.full_name());
            let from = std::mem::replace(&mut repo.name, name.to_owned());
            world.raise_repository(
                self.id,
                "renamed",
                json!({ "repository": { "name": { "from": from } } }),
            );
        });
    }

    /// The old owner's installation hears only that the repository has left it.
    pub fn transfer(&self, owner: &str) {
        self.github.act(|world| {
            world.raise_membership(self.id, "removed");
            world.organisations.insert(owner.to_owned());
            let repo = world.repo_mut(self.id);
            repo.former_names.push(repo.full_name());
            let from = std::mem::replace(&mut repo.owner, owner.to_owned());
            let changes =
                json!({ "owner": { "from": { "organization": world.account_json(&from) } } });
            world.raise_membership(self.id, "added");
            world.raise_repository(self.id, "transferred", changes);
        });
    }

    /// Takes it out of the installation on its account.
    pub fn withhold(&self) {
        self.github.act(|world| {
            let owner = world.repos[&self.id].owner.clone();
            world.installation_mut(&owner).withheld.insert(self.id);
            world.raise_membership(self.id, "removed");
        });
    }

    pub fn delete(self) {
        self.github.act(|world| {
            world.raise_repository(self.id, "deleted", json!({}));
            world.repos.remove(&self.id);
        });
    }
}
