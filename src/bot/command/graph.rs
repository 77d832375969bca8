//! `/firstapply graph`: the order of the changed resources and their neighbours.

use std::collections::BTreeSet;

use super::Request;
use crate::analysis::OrderNode;
use crate::bot::Result;
use crate::bot::analyse::Draw;
use crate::bot::text::reply;
use crate::git::{Diff, Status};
use crate::report::graph::around;
use crate::terraform::tree::{FileTree, folder_of};

const MAX_MODULES: usize = 5;

impl Request<'_> {
    pub(super) async fn graph(&self) -> Result<String> {
        let analysis = self.work.analysis_of(&self.pull).await?;
        let (head, diff) = (&analysis.checkout().head, &analysis.checkout().diff);
        let changed_folders = diff.files.iter().map(|file| folder_of(&file.path));
        let mut changed: BTreeSet<&str> = changed_folders.collect();
        changed.retain(|folder| !head.list(folder).is_empty());
        let left_out = changed.len().saturating_sub(MAX_MODULES);
        let folders = changed.into_iter().take(MAX_MODULES);
        let folders = folders.map(str::to_owned).collect();

        let mut graphs = analysis.run(Draw { folders }).await?;
        for (_, graph) in &mut graphs {
            // Where only locals, variables or calls changed, any resource of the module may be
            // affected.
            if let Ok(graph) = graph
                && graph.nodes.iter().any(|node| is_changed(node, diff))
            {
                *graph = around(graph, |node| is_changed(node, diff));
            }
        }
        graphs.retain(|(_, graph)| !graph.as_ref().is_ok_and(|graph| graph.nodes.is_empty()));
        Ok(reply::graphs(&graphs, left_out))
    }
}

fn is_changed(node: &OrderNode, diff: &Diff) -> bool {
    let (first, last) = node.lines;
    diff.file(&node.file).is_some_and(|file| {
        file.status == Status::Added || file.changed_line_within(first, last).is_some()
    })
}
