//! `/firstapply graph`: the order of the changed resources and their neighbours.

use std::collections::BTreeSet;

use super::Request;
use crate::analysis::{self, OrderNode};
use crate::bot::Result;
use crate::bot::text::reply;
use crate::git::Status;
use crate::report::graph::around;
use crate::terraform::tree::{FileTree, folder_of};

const MAX_MODULES: usize = 5;

impl Request<'_> {
    pub(super) async fn graph(&self) -> Result<String> {
        let drawn = self.work.analyse(
            self.work.commits_of(&self.pull).await?,
            |checkout, options| {
                let diff = checkout.diff()?;
                let is_changed = |node: &OrderNode| {
                    let (first, last) = node.lines;
                    diff.file(&node.file).is_some_and(|file| {
                        file.status == Status::Added
                            || file.changed_line_within(first, last).is_some()
                    })
                };
                let mut folders: BTreeSet<&str> = diff
                    .files
                    .iter()
                    .map(|file| folder_of(&file.path))
                    .collect();
                folders.retain(|folder| !checkout.head.list(folder).is_empty());

                let mut graphs = Vec::new();
                for folder in folders.iter().take(MAX_MODULES) {
                    // Where only locals, variables or calls changed, any resource of the module may be affected.
                    let graph = analysis::graph(&checkout.head, folder, options).map(|whole| {
                        if whole.nodes.iter().any(is_changed) {
                            around(&whole, is_changed)
                        } else {
                            whole
                        }
                    });
                    if !graph.as_ref().is_ok_and(|graph| graph.nodes.is_empty()) {
                        graphs.push((folder.to_string(), graph));
                    }
                }
                Ok(reply::graphs(
                    &graphs,
                    folders.len().saturating_sub(MAX_MODULES),
                ))
            },
        );
        Ok(drawn.await?.result)
    }
}
