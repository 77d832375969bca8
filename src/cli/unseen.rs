//! The warning that a comparison of commits has left uncommitted work out.

use std::thread::{self, JoinHandle};

use super::output;
use super::paths::Viewpoint;
use crate::analysis::{self, Options};
use crate::finding::Severity;
use crate::git::WorkingTree;
use crate::rules::listed;
use crate::terraform::tree::{FileTree, is_input_file, marks_module};

pub struct UnseenEdits(JoinHandle<Vec<String>>);

impl UnseenEdits {
    /// Git looks while the analysis runs. If it fails, the user only goes without the warning.
    pub fn look_for(checkout: WorkingTree) -> Self {
        Self(thread::spawn(move || {
            checkout.uncommitted_files().unwrap_or_default()
        }))
    }

    pub fn warn(self, head: &dyn FileTree, options: Options, view: &Viewpoint) {
        let mut paths = self.0.join().unwrap_or_default();
        paths.retain(|path| !options.settings.excludes(path));
        // Packer, Nomad and others also write `.hcl`, so that ending alone shows nothing.
        let (code, others): (Vec<&String>, Vec<&String>) = paths
            .iter()
            .partition(|path| marks_module(path) || is_input_file(path) && !path.ends_with(".hcl"));
        let files = if !code.is_empty() {
            listed(code.iter().map(|path| view.path(path)))
        } else if !others.is_empty() && analysis::reads_any(head, options, &others) {
            "files that the configuration reads".to_owned()
        } else {
            return;
        };
        output::complain(
            Severity::Warning,
            &format!(
                "uncommitted changes to {files} were left out. Use --working-tree to include them"
            ),
        );
    }
}
