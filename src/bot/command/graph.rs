//! `/firstapply graph`: the order around an address, or around the changed resources.

use std::collections::BTreeSet;

use super::Request;
use crate::bot::Result;
use crate::bot::analyse::Draw;
use crate::bot::text::reply;
use crate::terraform::tree::{FileTree, folder_of};

const MAX_MODULES: usize = 5;

impl Request<'_> {
    pub(super) async fn graph(&self, address: Option<String>) -> Result<String> {
        let analysis = self.work.analysis_of(&self.pull).await?;
        let (head, diff) = (&analysis.checkout().head, &analysis.checkout().diff);
        let changed_folders = diff.files.iter().map(|file| folder_of(&file.path));
        let mut changed: BTreeSet<&str> = changed_folders.collect();
        changed.retain(|folder| !head.list(folder).is_empty());
        let left_out = changed.len().saturating_sub(MAX_MODULES);
        let folders = changed.into_iter().take(MAX_MODULES);
        let folders = folders.map(str::to_owned).collect();

        let mut graphs = analysis.run(Draw { folders, address }).await?;
        let readable = graphs.iter().filter_map(|(_, graph)| graph.as_ref().ok());
        let unmatched = Vec::from_iter(readable.flat_map(|graph| graph.unmatched.clone()));
        graphs.retain(|(_, graph)| !graph.as_ref().is_ok_and(|graph| graph.nodes.is_empty()));
        Ok(reply::graphs(&graphs, &unmatched, left_out))
    }
}
