//! Which private modules an analysis may read.
//!
//! The installation's token opens every repository of an organisation, and whoever opens a pull
//! request chooses what it names. So a pull request gets only the modules that its base already
//! calls, or that its author may read.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use tokio::runtime::Handle;
use url::Url;

use crate::git::modules::source::{Package, Source};
use crate::github::{self, Host, Repository};

/// The same whether or not the module exists.
const REFUSAL: &str = "a private module is read only if the base branch already calls it, \
                       or if the pull request's author may read its repository";

/// Each costs a call from the installation's rate limit, and a pull request can name thousands.
const MAX_REPOSITORIES_ASKED_ABOUT: usize = 100;

/// Whose code is analysed.
#[derive(Clone, Copy)]
pub enum Origin {
    /// What it calls, the repository's own writers have accepted.
    DefaultBranch,
    Pull {
        number: i32,
        /// Whether a close or a push makes the analysis useless.
        is_open: bool,
    },
    /// It has several authors, so only its base counts.
    MergeQueue,
}

pub struct Clearance {
    origin: Origin,
    repository: Repository,
    github: Host,
    runtime: Handle,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    called_by_base: HashSet<Identity>,
    refused: HashSet<Identity>,
    author: Option<String>,
    /// By the full name of a repository.
    author_may_read: HashMap<String, bool>,
    failure: Option<github::Error>,
}

/// A module in any of its versions, so that a bot, which may read nothing, can still have its
/// update reviewed.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    package: String,
    folder: String,
}

impl Clearance {
    pub fn new(origin: Origin, repository: Repository, github: Host) -> Self {
        Self {
            origin,
            repository,
            github,
            runtime: Handle::current(),
            state: Mutex::default(),
        }
    }

    /// Blocks while it asks GitHub.
    pub fn clear(&self, source: &Source) -> Result<(), String> {
        let (mut state, identity) = (self.state(), Identity::of(source));
        if matches!(self.origin, Origin::DefaultBranch) || state.called_by_base.contains(&identity)
        {
            return Ok(());
        }
        match self
            .runtime
            .block_on(self.author_may_read(source, &mut state))
        {
            Ok(true) => return Ok(()),
            Ok(false) => {}
            Err(error) => state.failure = Some(error),
        }
        state.refused.insert(identity);
        Err(REFUSAL.into())
    }

    pub fn note_call_by_base(&self, source: &Source) {
        self.state().called_by_base.insert(Identity::of(source));
    }

    pub fn has_refused(&self) -> bool {
        !self.state().refused.is_empty()
    }

    /// Takes back the refusals of modules that the base has turned out to call. False if there are
    /// none.
    pub fn reconsider(&self) -> bool {
        let state = &mut *self.state();
        let before = state.refused.len();
        state
            .refused
            .retain(|module| !state.called_by_base.contains(module));
        state.refused.len() < before
    }

    /// A module was refused because GitHub did not answer, so the analysis is worth another try.
    pub fn take_failure(&self) -> Option<github::Error> {
        self.state().failure.take()
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    async fn author_may_read(
        &self,
        source: &Source,
        state: &mut State,
    ) -> Result<bool, github::Error> {
        let (Origin::Pull { number, .. }, Some(name)) =
            (self.origin, repository_of(&source.package, &self.github))
        else {
            return Ok(false);
        };
        if let Some(known) = state.author_may_read.get(&name) {
            return Ok(*known);
        }
        if state.failure.is_some() || state.author_may_read.len() >= MAX_REPOSITORIES_ASKED_ABOUT {
            return Ok(false);
        }
        if state.author.is_none() {
            state.author = Some(self.repository.pull(number).await?.author().to_owned());
        }
        // A deleted account has no name.
        let may_read = match state.author.as_deref().unwrap_or_default() {
            "" => false,
            author => self.repository.installation.may_read(&name, author).await?,
        };
        state.author_may_read.insert(name, may_read);
        Ok(may_read)
    }
}

impl Identity {
    fn of(source: &Source) -> Self {
        let package = match &source.package {
            Package::Registry(address) => format!("registry {address}"),
            // Without the scheme and the port, since SSH and HTTPS reach the same repository.
            Package::Git { url, .. } => format!(
                "git {}{}",
                url.host_str().unwrap_or_default().to_lowercase(),
                url.path().trim_end_matches('/').trim_end_matches(".git")
            ),
            Package::Archive(url) => format!("archive {url}"),
        };
        Self {
            package,
            folder: source.folder.clone(),
        }
    }
}

/// `OWNER/NAME`, if the package is plainly a repository on this GitHub, or an archive of one.
fn repository_of(package: &Package, github: &Host) -> Option<String> {
    let is_on_github = |url: &Url| {
        github.serves(url) || url.scheme() == "ssh" && url.host_str() == Some(github.name())
    };
    let (url, is_archive) = match package {
        Package::Git { url, .. } => (url, false),
        Package::Archive(url) => (url, true),
        Package::Registry(_) => return None,
    };
    let parts: Vec<&str> = url.path().trim_matches('/').split('/').collect();
    // An escaped character could mean another repository to GitHub than it does to us.
    let is_plain = |part: &&str| {
        !part.is_empty()
            && part
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    if !is_on_github(url) || !parts.iter().all(is_plain) {
        return None;
    }
    match (&parts[..], is_archive) {
        ([owner, name], false) => {
            let name = name.strip_suffix(".git").unwrap_or(name);
            Some(format!("{owner}/{name}"))
        }
        ([owner, name, "archive", ..], true) => Some(format!("{owner}/{name}")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_names_a_repository_only_where_that_is_beyond_doubt() {
        let github: Host = "https://github.com".parse().unwrap();
        let named = |source| repository_of(&Source::parse(source).unwrap().package, &github);
        for source in [
            "github.com/acme/vpc//a?ref=v1",
            "git@github.com:acme/vpc.git",
            "git::https://github.com/acme/mine/../vpc.git",
            "https://github.com/acme/vpc/archive/refs/tags/v1.zip",
        ] {
            assert_eq!(named(source).as_deref(), Some("acme/vpc"), "{source}");
        }
        for source in [
            "acme/vpc/aws",
            "git::https://git.example/acme/vpc.git",
            "git::https://github.com/acme/vpc/more.git",
            "https://github.com/acme/vpc/archive/..%2F..%2Fother%2Farchive%2Fv1.zip",
            "https://github.com/api/v3/repos/acme/vpc/tarball",
        ] {
            assert_eq!(named(source), None, "{source}");
        }
    }

    #[test]
    fn a_module_is_the_same_in_any_version_but_not_in_another_folder() {
        let identity = |source| Identity::of(&Source::parse(source).unwrap());
        let called = identity("github.com/acme/modules//vpc?ref=v1");
        assert!(called == identity("git@github.com:acme/modules.git//vpc?ref=v2"));
        assert!(called != identity("github.com/acme/modules//keys?ref=v1"));
        assert!(called != identity("github.com/acme/modules//vpc/../keys?ref=v1"));
    }
}
