//! Modules from registries and other repositories. `docs/modules.md` says what is fetched, and from
//! where.

mod archive;
mod download;
mod http;
mod policy;
mod registry;
pub mod source;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

pub use policy::{Access, PUBLIC_REGISTRIES, Policy, authority, github_hosts, token_variable};

use self::download::{Downloader, Held};
use self::source::Source;
use super::FetchCache;
use crate::terraform::tree::{ModuleFetcher, RemoteModule};

/// For a source with its version. A pull request writes them, and the server reads them.
const MAX_ADDRESS_BYTES: usize = 8 << 10;

/// Serves one review. It tries each module without a token first, and one that needs a token is
/// private.
pub struct Fetcher {
    anonymous: Downloader,
    with_tokens: Downloader,
    outage: OnceLock<String>,
}

impl ModuleFetcher for Fetcher {
    fn fetch(&self, source: &str, version: Option<&str>) -> Result<RemoteModule, String> {
        self.fetch_if_cleared(source, version, |_| Ok(()))
    }
}

impl Fetcher {
    pub fn new(cache: &FetchCache, policy: Policy) -> Self {
        let held = Arc::new(Held::default());
        Self {
            anonymous: Downloader::new(cache, policy.without_tokens(), held.clone()),
            with_tokens: Downloader::new(cache, policy, held),
            outage: OnceLock::new(),
        }
    }

    /// Asks `clear` before it uses a token, or anything that a token has fetched. A refusal says
    /// why.
    pub fn fetch_if_cleared(
        &self,
        source: &str,
        version: Option<&str>,
        clear: impl FnOnce(&Source) -> Result<(), String>,
    ) -> Result<RemoteModule, String> {
        if source.len() + version.map_or(0, str::len) > MAX_ADDRESS_BYTES {
            return Err(format!(
                "its source and version are past the limit of {MAX_ADDRESS_BYTES} bytes"
            ));
        }
        let source = Source::parse(source)?;
        let reason = match self.anonymous.module(&source, version) {
            Ok(module) => return Ok(module),
            Err(reason) => reason,
        };
        if !self.with_tokens.http.policy.has_token_for(&source.package) {
            self.note_outage(&self.anonymous, &reason);
            return Err(reason);
        }
        if let Err(refusal) = clear(&source) {
            self.note_outage(&self.anonymous, &reason);
            return Err(format!("{reason}; {refusal}"));
        }
        match self.with_tokens.module(&source, version) {
            Ok(module) => Ok(RemoteModule {
                private: true,
                ..module
            }),
            Err(reason) => {
                self.note_outage(&self.with_tokens, &reason);
                Err(reason)
            }
        }
    }

    /// Why a module could not be had, if that may be over by the next try.
    #[cfg(feature = "server")]
    pub fn outage(&self) -> Option<String> {
        self.outage.get().cloned()
    }

    fn note_outage(&self, downloader: &Downloader, reason: &str) {
        if downloader.http.is_passing(reason) {
            self.outage.get_or_init(|| reason.to_owned());
        }
    }
}
