//! Whether the installed git will do.

use std::path::Path;

use super::process::Git;
use super::{Error, Result};

/// The first that takes its configuration from `GIT_CONFIG_COUNT`.
const OLDEST_VERSION: [u32; 2] = [2, 31];

/// The version of the installed git, or why it will not do.
pub fn version() -> Result<String> {
    let text = Git::isolated(Path::new("/dev/null"))
        .args(["--version"])
        .text()?;
    let version = text.trim_start_matches("git version ");
    let numbers: Vec<u32> = version
        .split('.')
        .map_while(|number| number.parse().ok())
        .collect();
    if numbers.as_slice() < OLDEST_VERSION.as_slice() {
        let [major, minor] = OLDEST_VERSION;
        return Err(Error::Failed(format!(
            "git {version} is too old: {major}.{minor} or newer is needed"
        )));
    }
    Ok(version.to_owned())
}
