//! Questions about history, which the cache does not hold.

use super::blobs::one_a_line;
use super::staging::Staging;
use super::{FetchCache, Remote, Result, require_object_id};

impl FetchCache {
    /// Downloads the commits' ancestors without their files. None if the two have none in common.
    pub fn merge_base(
        &self,
        installation: i64,
        repository: i64,
        remote: &Remote,
        commits: [&str; 2],
    ) -> Result<Option<String>> {
        commits.into_iter().try_for_each(require_object_id)?;
        let lease = self.lease(&installation.to_string(), &repository.to_string())?;
        let staging = Staging::empty(&lease)?;
        staging
            .fetch(remote, "tree:0")
            .input(one_a_line(&commits))
            .run()?;
        staging.git().args(["merge-base"]).args(commits).answer()
    }
}
