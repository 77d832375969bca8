//! The commits of an analysis, and their files in the git cache.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use secrecy::ExposeSecret;

use crate::bot::{Failure, Result, Work};
use crate::finding::{Finding, Skipped};
use crate::git::{self, CommitTree, Diff, Remote};
use crate::github::Pull;
use crate::settings::FILE_NAME;
use crate::terraform::tree::{FileTree, entry_at, folder_of};

/// GitHub's answer to a comparison that takes it too long.
const TOO_COSTLY: u16 = 422;
/// Such a comparison can also end in a server error or no answer. After so many retries, that is no
/// hiccup.
const COMPARE_RETRIES: u32 = 2;
/// Findings in further files of other kinds are listed, and get no comment on a line.
const MAX_OTHER_FILES: usize = 200;
/// Another release may work the analyser's cache out differently.
const CACHE_FILE: &str = concat!("analysis-", env!("CARGO_PKG_VERSION"), ".json");

#[derive(Clone)]
pub struct Commits {
    /// Where the settings are read: the base branch's tip, so that a pull request cannot switch off
    /// its own review.
    pub tip: String,
    /// None analyses the whole of `head`.
    pub base: Option<String>,
    pub head: String,
}

pub struct Checkout {
    pub base: Option<Arc<CommitTree>>,
    pub head: Arc<CommitTree>,
    pub diff: Diff,
    /// The settings file, if the change writes one.
    pub new_settings: Option<Vec<u8>>,
    pub cache_file: Option<PathBuf>,
    repository: git::Repository,
    commits: Commits,
}

impl Checkout {
    fn read(repository: &git::Repository, commits: &Commits) -> git::Result<Self> {
        let mut checkout = Self {
            base: None,
            head: Arc::new(repository.tree(&commits.head)?),
            diff: Diff::default(),
            new_settings: None,
            cache_file: repository.side_file(CACHE_FILE),
            repository: repository.clone(),
            commits: commits.clone(),
        };
        if let Some(base) = &commits.base {
            checkout.base = Some(Arc::new(repository.tree(base)?));
            checkout.diff = repository.diff(base, &commits.head, &[])?;
            let settings = repository.read_file(&commits.head, FILE_NAME)?;
            if settings != repository.read_file(base, FILE_NAME)? {
                checkout.new_settings = settings;
            }
        }
        Ok(checkout)
    }

    /// The diff with the changed templates and data files in which findings stand.
    pub fn diff_for(&self, findings: &[Finding]) -> git::Result<Diff> {
        let (Some(base), Some(base_id)) = (&self.base, &self.commits.base) else {
            return Ok(self.diff.clone());
        };
        let places = findings
            .iter()
            .flat_map(|finding| [&finding.place].into_iter().chain(&finding.related));
        let (before, after) = (base.files(), self.head.files());
        let mut others: BTreeSet<&String> = places.map(|place| &place.file).collect();
        others.retain(|path| {
            self.diff.file(path).is_none() && entry_at(&before, path) != entry_at(&after, path)
        });
        // Reading a file fetches it.
        let is_at_hand = |path: &&String| {
            let has = |tree: &CommitTree| {
                entry_at(&tree.files(), path).is_none() || tree.read(path).is_ok()
            };
            has(base) && has(&self.head)
        };
        let others: Vec<String> = others
            .into_iter()
            .take(MAX_OTHER_FILES)
            .filter(is_at_hand)
            .cloned()
            .collect();
        if others.is_empty() {
            return Ok(self.diff.clone());
        }
        self.repository.diff(base_id, &self.commits.head, &others)
    }

    /// The diff cannot tell, since it leaves out a link whose target has changed.
    pub fn untouched(&self, skipped: &[Skipped]) -> HashSet<String> {
        let mut untouched = HashSet::new();
        let Some(base) = &self.base else {
            return untouched;
        };
        let files: HashSet<&str> = skipped.iter().map(|skipped| &*skipped.file).collect();
        let folders: HashSet<&str> = files.iter().map(|file| folder_of(file)).collect();
        for folder in folders {
            let entries = base.list(folder).into_iter();
            let before: HashMap<_, _> = entries.map(|file| (file.path, file.content_id)).collect();
            for file in self.head.list(folder) {
                if files.contains(&*file.path) && before.get(&file.path) == Some(&file.content_id) {
                    untouched.insert(file.path);
                }
            }
        }
        untouched
    }
}

impl Work {
    pub async fn commits_of(&self, pull: &Pull) -> Result<Commits> {
        // Once merged, the branch holds the head, and only the pull request still knows where the
        // branch stood.
        let tip = if pull.is_merged() {
            None
        } else {
            self.repo.branch_tip(&pull.base.name).await?
        };
        let tip = tip.unwrap_or_else(|| pull.base.sha.clone());
        Ok(Commits {
            base: Some(self.merge_base(&tip, &pull.head.sha).await?),
            tip,
            head: pull.head.sha.clone(),
        })
    }

    /// Asks GitHub, which saves downloading the history, and git where GitHub declines.
    pub async fn merge_base(&self, tip: &str, head: &str) -> Result<String> {
        match self.repo.merge_base(tip, head).await {
            Err(error) if error.status() == Some(TOO_COSTLY) => {}
            Err(error) if error.limited_until().is_none() && self.failures >= COMPARE_RETRIES => {}
            answer => return Ok(answer?),
        }
        let (tip, head) = (tip.to_owned(), head.to_owned());
        let found = self.with_git(move |cache, installation, repository, remote| {
            cache.merge_base(installation, repository, remote, [&tip, &head])
        });
        found.await?.ok_or_else(|| {
            Failure::Refused("the change shares no history with its base branch".into())
        })
    }

    pub(super) async fn check_out(&self, commits: &Commits) -> Result<Checkout> {
        let commits = commits.clone();
        self.with_git(move |cache, installation, repository, remote| {
            let wanted = commits.base.iter().chain([&commits.head]);
            let wanted: Vec<&str> = wanted.map(String::as_str).collect();
            let repository = cache.fetch(installation, repository, remote, &wanted)?;
            Checkout::read(&repository, &commits)
        })
        .await
    }

    async fn with_git<T: Send + 'static>(
        &self,
        work: impl FnOnce(&git::FetchCache, i64, i64, &Remote) -> git::Result<T> + Send + 'static,
    ) -> Result<T> {
        let token = self.repo.installation.token().await?.secret;
        let remote = Remote::new(&self.repo.clone_url(), Some(token.expose_secret()));
        let cache = self.bot.checkouts.clone();
        let (installation, repository) = (self.repo.installation.id, self.id());
        let done =
            tokio::task::spawn_blocking(move || work(&cache, installation, repository, &remote));
        match done.await {
            Ok(done) => Ok(done?),
            Err(_panic) => Err(Failure::Refused("the checkout crashed on it".into())),
        }
    }
}
