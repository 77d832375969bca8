//! `# firstapply:ignore RULE reason` comments.

use super::settings::Settings;
use crate::finding::Finding;
use crate::terraform::tree::FileTree;

/// Sets `ignored` on each finding that a comment at one of its places silences.
pub fn mark(_findings: &mut [Finding], _tree: &dyn FileTree, _settings: &Settings) {}
