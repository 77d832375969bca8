//! Tells the user of uncommitted work that a command has treated otherwise than they may expect.

use std::thread::{self, JoinHandle};

use super::output;
use super::paths::Viewpoint;
use crate::analysis::{self, Options};
use crate::finding::Severity;
use crate::git::WorkingTree;
use crate::rules::listed;
use crate::terraform::tree::{FileTree, is_input_file, marks_module};

/// What became of the work, where the user did not give `--working-tree`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    /// Two commits were compared.
    LeftOut,
    /// The index was compared. People stage a part on purpose, so this is told only if they staged
    /// nothing.
    NotStaged,
    /// Fixes were asked for, and those are worked out on the working tree.
    Included,
}

pub struct UncommittedEdits {
    paths: JoinHandle<Vec<String>>,
    treatment: Treatment,
}

impl UncommittedEdits {
    /// Git looks while the analysis runs. If it fails, the user only goes without the message.
    pub fn look_for(checkout: WorkingTree, treatment: Treatment) -> Self {
        let paths = thread::spawn(move || {
            let work = checkout.uncommitted().unwrap_or_default();
            if treatment == Treatment::NotStaged && work.is_any_staged {
                return Vec::new();
            }
            work.files
        });
        Self { paths, treatment }
    }

    pub fn tell(self, head: &dyn FileTree, options: Options, view: &Viewpoint) {
        let mut paths = self.paths.join().unwrap_or_default();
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
        let (severity, message) = match self.treatment {
            Treatment::LeftOut => (
                Severity::Warning,
                format!(
                    "uncommitted changes to {files} were left out. \
                     Use --working-tree to include them"
                ),
            ),
            Treatment::NotStaged => (
                Severity::Warning,
                format!(
                    "nothing is staged, so the changes to {files} were left out. \
                     Stage them with `git add`, or use --working-tree"
                ),
            ),
            Treatment::Included => (
                Severity::Note,
                format!(
                    "fixes go to the working tree, so the uncommitted changes to {files} \
                     are reviewed and fixed too"
                ),
            ),
        };
        output::complain(severity, &message);
    }
}
