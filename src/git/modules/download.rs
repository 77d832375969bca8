//! Gets a module from its registry, repository or archive, with the tokens of one policy.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use sha2::{Digest, Sha256};
use url::Url;

use super::http::Http;
use super::policy::{Policy, authority};
use super::source::{Package, RegistryAddress, Source};
use super::{archive, registry};
use crate::git::{Error, FetchCache, Remote, Repository, fetch, is_object_id};
use crate::terraform::tree::{FileTree, RemoteModule, join};

const MAX_PACKAGES: usize = 500;
/// For the lists of files of all the git packages of one review.
const MAX_LISTED_BYTES: u64 = 128 << 20;
/// The cache's owner of what was fetched with no token.
const NOBODY: &str = "public";

/// It asks each question once, so a branch means the same commit in base and head.
pub(super) struct Downloader {
    pub http: Http,
    cache: FetchCache,
    registries: Memo<Url>,
    releases: Memo<RemoteModule>,
    trees: Memo<Arc<dyn FileTree>>,
    held: Arc<Held>,
}

/// The bytes that one review's modules hold in memory.
#[derive(Default)]
pub(super) struct Held {
    unpacked: AtomicU64,
    listed: AtomicU64,
}

impl Downloader {
    pub fn new(cache: &FetchCache, policy: Policy, held: Arc<Held>) -> Self {
        Self {
            cache: cache.clone(),
            http: Http::new(policy),
            registries: Memo::new(),
            releases: Memo::new(),
            trees: Memo::new(),
            held,
        }
    }

    pub fn module(&self, source: &Source, version: Option<&str>) -> Result<RemoteModule, String> {
        let module = match &source.package {
            Package::Registry(address) => {
                let key = format!("{address} {}", version.unwrap_or_default());
                within(
                    self.releases.get(key, || self.release(address, version))?,
                    &source.folder,
                )?
            }
            _ => self.download(source)?,
        };
        if module.tree.list(&module.folder).is_empty() {
            return Err(format!(
                "{} has no Terraform file in /{}",
                module.label, module.folder
            ));
        }
        Ok(module)
    }

    fn release(
        &self,
        address: &RegistryAddress,
        constraint: Option<&str>,
    ) -> Result<RemoteModule, String> {
        let policy = &self.http.policy;
        let host = policy.registry_of(address);
        let base = self
            .registries
            .get(host.to_owned(), || registry::discover(&self.http, host))?;
        let (version, location) = registry::locate(&self.http, &base, &address.path, constraint)?;
        Ok(RemoteModule {
            label: format!("{address}@{version}"),
            ..self.download(&Source::parse(&location)?)?
        })
    }

    fn download(&self, source: &Source) -> Result<RemoteModule, String> {
        let (label, tree) = match &source.package {
            Package::Git { url, revision } => {
                let url = self.http.policy.over_http(url)?;
                let label = format!(
                    "{}@{}",
                    name_of(&url),
                    revision.as_deref().unwrap_or("HEAD")
                );
                (
                    label.clone(),
                    self.trees
                        .get(label, || self.commit(&url, revision.as_deref()))?,
                )
            }
            Package::Archive(url) => {
                // The query may hold a signature, which is a secret.
                let label = format!("{} ({})", name_of(url), &digest(url.as_str())[..6]);
                (
                    label,
                    self.trees.get(url.to_string(), || {
                        archive::download(&self.http, url, &self.held.unpacked)
                    })?,
                )
            }
            Package::Registry(_) => return Err("the registry points to another registry".into()),
        };
        within(
            RemoteModule {
                tree,
                folder: String::new(),
                label,
                private: false,
            },
            &source.folder,
        )
    }

    fn commit(&self, url: &Url, revision: Option<&str>) -> Result<Arc<dyn FileTree>, String> {
        let tree = match self.commit_at(url, revision) {
            // Git follows no redirect, since it would not ask where to.
            Err(Error::Failed(words)) if words.contains("error: 30") => {
                self.commit_at(&self.http.moved_repository(url)?, revision)
            }
            tree => tree,
        };
        tree.map_err(|error| match error {
            Error::Timeout(_) | Error::Failed(_) | Error::Io(_) => {
                self.http.passing(error.to_string())
            }
            _ => error.to_string(),
        })
    }

    fn commit_at(&self, url: &Url, revision: Option<&str>) -> Result<Arc<dyn FileTree>, Error> {
        let policy = &self.http.policy;
        if let Some(token) = policy.token_for(url).map_err(Error::Denied)? {
            match self.commit_for(
                &policy.installation.to_string(),
                url,
                Some(&token),
                revision,
            ) {
                // A token may be refused where anyone is let in.
                Err(Error::Denied(_)) => {}
                tree => return tree,
            }
        }
        self.commit_for(NOBODY, url, None, revision)
    }

    /// Each owner has a copy of its own, so the cache shows nobody what another's token has opened.
    fn commit_for(
        &self,
        owner: &str,
        url: &Url,
        token: Option<&str>,
        revision: Option<&str>,
    ) -> Result<Arc<dyn FileTree>, Error> {
        let remote = Remote::new(url.as_str(), token);
        let lease = self
            .cache
            .lease(owner, &format!("module-{}", digest(&name_of(url))))?;
        let name = revision.unwrap_or("HEAD");
        let commit = if is_object_id(name) {
            Some(name.to_owned())
        } else {
            remote.resolve(name)?
        };
        let commit = commit.map_or_else(|| fetch::full_id(&lease, &remote, name), Ok)?;
        let repository = Repository::cached(lease, &remote, &[&commit])?;
        let tree = repository.seldom_read().tree(&commit)?;
        let bytes = tree.bytes();
        if self.held.listed.fetch_add(bytes, Ordering::Relaxed) + bytes > MAX_LISTED_BYTES {
            return Err(Error::too_large(
                "the list of the modules' files",
                MAX_LISTED_BYTES,
            ));
        }
        Ok(Arc::new(tree))
    }
}

/// Goes down to a `//folder`. A first part of `*` stands for the only folder at the top of an
/// archive.
fn within(module: RemoteModule, folder: &str) -> Result<RemoteModule, String> {
    let folder = match folder.strip_prefix('*') {
        Some(rest) => {
            let first = module
                .tree
                .module_folders()
                .into_iter()
                .next()
                .unwrap_or_default();
            format!("{}{rest}", first.split('/').next().unwrap_or_default())
        }
        None => folder.to_owned(),
    };
    let folder = join(&module.folder, &folder);
    if folder.split('/').next() == Some("..") {
        return Err("its folder lies outside its package".into());
    }
    Ok(RemoteModule { folder, ..module })
}

fn name_of(url: &Url) -> String {
    let name = format!(
        "{}{}",
        authority(url),
        url.path().trim_end_matches('/').trim_end_matches(".git")
    );
    name.strip_prefix("github.com/")
        .map_or_else(|| name.clone(), str::to_owned)
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..16])
}

type Answer<T> = Arc<OnceLock<Result<T, String>>>;

/// Answers by key. Threads that ask the same at once wait for the first.
struct Memo<T>(Mutex<HashMap<String, Answer<T>>>);

impl<T: Clone> Memo<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, key: String, work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
        let mut answers = self.0.lock().expect("no holder panics");
        if answers.len() >= MAX_PACKAGES && !answers.contains_key(&key) {
            return Err(format!(
                "it is past the limit of {MAX_PACKAGES} remote packages"
            ));
        }
        let answer = answers.entry(key).or_default().clone();
        drop(answers);
        answer.get_or_init(work).clone()
    }
}
