//! A repository on a server, and the token that opens it.

use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::process::Git;
use super::{Result, is_object_id};

/// What our commands call it.
pub(super) const NAME: &str = "origin";
const RESOLVE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Remote {
    url: String,
    token: Option<String>,
}

impl Remote {
    pub fn new(url: &str, token: Option<&str>) -> Self {
        Self {
            url: url.to_owned(),
            token: token.map(str::to_owned),
        }
    }

    /// The commit of `HEAD`, of a full ref name, or of a tag or branch; a tag comes first, as it
    /// does for git.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        let name = if name.starts_with("tags/") || name.starts_with("heads/") {
            &format!("refs/{name}")
        } else {
            name
        };
        let is_full = name == "HEAD" || name.starts_with("refs/");
        let refs = if is_full {
            vec![name.into()]
        } else {
            vec![format!("refs/tags/{name}"), format!("refs/heads/{name}")]
        };
        let candidates: Vec<String> = refs
            .into_iter()
            .flat_map(|name| [format!("{name}^{{}}"), name])
            .collect();
        // Otherwise the server lists every pull request's refs too.
        let is_usual = ["refs/heads/", "refs/tags/"]
            .iter()
            .any(|kind| candidates[0].starts_with(kind));
        let kinds: &[&str] = if is_usual {
            &["--heads", "--tags"]
        } else {
            &[]
        };

        let git = self
            .connect(Path::new("/dev/null"))
            .timeout(RESOLVE_TIMEOUT);
        let listing = git
            .args(["ls-remote"])
            .args(kinds)
            .args([NAME])
            .args(&candidates)
            .text()?;
        let found: Vec<(&str, &str)> = listing
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .collect();
        let best = candidates.iter().find_map(|wanted| {
            found
                .iter()
                .find(|(id, name)| name == wanted && is_object_id(id))
        });
        Ok(best.map(|(id, _)| (*id).to_owned()))
    }

    /// A git that may reach this URL and no other.
    pub(super) fn connect(&self, git_dir: &Path) -> Git {
        let git = Git::isolated(git_dir)
            .config(&format!("remote.{NAME}.url"), &self.url)
            .config("protocol.version", "2")
            .config("protocol.https.allow", "always")
            .config("protocol.http.allow", "always")
            .config("http.followRedirects", "false")
            .config("http.lowSpeedLimit", "1")
            .config("http.lowSpeedTime", "60");
        let Some(token) = &self.token else { return git };
        let credentials = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
        git.config(
            &format!("http.{}.extraHeader", self.url),
            &format!("Authorization: Basic {credentials}"),
        )
    }
}
